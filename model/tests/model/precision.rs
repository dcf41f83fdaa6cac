//! Mixed precision: f16 products, f32 weights, and a loss scale that finds its level.

use adapbridge_model::{Device, checkpoint::Checkpoint};

use crate::rig::*;

fn loss_scale(run: &mut TestRun) -> f64 {
    Checkpoint::parse(&run.state()).unwrap().header.counters.loss_scale.unwrap().factor()
}

#[test]
fn scaling_the_loss_changes_no_bit_where_nothing_is_f16() {
    let mut scaled = TestRun::of("adapbridge", "steps=12 precision=mixed");
    assert_eq!(scaled.weight_bits(), TestRun::of("adapbridge", "steps=12").weight_bits());
    assert_eq!(loss_scale(&mut scaled), 65536.0);
}

#[test]
fn an_overflow_lowers_the_scale_loses_no_update_and_resumes_exactly() {
    let settings = "steps=6 log_every=1 adam_epsilon=0.001";
    let mixed = experiment("teacher", &format!("{settings} precision=mixed"));
    let state = TestRun::new(&mixed, &dialogue(), None, &gpu()).until(1).state();
    let state = with_header(&state, |text| text.replace(r#"\"power\":16"#, r#"\"power\":24"#));
    let mut first = TestRun::new(&mixed, &dialogue(), Some(&state), &gpu()).until(3);
    assert!((65536.0..16777216.0).contains(&loss_scale(&mut first)));
    let resumed = TestRun::new(&mixed, &dialogue(), Some(&first.state()), &gpu()).until(6);
    let unbroken = first.until(6);
    assert_eq!(resumed.weight_bits(), unbroken.weight_bits());

    let exact =
        TestRun::new(&experiment("teacher", settings), &dialogue(), None, &Device::flex()).until(6);
    assert_eq!(unbroken.progress().len(), 5);
    for (ours, exact) in unbroken.progress().iter().zip(&exact.progress()[1..]) {
        assert!((ours.tokens, ours.skipped) == (exact.tokens, 0), "{ours:?}");
        assert!(ours.loss != exact.loss && (ours.loss / exact.loss - 1.0).abs() < 5e-3, "{ours:?}");
    }
}
