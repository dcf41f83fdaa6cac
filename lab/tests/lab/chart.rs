use adapbridge_lab::{
    event::{Event, Levels, Progress, Record},
    metrics::exposure::{AtPosition, Errors, GrammarScores, TextKind},
    report::chart::{
        self, Axis, Band, Curve, LineChart, Marker, Positions, Scale, Series, TrainingLog,
    },
};
use proptest::prelude::*;

use crate::fixtures::{progress, quick, validation};

/// Each curve's points, in the picture's coordinates.
fn curves(svg: &str) -> Vec<Vec<(f64, f64)>> {
    let point = |text: &str| {
        let (x, y) = text.split_once(',').unwrap();
        (x.parse().unwrap(), y.parse().unwrap())
    };
    let lists = svg.split("points=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    lists.map(|list| list.split_whitespace().map(point).collect()).collect()
}

#[test]
fn a_falling_loss_goes_down_and_to_the_right_in_proportion() {
    let records = [progress(10, 5.0), progress(20, 4.0), validation(20, 9.0), progress(40, 2.0)];
    let svg = chart::loss(&[TrainingLog { name: "teacher", records: &records }]);
    let [a, b, c] = curves(&svg)[0][..] else { panic!("{svg}") };
    assert!(a.0 < b.0 && a.1 < b.1);
    assert!(((c.0 - b.0) / (b.0 - a.0) - 2.0).abs() < 0.01);
    assert!(((c.1 - b.1) / (b.1 - a.1) - 2.0).abs() < 0.01);
    assert!(svg.contains(">100</text>"), "the axis ends at the run's last step");
}

#[test]
fn a_wide_range_gets_a_logarithmic_axis() {
    let records = [validation(1, 1000.0), validation(2, 100.0), validation(3, 10.0)];
    let svg = chart::perplexity(&[TrainingLog { name: "teacher", records: &records }]);
    let [a, b, c] = curves(&svg)[0][..] else { panic!("{svg}") };
    assert!(((c.1 - b.1) - (b.1 - a.1)).abs() < 0.2 && svg.contains("log scale"));
}

#[test]
fn seeds_of_a_sampler_share_one_legend_entry() {
    let records = [progress(10, 5.0)];
    let svg =
        chart::loss(&["one", "two", "one"].map(|name| TrainingLog { name, records: &records }));
    assert_eq!((curves(&svg).len(), svg.matches(">one<").count()), (3, 1));
    assert!(svg.contains(chart::color(1)) && !svg.contains(chart::color(2)));
}

#[test]
fn no_records_give_an_empty_chart() {
    assert!(
        chart::loss(&[TrainingLog { name: "teacher", records: &[] }]).contains("Nothing measured")
    );
}

#[test]
fn each_measure_reads_its_own_field() {
    let levels = Levels { alpha: 0.25, beta: Some(0.9) };
    let scores = GrammarScores { regret: 0.5, recovery: 40.0, ..Default::default() };
    let records = [
        Event::Progress(Progress { step: 5, ..Default::default() }),
        Event::Progress(Progress { step: 10, levels, ..Default::default() }),
        Event::Grammar { step: 10, scores },
    ]
    .map(|event| Record { seconds: 0.0, event });
    assert_eq!(Curve::Alpha.points(&records), [(5.0, 0.0), (10.0, 0.25)]);
    assert_eq!(Curve::Beta.points(&records), [(10.0, 0.9)]);
    for measure in Curve::GRAMMAR {
        let logged = serde_json::json!(records[2])[measure.key()].as_f64().unwrap();
        assert_eq!(measure.points(&records), [(10.0, logged)]);
    }
    let svg = chart::levels(&[TrainingLog { name: "ours", records: &records }]);
    assert!(svg.contains("ours: α from 0 to 0.25 at step 10."), "{svg}");
}

#[test]
fn gold_and_own_share_a_colour_and_each_has_its_interval() {
    let errors =
        |gold, own| Errors { error_on_gold: Some(gold), regret: Some(own), ..Default::default() };
    let positions =
        [AtPosition { replies: 9, errors: errors(80.0, 30.0), margins: errors(1.0, 2.0) }; 2];
    let runs = ["a", "b"].map(|name| Positions { name, positions: &positions });
    let chart = chart::by_position(TextKind::Sampled, &runs);
    let [.., own, gold] = &chart.series[..] else { panic!() };
    assert_eq!([(own.color, own.dashes), (gold.color, gold.dashes)], [(1, 0), (1, 1)]);
    assert_eq!((&*gold.name, &gold.points[..]), ("b: gold", &[(1.0, 80.0), (2.0, 80.0)][..]));
    assert_eq!((own.points[0], chart.bands[0].points[0]), ((1.0, 30.0), (1.0, 28.0, 32.0)));
}

#[test]
fn seeds_merge_into_a_mean_over_their_range() {
    let series = vec![
        Series::new("a", 0, vec![(0.0, 0.0), (2.0, 4.0)]),
        Series::new("b", 1, vec![(0.0, 7.0)]),
        Series::new("a", 0, vec![(0.0, 2.0), (1.0, 4.0), (3.0, 9.0)]),
    ];
    let merged = LineChart { series, ..Default::default() }.merge_seeds();
    assert_eq!(merged.series[0].points, [(0.0, 1.0), (1.0, 3.0), (3.0, 9.0)]);
    assert_eq!((merged.series.len(), merged.bands.len()), (2, 1));
    assert_eq!(merged.bands[0].points, [(0.0, 0.0, 2.0), (1.0, 2.0, 4.0), (3.0, 9.0, 9.0)]);
}

#[test]
fn a_long_curve_is_averaged_down_and_keeps_its_end() {
    let records: Vec<_> = (1..=50_000).map(|step| progress(step, step as f64)).collect();
    let points = Curve::Loss.points(&records);
    assert!(points.len() <= 200 && points.iter().all(|(x, y)| x == y));
    assert_eq!(points.last(), Some(&(50_000.0, 50_000.0)));
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn anything_stays_inside_the_picture_and_stays_text(
        values in prop::collection::vec(prop_oneof![any::<f64>(), -9.0..9.0, Just(f64::NAN)], 3..7),
        scale in prop::sample::select(vec![Scale::Linear, Scale::Count, Scale::Log, Scale::Auto]),
        fixed: bool,
    ) {
        let name = "<b>\"&\u{1}";
        let range = fixed.then_some((values[0], values[1]));
        let axis = Axis { label: name.into(), range, scale };
        let points: Vec<_> = values.windows(2).map(|pair| (pair[0], pair[1])).collect();
        let svg = LineChart {
            bands: vec![Band::across(name, 1, &[&points])],
            series: vec![Series::new(name, 0, points)],
            marker: Some(Marker { x: values[2], label: name.into() }),
            ..LineChart::new(name, axis.clone(), axis)
        }
        .to_svg();
        prop_assert!(["NaN", "inf", "<b>", "\u{1}"].iter().all(|bad| !svg.contains(bad)), "{svg}");
        prop_assert!(svg.len() < 10_000);
        for (x, y) in curves(&svg).concat() {
            prop_assert!((0.0..400.0).contains(&x) && (0.0..230.0).contains(&y));
        }
    }
}
