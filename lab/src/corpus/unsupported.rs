//! Recognises the formats that are not read, so that none is mistaken for plain text.

use super::{CorpusError, format::extension, text::excerpt};

/// Refuses a file by its first bytes, which have been unpacked if it was gzipped.
pub(super) fn check_bytes(file: &str, head: &[u8]) -> Result<(), CorpusError> {
    const UNPACK: &str = "unpack it first, or pack it with gzip";
    const CONVERT: &str = "save the pairs as CSV, tab-separated text or JSON Lines";
    let (format, remedy) = match head {
        [0x1f, 0x8b, ..] => ("gzip inside gzip", "unpack it first"),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => ("bzip2", UNPACK),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => ("xz", UNPACK),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("Zstandard", UNPACK),
        [b'P', b'K', 3, 4, ..] => ("a workbook or a zip archive", CONVERT),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => ("an Excel workbook", CONVERT),
        [b'P', b'A', b'R', b'1', 0x15, ..] => (
            "Parquet",
            "the command line reads it, unless it is gzipped, and `adapbridge prepare` can write \
             its pairs as JSON Lines",
        ),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => {
            ("an Arrow file", "save the data set with `to_parquet` or `to_json`")
        }
        _ if matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")) => {
            ("a tar archive", "take the files out of it first")
        }
        _ => return Ok(()),
    };
    Err(CorpusError::Unsupported { file: file.into(), format, start: None, remedy: remedy.into() })
}

/// A format's name, and what to do about it. `FILE` stands for the file.
type Finding = (&'static str, &'static str);

/// Refuses a file whose text, which starts with `head`, is markup or stands in for another file.
/// That holds for a file of sentences as much as for one of pairs.
pub fn check_markup(file: &str, head: &str) -> Result<(), CorpusError> {
    let first = head.trim_start().lines().next().unwrap_or_default().trim_end();
    let is_one_tag = first.starts_with('<') && first.find('>') == Some(first.len() - 1);
    let is_markup = first.starts_with("<?xml") || is_one_tag && head.contains("</");
    let finding = match () {
        _ if first.starts_with("version https://git-lfs") => (
            "a Git LFS pointer, which stands in for the real file",
            "fetch that with `git lfs pull`",
        ),
        _ if is_markup && head.contains("<tuv") => (
            "a TMX translation memory",
            r"convert it with `sed -n 's|.*<seg>\(.*\)</seg>.*|\1|p' FILE | paste - - > pairs.tsv`",
        ),
        _ if head.contains("<seg id=") && first.starts_with('<') => (
            "SGML",
            r"take out its sentences with `sed -n 's|.*<seg [^>]*>\(.*\)</seg>.*|\1|p' FILE > lines.txt`",
        ),
        _ if is_markup => {
            ("XML or HTML", "save the pairs as CSV, tab-separated text or JSON Lines")
        }
        _ => return Ok(()),
    };
    Err(refusal(file, head, finding))
}

/// Refuses a file of pairs in a notation that is neither a table nor JSON.
pub(super) fn check_notation(file: &str, head: &str) -> Result<(), CorpusError> {
    let lines: Vec<_> = head.lines().filter(|line| !line.trim().is_empty()).take(50).collect();
    let finding = match lines[..] {
        [first, ..] if first.starts_with("text:") && first.contains("labels:") => (
            "ParlAI's format",
            "convert it with `cut -f 1,2 FILE | sed 's/^text://; s/[a-z_]*labels://' > pairs.tsv`",
        ),
        _ if are_numbered_dialogues(&lines) => (
            "numbered dialogues, as in PersonaChat and bAbI",
            "convert it with `cut -s -f 1,2 FILE | cut -d ' ' -f 2- > pairs.tsv`",
        ),
        _ if matches!(&*extension(file), "yml" | "yaml") || is_yaml(&lines) => (
            "YAML",
            "convert it with `python3 -c 'import json, sys, yaml; \
             print(json.dumps(yaml.safe_load(sys.stdin)))' < FILE > pairs.json`",
        ),
        _ => return Ok(()),
    };
    Err(refusal(file, head, finding))
}

/// Each line starts with its number within a dialogue. A table of numbered sentences differs in
/// that it has a tab on every line, and never counts from 1 again.
fn are_numbered_dialogues(lines: &[&str]) -> bool {
    let number = |line: &&str| line.split_once(' ')?.0.parse::<u32>().ok();
    let Some(numbers) = lines.iter().map(number).collect::<Option<Vec<_>>>() else { return false };
    let tabs = lines.iter().filter(|line| line.contains('\t')).count();
    numbers.starts_with(&[1, 2])
        && numbers.array_windows().all(|&[a, b]| b == 1 || b - a.min(b) == 1)
        && tabs > 0
        && (tabs < lines.len() || numbers[1..].contains(&1))
}

fn is_yaml(lines: &[&str]) -> bool {
    match lines {
        _ if lines.iter().any(|line| line.contains('\t')) => false,
        [key, item, ..] => {
            (key.trim_end().ends_with(':') || key.trim_end() == "---")
                && item.trim_start().starts_with("- ")
        }
        _ => false,
    }
}

fn refusal(file: &str, head: &str, (format, remedy): Finding) -> CorpusError {
    let quoted = super::error::for_a_shell(file);
    let (start, remedy) = (Some(excerpt(head.trim())), remedy.replace("FILE", &quoted));
    CorpusError::Unsupported { file: file.into(), format, start, remedy }
}
