//! From an experiment's data settings to its three splits.

use std::io::{self, Read};

use super::{
    ContextSet, CorpusError, Dialogue, Format, Part, Reading, Source, Splits,
    files::{self, Open},
    grammar, label, rules,
    split::{Sizes, gather, hold_out},
};
use crate::experiment::Data;

/// Reads, cleans and splits. `open` gives the bytes of a file or of a shipped corpus by its name,
/// and `report` hears what was taken from each source.
pub fn load<'a>(
    data: &Data,
    open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
    report: impl FnMut(&Reading),
) -> Result<Splits, CorpusError> {
    load_for_fork(data, None, open, report)
}

/// As [`load`], but it holds out no context that the run's `ancestors` were trained on.
pub fn load_for_fork<'a>(
    data: &Data,
    ancestors: Option<&ContextSet>,
    mut open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
    mut report: impl FnMut(&Reading),
) -> Result<Splits, CorpusError> {
    let Some(mut splits) = grammar::splits(&data.train) else {
        let readings = read_all(data, open)?;
        readings.iter().for_each(report);
        return divide(readings, data, ancestors);
    };
    for (part, split) in [(Part::Valid, &mut splits.valid), (Part::Test, &mut splits.test)] {
        if !source(data, part).is_empty() {
            *split = load_part(data, part, &mut open, &mut report)?;
        }
    }
    Ok(splits)
}

/// The source that `data` names for one split, read and cleaned as [`load`] would.
pub fn load_part<'a>(
    data: &Data,
    part: Part,
    mut open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
    report: impl FnOnce(&Reading),
) -> Result<Vec<Dialogue>, CorpusError> {
    let reading = read_part(source(data, part), part, data, &mut open)?;
    report(&reading);
    Ok(gather(reading.pairs))
}

/// Every source that `data` names, cleaned, with at least one pair in each. A file that brings its
/// own validation or test part gives that too, unless `data` names another.
pub fn read_all<'a>(
    data: &Data,
    mut open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
) -> Result<Vec<Reading>, CorpusError> {
    // The small files come first, so that a slip in one of their names costs no wait.
    let given = [Part::Valid, Part::Test].into_iter().filter(|&p| !source(data, p).is_empty());
    let given = given.map(|part| read_part(source(data, part), part, data, &mut open));
    let given = given.collect::<Result<Vec<_>, _>>()?;

    let mut own = parts(&data.train, data, &mut open)?;
    find(&mut own, Part::Train, &data.train)?;
    own.retain(|own| given.iter().all(|given| given.part != own.part));
    let own = own.into_iter().map(|reading| finish(reading, data));
    own.chain(given.into_iter().map(Ok)).collect()
}

/// Groups what [`read_all`] gave, and holds out of the training pairs whatever it lacks.
pub fn divide(
    readings: Vec<Reading>,
    data: &Data,
    ancestors: Option<&ContextSet>,
) -> Result<Splits, CorpusError> {
    let mut parts = [None, None, None];
    for Reading { part, pairs, .. } in readings {
        parts[part as usize] = Some(gather(pairs));
    }
    let [train, valid, test] = parts;
    let sizes = Sizes { valid: data.valid_size, test: data.test_size, seed: data.split_seed };
    hold_out(train.unwrap_or_default(), valid, test, sizes, ancestors)
}

/// The training pairs of files that are already in memory.
pub fn read(sources: &[Source], data: &Data) -> Result<Reading, CorpusError> {
    let names: Vec<String> = sources.iter().map(|source| source.name.into()).collect();
    let mut files = sources.iter().map(|source| source.bytes);
    read_part(&names, Part::Train, data, &mut |_| Ok(Box::new(files.next().unwrap_or_default())))
}

fn source(data: &Data, part: Part) -> &[String] {
    [&data.train, &data.valid, &data.test][part as usize]
}

fn read_part(
    source: &[String],
    part: Part,
    data: &Data,
    open: Open,
) -> Result<Reading, CorpusError> {
    let mut parts = parts(source, data, open)?;
    let place = find(&mut parts, part, source)?;
    finish(parts.swap_remove(place), data)
}

/// Where `part` is among a file's parts. A file's only part serves as any.
fn find(parts: &mut [Reading], part: Part, source: &[String]) -> Result<usize, CorpusError> {
    let file = label(source);
    match parts {
        [] => return Err(CorpusError::NoPairs { file }),
        [only] => only.part = part,
        _ => {}
    }
    parts.iter().position(|other| other.part == part).ok_or(CorpusError::NoSuchPart { file, part })
}

fn parts(source: &[String], data: &Data, open: Open) -> Result<Vec<Reading>, CorpusError> {
    match grammar::splits(source) {
        Some(splits) => generated(&source.concat(), &splits),
        None if data.columns.iter().any(|column| column.fields().is_empty()) => {
            Err(CorpusError::OneSide { file: label(source) })
        }
        None => files::read(source, data, open),
    }
}

fn generated(name: &str, splits: &Splits) -> Result<Vec<Reading>, CorpusError> {
    let reading = |part: Part| {
        let mut reading =
            Reading::new(vec![format!("{name} ({})", part.key())], Format::Generated, part);
        for (line, (context, reply)) in
            (1..).zip(splits.part(part).iter().flat_map(Dialogue::pairs))
        {
            reading.add(line, context, reply)?;
        }
        Ok(reading)
    };
    Part::ALL.into_iter().map(reading).collect()
}

/// Normalises before it cleans, so that the rules see the contexts that training will.
fn finish(mut reading: Reading, data: &Data) -> Result<Reading, CorpusError> {
    reading.pairs.iter_mut().for_each(|pair| pair.normalise(data.lowercase));
    rules::clean(&mut reading, data);
    if !reading.pairs.is_empty() {
        return Ok(reading);
    }
    let (reasons, file) = (reading.reasons().collect::<Vec<_>>().join("; "), reading.name);
    Err(match reasons.is_empty() {
        true => CorpusError::NoPairs { file },
        false => CorpusError::AllDropped { file, reasons },
    })
}
