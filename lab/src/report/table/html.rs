//! A table as HTML, which `report/style.css` styles.

use html_escape::{encode_double_quoted_attribute, encode_text};

use super::Table;

impl Table {
    /// `label` names the table for screen readers. A wide table scrolls, by keyboard too.
    pub fn to_html(&self, label: &str) -> String {
        let classes: Vec<&str> = (0..self.header.len())
            .map(|column| if self.is_numeric(column) { "number" } else { "text" })
            .collect();
        let row = |cells: &Vec<String>, is_header: bool| {
            let cells = cells.iter().zip(&classes).enumerate().map(|(column, (text, class))| {
                let (tag, scope) = match (is_header, column) {
                    (true, _) => ("th", r#" scope="col""#),
                    (false, 0) => ("th", r#" scope="row""#),
                    (false, _) => ("td", ""),
                };
                let text = match text.split_once(" ± ").filter(|_| *class == "number") {
                    Some((mean, margin)) => {
                        format!("{} <small>± {}</small>", encode_text(mean), encode_text(margin))
                    }
                    None => encode_text(text).into(),
                };
                format!(r#"<{tag}{scope} class="{class}">{text}</{tag}>"#)
            });
            format!("<tr>{}</tr>\n", cells.collect::<String>())
        };
        let head = row(&self.header, true);
        let body: String = self.rows.iter().map(|cells| row(cells, false)).collect();
        let label = encode_double_quoted_attribute(label);
        let mut html = format!(
            "<div class=\"scroll\" tabindex=\"0\"><table aria-label=\"{label}\">\n\
             <thead>{head}</thead>\n<tbody>{body}</tbody></table></div>\n"
        );
        if !self.notes.is_empty() {
            let notes = self.notes.iter().map(|note| format!("<li>{}</li>\n", encode_text(note)));
            html += &format!("<ul class=\"notes\">{}</ul>\n", notes.collect::<String>());
        }
        html
    }
}
