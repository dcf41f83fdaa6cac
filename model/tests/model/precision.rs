//! Mixed precision: f16 and a loss scale on a GPU, and the numbers that a run on a CPU keeps to.

use adapbridge_model::{Device, checkpoint::Checkpoint};

use crate::rig::*;

fn loss_scale(run: &mut TestRun) -> f64 {
    Checkpoint::parse(&run.state()).unwrap().header.counters.loss_scale.unwrap().factor()
}

#[test]
fn a_run_resumes_exactly_in_the_numbers_that_it_began_with() {
    let (pairs, cpu) = (dialogue(), Device::flex());
    let named = |precision| experiment("adapbridge", &format!("steps=8 precision={precision}"));
    let mut endings = Vec::new();
    for precision in ["f32", "bf16", "int16"] {
        let mut run = TestRun::new(&named(precision), &pairs, None, &cpu).until(3);
        // This is what `mixed` would have saved on a processor that has those numbers.
        let [given, mixed] = [precision, "mixed"].map(|it| format!(r#"\"precision\":\"{it}\""#));
        let state = with_header(&run.state(), |text| text.replace(&given, &mixed));
        let resumed = TestRun::new(&named("mixed"), &pairs, Some(&state), &cpu).until(8);
        assert_eq!(resumed.weight_bits(), run.until(8).weight_bits(), "{precision}");
        assert!(!endings.contains(&resumed.weight_bits()));
        endings.push(resumed.weight_bits());
    }
}

#[test]
fn the_default_is_mixed_for_a_wide_model_and_f32_for_a_narrow_one() {
    let bits =
        |settings: String| TestRun::of("teacher", &format!("steps=2 {settings}")).weight_bits();
    for (width, precision) in [(32, "f32"), (128, "mixed")] {
        assert_eq!(
            bits(format!("width={width}")),
            bits(format!("width={width} precision={precision}"))
        );
    }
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
