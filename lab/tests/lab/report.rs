use adapbridge_lab::{
    event::{Event, Levels, Progress, Record},
    metrics::exposure::{AtPosition, Errors},
    report::{self, Exercise},
};

use crate::fixtures::outcome;

#[test]
fn a_report_holds_results_curves_replies_and_settings() {
    let html = report::html(&[outcome("teacher", 1, 20.5, "no"), outcome("noise", 1, 9.0, "yes")]);
    for part in ["teacher, noise on booking", ">20.50<", ">yes<", "<polyline", "model.dropout"] {
        assert!(html.contains(part), "{part}");
    }
    assert!(["src=", "href=", "url(", "@import"].iter().all(|link| !html.contains(link)));
}

#[test]
fn users_text_stays_text() {
    let markup = "</title><script>alert(1)</script>";
    let mut run = outcome(markup, 1, 20.0, markup);
    (run.experiment.data.train, run.summary.device) = (vec![markup.into()], markup.into());
    run.samples[0].context = markup.into();
    let html = report::html(&[run]);
    assert!(!html.contains("<script") && html.contains("&lt;script&gt;alert(1)"));
}

#[test]
fn a_report_of_millions_of_records_is_whole_and_small() {
    let steps = 2_000_000;
    let record = |step: u64| {
        let alpha = step as f64 / steps as f64;
        let (loss, levels) = (2.0 + (step % 7) as f64, Levels { alpha, beta: Some(0.9) });
        let progress = Progress { step, steps, loss, levels, ..Default::default() };
        Record { seconds: 0.0, event: Event::Progress(progress) }
    };
    let mut run = outcome("adapbridge", 1, 20.0, &"again ".repeat(100_000));
    run.records = (1..=steps).map(record).collect();
    run.summary.exposure.by_position = vec![
        AtPosition {
            errors: Errors { regret: Some(1.0), ..Default::default() },
            ..Default::default()
        };
        250
    ];
    run.summary.provenance.data_hash = "c0ffee".into();
    let html = report::html(&[run]);
    for part in [">2M<", "α, the chance", "β, the", "Changed:", "Error along", ">c0ffee<"] {
        assert!(html.contains(part), "{part}");
    }
    assert!(html.len() < 100_000, "{}", html.len());
}

#[test]
fn an_exercise_is_handed_in_as_text_even_without_runs() {
    let exercise = |link: &str| Exercise {
        question: "Is R <b>larger</b>?".into(),
        answer: "Yes.\n<script>".into(),
        link: link.into(),
    };
    let html = report::hand_in(&[], &exercise("https://example.org/#/learn?a=\"&b"));
    for part in ["Is R &lt;b&gt;larger", "Yes.\n&lt;script&gt;", "?a=&quot;&amp;b\">"] {
        assert!(html.contains(part), "{part}");
    }
    assert!(!html.contains("Results"));
    assert!(!report::hand_in(&[], &exercise("javascript:alert(1)")).contains("href"));
}
