//! Reading, writing and changing an experiment by the names of its settings.

use super::*;

/// Reads a value as a person types it: TOML where it parses, and otherwise plain text.
pub fn parse_value(text: &str) -> Value {
    text.trim().parse().unwrap_or_else(|_| Value::String(text.trim().into()))
}

/// Splits `key=value`.
pub fn parse_assignment(text: &str) -> Result<(String, Value), ExperimentError> {
    let (key, value) = text.split_once('=').ok_or_else(|| ExperimentError::BadSetting {
        key: text.into(),
        reason: "write it as key=value".into(),
    })?;
    Ok((key.trim().into(), parse_value(value)))
}

impl Experiment {
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("every setting has a TOML form")
    }

    /// Reads a whole, resolved experiment.
    pub fn from_toml(text: &str) -> Result<Self, ExperimentError> {
        // The format is checked first, so that a later release's file says so. Looking each key up
        // then finds the nearest name to one that is unknown.
        let any = Self::new(&[], None)?;
        for (key, _) in Self::assignments(text)? {
            if !key.starts_with("sampler.") {
                any.path_of(&key)?;
            }
        }
        let experiment: Self =
            toml::from_str(text).map_err(|error| ExperimentError::Syntax(error.to_string()))?;
        experiment.validate()?;
        Ok(experiment)
    }

    /// The settings in a file that may give only some, as `section.key` and value.
    pub fn assignments(text: &str) -> Result<Vec<(String, Value)>, ExperimentError> {
        let table: Table = text
            .trim_start_matches('\u{feff}')
            .parse()
            .map_err(|e| ExperimentError::Syntax(format!("{e}")))?;
        match table.get("format").and_then(Value::as_integer) {
            Some(format) if !(1..=FORMAT.into()).contains(&format) => {
                Err(ExperimentError::Format(format))
            }
            _ => Ok(flatten(table)),
        }
    }

    /// Every setting, as `section.key` and value.
    pub fn settings(&self) -> Vec<(String, Value)> {
        flatten(self.to_table())
    }

    /// The value of the setting at `path`.
    pub fn get(&self, path: &str) -> Option<Value> {
        let (section, name) = path.split_once('.').unzip();
        let value = self.to_table().remove(section.unwrap_or(path))?;
        name.map_or(Some(&value), |name| value.get(name)).cloned()
    }

    /// The path that `key` names: itself, a setting of this sampler, or else the schema's.
    pub fn path_of(&self, key: &str) -> Result<String, ExperimentError> {
        let own = key.strip_prefix("sampler.").unwrap_or(key);
        if own == "name" || self.sampler.settings.contains_key(own) {
            return Ok(format!("sampler.{own}"));
        }
        let path = Setting::find(key).map(|it| it.path).or((key == "format").then_some(key));
        path.map(String::from).ok_or_else(|| {
            let paths: Vec<String> = self.settings().into_iter().map(|(path, _)| path).collect();
            ExperimentError::UnknownSetting { key: key.into(), known: paths.join(", ") }
        })
    }

    /// Changes one setting, named as `section.key` or by its key alone. The sampler's settings are
    /// those already in its table. Call [`Self::validate`] after the last change.
    pub fn set(&mut self, key: &str, value: Value) -> Result<(), ExperimentError> {
        let path = self.path_of(key)?;
        let mut table = self.to_table();
        let above_zero = value.as_integer().is_some_and(|number| number > 0);
        let shown = value.to_string();
        match path.split_once('.') {
            Some((section, name)) => table[section][name] = value,
            None => table[&path] = value,
        }
        // A run has one length, so the unit given last replaces the other.
        match path.as_str() {
            "training.steps" if above_zero => table["training"]["epochs"] = 0.into(),
            "training.epochs" if above_zero => table["training"]["steps"] = 0.into(),
            _ => {}
        }
        *self = table.try_into().map_err(|error: toml::de::Error| {
            let wanted = |it: &Setting| format!("give {}, not {shown}", it.values.describe());
            let reason = Setting::find(&path).map_or_else(|| error.message().into(), wanted);
            ExperimentError::BadSetting { key: key.into(), reason }
        })?;
        Ok(())
    }

    /// Changes a setting of a trained model, for which only reading, decoding and the precision of
    /// decoding may change.
    pub fn set_after_training(&mut self, key: &str, value: Value) -> Result<(), ExperimentError> {
        let free = Setting::find(key)
            .filter(|it| it.role.may_change_after_training() || it.path == "training.precision");
        let before = self.clone();
        self.set(free.map_or(key, |setting| setting.path), value)?;
        if free.is_none() && *self != before {
            let reason = "it cannot change once a model is trained".into();
            return Err(ExperimentError::BadSetting { key: key.into(), reason });
        }
        Ok(())
    }

    fn to_table(&self) -> Table {
        Table::try_from(self).expect("every setting has a TOML form")
    }
}

fn flatten(table: Table) -> Vec<(String, Value)> {
    let mut settings = Vec::new();
    for (key, value) in table {
        match value {
            Value::Table(section) => settings
                .extend(section.into_iter().map(|(name, value)| (format!("{key}.{name}"), value))),
            value => settings.push((key, value)),
        }
    }
    settings
}
