//! The defaults that a link of version 1 was made under, written out as settings.

use adapbridge_lab::experiment::Preset;

use super::{Link, OWN, Pairs};

impl Link {
    /// The experiment that this link meant in version 1, in today's keys.
    pub(super) fn under_version_1(&self) -> Pairs {
        let (setup, pairs) = (self.setup().0, &self.experiment);
        let gives = |name: &str| {
            pairs.iter().any(|(key, _)| key.rsplit('.').next() == Some(name) && is_general(key))
        };
        let mut defaults = Vec::new();
        // Nothing was fitted to the visitor's corpus.
        if let (OWN, Ok(preset)) = (&*setup.data, Preset::named(&setup.preset))
            && !Preset::is_the_papers(Some(preset.name))
        {
            defaults.extend([("max_length", "128".into()), ("warmup", preset.warmup.to_string())]);
            let in_epochs = pairs.iter().any(|(key, _)| key.ends_with("epochs"));
            defaults.extend(in_epochs.then(|| ("batch_tokens", preset.batch_tokens.to_string())));
        }
        if setup.data == OWN && self.corpus.is_some() {
            defaults.push(("literal", "true".into()));
        }
        // `booking` had the usual share of test contexts. A link that names no setting means the default.
        if setup.data == "booking" && !pairs.is_empty() {
            defaults.push(("test_size", "0".into()));
        }
        if setup.data == "grammar" {
            defaults.push(("preset", "micro".into()));
        }
        // Each row counted its validations from when its own sampler was on.
        let text = |(key, value): &(String, String)| format!("{key}={value}");
        if pairs.iter().map(text).any(|it| it.contains("select=best") || it.contains("patience=")) {
            defaults.push(("best_from", "sampler".into()));
        }
        defaults.retain(|(name, _)| !gives(name));

        // A bare `temperature` was that of `slips` in its runs, and decoding's in the others.
        let has_slips = setup.samplers.iter().any(|variant| variant.contains("slips"));
        let spelt_out = |(key, value): &(String, String)| match key == "temperature" && has_slips {
            true => (setup.samplers.iter().filter_map(|variant| variant.split([' ', '=']).next()))
                .map(|name| (format!("{name}.temperature"), value.clone()))
                .collect(),
            // Only `slips` had a `rarity`.
            false if ["rarity", "sampler.rarity"].contains(&&**key) => {
                vec![("slips.rarity".into(), value.clone())]
            }
            false => vec![(key.clone(), value.clone())],
        };
        let defaults = defaults.into_iter().map(|(key, value)| (key.into(), value));
        defaults.chain(pairs.iter().flat_map(spelt_out)).collect()
    }
}

/// Whether a key is for every run, and not for one variant.
fn is_general(key: &str) -> bool {
    key.split_once('.').is_none_or(|(section, _)| ["data", "training"].contains(&section))
}
