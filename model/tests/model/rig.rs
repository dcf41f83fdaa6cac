//! Small experiments, and short ways to run them.

use std::{rc::Rc, sync::Arc};

use adapbridge_lab::{
    corpus::{self, Pair},
    event::{Event, Progress, Record, TracedToken},
    experiment::{DeviceChoice, Experiment, parse_assignment},
};
use adapbridge_model::{
    Device, Trainer, Truth,
    batch::{Batch, Unit},
    checkpoint::Checkpoint,
    dataset::{Dataset, Encoded},
    device,
    sampler::{Probe, Registry},
    token,
    transformer::{Pass, Transformer},
};
pub use futures::executor::block_on;

pub fn gpu() -> Device {
    block_on(device::open(DeviceChoice::Gpu))
        .expect("a wgpu adapter; `scripts/test` installs a software one")
        .0
}

/// `micro` on words, with `settings` written as `key=value key=value`.
pub fn experiment_in(registry: &Registry, sampler: &str, settings: &str) -> Experiment {
    let settings = format!("tokenizer=word validations=0 max_length=8 batch_tokens=64 {settings}");
    let assignments: Vec<_> =
        settings.split_whitespace().map(|text| parse_assignment(text).unwrap()).collect();
    let base = Experiment::new(&["pairs".into()], Some("micro")).unwrap();
    base.for_samplers(&[registry.defaults(sampler).unwrap()], &assignments).unwrap().remove(0)
}

pub fn experiment(sampler: &str, settings: &str) -> Experiment {
    experiment_in(&Registry::standard(), sampler, settings)
}

pub type Pairs = Vec<(String, String)>;

/// Sixty contexts with two replies each, of two to five words.
pub fn dialogue() -> Pairs {
    let pair = |n: usize| {
        let (colour, thing) = (
            ["red", "green", "blue", "black", "white"][n % 5],
            ["cat", "dog", "hat", "car"][n % 4],
        );
        let reply =
            if n < 60 { format!("the {thing} is {colour} .") } else { format!("{colour} {thing}") };
        (format!("{thing} {colour} {}", n % 60 / 20), reply)
    };
    (0..120).map(pair).collect()
}

/// Every split is all of `pairs`.
pub fn dataset(pairs: &Pairs, experiment: &Experiment) -> Arc<Dataset> {
    let all = || {
        pairs.iter().cloned().map(|(context, reply)| Pair { context, reply }).collect::<Vec<_>>()
    };
    Arc::new(
        Dataset::new(corpus::split(all(), Some(all()), Some(all()), false).unwrap(), experiment)
            .unwrap(),
    )
}

/// A checkpoint whose table, which holds the header, is edited as text.
pub fn with_header(state: &[u8], edit: impl Fn(&str) -> String) -> Vec<u8> {
    let length = u64::from_le_bytes(state[..8].try_into().unwrap()) as usize;
    let (table, tensors) = state[8..].split_at(length);
    let table = edit(str::from_utf8(table).unwrap());
    [&(table.len() as u64).to_le_bytes()[..], table.as_bytes(), tensors].concat()
}

pub struct TestRun {
    pub trainer: Trainer,
    pub records: Vec<Record>,
}

impl TestRun {
    pub fn new(
        experiment: &Experiment,
        pairs: &Pairs,
        state: Option<&[u8]>,
        device: &Device,
    ) -> Self {
        let state = state.map(|bytes| Checkpoint::parse(bytes).unwrap());
        let trainer = Trainer::new(
            experiment,
            dataset(pairs, experiment),
            &Registry::standard(),
            state.as_ref(),
            device,
            || 0.0,
        );
        let mut trainer = trainer.unwrap();
        if Registry::standard().needs_truth(&experiment.sampler) {
            trainer.learn_from(truth(pairs, "steps=30", device)).unwrap();
        }
        Self { trainer, records: Vec::new() }
    }

    /// A whole run on [`dialogue`], on the CPU.
    pub fn of(sampler: &str, settings: &str) -> Self {
        Self::new(&experiment(sampler, settings), &dialogue(), None, &Device::flex())
            .until(u64::MAX)
    }

    pub fn until(mut self, step: u64) -> Self {
        while self.trainer.step_count() < step.min(self.trainer.steps()) {
            self.records.extend(block_on(self.trainer.step()).unwrap());
        }
        self
    }

    pub fn state(&mut self) -> Vec<u8> {
        let mut bytes = Vec::new();
        block_on(self.trainer.save(&mut bytes, Some(0))).unwrap();
        bytes
    }

    pub fn weight_bits(&self) -> Vec<u32> {
        let (mut bits, parameters) = (Vec::new(), &self.trainer.model().transformer.parameters);
        let keep = |_: &_, values: &[f32]| bits.extend(values.iter().map(|value| value.to_bits()));
        block_on(parameters.read(adapbridge_shaders::Quantity::Value, keep)).unwrap();
        bits
    }

    pub fn progress(&self) -> Vec<Progress> {
        let progress = |record: &Record| {
            if let Event::Progress(progress) = record.event { Some(progress) } else { None }
        };
        self.records.iter().filter_map(progress).collect()
    }

    pub fn traced(&self) -> Vec<Vec<TracedToken>> {
        let sentences = |record: &Record| {
            if let Event::Trace { sentences, .. } = &record.event {
                sentences.clone()
            } else {
                vec![]
            }
        };
        self.records.iter().flat_map(sentences).map(|sentence| sentence.tokens).collect()
    }

    /// Asserts that both mixed the same ids, and had the same losses up to rounding.
    #[track_caller]
    pub fn assert_like(&self, other: &Self) {
        let ids = |run: &Self| {
            run.traced().concat().iter().map(|token| token.input_id).collect::<Vec<_>>()
        };
        assert_eq!(ids(self), ids(other));
        assert_eq!(self.progress().len(), other.progress().len());
        for (ours, theirs) in self.progress().iter().zip(other.progress()) {
            assert!((ours.loss - theirs.loss).abs() < 1e-4, "{ours:?}, against {theirs:?}");
        }
    }
}

/// A teacher-forced model of `pairs`, which is trained on the CPU and then moved to `device`.
pub fn truth(pairs: &Pairs, settings: &str, device: &Device) -> Rc<Truth> {
    let experiment = experiment("teacher", &format!("seed=9 width=24 {settings}"));
    let mut run = TestRun::new(&experiment, pairs, None, &Device::flex()).until(u64::MAX);
    let (state, vocabulary) = (run.state(), run.trainer.model().vocabulary.clone());
    let model = Checkpoint::parse(&state).unwrap().model(vocabulary, device).unwrap();
    Rc::new(Truth { model, name: settings.into(), run: String::new() })
}

pub fn untrained(settings: &str, vocabulary: usize, device: &Device) -> Transformer {
    let model = Transformer::new(&experiment("teacher", settings).model, vocabulary, device);
    model.initialise(5);
    model
}

pub fn encoded(context: &[u32], replies: &[&[u32]]) -> Encoded {
    Encoded {
        context: context.into(),
        replies: replies.iter().map(|&reply| reply.into()).collect(),
        first_example: context[0],
        goes_on: false,
    }
}

pub fn batch<'a>(dialogues: &'a [Encoded], device: &Device) -> Batch<'a> {
    let unit = |dialogue: &'a Encoded| Unit::new(dialogue, (0..dialogue.replies.len()).collect());
    Batch::new(&dialogues.iter().map(unit).collect::<Vec<_>>(), 1, 0, device)
}

/// For each row of the replies, the next token's log-probabilities, with no cache.
pub fn log_probabilities(model: &Transformer, dialogues: &[Encoded]) -> Vec<Vec<f32>> {
    let batch = batch(dialogues, model.device());
    let memory = model.encode(&batch.contexts, Pass::default());
    let logs = block_on(token::read_floats(
        Probe::new(model, &batch, &memory, &[]).log_probabilities(batch.gold.clone()),
    ));
    logs.unwrap().chunks(model.embedding.shape[0]).map(Vec::from).collect()
}
