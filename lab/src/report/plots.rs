//! The charts of final scores. The report, the page and a comparison's folder all have these.

use serde::{Deserialize, Serialize};

use super::{
    chart::{self, Axis, LineChart, Positions, Scale, Series},
    figures::{mismatches, named_runs},
    sweep,
    table::temperatures,
};
use crate::metrics::{
    Measure,
    exposure::{DISTANCES, TextKind},
    outcome::Outcome,
    systems::{System, Systems},
};

const SWEEP: &str =
    "Each point is one row of the tables, and a band is its 95% interval over seeds.";
const POSITIONS: &str = "The gap between a dashed line, on the truth's text, and the solid one of its \
    colour, on the model's own, is the exposure bias. A band is a 95% interval over replies, or the range of the seeds.";
const WRONG_WORD: &str = "One word of a reference is replaced at random, and the line shows how far \
    that moves the model's later predictions. It shows how soon one model forgets the word. \
    Only its first point ranks models by how well they recover.";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// A name for its file, without an ending.
    pub file: String,
    pub title: String,
    pub svg: String,
    pub caption: String,
}

/// Those that these runs have measured.
pub fn plots(outcomes: &[Outcome]) -> Vec<Plot> {
    of(&Systems::new(outcomes))
}

pub(super) fn of(systems: &Systems) -> Vec<Plot> {
    if systems.all.is_empty() {
        return Vec::new();
    }
    let positions = named_runs(systems).into_iter();
    let positions: Vec<_> = positions
        .map(|(name, run)| Positions { name, positions: &run.summary.exposure.by_position })
        .collect();
    let along = |kind| chart::by_position(kind, &positions).merge_seeds();
    let of_positions = POSITIONS.to_owned() + &mismatches(systems);
    let mut charts: Vec<_> =
        sweep::charts(systems).into_iter().map(|(file, it)| (file, it, SWEEP)).collect();
    charts.extend([
        ("temperatures".into(), by_temperature(systems), temperatures::EXPLANATION),
        ("error_by_position".into(), along(TextKind::Sampled), &*of_positions),
        ("error_by_position_greedy".into(), along(TextKind::Greedy), "The same on greedy text."),
        ("wrong_word".into(), wrong_word(systems), WRONG_WORD),
    ]);
    charts.retain(|(_, chart, _)| chart.series.iter().any(|line| !line.points.is_empty()));
    let plot = |(file, chart, caption): (String, LineChart, &str)| Plot {
        file,
        svg: chart.to_svg(),
        title: chart.title,
        caption: caption.into(),
    };
    charts.into_iter().map(plot).collect()
}

/// A line for each system that has any points.
fn lines(
    systems: &Systems,
    mut chart: LineChart,
    points: impl Fn(&System) -> Vec<(f64, f64)>,
) -> LineChart {
    let series =
        systems.all.iter().enumerate().map(|(style, it)| Series::new(&it.name, style, points(it)));
    chart.series.extend(series.filter(|line| !line.points.is_empty()));
    chart
}

fn by_temperature(systems: &Systems) -> LineChart {
    let title = "Relevance against variety, from greedy decoding to temperature 1";
    lines(
        systems,
        LineChart::new(title, Axis::new("Distinct-2"), Axis::new("relevance")),
        |system| {
            temperatures::curve(system)
                .into_iter()
                .map(|(_, [relevance, dist2])| (dist2.mean, relevance.mean))
                .collect()
        },
    )
}

fn wrong_word(systems: &Systems) -> LineChart {
    let (x, y) =
        (Axis::new("words later").scale(Scale::Count), Axis::new("nats").scale(Scale::Log));
    lines(systems, LineChart::new("How long one wrong word matters", x, y), |system| {
        let at = |distance: usize| {
            let measure = Measure::find(&format!("wrong_word.{distance}"))
                .filter(|it| system.mismatch(it).is_none());
            Some((distance as f64, system.estimate(measure?)?.mean))
        };
        DISTANCES.into_iter().filter_map(at).collect()
    })
}
