//! The reference of settings that `docs/experiment.toml` holds.

use super::{Experiment, SETTINGS, Type, schema::short_name};

impl Experiment {
    /// This experiment as TOML, without its sampler, and with each setting's meaning above it.
    pub fn to_commented_toml(&self) -> String {
        let (mut text, mut last_section) = (format!("format = {}\n", self.format), "");
        for setting in SETTINGS {
            let section = setting.path.split_once('.').map_or("", |(section, _)| section);
            if std::mem::replace(&mut last_section, section) != section {
                text += &format!("\n[{section}]\n");
            }
            let choices = match setting.values {
                Type::OneOf(names) => format!("  # {}", names.join(", ")),
                _ => String::new(),
            };
            let value = self.get(setting.path).expect("every setting has a value");
            let key = short_name(setting.path);
            text += &format!("# {}\n{key} = {value}{choices}\n", setting.meaning);
        }
        text
    }
}
