//! `tests/exports/` loads real runs' files with TensorBoard's own reader.

use adapbridge_lab::{
    event::{Event, Record},
    report::tensorboard,
};

#[test]
fn a_later_file_sorts_after_an_earlier_one() {
    let names = [0.5, 999_999_999.75, 1.8e9, 1.8e9 + 0.001].map(tensorboard::file_name);
    assert!(names.is_sorted_by(|a, b| a < b), "{names:?}");
}

#[test]
fn a_trace_is_no_scalar() {
    let trace = Record { seconds: 1.0, event: Event::Trace { step: 1, sentences: Vec::new() } };
    assert!(tensorboard::encode(&trace, 0.0).is_empty());
}
