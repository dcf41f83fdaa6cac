//! `adapbridge compare`: a run folder for each variant and seed, and one report over them all.

mod plan;
mod schedule;

use std::collections::HashMap;

use adapbridge_lab::{metrics::outcome::Outcome, table};
use adapbridge_model::sampler::Registry;
use anyhow::Result;

use crate::{
    args,
    folder::{self, Lock},
    interrupt,
    output::{self, note},
    progress::Forecast,
    ranks::Team,
    train::{self, Job, Role, Session},
};
use plan::Plan;
use schedule::Schedule;

pub async fn run(flags: args::Compare, registry: &Registry, team: Option<&Team>) -> Result<()> {
    let build = train::build()?;
    interrupt::install();
    let lock = flags.run.out.as_deref().map(Lock::take).transpose()?;
    let stored = lock.as_ref().map_or(Ok(None), |lock| Plan::find(&lock.folder))?;
    let mut plan = Plan::new(&flags, stored.as_ref(), registry)?;
    let lock = lock.map_or_else(|| Lock::unused(&plan.arms[0].experiment), Ok)?;
    let out = &lock.folder;
    let session = Session::open(flags.run.common.device, registry, build.clone(), team).await?;
    let schedule = Schedule::new(&plan, out, &flags, &build)?;

    plan.finished &= !schedule.has_work() && out.join(folder::REPORT).exists();
    if plan.finished {
        note(format!("the comparison in {} is already finished; no file changes", out.display()));
    } else {
        plan.write(out).await?;
        schedule.set_aside(out)?;
        let reuse = if flags.reuse { " --reuse" } else { "" };
        interrupt::resumed_by(&format!("compare{reuse}"), out, flags.run.common.device);
    }
    name_what_is_reused(&schedule, &build);
    let outcomes = train_all(&schedule, &session).await?;
    if !plan.finished {
        folder::write_results(out, &outcomes, Some(plan.rate_contexts)).await?;
        plan.finished = true;
        plan.write(out).await?;
    }
    match flags.run.common.json {
        true => output::print_json(&table::comparison_json(&outcomes)),
        false => output::print_tables(&outcomes, Some(out)),
    }
}

fn shared_steps(job: &Job) -> u64 {
    job.experiment.clock.window(job.steps).start
}

fn name_what_is_reused(schedule: &Schedule, build: &str) {
    for job in schedule.starts.iter().chain(schedule.runs.iter().map(|(job, _)| job)) {
        let Some(stored) = job.stored.as_ref().filter(|_| job.has_weights()) else { continue };
        let what = match stored.finished {
            true => "this finished run".into(),
            false => format!("its first {} steps", stored.step()),
        };
        let by = stored.other_builds(build).map(|other| format!(", from another build ({other})"));
        note(format!("{}: reusing {what}{}", job.path.display(), by.unwrap_or_default()));
    }
}

async fn train_all(schedule: &Schedule, session: &Session<'_>) -> Result<Vec<Outcome>> {
    let mut forecast = forecast(schedule, session).await?;
    let mut outcomes = Vec::new();
    let mut reached: Vec<bool> =
        schedule.starts.iter().map(|start| start.saved() == shared_steps(start)).collect();
    for (job, place) in &schedule.runs {
        let start = place.map(|place| &schedule.starts[place]);
        let _start_lock = start.map(|start| Lock::take(&start.path)).transpose()?;
        if let Some((start, place)) = start.zip(*place).filter(|&(_, place)| !reached[place]) {
            session.train_start(start, &mut forecast).await?;
            reached[place] = true;
        }
        let _lock = Lock::take(&job.path)?;
        let start = start.map(|start| &*start.path);
        outcomes.push(session.train(job, Role::Compared { start, forecast: &mut forecast }).await?);
    }
    Ok(outcomes)
}

async fn forecast(schedule: &Schedule, session: &Session<'_>) -> Result<Forecast> {
    let unfinished = |job: &Job| !job.stored.as_ref().is_some_and(|stored| stored.finished);
    let starts = schedule.starts.iter().map(|job| (job, job.saved()..shared_steps(job)));
    let runs = schedule.runs.iter().filter(|(job, _)| unfinished(job)).map(|(job, start)| {
        (job, if start.is_some() { shared_steps(job) } else { job.saved() }..job.steps)
    });
    let work: Vec<_> = starts.chain(runs).filter(|(_, steps)| !steps.is_empty()).collect();

    let mut costs = HashMap::new();
    for (job, _) in &work {
        if !costs.contains_key(&job.name) {
            costs.insert(job.name.clone(), session.rehearse(job).await?);
        }
    }
    // Seconds cannot be added to plain counts, so all names are rehearsed or none is.
    let costs: Option<_> = costs.into_iter().map(|(name, cost)| Some((name, cost?))).collect();
    let mut forecast = Forecast::new(costs.unwrap_or_default());
    work.into_iter().for_each(|(job, steps)| forecast.expect(job, steps));
    Ok(forecast)
}
