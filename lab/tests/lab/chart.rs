use adapbridge_lab::chart::{self, Run};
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
    let svg = chart::loss(&[Run { name: "teacher", records: &records }]);
    let [a, b, c] = curves(&svg)[0][..] else { panic!("{svg}") };
    assert!(a.0 < b.0 && a.1 < b.1);
    assert!(((c.0 - b.0) / (b.0 - a.0) - 2.0).abs() < 0.01);
    assert!(((c.1 - b.1) / (b.1 - a.1) - 2.0).abs() < 0.01);
    assert!(svg.contains(">100</text>"), "the axis ends at the run's last step");
}

#[test]
fn a_wide_range_gets_a_logarithmic_axis() {
    let records = [validation(1, 1000.0), validation(2, 100.0), validation(3, 10.0)];
    let svg = chart::perplexity(&[Run { name: "teacher", records: &records }]);
    let [a, b, c] = curves(&svg)[0][..] else { panic!("{svg}") };
    assert!(((c.1 - b.1) - (b.1 - a.1)).abs() < 0.2 && svg.contains("log scale"));
}

#[test]
fn seeds_of_a_sampler_share_one_legend_entry() {
    let records = [progress(10, 5.0)];
    let svg = chart::loss(&["one", "two", "one"].map(|name| Run { name, records: &records }));
    assert_eq!((curves(&svg).len(), svg.matches(">one<").count()), (3, 1));
    assert!(svg.contains(chart::color(1)) && !svg.contains(chart::color(2)));
}

#[test]
fn no_records_give_an_empty_chart() {
    assert!(chart::loss(&[Run { name: "teacher", records: &[] }]).contains("Nothing measured"));
}

proptest! {
    #![proptest_config(quick())]

    #[test]
    fn any_values_stay_inside_the_picture(
        losses in prop::collection::vec(prop_oneof![any::<f64>(), 0.0..9.0, Just(f64::NAN)], 1..5),
    ) {
        let records: Vec<_> = (1..).zip(losses).map(|(step, loss)| progress(step, loss)).collect();
        let svg = chart::loss(&[Run { name: "teacher", records: &records }]);
        prop_assert!(!svg.contains("NaN") && svg.len() < 10_000);
        for (x, y) in curves(&svg).concat() {
            prop_assert!((0.0..480.0).contains(&x) && (0.0..290.0).contains(&y));
        }
    }
}
