//! A table as Markdown, LaTeX and CSV. Each escapes text so that it cannot become markup or a
//! formula.

use std::iter::once;

use super::cells::{Cell, Table};
use crate::corpus::harmless;

impl Table {
    /// A GitHub-flavoured table, with its notes as a list.
    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let headings = self.headings().map(|name| markdown(&name)).collect();
        let mut text =
            line(headings) + &line(self.aligned("---", "--:").map(String::from).collect());
        let show = |text: String, is_best| {
            format!("{0}{1}{0}", if is_best { "**" } else { "" }, markdown(&text))
        };
        text.extend(self.marked_rows(show).into_iter().map(line));
        let notes = self.all_notes();
        text.extend((!notes.is_empty()).then_some('\n'));
        text.extend(notes.iter().map(|note| {
            // At the start of an item, these would open another list.
            let note = markdown(note.trim_start());
            let (number, rest) =
                note.split_at(note.len() - note.trim_start_matches(char::is_numeric).len());
            let opens =
                rest.starts_with(['-', '+']) || !number.is_empty() && rest.starts_with(['.', ')']);
            format!("- {number}{}{rest}\n", if opens { "\\" } else { "" })
        }));
        text
    }

    /// A `table*` float, scaled down if it is wider than the text. It needs the packages
    /// `booktabs` and `graphicx`.
    pub fn to_latex(&self, caption: &str) -> String {
        let row = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let show = |text: String, is_best| match is_best {
            true => format!("\\textbf{{{}}}", latex(&text)),
            false => latex(&text),
        };
        let notes: String =
            self.all_notes().iter().map(|note| format!("{}\\par\n", latex(note))).collect();
        format!(
            "\\begin{{table*}}\n\\centering\n\\caption{{{}}}\n\
             \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
             \\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}}}\n\
             \\par\\smallskip{{\\footnotesize\\raggedright\n{notes}}}\n\\end{{table*}}\n",
            latex(caption),
            self.aligned("l", "r").collect::<String>(),
            row(self.headings().map(|name| latex(&name)).collect()),
            self.marked_rows(show).into_iter().map(row).collect::<String>(),
        )
    }

    /// The header and the rows. A column with intervals becomes two columns of numbers, a missing
    /// number an empty field, and the rows' own notes a last column. Text that is not ASCII gets
    /// the byte-order mark that Excel needs.
    pub fn to_csv(&self) -> String {
        let mut lines = vec![Vec::new(); self.rows.len() + 1];
        let mut add_column = |name: &str, fields: Vec<String>| {
            let fields = once(csv_text(name)).chain(fields);
            lines.iter_mut().zip(fields).for_each(|(line, field)| line.push(field));
        };
        for (column, name) in self.header.iter().enumerate() {
            let values = self.column(column).map(|cell| match cell {
                Cell::Text(text) => csv_text(text),
                Cell::Number { .. } => cell.value(),
                Cell::Missing | Cell::Withheld => String::new(),
            });
            add_column(name, values.collect());
            if self.column(column).any(|cell| cell.margin().is_some()) {
                let margins = self.column(column).map(|cell| cell.margin().unwrap_or_default());
                add_column(&format!("{name} margin"), margins.collect());
            }
        }
        if self.row_notes.iter().any(|notes| !notes.is_empty()) {
            let notes = self.row_notes.iter().map(|notes| csv_text(&notes.join(" | ")));
            add_column("notes", notes.collect());
        }
        let text: String = lines.iter().map(|line| line.join(",") + "\n").collect();
        if text.is_ascii() { text } else { format!("\u{feff}{text}") }
    }

    /// For each column, the format's mark for aligning text or for aligning numbers.
    fn aligned<'a>(&self, text: &'a str, number: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.header.len())
            .map(move |column| if self.is_numeric(column) { number } else { text })
    }
}

/// Text as a CSV field. An apostrophe keeps a spreadsheet from running it as a formula.
fn csv_text(cell: &str) -> String {
    let formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
    let text = format!("{}{cell}", if formula { "'" } else { "" });
    match text.contains([',', ';', '"', '\t', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}

pub(in crate::report) fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in harmless(text).chars() {
        escaped.extend("\\`*_[]<>|&~$#".contains(character).then_some('\\'));
        escaped.push(character);
    }
    // GitHub would make a link of a bare address.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

pub(in crate::report) fn latex(text: &str) -> String {
    let mut escaped = String::new();
    for character in harmless(text).chars() {
        match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            // After `\\` or a rule, these would be read as its options.
            '[' | ']' | '*' => escaped.extend(['{', character, '}']),
            '\\' => escaped += "\\textbackslash{}",
            '~' => escaped += "\\textasciitilde{}",
            '^' => escaped += "\\textasciicircum{}",
            '<' => escaped += "\\textless{}",
            '>' => escaped += "\\textgreater{}",
            '|' => escaped += "\\textbar{}",
            // TeX would join two hyphens into a dash, which spoils a flag such as `--sampler`.
            '-' if escaped.ends_with('-') => escaped += "{}-",
            '±' => escaped += "$\\pm$",
            '↑' => escaped += "$\\uparrow$",
            '↓' => escaped += "$\\downarrow$",
            '–' => escaped += "--",
            'α' => escaped += "$\\alpha$",
            'β' => escaped += "$\\beta$",
            'γ' => escaped += "$\\gamma$",
            'κ' => escaped += "$\\kappa$",
            'μ' => escaped += "$\\mu$",
            _ => escaped.push(character),
        }
    }
    escaped
}
