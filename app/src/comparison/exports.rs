//! Files and tables of the comparison. The clerk makes them, to keep the page's thread free.

use adapbridge_app_shared::protocol::{EXPORT, Export, Request, Response, ShownTable};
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
    pub async fn tables(self) -> Result<Vec<ShownTable>, PageError> {
        let clerk = worker::clerk().await?;
        call!(clerk, Request::Tables, &self.files(), Response::Tables(tables) => tables)
    }

    /// A context of the test set.
    pub async fn example(self) -> Result<String, PageError> {
        let (clerk, read) = (worker::clerk().await?, Request::Read(self.which(0)));
        call!(clerk, read, &self.files(), Response::Corpus { example, .. } => example)
    }

    pub async fn export(self, export: Export) -> Result<Blob, PageError> {
        if matches!(export, Export::Zip(_)) {
            self.save_now().await;
        }
        let clerk = worker::clerk().await?;
        let (_, mut made) = clerk.exchange(Request::Export(export), &self.files()).await?;
        made.0.remove(EXPORT).ok_or(PageError::NewRelease)
    }

    pub async fn download(self, name: &str, export: Export) -> Result<(), PageError> {
        browser::save_blob(name, &self.export(export).await?)
    }

    pub async fn download_report(self, question: String, answer: String) -> Result<(), PageError> {
        let link = location().href().unwrap_or_default();
        self.download(REPORT, Export::Report(Exercise { question, answer, link })).await
    }

    pub async fn download_metrics(self, run: usize) -> Result<(), PageError> {
        self.save_now().await;
        match self.files().get(run, METRICS) {
            Some(log) => browser::save_blob(METRICS, log),
            None => browser::save(METRICS, ""),
        }
    }

    /// A run that cannot be saved keeps its last save, and its own worker reports why.
    async fn save_now(self) {
        let going: Vec<bool> =
            self.runs.read_untracked().iter().map(|run| run.end.is_none()).collect();
        for run in (0..going.len()).filter(|&run| going[run]) {
            if let Some(worker) = self.host(run) {
                _ = self.save(&worker, self.which(run)).await;
            }
        }
    }
}
