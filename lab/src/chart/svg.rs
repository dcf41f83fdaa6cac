//! Drawing curves, axes and a legend.

use html_escape::encode_text;
use unicode_width::UnicodeWidthStr;

use super::{
    axis::{Axis, label},
    color,
};

const WIDTH: f64 = 480.0;
const LEFT: f64 = 46.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = 224.0;
const LEGEND: f64 = BOTTOM + 58.0;
const LINE_HEIGHT: f64 = 20.0;
/// SVG cannot measure text, so the legend allows this much for a letter.
const LETTER_WIDTH: f64 = 7.5;
/// Dashes tell curves apart without colour, and let one show through another that it equals.
const DASHES: [&str; 5] = ["none", "7 4", "2 3", "10 3 2 3", "4 4"];
/// A curve of at most this many points marks each.
const MOST_MARKS: usize = 12;

pub(super) struct Curve {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

pub(super) fn draw(title: &str, curves: &[Curve], steps: u64) -> String {
    let mut names: Vec<&str> = Vec::new();
    for curve in curves {
        names.extend((!names.contains(&&*curve.name)).then_some(&*curve.name));
    }
    let values = || curves.iter().flat_map(|curve| &curve.points).map(|point| point.1);
    let (plot, scale) = match values().reduce(f64::min).zip(values().reduce(f64::max)) {
        Some((low, high)) => {
            let plot = Plot { x: Axis::steps(steps), y: Axis::values(low, high) };
            let lines = curves.iter().map(|curve| {
                plot.line(curve, names.iter().position(|name| *name == curve.name).unwrap_or(0))
            });
            let scale = if plot.y.logarithmic { " (log scale)" } else { "" };
            (plot.axes() + &lines.collect::<String>(), scale)
        }
        None => (empty_plot(), ""),
    };
    let (legend, height) = legend(&names);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" \
         aria-label=\"{title} by step\" viewBox=\"0 0 {WIDTH} {height}\" font-size=\"13\" \
         fill=\"currentColor\">\n\
         <text y=\"16\" font-size=\"15\" font-weight=\"600\">{title}{scale}</text>\n\
         {plot}{legend}</svg>"
    )
}

struct Plot {
    x: Axis,
    y: Axis,
}

impl Plot {
    fn across(&self, step: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * self.x.fraction(step)
    }

    fn down(&self, value: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * self.y.fraction(value)
    }

    fn axes(&self) -> String {
        let mut svg = rule(&format!("M{LEFT} {BOTTOM}H{RIGHT}"), 0.5);
        for &tick in &self.y.ticks {
            let y = self.down(tick);
            svg += &rule(&format!("M{LEFT} {y:.1}H{RIGHT}"), 0.12);
            svg += &text(LEFT - 7.0, y + 4.0, "end", &label(tick));
        }
        for &tick in &self.x.ticks {
            let x = self.across(tick);
            svg += &rule(&format!("M{x:.1} {BOTTOM}v4"), 0.5);
            svg += &text(x, BOTTOM + 19.0, "middle", &label(tick));
        }
        svg + &text(f64::midpoint(LEFT, RIGHT), BOTTOM + 36.0, "middle", "step")
    }

    fn line(&self, curve: &Curve, style: usize) -> String {
        let points = || curve.points.iter().map(|&(x, y)| (self.across(x), self.down(y)));
        let path: Vec<String> = points().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        let mut svg = format!("<polyline points=\"{}\" {}/>\n", path.join(" "), stroke(style));
        if curve.points.len() <= MOST_MARKS {
            let fill = color(style);
            svg.extend(points().map(|(x, y)| {
                format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{fill}\"/>\n")
            }));
        }
        svg
    }
}

fn empty_plot() -> String {
    let (x, y) = (f64::midpoint(LEFT, RIGHT), f64::midpoint(TOP, BOTTOM));
    rule(&format!("M{LEFT} {TOP}V{BOTTOM}H{RIGHT}"), 0.25)
        + &text(x, y, "middle", "Nothing measured yet")
}

/// The legend, in as many rows as it takes, and the chart's height with it.
fn legend(names: &[&str]) -> (String, f64) {
    let (mut svg, mut x, mut y) = (String::new(), LEFT, LEGEND);
    for (style, name) in names.iter().enumerate() {
        let width = 30.0 + LETTER_WIDTH * name.width() as f64;
        if x > LEFT && x + width > WIDTH {
            (x, y) = (LEFT, y + LINE_HEIGHT);
        }
        svg += &format!("<path d=\"M{x} {}h24\" {}/>\n", y - 4.0, stroke(style));
        svg += &text(x + 30.0, y, "start", name);
        x += width + 14.0;
    }
    (svg, y + 8.0)
}

fn stroke(style: usize) -> String {
    let (color, dashes) = (color(style), DASHES[style % DASHES.len()]);
    format!(
        "fill=\"none\" stroke=\"{color}\" stroke-width=\"2\" stroke-linejoin=\"round\" \
         stroke-dasharray=\"{dashes}\""
    )
}

fn rule(path: &str, opacity: f64) -> String {
    format!("<path d=\"{path}\" fill=\"none\" stroke=\"currentColor\" opacity=\"{opacity}\"/>\n")
}

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    let words = encode_text(words);
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" opacity=\"0.8\">{words}</text>\n"
    )
}
