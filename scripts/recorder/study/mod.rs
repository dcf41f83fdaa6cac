//! `scripts/reproduce`: runs what `results/plan.toml` lists and `results/` lacks.

mod plan;
mod plots;
mod ranks;
mod scores;
mod tables;
mod unseen;

use std::{
    path::{Path, PathBuf},
    sync::Mutex,
};

use adapbridge_lab::experiment::file::run_name;
use anyhow::{Context, Result, ensure};
use clap::Args;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::binary::Binary;
use plan::{Plan, Study};
use scores::Scores;

const RESULTS: &str = "results";
const TRUTH_SEED: u32 = 100;
const KEPT: &str = "runs/reproduce";
/// Stands for `--data` in the plan and in the scores.
const DATA: &str = "DATA/";

/// Trains the studies of results/plan.toml, a comparison on each core, and fills in the docs' tables.
///
/// A seed whose scores are in results/ is not run again. An unfinished one resumes from runs/reproduce.
#[derive(Args)]
pub struct Reproduce {
    /// Holds dailydialog-pp and multi30k. Without it only the grammars run
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Run only the seeds whose STUDY/TASK-seedN contains one of these
    #[arg(value_name = "PART")]
    only: Vec<String>,
    /// Where to train and score, as `adapbridge compare --device` takes it
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Train nothing, and only fill in the tables
    #[arg(long, conflicts_with = "only")]
    tables: bool,
}

struct Job<'a> {
    study: &'a Study,
    task: &'a str,
    seed: u32,
}

impl Job<'_> {
    fn name(&self) -> String {
        format!("{}/{}", self.study.name, run_name(self.task, self.seed))
    }
}

impl Reproduce {
    pub fn run(&self, binary: &Binary) -> Result<()> {
        let (plan, binary) = (Plan::read()?, &binary.on(&self.device));
        let mut jobs = Vec::new();
        for study in plan.studies.iter().filter(|_| !self.tables) {
            for &seed in &study.seeds {
                jobs.extend(study.tasks.iter().map(|task| Job { study, task, seed }));
            }
        }
        for part in &self.only {
            ensure!(jobs.iter().any(|job| job.name().contains(part)), "the plan has no {part}");
        }
        jobs.retain(|job| {
            self.only.is_empty() || self.only.iter().any(|it| job.name().contains(it))
        });

        // A study may wait for another's scores, and then runs in a later round.
        loop {
            let (mut ready, mut waiting) = (Vec::new(), Vec::new());
            for job in jobs {
                match plan.flags(job.study, job.task)? {
                    Some(flags) => ready.push((job, flags)),
                    None => waiting.push(job),
                }
            }
            if ready.is_empty() {
                waiting.iter().for_each(|job| eprintln!("{}: needs an earlier study", job.name()));
                return tables::fill_docs(&plan);
            }
            ready
                .iter()
                .par_bridge()
                .try_for_each(|(job, flags)| self.train(job, flags, binary))?;
            jobs = waiting;
        }
    }

    fn train(&self, job: &Job, flags: &[String], binary: &Binary) -> Result<()> {
        let (name, &Job { study, task, seed }) = (job.name(), job);
        if Scores::read(&study.name, task, seed, flags)?.is_some() {
            return Ok(());
        }
        let located = flags.iter().map(|flag| match flag.strip_prefix(DATA) {
            Some(file) => Some(self.data.as_ref()?.join(file).display().to_string()),
            None => Some(flag.clone()),
        });
        let Some(mut located) = located.collect::<Option<Vec<_>>>() else {
            eprintln!("{name}: needs --data");
            return Ok(());
        };
        if study.unseen {
            unseen::replace_test_set(&mut located, &format!("{KEPT}/{task}-unseen.jsonl"))?;
        }
        // The folder's name hashes the flags only as far as the first variant, so that more
        // variants can be added to the same folder later.
        let variants = flags.iter().position(|it| it == "--variant").context("no variants")?;
        let hash = xxh3_64(flags[..variants + 2].concat().as_bytes());
        let folder = format!("{KEPT}/{name}-{hash:016x}");
        eprintln!("{name}: training in {folder}");
        let compare = |folder: &str, seed: u32, flags: &[String]| {
            let seed = seed.to_string();
            let mut arguments = vec!["compare", "--retrain", "--out", folder, "--seed", &seed];
            arguments.extend(flags.iter().map(String::as_str));
            binary.json(&arguments)
        };
        let mut truth = Vec::new();
        if let Some(variant) = &study.truth {
            // The first seed to get here trains it, and the others wait.
            static TURN: Mutex<()> = Mutex::new(());
            let _turn = TURN.lock();
            let first = located.iter().position(|it| it == "--variant").context("no variants")?;
            let flags = [&located[..=first], &[variant.to_string()]].concat();
            let folder = format!("{KEPT}/truth/{task}-{:016x}", xxh3_64(flags.concat().as_bytes()));
            compare(&folder, TRUTH_SEED, &flags)?;
            truth =
                vec!["--truth".into(), format!("{folder}/{}", run_name(&variant.name, TRUTH_SEED))];
        }
        let trained_with = if study.again.is_some() { &[] } else { &truth[..] };
        let mut scores =
            Scores::new(flags, &compare(&folder, seed, &[&located, trained_with].concat())?)?;
        if let Some(again) = &study.again {
            let arguments = format!("evaluate {folder} {again} {}", truth.join(" "));
            scores.add_again(&binary.json(&arguments.split_whitespace().collect::<Vec<_>>())?)?;
        }

        // BERT is slow, so it reads one system's replies, and not the grammar's.
        if let Some(bert) =
            study.bert.as_ref().filter(|_| seed == study.seeds[0] && located != flags)
        {
            let first = &mut scores.runs[0];
            let run = Path::new(&folder).join(run_name(&first.variant.name, seed));
            let printed = binary.json(&["evaluate", &run.display().to_string(), "--bert", bert])?;
            first.summary.text.similarity = printed["similarity"].as_f64();
        }
        scores.write(&study.name, task, seed)?;
        eprintln!("{name}: done");
        Ok(())
    }
}
