//! A comparison as a visitor or a link describes it.

use serde::{Deserialize, Serialize};

use super::{Pairs, decode, encode, list};
use adapbridge_lab::experiment::{DeviceChoice, ExperimentError, Preset, shipped::Shipped};

pub const DEVICES: [(&str, DeviceChoice); 3] =
    [("auto", DeviceChoice::Auto), ("cpu", DeviceChoice::Cpu), ("gpu", DeviceChoice::Gpu)];
/// The `data` of a corpus that the visitor brings.
pub const OWN: &str = "own";

/// The form's fields. Typed ones stay text, so that a mistake is still there to be corrected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The name of a shipped corpus, or [`OWN`].
    pub data: String,
    pub preset: String,
    pub steps: String,
    /// The first seed.
    pub seed: String,
    /// How many seeds to train, counting up from the first.
    pub seeds: String,
    pub device: DeviceChoice,
    /// Samplers' names, or variants as the command line writes them.
    pub samplers: Vec<String>,
    /// Further settings, one `key=value` a line.
    pub more: String,
}

/// The comparison that the page opens on.
impl Default for Setup {
    fn default() -> Self {
        let (preset, steps) = defaults_of("booking");
        Self {
            data: "booking".into(),
            preset,
            steps,
            seed: "1".into(),
            seeds: "1".into(),
            device: DeviceChoice::Auto,
            samplers: ["teacher", "adapbridge", "reward"].map(String::from).into(),
            more: String::new(),
        }
    }
}

/// The preset and the steps that suit a corpus.
fn defaults_of(data: &str) -> (String, String) {
    let (preset, steps) =
        Shipped::find(&[data.into()]).map_or(("tiny", 500), |s| (s.preset, s.steps));
    (preset.into(), steps.to_string())
}

impl Setup {
    /// The settings that say how to read one particular file. Pasted text has all but the first.
    pub const FILE_FORMAT: [&str; 6] =
        ["encoding", "columns", "header", "separator", "turns", "literal"];
    const FIELDS: [&str; 7] = ["data", "preset", "steps", "seed", "seeds", "device", "samplers"];

    /// The setup, and the first value that it could not take.
    pub fn from_pairs(pairs: &Pairs) -> (Self, Option<ExperimentError>) {
        let (mut setup, mut error) = (Self::default(), None);
        // A link that names a setting and no sampler compares the same two as `adapbridge compare`.
        setup.choose_sampler("reward", pairs.is_empty());
        // A corpus brings defaults, which the other keys then override.
        for is_data in [true, false] {
            for (key, value) in pairs.iter().filter(|(key, _)| (key == "data") == is_data) {
                error = error.or(setup.set(key, value).err());
            }
        }
        (setup, error)
    }

    pub fn from_query(query: &str) -> Result<Self, ExperimentError> {
        let (setup, error) = Self::from_pairs(&decode(query));
        error.map_or(Ok(setup), Err)
    }

    pub fn to_pairs(&self) -> Pairs {
        let fields = Self::FIELDS.into_iter().map(|field| (field.into(), self.get(field)));
        let settings = self.settings().filter_map(|line| line.split_once('='));
        let pair = |(key, value): (&str, &str)| {
            // Read back as the field, it would lose its place after a line that sets `epochs`.
            let key = if key.trim() == "steps" { "training.steps" } else { key.trim() };
            (key.into(), value.trim().into())
        };
        fields.chain(settings.map(pair)).collect()
    }

    pub fn to_query(&self) -> String {
        encode(&self.to_pairs())
    }

    /// Whether both describe the same runs.
    pub fn same_runs(&self, other: &Self) -> bool {
        self.differences(other).is_empty()
    }

    /// What this setup has where `other` has something else, such as `preset=micro`. The device
    /// does not count, since runs are alike on every device.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let (ours, theirs) = (self.deciding_pairs(), other.deciding_pairs());
        let value = |pairs: &Pairs, key: &str| {
            pairs.iter().rev().find(|(other, _)| other == key).map(|(_, value)| value.clone())
        };
        let mut differences = Vec::new();
        for (key, _) in ours.iter().chain(&theirs) {
            let difference = match value(&ours, key) {
                ours if ours == value(&theirs, key) => continue,
                Some(ours) => format!("{key}={ours}"),
                None => format!("the default {key}"),
            };
            differences.extend((!differences.contains(&difference)).then_some(difference));
        }
        // A later line overrides an earlier one, as `epochs` does `steps`.
        if differences.is_empty() && ours != theirs {
            differences.push("the same settings in another order".into());
        }
        differences
    }

    /// The pairs that decide the results. The order in which samplers were ticked does not, but
    /// that of one sampler's variants does.
    fn deciding_pairs(&self) -> Pairs {
        fn sampler_of(variant: &str) -> Option<&str> {
            variant.split(' ').next()?.rsplit('=').next()
        }
        // A setup must equal itself as read back from a link, where a `seed` line is the field.
        let linked = Self::from_pairs(&self.to_pairs()).0;
        let mut samplers: Vec<String> = Vec::new();
        for name in &linked.samplers {
            let place = samplers.partition_point(|other| sampler_of(other) <= sampler_of(name));
            samplers.insert(place, name.clone());
        }
        let pairs = Self { samplers, device: DeviceChoice::Auto, ..linked }.to_pairs();
        pairs.into_iter().map(|(key, value)| (key, value.trim().into())).collect()
    }

    pub fn shipped(&self) -> Option<Shipped> {
        Shipped::find(std::slice::from_ref(&self.data))
    }

    pub fn settings(&self) -> impl Iterator<Item = &str> {
        self.more.lines().map(str::trim).filter(|line| !line.is_empty())
    }

    /// A field or a further setting, as text.
    pub fn get(&self, key: &str) -> String {
        match key {
            "data" => self.data.clone(),
            "preset" => self.preset.clone(),
            "steps" => self.steps.clone(),
            "seed" => self.seed.clone(),
            "seeds" => self.seeds.clone(),
            "device" => DEVICES.iter().filter(|d| d.1 == self.device).map(|d| d.0).collect(),
            "samplers" => self.samplers.join(","),
            _ => self.settings().filter_map(|line| value_of(line, key)).last().unwrap_or("").into(),
        }
    }

    /// Changes a field. Any other key becomes a line of the further settings.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ExperimentError> {
        match key {
            "data" => {
                let names = Shipped::ALL.iter().map(|corpus| corpus.name).chain([OWN]);
                self.choose_data(find("corpus", value, names.map(|name| (name, name)))?);
            }
            "preset" => self.preset = Preset::named(value)?.name.into(),
            "steps" => self.steps = value.into(),
            "seed" => self.seed = value.into(),
            "seeds" => self.seeds = value.into(),
            "device" => self.device = find("device", value, DEVICES)?,
            "samplers" => {
                self.samplers.clear();
                list(value).for_each(|name| self.choose_sampler(&name, true));
            }
            _ => self.more += &format!("{key}={value}\n"),
        }
        Ok(())
    }

    /// Removes the further settings with these names, in any section, and gives their lines.
    pub fn take_settings(&mut self, names: &[&str]) -> String {
        let is_named = |line: &str| {
            let key = line.split('=').next().and_then(|key| key.trim().rsplit('.').next());
            key.is_some_and(|key| names.contains(&key))
        };
        let lines = |named: bool| -> String {
            let chosen = self.settings().filter(|line| is_named(line) == named);
            chosen.flat_map(|line| [line, "\n"]).collect()
        };
        let (taken, left) = (lines(true), lines(false));
        self.more = left;
        taken
    }

    /// Replaces a further setting's lines. An empty value leaves it at its default.
    pub fn replace_setting(&mut self, key: &str, value: &str) {
        self.take_settings(&[key]);
        if !value.is_empty() {
            self.more += &format!("{key}={value}\n");
        }
    }

    pub fn choose_sampler(&mut self, name: &str, chosen: bool) {
        self.samplers.retain(|other| other != name);
        self.samplers.extend(chosen.then(|| name.into()));
    }

    /// A corpus brings its own preset and length, unless the visitor has changed them.
    fn choose_data(&mut self, data: &str) {
        let (before, after) = (defaults_of(&self.data), defaults_of(data));
        if self.preset == before.0 {
            self.preset = after.0;
        }
        if self.steps == before.1 {
            self.steps = after.1;
        }
        self.data = data.into();
    }
}

fn value_of<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_once('=').filter(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

fn find<'a, T>(
    kind: &'static str,
    name: &str,
    choices: impl IntoIterator<Item = (&'a str, T)>,
) -> Result<T, ExperimentError> {
    let mut known = Vec::new();
    for (other, choice) in choices {
        if other == name {
            return Ok(choice);
        }
        known.push(other);
    }
    Err(ExperimentError::UnknownName { kind, name: name.into(), known: known.join(", ") })
}
