//! Reading a run's weights: to decode with, to score, or to start another run from.

use std::{
    path::{Path, PathBuf},
    rc::Rc,
    str::FromStr,
    sync::Arc,
};

use adapbridge_lab::{
    corpus::{self, ContextSet, Pair, Part},
    experiment::{Experiment, Setting, file::*},
    metrics::{controls::ConstantChooser, event::Record, outcome::Outcome},
};
use adapbridge_model::{
    Device, Model, Test, Trainer,
    checkpoint::{Checkpoint, Header},
    dataset::{Dataset, HeldOut, ReadLimits},
    vocabulary::Vocabulary,
};

use crate::{
    context::Engine,
    data::check_readable,
    error::{EngineError, Result, cannot},
    log::Log,
    saved::{SavedRun, Stage, checkpoint_steps, find_file, read_header},
};

/// Which of a run's weights to take.
#[derive(Debug, Clone, Copy)]
pub enum Weights {
    Last,
    Best,
    Average,
    Step(u64),
}

impl FromStr for Weights {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "last" => Ok(Self::Last),
            "best" => Ok(Self::Best),
            "average" => Ok(Self::Average),
            step => step.parse().map(Self::Step).map_err(|_| "give last, best, average or a step"),
        }
    }
}

impl Weights {
    fn steps(self, Header { counters, validations, .. }: &Header) -> Result<Vec<u64>> {
        let refused = |reason: &str| EngineError::Refused(reason.into());
        match self {
            Self::Last => Ok(vec![counters.step]),
            Self::Step(step) => Ok(vec![step]),
            Self::Best => validations.best().map(|step| vec![step]).ok_or_else(|| {
                refused("this run has no best checkpoint: it has had no validation that counts")
            }),
            Self::Average if validations.latest.is_empty() => {
                Err(refused("this run has kept no checkpoints to average"))
            }
            Self::Average => Ok(validations.latest.clone()),
        }
    }
}

/// A saved run's model. Its experiment's decoding and data files may be changed.
pub struct LoadedModel {
    pub model: Model,
    run: SavedRun,
    /// The run's header, changed to say which steps the loaded weights are of.
    header: Header,
}

impl LoadedModel {
    /// The run's model, or its latest weights while it is unfinished, or those that `which` names.
    pub fn load(
        engine: &Engine,
        folder: &Path,
        which: Option<Weights>,
        device: &Device,
    ) -> Result<Self> {
        let run = SavedRun::with_weights(&*engine.store, folder)?;
        let mut header = run.header.clone().expect("it has weights");
        if run.family.is_some() && which.is_some() {
            return Err(EngineError::Refused("a pretrained model has no checkpoints".into()));
        }
        if run.stage != Stage::Finished {
            let (shown, step) = (folder.display(), run.step());
            engine.note(format!("the run in {shown} is not finished; it is saved at step {step}"));
        }
        let steps = which.map_or(Ok(header.steps()), |which| which.steps(&header))?;
        let is_a_mean = steps.len() > 1 && steps == header.steps();
        let files = match which.is_none() || is_a_mean {
            true => vec![run.files[0].clone()],
            false => steps.iter().map(|&step| run.file_of(engine, step)).collect::<Result<_>>()?,
        };
        header.weights_of = steps;

        let bytes = files.iter().map(|file| run.read(engine, file)).collect::<Result<Vec<_>>>()?;
        let checkpoints = files.iter().zip(&bytes).map(|(file, bytes)| run.parse(file, bytes));
        let checkpoints = checkpoints.collect::<Result<Vec<_>>>().inspect_err(|_| {
            if let Ok(steps @ [_, ..]) = checkpoint_steps(&*engine.store, folder).as_deref() {
                engine.note(format!("the run also keeps checkpoints of the steps {steps:?}"));
            }
        })?;
        let mut model = Checkpoint::mean(&checkpoints, run.vocabulary(engine)?, device)
            .map_err(cannot("load", &files[0]))?;
        model.experiment = run.trained_experiment();
        Ok(Self { model, run, header })
    }

    pub fn pretrained_name(&self) -> Option<&str> {
        self.run.pretrained_name()
    }

    /// Has a pretrained language model take `source` for what it holds: pairs, or plain text.
    pub fn follow(&mut self, engine: &Engine, source: &[String]) -> Result<()> {
        let Model { experiment, vocabulary, .. } = &mut self.model;
        if self.run.family.is_some() && experiment.model.is_decoder_only() {
            experiment.data.kind = engine.kind_of(source, &experiment.data)?;
            *vocabulary =
                Vocabulary::from_json(vocabulary.to_json()?.as_bytes(), experiment)?.into();
        }
        Ok(())
    }

    /// What its run logged, for the curves of a report.
    pub fn records(&self, engine: &Engine) -> Result<Vec<Record>> {
        Log::read(engine, &self.run.folder)
    }

    /// Scores it on the test set that it was trained with, or with `own_test_set` false on the files
    /// that its experiment now names.
    pub async fn evaluate(
        &self,
        engine: &Engine,
        own_test_set: bool,
        device: &str,
    ) -> Result<Outcome> {
        let Self { model, run, header } = self;
        let data = &model.experiment.data;
        let truth = engine.truth_for(&model.vocabulary)?;
        let (constant, test, trained) = if own_test_set {
            let ancestors = run.contexts(engine, ANCESTOR_CONTEXTS)?;
            let splits = engine.splits(data, ancestors.as_ref(), Some(header))?;
            let trained = match run.family {
                Some(_) => run.trained_contexts(engine)?,
                None => ContextSet::of(&splits.train).union(&run.ancestor_contexts(engine)?),
            };
            (Some(ConstantChooser::on_validation(&splits)), splits.test, trained)
        } else {
            let open = |name: &str| engine.store.open_corpus(name);
            let test = corpus::load_part(data, Part::Test, open, |reading| engine.note(reading))?;
            (None, test, run.trained_contexts(engine)?)
        };
        let test = HeldOut::new(test, &model.vocabulary, &model.experiment)?;
        if !own_test_set {
            check_readable("test", &model.vocabulary, &test.text, &test.encoded)?;
        }
        if test.cut > 0 {
            let (cut, limit) = (test.cut, ReadLimits::of(&model.experiment).reply);
            engine.note(format!("warning: {cut} sentences were cut to their first {limit} tokens"));
        }
        let test = Test { split: &test, constant: constant.as_ref(), truth };
        let outcome = header.score(model, test, &trained, device).await?;
        Ok(Outcome {
            name: run.pretrained_name().map_or(outcome.name.clone(), String::from),
            ..outcome
        })
    }
}

impl SavedRun {
    /// The bytes of one of its files of weights, or of all those of a pretrained model.
    pub(crate) fn read(&self, engine: &Engine, file: &Path) -> Result<Vec<Vec<u8>>> {
        match self.family {
            Some(_) => self.files.iter().map(|file| engine.store.read(file)).collect(),
            None => Ok(vec![engine.store.read(file)?]),
        }
    }

    /// Takes what [`Self::read`] gave for `file`.
    pub(crate) fn parse<'a>(&self, file: &Path, bytes: &'a [Vec<u8>]) -> Result<Checkpoint<'a>> {
        let parsed = match self.family.zip(self.header.clone()) {
            Some((family, header)) => Checkpoint::pretrained(header, family, bytes),
            None => Checkpoint::parse(&bytes[0]),
        };
        parsed.map_err(cannot("load", file))
    }

    /// The file that holds this run's weights after `step` updates. It goes by what each file says
    /// of itself, since one may have been put back from an earlier save or another run.
    fn file_of(&self, engine: &Engine, step: u64) -> Result<PathBuf> {
        let own = self.header.as_ref().expect("it has weights");
        let holds_it = |file: &&PathBuf| {
            read_header(&*engine.store, file).is_ok_and(|header| {
                let (theirs, ours) = (&header.experiment, &own.experiment);
                // A comparison's run inherits checkpoints from the teacher-forced start, in which no
                // word was replaced.
                let inherited = header.counters.accepted == 0
                    && theirs.start_key().is_some_and(|key| Some(key) == ours.start_key());
                let is_own = inherited || theirs.difference(ours).is_none();
                is_own && header.data == own.data && header.steps() == [step]
            })
        };
        self.files.iter().rev().find(holds_it).cloned().ok_or_else(|| {
            let steps = checkpoint_steps(&*engine.store, &self.folder).unwrap_or_default();
            EngineError::Refused(format!(
                "{} has no whole checkpoint of step {step} of this run; it keeps the steps {steps:?}",
                self.folder.display()
            ))
        })
    }

    /// A trainer for questions about typed text, which need the corpus only to tell the run's length.
    /// There is none where the header does not tell that.
    pub fn trainer_without_corpus(
        &self,
        engine: &Engine,
        device: &Device,
    ) -> Result<Option<Trainer>> {
        let (mut experiment, bytes) =
            (self.trained_experiment(), self.read(engine, &self.files[0])?);
        let (state, training) = (self.parse(&self.files[0], &bytes)?, &mut experiment.training);
        if training.steps == 0 {
            if self.stage != Stage::Finished || state.header.validations.stopped_early {
                return Ok(None);
            }
            (training.steps, training.epochs) = (self.step(), 0);
        }
        let blank = || vec![Pair { context: String::new(), reply: String::new() }];
        let splits = corpus::split(blank(), Some(blank()), Some(blank()), false)?;
        let dataset =
            Arc::new(Dataset::with_vocabulary(splits, self.vocabulary(engine)?, &experiment)?);
        let (registry, now) = (&engine.host.registry, engine.host.now);
        Ok(Some(Trainer::new(&experiment, dataset, registry, Some(&state), device, now)?))
    }

    fn vocabulary(&self, engine: &Engine) -> Result<Arc<Vocabulary>> {
        let file = self.folder.join(TOKENIZER);
        let vocabulary =
            Vocabulary::from_json(&engine.store.read(&file)?, &self.trained_experiment());
        Ok(Arc::new(vocabulary.map_err(cannot("load", &file))?))
    }

    pub(crate) fn contexts(&self, engine: &Engine, name: &str) -> Result<Option<ContextSet>> {
        let file = self.folder.join(name);
        let parse = |bytes: Vec<u8>| ContextSet::from_bytes(&bytes).ok_or("it is damaged");
        engine.store.read_if_there(&file)?.map(parse).transpose().map_err(cannot("read", &file))
    }

    /// Every context that its weights were trained on. A folder of version 1 does not list them,
    /// so its data is read again if that is still there.
    pub(crate) fn trained_contexts(&self, engine: &Engine) -> Result<ContextSet> {
        // Nobody lists what a pretrained model has read.
        if self.family.is_some() {
            return Ok(ContextSet::unknown());
        }
        if let Some(contexts) = self.contexts(engine, TRAINED_CONTEXTS)? {
            return Ok(contexts);
        }
        let ancestors = self.contexts(engine, ANCESTOR_CONTEXTS)?;
        let splits = engine.splits(&self.experiment.data, ancestors.as_ref(), self.header.as_ref());
        let own = splits.map_or(ContextSet::unknown(), |splits| ContextSet::of(&splits.train));
        Ok(own.union(&self.ancestor_contexts(engine)?))
    }

    /// The contexts that its weights had been trained on when it began.
    pub(crate) fn ancestor_contexts(&self, engine: &Engine) -> Result<ContextSet> {
        if self.experiment.training.from.is_empty() {
            return Ok(ContextSet::of(&[]));
        }
        match (self.contexts(engine, ANCESTOR_CONTEXTS)?, self.parent(engine)) {
            (Some(contexts), _) => Ok(contexts),
            (None, Some(parent)) => parent.run.trained_contexts(engine),
            (None, None) => Ok(ContextSet::unknown()),
        }
    }

    /// The run that this one was forked from, if it can be found and has the same weights.
    pub(crate) fn parent(&self, engine: &Engine) -> Option<Parent> {
        let forked_from = self.header.as_ref()?.lineage.forked_from.as_ref()?;
        let settings = format!("{}/{EXPERIMENT}", self.experiment.training.from);
        let settings =
            find_file(&*engine.store, &settings, engine.store.absolute(&self.folder).parent()?)?;
        Parent::load(engine, settings.parent()?).ok().filter(|parent| parent.hash == *forked_from)
    }
}

/// A run that another is forked from.
pub(crate) struct Parent {
    pub run: SavedRun,
    /// The file of its model, or of its latest weights while it is unfinished.
    pub bytes: Vec<Vec<u8>>,
    pub hash: String,
}

impl Parent {
    pub fn load(engine: &Engine, folder: &Path) -> Result<Self> {
        let run = SavedRun::with_weights(&*engine.store, folder)?;
        let bytes = run.read(engine, &run.files[0])?;
        let hash = run.parse(&run.files[0], &bytes)?.hash;
        Ok(Self { run, bytes, hash })
    }

    /// Every context that its weights were trained on, read once however many runs start from it.
    pub fn trained_contexts(&self, engine: &Engine) -> Result<Rc<ContextSet>> {
        if let Some(contexts) = engine.parents.borrow().get(&self.hash) {
            return Ok(contexts.clone());
        }
        let contexts = Rc::new(self.run.trained_contexts(engine)?);
        engine.parents.borrow_mut().insert(self.hash.clone(), contexts.clone());
        Ok(contexts)
    }

    /// Fails unless `experiment` has the same model and tokeniser.
    pub fn check(&self, experiment: &Experiment) -> Result<()> {
        let is_fixed =
            |key: &str| Setting::find(key).is_some_and(|it| !it.role.may_change_in_a_fork());
        let mut differences = self.run.trained_experiment().differences(experiment);
        differences.find(|it| is_fixed(&it.key)).map_or(Ok(()), |it| {
            let (key, value, shown) = (it.key, it.stored, self.run.folder.display());
            let reason = format!("`{key}` cannot change in a fork: the run in {shown} has {value}");
            Err(EngineError::Refused(reason))
        })
    }
}
