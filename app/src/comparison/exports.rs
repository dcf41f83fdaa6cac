//! Files and tables of the comparison. The utility worker makes them, to keep the page's thread free.

use adapbridge_app_shared::protocol::{EXPORT, Export, Request, Response, ShownResults};
use adapbridge_files::Files;
use adapbridge_lab::{
    experiment::file::{METRICS, REPORT},
    report::Exercise,
};
use leptos::prelude::*;
use web_sys::Blob;

use super::Comparison;
use crate::{
    browser,
    error::PageError,
    worker::{self, call},
};

impl Comparison {
    pub async fn tables(self) -> Result<ShownResults, PageError> {
        let worker = worker::utility().await?;
        call!(worker, Request::Tables, &self.files(), Response::Tables(tables) => tables)
    }

    /// A context of the test set.
    pub async fn example(self) -> Result<String, PageError> {
        let (worker, read) = (worker::utility().await?, Request::Read(self.which(0)));
        call!(worker, read, &self.files(), Response::Corpus { example, .. } => example)
    }

    pub async fn export(self, export: Export) -> Result<Blob, PageError> {
        export_of(export, &self.files()).await
    }

    pub async fn download(self, name: &str, export: Export) -> Result<(), PageError> {
        browser::save_blob(name, &self.export(export).await?)
    }

    /// Saves a zip of `only` one run's folder, or of the whole comparison.
    pub async fn download_runs(self, only: Option<usize>) -> Result<(), PageError> {
        self.save_now().await;
        let query = self.inputs.read_untracked().as_ref().map(|inputs| inputs.setup.to_query());
        self.download(
            if only.is_some() { "run.zip" } else { "runs.zip" },
            Export::Zip { only, query },
        )
        .await
    }

    /// Whether the runs on screen are those of the experiment that the address and the form show.
    pub fn answers_exercise(self) -> bool {
        !self.is_in_background() && self.differences_from_form().is_none_or(|it| it.is_empty())
    }

    /// Saves the report. Under an exercise's question it leaves another setup's results out.
    pub async fn download_report(self, question: String, answer: String) -> Result<(), PageError> {
        let with_runs = question.is_empty() || untrack(|| self.answers_exercise());
        let files = if with_runs { self.files() } else { Files::default() };
        let exercise = Exercise { question, answer, link: location().href().unwrap_or_default() };
        browser::save_blob(REPORT, &export_of(Export::Report(exercise), &files).await?)
    }

    pub async fn download_metrics(self, run: usize) -> Result<(), PageError> {
        self.save_now().await;
        match self.files().get(run, METRICS) {
            Some(log) => browser::save_blob(METRICS, log),
            None => browser::save(METRICS, ""),
        }
    }

    /// Saves the unfinished runs. One that cannot be saved keeps its last save, and its own worker reports why.
    async fn save_now(self) {
        let going: Vec<bool> =
            self.runs.read_untracked().iter().map(|run| run.end.is_none()).collect();
        for run in (0..going.len()).filter(|&run| going[run] && !self.follows(run)) {
            if let Some(worker) = self.worker_of(run) {
                _ = self.save(&worker, self.which(run)).await;
            }
        }
    }
}

async fn export_of(export: Export, files: &Files) -> Result<Blob, PageError> {
    let (_, mut made) = worker::utility().await?.exchange(Request::Export(export), files).await?;
    made.0.remove(EXPORT).ok_or(PageError::NewRelease)
}
