//! Ranks as threads, and passes of any size: neither changes an update.

use std::{
    sync::{Arc, Barrier, Mutex},
    thread,
};

use adapbridge_lab::event::{Event, Progress};
use adapbridge_model::{Device, Ranks, sampler::Registry};

use crate::rig::*;

struct Thread {
    rank: usize,
    shared: Arc<(Barrier, Vec<Mutex<Vec<f64>>>)>,
}

impl Ranks for Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.shared.1.len()
    }

    fn sum(&self, values: &mut [f32]) {
        let mut wide: Vec<f64> = values.iter().map(|&value| value.into()).collect();
        self.total(&mut wide);
        values.iter_mut().zip(wide).for_each(|(value, sum)| *value = sum as f32);
    }

    fn total(&self, values: &mut [f64]) {
        let (barrier, shares) = &*self.shared;
        *shares[self.rank].lock().unwrap() = values.to_vec();
        barrier.wait();
        values.fill(0.0);
        for share in shares {
            values.iter_mut().zip(&*share.lock().unwrap()).for_each(|(sum, value)| *sum += value);
        }
        barrier.wait();
    }
}

/// What a rank ends with.
#[derive(Debug, PartialEq)]
pub struct Ending {
    pub weights: Vec<u32>,
    pub progress: Vec<Progress>,
    validations: Vec<f64>,
}

fn ending(run: TestRun) -> Ending {
    let run = run.until(u64::MAX);
    let validations = run.records.iter().filter_map(|record| match record.event {
        Event::Validation { ppl, .. } => Some(ppl),
        _ => None,
    });
    Ending {
        weights: run.weight_bits(),
        progress: run.progress(),
        validations: validations.collect(),
    }
}

/// Trains `count` ranks, and asserts that they all end with the same bits.
pub fn together(count: usize, start: impl Fn() -> TestRun + Sync) -> Ending {
    let shared = Arc::new((Barrier::new(count), (0..count).map(|_| Mutex::default()).collect()));
    let mut endings: Vec<Ending> = thread::scope(|scope| {
        let train = |rank| {
            let (shared, start) = (shared.clone(), &start);
            scope.spawn(move || {
                let mut run = start();
                run.trainer.join(Arc::new(Thread { rank, shared }));
                ending(run)
            })
        };
        (0..count).map(train).collect::<Vec<_>>().into_iter().map(|it| it.join().unwrap()).collect()
    });
    assert!(endings.iter().all(|ending| *ending == endings[0]), "the ranks disagree");
    endings.remove(0)
}

#[track_caller]
fn assert_alike(ours: &Ending, alone: &Ending) {
    let counts =
        |it: &Ending| it.progress.iter().map(|it| (it.tokens, it.rates)).collect::<Vec<_>>();
    assert_eq!(counts(ours), counts(alone));
    let figures = |it: &Ending| {
        [it.progress.iter().map(|it| it.loss).collect(), it.validations.clone()].concat()
    };
    for (ours, alone) in figures(ours).into_iter().zip(figures(alone)) {
        assert!((ours / alone - 1.0).abs() < 1e-4, "{ours}, and alone {alone}");
    }
    for (&ours, &alone) in ours.weights.iter().zip(&alone.weights) {
        assert!((f32::from_bits(ours) - f32::from_bits(alone)).abs() < 1e-5);
    }
}

/// Adam's usual epsilon would turn the rounding of a gradient near 0 into a whole step.
const EVERY_STEP: &str = "start=0 log_every=1 validations=2 adam_epsilon=0.001";

#[test]
fn three_ranks_give_one_ranks_model_under_every_sampler() {
    for sampler in Registry::standard().samplers() {
        let experiment =
            experiment(&sampler.defaults.name, &format!("epochs=1 accumulation=2 {EVERY_STEP}"));
        let start = || TestRun::new(&experiment, &dialogue(), None, &Device::flex());
        assert_alike(&together(3, start), &ending(start()));
    }
}

#[test]
fn ranks_that_get_nothing_of_an_update_still_take_part() {
    let experiment =
        experiment("adapbridge", &format!("steps=9 alpha=1 batch_tokens=10 {EVERY_STEP}"));
    let start = || TestRun::new(&experiment, &dialogue()[..3].to_vec(), None, &Device::flex());
    assert_alike(&together(5, start), &ending(start()));
}

#[test]
fn a_gpus_gradient_goes_to_the_host_and_back() {
    let experiment = experiment("teacher", &format!("steps=3 {EVERY_STEP}"));
    let on = |device: &Device| TestRun::new(&experiment, &dialogue(), None, device);
    assert_alike(&together(2, || on(&gpu())), &ending(on(&Device::flex())));
}

#[test]
fn passes_that_part_a_contexts_replies_make_the_same_update() {
    let experiment = experiment("adapbridge", &format!("steps=4 alpha=0.5 beta=0.3 {EVERY_STEP}"));
    let start = || TestRun::new(&experiment, &dialogue(), None, &Device::flex());
    for rows in [1, 7, 20] {
        let mut split = start();
        split.trainer.limit_rows(rows);
        assert_alike(&ending(split), &ending(start()));
    }
}
