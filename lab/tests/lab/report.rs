use adapbridge_lab::report;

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
