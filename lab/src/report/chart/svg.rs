//! Drawing a chart.

use html_escape::{encode_double_quoted_attribute, encode_text};
use unicode_width::UnicodeWidthStr;

use super::{
    Band, LineChart, Marker, Series,
    average::{MOST_POINTS, thin},
    color,
    ticks::{FittedAxis, label},
};
use crate::corpus::harmless;

/// A chart is narrow enough that its text is still legible when a phone scales it down.
const WIDTH: f64 = 400.0;
const EDGE: f64 = 4.0;
const LINE_HEIGHT: f64 = 18.0;
/// SVG cannot measure text, so the layout allows this much for a letter.
const LETTER_WIDTH: f64 = 7.0;
/// The width of the sample of a curve that stands before its name in the legend.
const SWATCH: f64 = 24.0;
const BEFORE_NAME: f64 = SWATCH + 6.0;
const TITLE_COLUMNS: usize = 46;
const LEFT: f64 = 48.0;
const RIGHT: f64 = WIDTH - 20.0;
const PLOT_HEIGHT: f64 = 170.0;
/// Dashes tell curves apart without colour, and let one show through another that it equals.
const DASHES: [&str; 5] = ["none", "7 4", "2 3", "10 3 2 3", "4 4"];
/// A curve of at most this many points marks each.
const MOST_MARKS: usize = 12;
/// The accessible name reads out this many curves.
const MOST_DESCRIBED: usize = 10;
/// These colours apply when a chart is a file of its own, since `svg:root` never matches in a page.
const ALONE: &str = "svg:root{background:#fff;color:#1b222c}\
    @media(prefers-color-scheme:dark){svg:root{background:#1b212a;color:#e6e9ee}}";

impl LineChart {
    /// The chart as markup for a page, which is also a whole `.svg` file.
    pub fn to_svg(&self) -> String {
        let chart = self.drawable();
        let (mut body, mut y) = (String::new(), 0.0);
        for line in textwrap::wrap(&harmless(&chart.title), TITLE_COLUMNS) {
            y += LINE_HEIGHT;
            body += &format!(
                "<text x=\"{EDGE}\" y=\"{y}\" font-size=\"14\" font-weight=\"600\">{}</text>\n",
                encode_text(&line)
            );
        }
        let top = y + LINE_HEIGHT + 12.0;
        let bottom = top + PLOT_HEIGHT;
        body += &match Plot::fit(&chart, top) {
            Some(plot) => plot.draw(&chart),
            None => {
                let (x, y) = (f64::midpoint(LEFT, RIGHT), f64::midpoint(top, bottom));
                rule(&format!("M{LEFT} {top}V{bottom}H{RIGHT}"), 0.25)
                    + &text(x, y, "middle", "Nothing measured yet")
            }
        };
        let (legend, end) = draw_legend(&chart, bottom + 38.0);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" \
             aria-label=\"{}\" viewBox=\"0 0 {WIDTH} {}\" font-size=\"12.5\" \
             font-family=\"system-ui, sans-serif\" fill=\"currentColor\">\n\
             <style>{ALONE}</style>\n{body}{legend}</svg>",
            encode_double_quoted_attribute(&harmless(&chart.description())),
            end + 8.0
        )
    }

    /// A copy of the chart without the points that its axes cannot show, and with long curves thinned.
    fn drawable(&self) -> Self {
        let shown = |x: f64, y: f64| self.x.can_show(x) && self.y.can_show(y);
        let series = |series: &Series| {
            let points: Vec<_> =
                series.points.iter().copied().filter(|p| shown(p.0, p.1)).collect();
            Series { name: series.name.clone(), points: thin(&points), ..*series }
        };
        let band = |band: &Band| {
            let points = band.points.iter().copied().filter(|p| shown(p.0, p.1) && shown(p.0, p.2));
            let points = points.step_by(band.points.len().div_ceil(MOST_POINTS).max(1)).collect();
            Band { name: band.name.clone(), color: band.color, points }
        };
        Self {
            series: self.series.iter().map(series).collect(),
            bands: self.bands.iter().map(band).collect(),
            marker: self.marker.clone().filter(|marker| self.x.can_show(marker.x)),
            ..Self::new(&*self.title, self.x.clone(), self.y.clone())
        }
    }

    /// What a screen reader says: where each curve starts and ends.
    fn description(&self) -> String {
        let curve = |series: &Series| {
            let (first, last) = (series.points.first()?, series.points.last()?);
            let [from, to, end] = [first.1, last.1, last.0].map(label);
            Some(format!(" {} from {from} to {to} at {} {end}.", series.name, self.x.label))
        };
        let curves: String = self.series.iter().filter_map(curve).take(MOST_DESCRIBED).collect();
        format!("{} by {}.{curves}", self.title, self.x.label)
    }
}

struct Plot {
    x: FittedAxis,
    y: FittedAxis,
    top: f64,
    bottom: f64,
}

impl Plot {
    fn fit(chart: &LineChart, top: f64) -> Option<Self> {
        let points = || {
            let edges = chart.bands.iter().flat_map(|band| &band.points);
            let edges = edges.flat_map(|&(x, low, high)| [(x, low), (x, high)]);
            chart.series.iter().flat_map(|series| &series.points).copied().chain(edges)
        };
        points().next()?;
        Some(Self {
            x: FittedAxis::fit(&chart.x, points().map(|point| point.0))?,
            y: FittedAxis::fit(&chart.y, points().map(|point| point.1))?,
            top,
            bottom: top + PLOT_HEIGHT,
        })
    }

    fn across(&self, x: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * self.x.fraction(x)
    }

    fn down(&self, y: f64) -> f64 {
        self.bottom - PLOT_HEIGHT * self.y.fraction(y)
    }

    fn path(&self, points: impl Iterator<Item = (f64, f64)>) -> String {
        let points = points.map(|(x, y)| format!("{:.1},{:.1}", self.across(x), self.down(y)));
        points.collect::<Vec<_>>().join(" ")
    }

    fn draw(&self, chart: &LineChart) -> String {
        let mut svg = self.axes(chart);
        svg.extend(chart.bands.iter().map(|band| self.band(band)));
        svg.extend(chart.marker.iter().map(|marker| self.marker(marker)));
        svg.extend(chart.series.iter().map(|series| self.line(series)));
        svg
    }

    fn axes(&self, chart: &LineChart) -> String {
        let Self { top, bottom, .. } = *self;
        let mut svg = rule(&format!("M{LEFT} {bottom}H{RIGHT}"), 0.5);
        for &tick in &self.y.ticks {
            let y = self.down(tick);
            svg += &rule(&format!("M{LEFT} {y:.1}H{RIGHT}"), 0.12);
            svg += &text(LEFT - 6.0, y + 4.0, "end", &label(tick));
        }
        for &tick in &self.x.ticks {
            let x = self.across(tick);
            svg += &rule(&format!("M{x:.1} {bottom}v4"), 0.5);
            svg += &text(x, bottom + 18.0, "middle", &label(tick));
        }
        let name = |label: &str, ruler: &FittedAxis| {
            format!("{label}{}", if ruler.logarithmic { " (log scale)" } else { "" })
        };
        svg += &text(EDGE, top - 13.0, "start", &name(&chart.y.label, &self.y));
        let middle = f64::midpoint(LEFT, RIGHT);
        svg + &text(middle, bottom + 35.0, "middle", &name(&chart.x.label, &self.x))
    }

    fn line(&self, series: &Series) -> String {
        let path = self.path(series.points.iter().copied());
        let mut svg = format!("<polyline points=\"{path}\" {}/>\n", stroke(series));
        if series.points.len() <= MOST_MARKS {
            svg.extend(series.points.iter().map(|&(x, y)| {
                let (x, y, fill) = (self.across(x), self.down(y), color(series.color));
                format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.5\" fill=\"{fill}\"/>\n")
            }));
        }
        svg
    }

    fn band(&self, band: &Band) -> String {
        let lows = band.points.iter().map(|&(x, low, _)| (x, low));
        let highs = band.points.iter().rev().map(|&(x, _, high)| (x, high));
        match self.path(lows.chain(highs)) {
            path if path.is_empty() => path,
            path => format!("<path d=\"M{path}z\" {}/>\n", shade(band)),
        }
    }

    fn marker(&self, marker: &Marker) -> String {
        let x = self.across(marker.x);
        let (beside, anchor) = if x < WIDTH / 2.0 { (5.0, "start") } else { (-5.0, "end") };
        rule(&format!("M{x:.1} {}V{}", self.top, self.bottom), 0.55)
            + &text(x + beside, self.top + 13.0, anchor, &marker.label)
    }
}

fn stroke(series: &Series) -> String {
    let (color, dashes) = (color(series.color), DASHES[series.dashes % DASHES.len()]);
    format!(
        "fill=\"none\" stroke=\"{color}\" stroke-width=\"2\" stroke-linejoin=\"round\" \
         stroke-dasharray=\"{dashes}\""
    )
}

fn shade(band: &Band) -> String {
    format!("fill=\"{}\" opacity=\"0.22\"", color(band.color))
}

fn rule(path: &str, opacity: f64) -> String {
    format!("<path d=\"{path}\" fill=\"none\" stroke=\"currentColor\" opacity=\"{opacity}\"/>\n")
}

/// A text element. Control characters are replaced, because XML allows none, even escaped.
fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\" opacity=\"0.8\">{}</text>\n",
        encode_text(&harmless(words))
    )
}

/// Draws the legend from `top` down, in as many rows as it takes, and returns where it ends.
fn draw_legend(chart: &LineChart, top: f64) -> (String, f64) {
    let lines = chart.series.iter().map(|s| (&s.name, format!("m0 -4h{SWATCH}"), stroke(s)));
    let bands =
        chart.bands.iter().map(|b| (&b.name, format!("h{SWATCH}v-10h-{SWATCH}z"), shade(b)));
    let columns = ((WIDTH - 2.0 * EDGE - BEFORE_NAME) / LETTER_WIDTH) as usize;

    let (mut svg, mut named, mut x, mut y) = (String::new(), Vec::new(), WIDTH, top);
    for (name, shape, paint) in lines.chain(bands) {
        if name.is_empty() || named.contains(&name) {
            continue;
        }
        named.push(name);
        let width = BEFORE_NAME + LETTER_WIDTH * name.width() as f64;
        if x + width > WIDTH - EDGE {
            (x, y) = (EDGE, y + LINE_HEIGHT);
        }
        svg += &format!("<path d=\"M{x:.1} {y}{shape}\" {paint}/>\n");
        for (index, line) in textwrap::wrap(name, columns).iter().enumerate() {
            y += if index == 0 { 0.0 } else { LINE_HEIGHT };
            svg += &text(x + BEFORE_NAME, y, "start", line);
        }
        x += width + 12.0;
    }
    (svg, y)
}
