//! Reads the files of one source, each by its format.

use std::io::{self, Read};

use super::{
    CorpusError, Part, Preview, Purpose, Reading, aligned,
    collector::Collector,
    dialogue, format, json, label,
    lines::Lines,
    passages, table,
    text::Text,
    unsupported::{check_markup, check_notation},
};
use crate::experiment::{Data, DataKind, shipped::Shipped};

/// Gives the bytes of a file, or of a shipped corpus, by its name.
pub(super) type Open<'a, 'b> = &'b mut dyn FnMut(&str) -> io::Result<Box<dyn Read + 'a>>;

/// A reading for each split that the files of `source` have.
pub(super) fn read(
    source: &[String],
    data: &Data,
    open: Open,
) -> Result<Vec<Reading>, CorpusError> {
    let mut opened = first_files(source, data, open)?;
    if are_aligned(&opened, data) {
        without_columns(source, data)?;
        let mut out = Collector::new(vec![label(source)], data);
        aligned::read(Lines::read(opened.remove(0))?, Lines::read(opened.remove(0))?, &mut out)?;
        return out.finish();
    }
    let (mut out, mut opened) = (Collector::new(source.into(), data), opened.into_iter());
    for (place, (name, part)) in source.iter().zip(parts_by_name(source)).enumerate() {
        out.begin_file(place, part);
        read_file(opened.next().map_or_else(|| open_text(name, open(name), data), Ok)?, &mut out)?;
    }
    out.finish()
}

/// The first rows of a source, whether or not its pairs can be read.
pub fn preview<'a>(
    source: &[String],
    data: &Data,
    mut open: impl FnMut(&str) -> io::Result<Box<dyn Read + 'a>>,
) -> Preview {
    let mut out = Collector::new(source.into(), data);
    let opened = first_files(source, data, &mut open).unwrap_or_default();
    out.preview.is_aligned = are_aligned(&opened, data);
    if let Some(first) = opened.into_iter().next().filter(|_| !out.preview.is_aligned) {
        _ = read_file(first.start_only(), &mut out);
    }
    if out.unless_comments.is_some() {
        out.preview.columns.iter_mut().for_each(|column| column.purpose = Purpose::Unused);
    }
    out.preview
}

/// Opens both of two files, and otherwise the first.
fn first_files<'a>(
    source: &[String],
    data: &Data,
    open: Open<'a, '_>,
) -> Result<Vec<Text<'a>>, CorpusError> {
    let count = if source.len() == 2 { 2 } else { 1 };
    source.iter().take(count).map(|name| open_text(name, open(name), data)).collect()
}

/// Whether a file in a data set's folder holds its data, going by the file's own name.
pub fn is_data_file(name: &str) -> bool {
    const STARTS: [&str; 7] =
        [".", "_", "readme", "license", "licence", "dataset_info", "dataset_dict"];
    let name = name.to_lowercase();
    !STARTS.iter().any(|start| name.starts_with(start))
        && !matches!(&*format::extension(&name), "md" | "py" | "crc")
}

fn open_text<'a>(
    name: &str,
    file: io::Result<Box<dyn Read + 'a>>,
    data: &Data,
) -> Result<Text<'a>, CorpusError> {
    let text = Text::open(name, file, &data.encoding)?;
    if data.literal { Ok(text) } else { check_markup(name, text.head()).map(|()| text) }
}

fn read_file(text: Text, out: &mut Collector) -> Result<(), CorpusError> {
    let (data, name) = (out.data, out.name());
    if data.kind == DataKind::Text {
        without_columns(&[name], data)?;
        passages::read(Lines::read(text)?, out)
    } else if data.turns.is_empty() && format::is_json(&name, text.head()) {
        json::read(text, out)
    } else if let Some(marker) = dialogue::marker(&name, text.head(), data) {
        without_columns(&[name], data)?;
        dialogue::read_lines(Lines::read(text)?, &marker, out)
    } else {
        if !data.literal {
            check_notation(&name, text.head())?;
        }
        table::read(Lines::read(text)?, out)
    }
}

fn without_columns(source: &[String], data: &Data) -> Result<(), CorpusError> {
    match data.columns.is_empty() {
        true => Ok(()),
        false => Err(CorpusError::ColumnsOfNoTable { name: label(source) }),
    }
}

/// Tells a file of contexts and one of replies from a corpus in two files.
fn are_aligned(files: &[Text], data: &Data) -> bool {
    let holds_pairs = |text: &Text| {
        let (name, head) = (&text.name, text.head());
        let is_named_a_table = matches!(&*format::extension(name), "csv" | "tsv");
        format::holds_pairs(name, head)
            || dialogue::marker(name, head, data).is_some()
            || !data.literal && is_named_a_table && table::has_header(head)
    };
    files.len() == 2 && data.kind == DataKind::Pairs && !files.iter().all(holds_pairs)
}

/// The split of each file. Where some are named for training, as in `train-0001.parquet` or
/// `train/a.tsv`, those named for validation or the test are not trained on.
fn parts_by_name(source: &[String]) -> Vec<Part> {
    let first = source.first().map_or("", String::as_str);
    let mut folders = first.match_indices(['/', '\\']).map(|(at, _)| &first[..=at]).rev();
    let shared = folders.find(|folder| source.iter().all(|name| name.starts_with(folder)));
    let own = |name: &String| Part::named_in(&name[shared.map_or(0, str::len)..]);
    let has_training = source.iter().any(|name| own(name) == Some(Part::Train));
    source.iter().map(|name| own(name).filter(|_| has_training).unwrap_or(Part::Train)).collect()
}

/// What a `source` holds, for a model that can take either kind. It is plain text if its first file
/// is neither JSON nor named as a table, and most of its first lines have no tab or other mark of a
/// turn inside. Two files are taken for pairs.
pub fn kind_of<'a>(
    source: &[String],
    data: &Data,
    open: impl FnOnce(&str) -> io::Result<Box<dyn Read + 'a>>,
) -> Result<DataKind, CorpusError> {
    // The page fetches a shipped corpus only after this.
    if let Some(shipped) = Shipped::find(source) {
        return Ok(if shipped.name == Shipped::TEXT { DataKind::Text } else { DataKind::Pairs });
    }
    let ([name] | [name, _, _, ..], []) = (source, &data.columns[..]) else {
        return Ok(DataKind::Pairs);
    };
    let text = Text::open(name, open(name), &data.encoding)?;
    let lines = text.head().lines().map(str::trim).filter(|line| !line.is_empty());
    let has_pairs = matches!(&*format::extension(name), "csv" | "tsv")
        || 2 * lines.clone().filter(|line| line.contains('\t')).count() >= lines.count()
        || format::is_json(name, text.head())
        || dialogue::marker(name, text.head(), data).is_some();
    Ok(if has_pairs { DataKind::Pairs } else { DataKind::Text })
}
