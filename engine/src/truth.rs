//! The run that stands in for the truth. G and R are measured against it, and `distil` learns from it.

use std::{path::Path, rc::Rc};

use adapbridge_lab::{
    corpus::grammar::Grammar,
    experiment::{Experiment, TokenizerKind},
};
use adapbridge_model::{
    Device, ModelError, Trainer, Truth, checkpoint::Header, vocabulary::Vocabulary,
};

use crate::{
    context::Engine,
    error::{EngineError, Result, cannot},
    weights::{LoadedModel, Parent},
};

impl Engine {
    /// The same engine, with the model in the run `folder` as the truth of every run.
    pub fn against(&self, folder: &Path, device: &Device) -> Result<Self> {
        let truth_folder = self.store.absolute(folder).to_string_lossy().into_owned();
        Ok(Self { truth: Some(self.load_truth(folder, device)?), truth_folder, ..self.clone() })
    }

    /// The model in the run `folder`, as a truth.
    pub fn load_truth(&self, folder: &Path, device: &Device) -> Result<Rc<Truth>> {
        let name = Parent::load(self, folder).map_err(cannot("take the truth from", folder))?.hash;
        let loaded = LoadedModel::load(self, folder, None, device)?;
        let (folder, width) = (self.store.absolute(folder), loaded.model.experiment.model.width);
        let run = match loaded.pretrained_name() {
            Some(name) => name.into(),
            None => format!(
                "the run {} (width {width})",
                folder.file_name().unwrap_or_default().display()
            ),
        };
        let model = loaded.model;
        Ok(Rc::new(Truth { model, name, run }))
    }

    /// The truth for a model with this `vocabulary`, which it must share.
    pub(crate) fn truth_for(&self, vocabulary: &Vocabulary) -> Result<Option<&Truth>> {
        self.truth
            .as_deref()
            .map(|truth| check_tokenizer(truth, vocabulary).map(|()| truth))
            .transpose()
    }

    /// The trained model that a run of `experiment` learns from, if it has one.
    pub(crate) fn training_truth(
        &self,
        experiment: &Experiment,
        device: &Device,
    ) -> Result<Option<Rc<Truth>>> {
        match &experiment.training.truth {
            folder if folder.is_empty() => Ok(None),
            folder if *folder == self.truth_folder => Ok(self.truth.clone()),
            folder => self.load_truth(Path::new(folder), device).map(Some),
        }
    }

    /// Hands `trainer` the model that its experiment learns from, if it has one.
    pub fn give_truth(&self, trainer: &mut Trainer) -> Result<()> {
        let model = trainer.model();
        let truth = self.training_truth(&model.experiment, model.transformer.device())?;
        Ok(truth.map_or(Ok(()), |truth| trainer.learn_from(truth))?)
    }

    /// Fails if a run of `experiment` needs a truth, and would not get the one that it began with.
    pub(crate) fn check_training_truth(
        &self,
        experiment: &Experiment,
        vocabulary: &Vocabulary,
        header: Option<&Header>,
    ) -> Result<()> {
        let data = &experiment.data;
        let has_its_own =
            Grammar::find(&data.train).is_some() && data.tokenizer == TokenizerKind::Word;
        let Some(truth) = self.training_truth(experiment, &Device::flex())? else {
            let lacks_one = !has_its_own && self.host.registry.needs_truth(&experiment.sampler);
            return if lacks_one { Err(ModelError::NoTruth.into()) } else { Ok(()) };
        };
        match header.and_then(|header| header.lineage.distilled_from.clone()) {
            Some(hash) if hash != truth.name => Err(ModelError::OtherTruth(hash).into()),
            _ => check_tokenizer(&truth, vocabulary),
        }
    }
}

fn check_tokenizer(Truth { model, .. }: &Truth, vocabulary: &Vocabulary) -> Result<()> {
    if model.vocabulary.hash() == vocabulary.hash() {
        return Ok(());
    }
    let data = &model.experiment.data;
    if model.vocabulary.is_pretrained() || vocabulary.is_pretrained() {
        return Err(EngineError::Refused(
            "the truth has another tokeniser than this model, so their predictions cannot be \
             compared. Take a model of the same family"
                .into(),
        ));
    }
    let kind = format!("{:?}", data.tokenizer).to_lowercase();
    Err(EngineError::Refused(format!(
        "the truth has another tokeniser than this model, so their predictions cannot be \
         compared. Train both on the same data, with the truth's tokenizer={kind}, \
         vocabulary={} and lowercase={}",
        data.vocabulary, data.lowercase
    )))
}
