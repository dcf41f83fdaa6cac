//! A table as HTML, which `report/style.css` styles.

use html_escape::{encode_double_quoted_attribute, encode_text};

use super::cells::{Cell, Table};

impl Table {
    /// `label` names the table for screen readers. A wide table scrolls, by keyboard too.
    pub fn to_html(&self, label: &str) -> String {
        let classes: Vec<&str> = (0..self.header.len())
            .map(|column| if self.is_numeric(column) { "number" } else { "text" })
            .collect();
        let head = self.header.iter().zip(&classes).enumerate().map(|(column, (name, class))| {
            let arrow =
                self.arrow(column).map(|it| format!(r#" data-better="{it}""#)).unwrap_or_default();
            format!(r#"<th scope="col" class="{class}"{arrow}>{}</th>"#, encode_text(name))
        });
        let (head, best) = (format!("<tr>{}</tr>\n", head.collect::<String>()), self.best_rows());
        let row = |(row, cells): (usize, &Vec<Cell>)| {
            let cells = cells.iter().zip(&classes).enumerate().map(|(column, (cell, class))| {
                let (tag, scope) = if column == 0 { ("th", r#" scope="row""#) } else { ("td", "") };
                let mut value = encode_text(&cell.value()).into_owned();
                if best[column].contains(&row) {
                    value = format!("<strong>{value}</strong>");
                }
                let margin = cell.margin().map(|margin| format!(" <small>± {margin}</small>"));
                let margin = margin.unwrap_or_default();
                format!(r#"<{tag}{scope} class="{class}">{value}{margin}</{tag}>"#)
            });
            let class =
                if row + self.controls >= self.rows.len() { r#" class="control""# } else { "" };
            format!("<tr{class}>{}</tr>\n", cells.collect::<String>())
        };
        let body: String = self.rows.iter().enumerate().map(row).collect();
        let label = encode_double_quoted_attribute(label);
        let mut html = format!(
            "<div class=\"scroll\" tabindex=\"0\"><table aria-label=\"{label}\">\n\
             <thead>{head}</thead>\n<tbody>{body}</tbody></table></div>\n"
        );
        let notes = self.all_notes();
        if !notes.is_empty() {
            let notes = notes.iter().map(|note| format!("<li>{}</li>\n", encode_text(note)));
            html += &format!("<ul class=\"notes\">{}</ul>\n", notes.collect::<String>());
        }
        html
    }
}
