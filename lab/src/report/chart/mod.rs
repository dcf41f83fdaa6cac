//! SVG line charts, for the report and the page. Text and grid take the colour of the text around
//! them, so a chart suits a light and a dark page; saved as a file, it brings its own colours.
//!
//! [`LineChart`] is the one chart. [`Curve`] and [`by_position`] fill it from runs.

mod average;
mod position;
mod svg;
mod ticks;
mod training;

pub use position::{Positions, by_position};
pub use training::{Curve, TrainingLog, levels, loss, perplexity, rates, together};

/// How to read the loss and the perplexity together.
pub const CAPTION: &str = "Lower loss and perplexity are better. Training loss is measured on each sampler's own \
    inputs, so it rises when a sampler starts to mix. Perplexity is always measured on gold inputs.";
/// Okabe and Ito's colours, which people with each common colour blindness can tell apart.
const COLORS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#808890"];

/// The colour of the `index`-th name.
pub fn color(index: usize) -> &'static str {
    COLORS[index % COLORS.len()]
}

/// All text is plain text. Points that an axis cannot show, such as NaN, are left out, and long
/// curves are averaged down, so a chart is small whatever it is given.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LineChart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    pub bands: Vec<Band>,
    pub marker: Option<Marker>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Axis {
    pub label: String,
    /// `None` fits the data. Values beyond a fixed range are drawn at its edge.
    pub range: Option<(f64, f64)>,
    pub scale: Scale,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scale {
    #[default]
    Linear,
    /// Linear, with ticks at whole numbers only.
    Count,
    Log,
    /// Logarithmic if the values span so much that a steep start would flatten the rest.
    Auto,
}

/// Series of one name share an entry in the legend; an empty name has none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Series {
    pub name: String,
    /// An index for [`color`].
    pub color: usize,
    /// 0 is solid, 1 dashed, 2 dotted, and so on.
    pub dashes: usize,
    /// The points are (x, y), in the order in which the line joins them.
    pub points: Vec<(f64, f64)>,
}

/// A shaded range under the curves. An empty name has no entry in the legend.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Band {
    pub name: String,
    pub color: usize,
    /// The points are (x, low, high), in order of rising x.
    pub points: Vec<(f64, f64, f64)>,
}

/// A vertical line.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Marker {
    pub x: f64,
    pub label: String,
}

impl Axis {
    /// A linear axis whose range fits the data.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    pub fn scale(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }
}

impl Series {
    /// A series in the `style`-th colour and pattern of dashes.
    pub fn new(name: impl Into<String>, style: usize, points: Vec<(f64, f64)>) -> Self {
        Self { name: name.into(), color: style, dashes: style, points }
    }

    pub fn dashes(self, dashes: usize) -> Self {
        Self { dashes, ..self }
    }
}

impl LineChart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, ..Self::default() }
    }
}

/// Where `name` stands among the distinct `names`, in the order in which they first appear.
fn style_of<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> usize {
    let mut earlier: Vec<&str> = names.take_while(|other| *other != name).collect();
    earlier.sort_unstable();
    earlier.dedup();
    earlier.len()
}
