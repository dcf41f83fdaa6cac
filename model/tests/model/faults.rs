//! What a long run meets: bad gradients, counters past 32 bits, and a driver's watchdog.

use adapbridge_lab::schedule::Time;
use adapbridge_model::{
    Device, ModelError, Trainer,
    batch::Batch,
    checkpoint::Checkpoint,
    sampler::{Mix, Probe, Registry, Sampler},
};
use serde::{Deserialize, Serialize};

use crate::{ranks::together, rig::*};

/// Makes the loss NaN between the clock's `start` and `stop`.
#[derive(Default, Serialize, Deserialize)]
struct Poison {
    /// Spoils only a batch that holds the first pair.
    rarely: bool,
}

impl Sampler for Poison {
    const NAME: &'static str = "poison";
    const ABOUT: &'static str = "Spoils the loss.";

    async fn mix(&self, batch: &Batch<'_>, _: Time, _: &Probe<'_>) -> Result<Mix, ModelError> {
        let gold = Mix::gold(batch);
        let holds_it = batch.examples.iter().any(|it| it.dialogue.first_example == 0);
        let factor = if self.rarely && !holds_it { 1.0 } else { f32::NAN };
        Ok(Mix { weights: gold.weights * factor, ..gold })
    }
}

fn poisoned(settings: &str, state: Option<&[u8]>, device: &Device) -> TestRun {
    let registry = Registry::standard().with::<Poison>();
    let experiment = experiment_in(&registry, "poison", settings);
    let (dataset, state) = (dataset(&dialogue(), &experiment), state.map(Checkpoint::parse));
    let state = state.transpose().unwrap();
    let trainer = Trainer::new(&experiment, dataset, &registry, state.as_ref(), device, || 0.0);
    TestRun { trainer: trainer.unwrap(), records: Vec::new() }
}

#[test]
fn a_bad_update_is_skipped_and_counted_and_the_run_goes_on() {
    let settings = "steps=8 start=0.25 stop=0.5 log_every=1 accumulation=2 batch_tokens=16";
    for device in [Device::flex(), gpu()] {
        let before = poisoned(settings, None, &device).until(2);
        let weights = before.weight_bits();
        let mut run = before.until(4);
        assert_eq!(run.weight_bits(), weights);

        let rest = poisoned(settings, Some(&run.state()), &device).until(8);
        assert_ne!(rest.weight_bits(), weights);
        let progress = [run.progress(), rest.progress()].concat();
        let counts: Vec<_> = progress.iter().map(|it| (it.step, it.skipped)).collect();
        assert_eq!(counts, [(1, 0), (2, 0), (5, 2), (6, 2), (7, 2), (8, 2)]);
        assert!(progress.iter().all(|it| it.loss.is_finite()));
    }
}

#[test]
fn every_rank_skips_an_update_that_one_of_them_spoils() {
    for precision in ["f32", "mixed"] {
        let settings = format!("epochs=2 start=0 rarely=true precision={precision}");
        let ending = together(3, || poisoned(&settings, None, &Device::flex()));
        assert_eq!(ending.progress.last().unwrap().skipped, 2);
        assert!(ending.weights.iter().all(|&bits| f32::from_bits(bits).is_finite()));
    }
}

#[test]
fn a_bad_update_that_is_no_overflow_leaves_the_loss_scale_alone() {
    let mut run = poisoned("steps=4 start=0.25 stop=0.5 precision=mixed", None, &gpu()).until(4);
    let counters = Checkpoint::parse(&run.state()).unwrap().header.counters;
    assert_eq!((counters.skipped, counters.loss_scale.unwrap().factor()), (1, 65536.0));
}

#[test]
fn ten_bad_updates_in_a_row_end_the_run_even_across_a_resume() {
    let (settings, cpu) = ("steps=40 start=0.25 log_every=1", Device::flex());
    let state = poisoned(settings, None, &cpu).until(15).state();
    let mut run = poisoned(settings, Some(&state), &cpu).until(19);
    assert!(matches!(block_on(run.trainer.step()), Err(ModelError::Diverged { step: 11 })));
}

#[test]
fn counters_go_on_past_32_bits() {
    let (experiment, cpu) =
        (experiment("adapbridge", "steps=9000000000 log_every=1"), Device::flex());
    let state = TestRun::new(&experiment, &dialogue(), None, &cpu).until(1).state();
    let far = u64::from(u32::MAX);
    let state = with_header(&state, |text| {
        text.replace(r#"\"step\":1,"#, &format!(r#"\"step\":{far},"#))
            .replace(r#"\"tokens\":"#, &format!(r#"\"tokens\":{far}"#))
    });

    let mut run = TestRun::new(&experiment, &dialogue(), Some(&state), &cpu).until(far + 2);
    let counters = Checkpoint::parse(&run.state()).unwrap().header.counters;
    assert!(counters.step == far + 2 && counters.tokens > far && counters.skipped == 0);
    assert!(run.progress().len() == 2 && run.progress().iter().all(|it| it.loss < 10.0));
}

#[test]
fn cutting_the_gpus_work_into_short_submissions_changes_no_bit() {
    let experiment = experiment("adapbridge", "steps=2 start=0 alpha=1 beta=0.3 batch_tokens=128");
    let run = || TestRun::new(&experiment, &dialogue(), None, &gpu()).until(2).weight_bits();
    let whole = run();
    let own = adapbridge_model::device::capacity(&gpu()).unwrap();
    let short = adapbridge_model::device::Capacity { submission: 1 << 16, ..own };
    adapbridge_model::device::assume(&gpu(), Some(short));
    assert_eq!(run(), whole);
}
