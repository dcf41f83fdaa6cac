//! The tables of runs. Each has a row for each system, with means and intervals across its seeds.

use std::iter::once;

use super::{
    cells::{Cell, Table},
    controls, differences, exposure, notes,
    scoring::Scoring,
    temperatures, warnings,
};
use crate::metrics::{
    Measure,
    measure::{Basis, Better, Section},
    outcome::Outcome,
    systems::{System, Systems},
};

/// The title of [`replies`], and the number of contexts that a screen or a file shows in it.
pub const REPLIES_TITLE: &str = "Replies to test contexts";
pub const REPLIES_SHOWN: usize = 6;

pub(in crate::report) const RESULTS: &str = "Results";
pub(in crate::report) const DIFFERENCES: &str = "Differences over seeds";
pub(in crate::report) const REPLIES: &str = "More on the replies";
pub(in crate::report) const TEMPERATURES: &str = "Relevance and variety by temperature";
pub(in crate::report) const EXPOSURE: &str = "Exposure bias";
pub(in crate::report) const WRONG_WORDS: &str = "Wrong words and loops";

/// The paper's Table 3, with what each sampler did and how fast.
pub fn results(outcomes: &[Outcome]) -> Table {
    let table = of_section(&Systems::new(outcomes), Section::Results);
    table.map(|(_, table)| table).unwrap_or_default()
}

/// Every table of figures that applies to these runs, with its title.
pub fn all(outcomes: &[Outcome]) -> Vec<(&'static str, Table)> {
    of_systems(&Systems::new(outcomes))
}

/// Up to `count` test contexts, evenly spread, with a reference and each system's first seed.
pub fn replies(outcomes: &[Outcome], count: usize) -> Table {
    side_by_side(&Systems::new(outcomes), count)
}

pub(in crate::report) fn of_systems(systems: &Systems) -> Vec<(&'static str, Table)> {
    let section = |section| of_section(systems, section);
    let tables = [
        section(Section::Results),
        differences::table(systems).map(|it| (DIFFERENCES, it)),
        section(Section::Replies),
        temperatures::table(systems).map(|it| (TEMPERATURES, it)),
        section(Section::Exposure),
        section(Section::WrongWords),
    ];
    tables.into_iter().flatten().collect()
}

/// One section's title and table, or `None` if no run measured it.
fn of_section(systems: &Systems, section: Section) -> Option<(&'static str, Table)> {
    let baseline = systems.all.first()?;
    let title = match section {
        Section::Results => RESULTS,
        Section::Replies => REPLIES,
        Section::Exposure => EXPOSURE,
        Section::WrongWords => WRONG_WORDS,
        Section::PerPair | Section::Plotted | Section::Caveats => return None,
    };
    let scoring = Scoring::of(baseline.first());
    let measures =
        Some(applicable(systems, scoring.measures(section))).filter(|it| !it.is_empty())?;
    let mut table = figures(systems, &measures, None);

    // One row's choice of weights can be judged only beside the others', so all or none are given.
    let show_weights = !systems.all.iter().all(notes::has_last_weights);
    let row_notes = |system: &System| {
        let mut notes = warnings::of(system);
        notes.extend(warnings::withheld(system, baseline, &measures));
        notes.push(notes::making(system));
        notes.extend(
            notes::costlier_steps(system, baseline).filter(|_| section == Section::Results),
        );
        notes.extend(exposure::note(system, section));
        notes.extend(show_weights.then(|| format!("the weights are {}", notes::weights(system))));
        let settings = notes::settings(system, baseline);
        notes.extend((section == Section::Results && !settings.is_empty()).then_some(settings));
        notes
    };
    table.row_notes = systems.all.iter().map(row_notes).collect();
    if matches!(section, Section::Results | Section::Replies) {
        controls::append(&mut table, &systems.controls(), &measures, None);
    }
    // Tests over seeds stand under the table of differences.
    let tests =
        systems.with_p_values().filter(|(system, _)| system.paired_with(baseline).len() == 1);
    let tests = tests.filter_map(|(system, p)| Some((&*system.name, p?)));
    table.notes = vec![[notes::seeds(systems), scoring.note(section)].join(" ").trim().into()];
    table.notes.extend(notes::p_values(&baseline.name, notes::OVER_CONTEXTS, tests, &measures));
    table.notes.extend(notes::marks(&table).filter(|_| section == Section::Results));
    table.notes.push(notes::legend(&measures));
    Some((title, table))
}

pub(in crate::report) fn side_by_side(systems: &Systems, count: usize) -> Table {
    let samples = systems.all.first().map_or(&[][..], |baseline| &baseline.first().samples);
    let count = count.min(samples.len());
    let row = |row: usize| {
        let sample = &samples[row * samples.len() / count];
        let replies = systems.all.iter().map(move |system| {
            let same = system.first().samples.iter().find(|other| other.context == sample.context);
            same.map(|same| &same.reply)
        });
        let texts = [Some(&sample.context), sample.references.first()].into_iter().chain(replies);
        texts.map(|text| text.map_or(Cell::Missing, |text| text.as_str().into()))
    };
    let names = systems.all.iter().map(|system| system.name.as_str());
    let decodings =
        notes::distinct(systems.all.iter().map(|it| it.first().experiment.decoding.describe()));
    let decodings = (!decodings.is_empty())
        .then(|| format!("The replies are from {}.", decodings.join("; and from ")));
    let elsewhere = systems.all.iter().filter(|system| !system.shares(Basis::TestSet));
    Table::new(["context", "a reference"].into_iter().chain(names), (0..count).map(row)).with_notes(
        elsewhere
            .map(|system| {
                format!("{}: {}.", system.name, warnings::mismatch(Basis::TestSet, &systems.all[0]))
            })
            .chain(decodings),
    )
}

/// Those of the measures that at least one system has.
pub(super) fn applicable(
    systems: &Systems,
    measures: impl Iterator<Item = &'static Measure>,
) -> Vec<&'static Measure> {
    measures.filter(|it| systems.all.iter().any(|system| system.estimate(it).is_some())).collect()
}

/// A column for each measure, to `places` decimal places or else to the measure's own. A figure
/// that cannot be compared with the baseline's is withheld.
pub(super) fn figures(systems: &Systems, measures: &[&Measure], places: Option<usize>) -> Table {
    let row = |system: &System| -> Vec<Cell> {
        let cells = measures.iter().map(|measure| match system.estimate(measure) {
            Some(_) if system.mismatch(measure).is_some() => Cell::Withheld,
            estimate => Cell::estimate(estimate, places.unwrap_or(measure.places)),
        });
        once(system.name.as_str().into()).chain(cells).collect()
    };
    let header = once("sampler").chain(measures.iter().map(|measure| measure.name));
    let better = once(Better::Neither).chain(measures.iter().map(|it| it.better)).collect();
    Table { better, ..Table::new(header, systems.all.iter().map(row)) }
}
