//! The settings that say where a file keeps its contexts and replies.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};

/// One side of a pair, as the user has named it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Column {
    /// A position, counted from 1.
    Number(u32),
    /// A name or a dotted path. Several names or positions may be joined by `+`.
    Name(String),
}

impl Column {
    /// Reads a list such as `instruction+input,output` or `2,4`.
    pub fn list(text: &str) -> Vec<Self> {
        let column =
            |name: &str| name.parse().map_or_else(|_| Self::Name(name.into()), Self::Number);
        let text = text.trim().trim_matches(['[', ']']);
        text.split(',').map(str::trim).filter(|_| !text.is_empty()).map(column).collect()
    }

    /// The names or positions that it joins.
    pub fn fields(&self) -> Vec<String> {
        let whole = self.to_string();
        whole.split('+').map(str::trim).filter(|it| !it.is_empty()).map(String::from).collect()
    }
}

impl fmt::Display for Column {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Name(name) => name.fmt(out),
        }
    }
}

/// Reads a list of columns, or the text that [`Column::list`] takes.
pub(super) fn columns<'de, D: Deserializer<'de>>(stored: D) -> Result<Vec<Column>, D::Error> {
    use serde_json::Value;
    let column = |value: &Value| match value {
        Value::String(name) => Some(Column::Name(name.clone())),
        number => number.as_u64()?.try_into().ok().map(Column::Number),
    };
    let columns = match Value::deserialize(stored)? {
        Value::String(text) => Some(Column::list(&text)),
        Value::Array(values) => values.iter().map(column).collect(),
        value => column(&value).map(|it| vec![it]),
    };
    columns.ok_or_else(|| de::Error::custom("a column is a name or a number"))
}

/// Whether a table's first row is a header, which names its columns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HasHeader {
    #[default]
    Auto,
    Yes,
    No,
}

/// What stands between a table's columns.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Separator {
    #[default]
    Auto,
    Tab,
    Comma,
    Semicolon,
    /// A line is cut once: at the first comma that follows the end of a sentence, or else at the
    /// first of all.
    OneComma,
}
