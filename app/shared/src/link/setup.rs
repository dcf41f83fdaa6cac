//! A comparison as a visitor or a link describes it.

use serde::{Deserialize, Serialize};

use super::{Pairs, decode, encode, list};
use adapbridge_lab::experiment::{DeviceChoice, ExperimentError, Preset, shipped::Shipped};

pub const DEVICES: [(&str, DeviceChoice); 3] =
    [("auto", DeviceChoice::Auto), ("cpu", DeviceChoice::Cpu), ("gpu", DeviceChoice::Gpu)];
/// The `data` of a corpus that the visitor brings.
pub const OWN: &str = "own";

/// Typed fields stay text, so that a mistake is still there to be corrected.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// A shipped name, or [`OWN`].
    pub data: String,
    pub preset: String,
    pub steps: String,
    /// The first seed, and how many.
    pub seed: String,
    pub seeds: String,
    pub device: DeviceChoice,
    /// Names, or variants as the command line writes them.
    pub samplers: Vec<String>,
    /// `key=value`, one a line.
    pub more: String,
}

/// What a link means by the keys that it leaves out.
impl Default for Setup {
    fn default() -> Self {
        let (preset, steps) = brought_by("booking");
        Self {
            data: "booking".into(),
            preset,
            steps,
            seed: "1".into(),
            seeds: "1".into(),
            device: DeviceChoice::Auto,
            samplers: vec!["teacher".into(), "adapbridge".into()],
            more: String::new(),
        }
    }
}

/// A corpus's preset and steps.
fn brought_by(data: &str) -> (String, String) {
    let (preset, steps) =
        Shipped::find(&[data.into()]).map_or(("tiny", 500), |s| (s.preset, s.steps));
    (preset.into(), steps.to_string())
}

impl Setup {
    const FIELDS: [&str; 7] = ["data", "preset", "steps", "seed", "seeds", "device", "samplers"];

    /// The setup, and the first value that it could not take.
    pub fn from_pairs(pairs: &Pairs) -> (Self, Option<ExperimentError>) {
        let (mut setup, mut error) = (Self::default(), None);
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

    /// Whether both describe the same runs, which are alike on every device.
    pub fn same_runs(&self, other: &Self) -> bool {
        Self { device: other.device, ..self.clone() }.to_pairs() == other.to_pairs()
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

    /// Replaces a further setting's lines. An empty value leaves it at its default.
    pub fn replace_setting(&mut self, key: &str, value: &str) {
        let others = self.settings().filter(|line| value_of(line, key).is_none());
        self.more = others.flat_map(|line| [line, "\n"]).collect();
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
        let (before, after) = (brought_by(&self.data), brought_by(data));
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
