//! How a run is trained: a sampler, an objective, or one of each, as in `noise+reward`.

use super::*;

/// A registered sampler or objective.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SamplerInfo {
    pub about: String,
    /// Its name and default settings.
    pub defaults: SamplerChoice,
}

/// A method's name, and the settings that only it understands. The name is a sampler's, an
/// objective's, or both with `+` between them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SamplerChoice {
    pub name: String,
    #[serde(flatten)]
    pub settings: Table,
}

impl SamplerChoice {
    pub fn teacher() -> Self {
        Self { name: "teacher".into(), settings: Table::new() }
    }

    /// The method of this name with its default settings. `registered` holds those of each part.
    pub fn find(registered: &[Self], name: &str) -> Result<Self, ExperimentError> {
        if let Some(whole) = registered.iter().find(|it| it.name == name) {
            return Ok(whole.clone());
        }
        let mut settings = Table::new();
        for part in Self::parts(name) {
            let found = registered.iter().find(|it| it.name == part).ok_or_else(|| {
                let known: Vec<&str> = registered.iter().map(|it| &*it.name).collect();
                ExperimentError::UnknownName {
                    kind: "sampler",
                    name: part.into(),
                    known: known.join(", "),
                }
            })?;
            settings.extend(found.settings.clone());
        }
        Ok(Self { name: name.into(), settings })
    }

    /// The names that a method's `name` is made of.
    pub fn parts(name: &str) -> impl Iterator<Item = &str> {
        name.split('+')
    }

    /// Whether `owner` is the method `name`, or a part of it.
    pub fn is_named(name: &str, owner: &str) -> bool {
        name == owner || Self::parts(name).any(|part| part == owner)
    }

    /// The settings on one line, as tables show them: `k=5 scope=reference`.
    pub fn describe(&self) -> String {
        let show = |(key, value): (&String, &Value)| match value {
            Value::String(text) => format!("{key}={text}"),
            Value::Float(number) => format!("{key}={number}"),
            other => format!("{key}={other}"),
        };
        self.settings.iter().map(show).collect::<Vec<_>>().join(" ")
    }
}
