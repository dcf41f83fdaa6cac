use adapbridge_model::{Device, checkpoint::Checkpoint};

use crate::rig::*;

const MIXING: &str = "steps=24 start=0.3 alpha=0.5 beta=0.3 log_every=5";

#[test]
fn a_resumed_run_equals_an_unbroken_one() {
    let (experiment, cpu) = (experiment("adapbridge", MIXING), Device::flex());
    let mut first = TestRun::new(&experiment, &dialogue(), None, &cpu).until(13);
    let rest = TestRun::new(&experiment, &dialogue(), Some(&first.state()), &cpu).until(24);
    let unbroken = TestRun::of("adapbridge", MIXING);
    assert_eq!(rest.weight_bits(), unbroken.weight_bits());
    assert_eq!([first.records, rest.records].concat(), unbroken.records);
}

#[test]
fn a_run_forked_from_the_shared_start_equals_the_same_run_alone() {
    let cpu = Device::flex();
    let other = TestRun::new(
        &experiment("scheduled", "steps=24 start=0.3 log_every=5"),
        &dialogue(),
        None,
        &cpu,
    );
    assert_eq!(other.trainer.shared_steps(), 8);
    let forked = TestRun::new(
        &experiment("adapbridge", MIXING),
        &dialogue(),
        Some(&other.until(8).state()),
        &cpu,
    )
    .until(24);
    assert_eq!(forked.weight_bits(), TestRun::of("adapbridge", MIXING).weight_bits());
}

#[test]
fn accumulation_only_cuts_an_update_into_batches() {
    let run = |batches| {
        TestRun::of("adapbridge", &format!("steps=6 start=0 alpha=0.5 trace_every=1 {batches}"))
    };
    run("batch_tokens=40 accumulation=3").assert_like(&run("batch_tokens=120"));
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            // A width at which every processor skips the ReLU's zeros.
            let settings = "steps=4 start=0 alpha=1 batch_tokens=540 width=128 feed_forward=256";
            let rewarded = "steps=3 start=0 batch_tokens=270 width=128 feed_forward=256";
            [TestRun::of("adapbridge", settings), TestRun::of("reward", rewarded)]
                .map(|it| it.weight_bits())
        })
    };
    assert_eq!(on(1), on(5));
}

#[test]
fn seeds_differ() {
    assert_ne!(
        TestRun::of("teacher", "steps=1 seed=1").weight_bits(),
        TestRun::of("teacher", "steps=1 seed=2").weight_bits()
    );
}

#[test]
fn perplexity_is_the_plain_loss_of_every_token() {
    let (run, experiment) = (TestRun::of("teacher", "steps=30"), experiment("teacher", ""));
    let (model, test) = (run.trainer.model(), &dataset(&dialogue(), &experiment).test.encoded);
    let labels = test
        .iter()
        .flat_map(|it| &it.replies)
        .flat_map(|reply| reply.iter().chain(&[adapbridge_model::token::END]));
    let logs = log_probabilities(&model.transformer, test);
    let loss: f32 = logs.iter().zip(labels).map(|(logs, &label)| -logs[label as usize]).sum();
    let expected = f64::from(loss / logs.len() as f32).exp();
    assert!((block_on(model.perplexity(test)).unwrap() / expected - 1.0).abs() < 1e-4);
}

#[test]
fn a_sentence_at_the_limit_is_kept_and_one_over_is_dropped_from_training_alone() {
    let pairs: Pairs = [8, 9].map(|length| (format!("say {length}"), "a ".repeat(length))).into();
    let dataset = dataset(&pairs, &experiment("teacher", ""));
    assert_eq!(dataset.train.iter().map(|it| it.replies[0].len()).collect::<Vec<_>>(), [8]);
    assert_eq!(dataset.test.encoded[1].replies[0].len(), 9);
    assert!(dataset.to_string().contains("1 training pairs dropped"));
}

#[test]
fn a_truncated_foreign_or_later_checkpoint_is_an_error() {
    let state = TestRun::of("teacher", "steps=1").state();
    let error = |bytes: &[u8]| Checkpoint::parse(bytes).err().expect("an error").to_string();
    for length in [0, 7, 100, state.len() - 1] {
        assert!(error(&state[..length]).contains("not a whole AdapBridge checkpoint"));
    }
    assert!(error(&[&2u64.to_le_bytes()[..], b"{}"].concat()).contains("no header"));
    let later = with_header(&state, |it| it.replacen(r#"format\":2"#, r#"format\":3"#, 1));
    assert!(error(&later).contains("format 3"));
}
