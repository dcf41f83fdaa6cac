//! What every run of one program shares.

use std::{cell::RefCell, collections::HashMap, rc::Rc, sync::Arc};

use adapbridge_lab::{corpus::ContextSet, experiment::Experiment};
use adapbridge_model::{Device, Truth, dataset::Dataset, sampler::Registry};

use crate::store::Store;

/// What the program around the engine provides, besides storage.
pub struct Host {
    pub registry: Registry,
    /// Names the program, so that an edited sampler is never given old results.
    pub build: String,
    /// Seconds since 1970, on a clock that never jumps.
    pub now: fn() -> f64,
    /// Tells the user what is going on.
    pub note: fn(&str),
}

/// A store, and the datasets that were read from it. Its clones share both.
#[derive(Clone)]
pub struct Engine {
    pub store: Rc<dyn Store>,
    pub host: Rc<Host>,
    pub(crate) datasets: Rc<RefCell<Vec<CachedDataset>>>,
    /// The contexts that each parent of a fork was trained on, by the hash of its weights.
    pub(crate) parents: Rc<RefCell<HashMap<String, Rc<ContextSet>>>>,
    /// The model that every run is measured against, if one was [named](Self::against).
    pub(crate) truth: Option<Rc<Truth>>,
    /// That model's run folder, as a setting holds it. It is empty if there is none.
    pub(crate) truth_folder: String,
}

impl Engine {
    pub fn new(store: Rc<dyn Store>, host: Host) -> Self {
        Self {
            store,
            host: Rc::new(host),
            datasets: Rc::default(),
            parents: Rc::default(),
            truth: None,
            truth_folder: String::new(),
        }
    }

    /// The same engine on another store, which must hold the same corpora under the same names.
    pub fn on(&self, store: Rc<dyn Store>) -> Self {
        Self { store, ..self.clone() }
    }

    pub(crate) fn note(&self, message: impl ToString) {
        (self.host.note)(&message.to_string());
    }
}

/// A device, with the name that results give it.
#[derive(Clone)]
pub struct OpenDevice {
    pub device: Device,
    pub name: String,
}

/// A dataset, and all that decided it.
pub(crate) struct CachedDataset {
    pub experiment: Experiment,
    /// The text of its `tokenizer.json`.
    pub tokenizer: Vec<u8>,
    pub ancestors: Option<Rc<ContextSet>>,
    pub dataset: Arc<Dataset>,
}
