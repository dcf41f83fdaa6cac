//! One setting at several values, as a variant for each.

use std::str::FromStr;

use super::{variant::pieces, *};

/// `KEY=a,b,c`.
#[derive(Debug, Clone, PartialEq)]
pub struct Sweep {
    key: String,
    values: Vec<Value>,
}

impl FromStr for Sweep {
    type Err = ExperimentError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, values) = text.split_once('=').unwrap_or((text, ""));
        let values: Vec<_> = pieces(values, |it| it == ',').map(parse_value).collect();
        if values.len() < 2 {
            let reason = "a sweep needs two values or more, as in beta=0.5,0.7,0.9".into();
            return Err(ExperimentError::BadSetting { key: key.into(), reason });
        }
        Ok(Self { key: key.trim().into(), values })
    }
}

impl Sweep {
    /// Replaces each variant that has the setting by one for each value, such as `adapbridge-beta-0_5`.
    /// `registered` holds every sampler's defaults.
    pub fn apply(
        &self,
        variants: &[Variant],
        registered: &[SamplerChoice],
    ) -> Result<Vec<Variant>, ExperimentError> {
        let keys: Vec<_> = variants.iter().map(|it| self.key_in(it, registered)).collect();
        // If none has it, all are given it, and the error then says what is wrong with the key.
        let fallback = keys.iter().all(Option::is_none).then_some(&*self.key);
        let mut swept = Vec::new();
        for (variant, key) in variants.iter().zip(keys) {
            let Some(key) = key.or(fallback) else {
                swept.push(variant.clone());
                continue;
            };
            for value in &self.values {
                let label = format!("{}-{value}", short_name(key)).replace('.', "_");
                let label =
                    label.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "");
                let mut variant =
                    Variant { name: format!("{}-{label}", variant.name), ..variant.clone() };
                variant.settings.push((key.into(), value.clone()));
                // Reading it back checks the name's length.
                swept.push(variant.to_string().parse()?);
            }
        }
        Ok(swept)
    }

    /// The key as `variant` takes it, or `None` if it has no such setting.
    fn key_in(&self, variant: &Variant, registered: &[SamplerChoice]) -> Option<&str> {
        let key = match self.key.split_once('.') {
            Some((owner, key))
                if [&*variant.name, "sampler"].contains(&owner)
                    || SamplerChoice::is_named(&variant.sampler, owner) =>
            {
                key
            }
            _ => &self.key,
        };
        let is_the_samplers = SamplerChoice::find(registered, &variant.sampler)
            .is_ok_and(|it| it.settings.contains_key(key));
        (is_the_samplers || Setting::find(key).is_some()).then_some(key)
    }
}
