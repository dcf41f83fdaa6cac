//! The runs that were recorded for the lesson.

use std::sync::Arc;

use adapbridge_app_shared::recorded::{Race, Recordings};
use leptos::{prelude::*, task::spawn_local};

use crate::{browser, error::PageError};

/// One file of `recorded/`. Both signals are empty until it has come or failed to.
pub struct Fetched<T> {
    pub value: RwSignal<Option<Arc<T>>>,
    pub error: RwSignal<Option<PageError>>,
}

impl<T> Clone for Fetched<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Fetched<T> {}

impl<T: Send + Sync + 'static> Fetched<T> {
    pub fn new<E: ToString + 'static>(file: String, parse: fn(&[u8]) -> Result<T, E>) -> Self {
        let fetched = Self { value: RwSignal::new(None), error: RwSignal::new(None) };
        spawn_local(async move {
            let parsed = browser::fetch(&file).await.and_then(|bytes| {
                parse(&bytes).map_err(|error| PageError::Read { file, reason: error.to_string() })
            });
            // The view may be gone by now.
            match parsed {
                Ok(value) => _ = fetched.value.try_set(Some(Arc::new(value))),
                Err(error) => _ = fetched.error.try_set(Some(error)),
            }
        });
        fetched
    }
}

pub fn fetch() -> Fetched<Recordings> {
    Fetched::new("recorded/race.json".into(), Recordings::parse)
}

/// The query that trains a recorded race again, under one seed.
pub fn query_for_seed(race: &Race, seed: u32) -> String {
    format!("{}&seed={seed}&seeds=1", race.query)
}

/// The first seed that a race was not recorded with, so that a live run is a real test of it.
pub fn unseen_seed(race: &Race) -> u32 {
    let seeds = race.racers.iter().flat_map(|racer| &racer.runs).map(|run| run.seed);
    seeds.max().unwrap_or_default() + 1
}
