//! What the visitor has chosen, and the experiments that it describes.

use adapbridge_lab::{
    experiment::{
        Data, DeviceChoice, Experiment, ExperimentError, Preset, parse_assignment, parse_value,
        require,
    },
    protocol::SamplerInfo,
    shipped::Shipped,
};

use crate::error::PageError;

pub const DEVICES: [(&str, DeviceChoice); 3] =
    [("auto", DeviceChoice::Auto), ("cpu", DeviceChoice::Cpu), ("gpu", DeviceChoice::Gpu)];
const TRACES_IN_A_RUN: u64 = 20;

/// Typed fields stay text, so that a mistake is still there to be corrected.
#[derive(Debug, Clone, PartialEq)]
pub struct Form {
    pub corpus: Shipped,
    pub preset: &'static str,
    pub steps: String,
    pub seed: String,
    pub device: DeviceChoice,
    pub samplers: Vec<String>,
    /// `key=value`, one a line.
    pub more: String,
}

impl Default for Form {
    fn default() -> Self {
        let corpus = Shipped::ALL[0];
        Self {
            corpus,
            preset: corpus.preset,
            steps: corpus.steps.to_string(),
            seed: "1".into(),
            device: DeviceChoice::Auto,
            samplers: vec!["teacher".into(), "adapbridge".into()],
            more: String::new(),
        }
    }
}

impl Form {
    /// The fields that [`Self::get`] and [`Self::set`] know, named as in a link.
    pub const FIELDS: [&str; 6] = ["data", "preset", "steps", "seed", "device", "samplers"];

    pub fn get(&self, field: &str) -> String {
        match field {
            "data" => self.corpus.name.into(),
            "preset" => self.preset.into(),
            "steps" => self.steps.clone(),
            "seed" => self.seed.clone(),
            "device" => DEVICES.iter().filter(|d| d.1 == self.device).map(|d| d.0).collect(),
            "samplers" => self.samplers.join(","),
            _ => String::new(),
        }
    }

    /// Changes a field. Any other key becomes a line of the further settings.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ExperimentError> {
        match key {
            "data" => self.choose_corpus(find("corpus", value, Shipped::ALL.map(|c| (c.name, c)))?),
            "preset" => self.preset = Preset::named(value)?.name,
            "steps" => self.steps = value.into(),
            "seed" => self.seed = value.into(),
            "device" => self.device = find("device", value, DEVICES)?,
            "samplers" => {
                self.samplers.clear();
                let names = value.split(',').map(str::trim).filter(|name| !name.is_empty());
                names.for_each(|name| self.choose_sampler(name, true));
            }
            _ => self.more += &format!("{key}={value}\n"),
        }
        Ok(())
    }

    /// A corpus brings its own preset and length, unless the visitor has changed them.
    fn choose_corpus(&mut self, corpus: Shipped) {
        if self.preset == self.corpus.preset {
            self.preset = corpus.preset;
        }
        if self.steps == self.corpus.steps.to_string() {
            self.steps = corpus.steps.to_string();
        }
        self.corpus = corpus;
    }

    pub fn choose_sampler(&mut self, name: &str, chosen: bool) {
        self.samplers.retain(|other| other != name);
        self.samplers.extend(chosen.then(|| name.into()));
    }

    pub fn settings(&self) -> impl Iterator<Item = &str> {
        self.more.lines().map(str::trim).filter(|line| !line.is_empty())
    }

    /// One experiment for each chosen sampler. Those that the worker lists first come first, so
    /// teacher forcing is the baseline whenever it is chosen.
    pub fn experiments(&self, registered: &[SamplerInfo]) -> Result<Vec<Experiment>, PageError> {
        let names = || registered.iter().map(|info| &*info.defaults.name).zip(0..);
        let places = self.samplers.iter().map(|name| find("sampler", name, names()));
        let mut places = places.collect::<Result<Vec<usize>, _>>()?;
        places.sort_unstable();
        let samplers: Vec<_> = places.iter().map(|&at| registered[at].defaults.clone()).collect();
        if samplers.is_empty() {
            return Err(PageError::NoSampler);
        }
        let mut assignments = vec![
            ("steps".into(), parse_value(&self.steps)),
            ("seed".into(), parse_value(&self.seed)),
        ];
        for line in self.settings() {
            assignments.push(parse_assignment(line)?);
        }

        let start = Experiment::new(&[self.corpus.name.into()], Some(self.preset))?;
        let mut experiments = start.for_samplers(&samplers, &assignments)?;
        let traces_chosen = assignments.iter().any(|(key, _)| key.ends_with("trace_every"));
        for experiment in &mut experiments {
            let Data { train, valid, test, .. } = &experiment.data;
            if *train != start.data.train || !valid.is_empty() || !test.is_empty() {
                return Err(PageError::OtherData);
            }
            check_size(experiment).map_err(PageError::TooLarge)?;
            if !traces_chosen {
                // A length in epochs becomes steps only in the worker.
                let steps = Some(experiment.training.steps).filter(|&steps| steps > 0);
                let steps = steps.unwrap_or(self.corpus.steps);
                experiment.training.trace_every = steps.div_ceil(TRACES_IN_A_RUN);
            }
        }
        Ok(experiments)
    }
}

/// WebAssembly addresses 4 GiB, and a worker that runs out of them dies without a word.
fn check_size(experiment: &Experiment) -> Result<(), ExperimentError> {
    let base = Experiment::new(&experiment.data.train, Some("base"))?;
    let weights = |Experiment { model, .. }: &Experiment| {
        let layers = model.encoder_layers + model.decoder_layers;
        layers * model.width * (8 * model.width + 2 * model.feed_forward)
    };
    require("weights", weights(experiment), 0..=weights(&base))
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
