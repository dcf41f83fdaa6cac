//! A table as Markdown, LaTeX and CSV. In none can a cell's text become markup or a formula.

use std::iter::once;

use super::{MISSING, Table, harmless};

impl Table {
    /// A GitHub-flavoured table, with its notes as a list.
    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let row = |cells: &Vec<String>| line(cells.iter().map(|cell| markdown(cell)).collect());
        let mut text =
            row(&self.header) + &line(self.aligned("---", "--:").map(String::from).collect());
        text.extend(self.rows.iter().map(row));
        text.extend((!self.notes.is_empty()).then_some('\n'));
        text.extend(self.notes.iter().map(|note| {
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
        let row = |cells: &Vec<String>| {
            let cells: Vec<String> = cells.iter().map(|cell| latex(cell)).collect();
            format!("{} \\\\\n", cells.join(" & "))
        };
        let notes: String =
            self.notes.iter().map(|note| format!("{}\\par\n", latex(note))).collect();
        format!(
            "\\begin{{table*}}\n\\centering\n\\caption{{{}}}\n\
             \\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{%\n\
             \\begin{{tabular}}{{{}}}\n\\toprule\n{}\\midrule\n{}\\bottomrule\n\\end{{tabular}}}}\n\
             \\par\\smallskip{{\\footnotesize\\raggedright\n{notes}}}\n\\end{{table*}}\n",
            latex(caption),
            self.aligned("l", "r").collect::<String>(),
            row(&self.header),
            self.rows.iter().map(row).collect::<String>(),
        )
    }

    /// The header and the rows. A column of `mean ± margin` becomes two of numbers, and a missing
    /// number an empty cell. Text that is not ASCII gets the byte-order mark that Excel needs.
    pub fn to_csv(&self) -> String {
        let mut lines = vec![Vec::new(); self.rows.len() + 1];
        for (column, name) in self.header.iter().enumerate() {
            let cells = || self.rows.iter().map(|row| row.get(column).map_or("", String::as_str));
            let mut push = |cells: &mut dyn Iterator<Item = String>| {
                lines.iter_mut().zip(cells).for_each(|(line, cell)| line.push(cell));
            };
            let parts = |cell| str::split_once(cell, " ± ").unwrap_or((cell, ""));
            let means = cells().map(|cell| match parts(cell).0 {
                _ if !self.is_numeric(column) => field(cell),
                MISSING => String::new(),
                mean => field(mean),
            });
            push(&mut once(field(name)).chain(means));
            if cells().any(|cell| !parts(cell).1.is_empty()) && self.is_numeric(column) {
                let margins = cells().map(|cell| field(parts(cell).1));
                push(&mut once(field(&format!("{name} margin"))).chain(margins));
            }
        }
        let text: String = lines.iter().map(|line| line.join(",") + "\n").collect();
        if text.is_ascii() { text } else { format!("\u{feff}{text}") }
    }

    fn aligned<'a>(&self, text: &'a str, number: &'a str) -> impl Iterator<Item = &'a str> {
        (0..self.header.len())
            .map(move |column| if self.is_numeric(column) { number } else { text })
    }
}

/// A CSV field. An apostrophe keeps a spreadsheet from running it as a formula.
fn field(cell: &str) -> String {
    let formula =
        cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    let text = format!("{}{cell}", if formula { "'" } else { "" });
    match text.contains([',', ';', '"', '\t', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}

fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in harmless(text).chars() {
        escaped.extend("\\`*_[]<>|&~$#".contains(character).then_some('\\'));
        escaped.push(character);
    }
    // GitHub would make a link of a bare address.
    escaped.replace("://", "\\://").replace("www.", "www\\.")
}

fn latex(text: &str) -> String {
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
            '±' => escaped += "$\\pm$",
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
