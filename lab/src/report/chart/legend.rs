//! The key under a chart.

use unicode_width::UnicodeWidthStr;

use super::{
    LineChart,
    svg::{EDGE, LETTER_WIDTH, LINE_HEIGHT, WIDTH, shade, stroke, text},
};

const SWATCH: f64 = 24.0;
const BEFORE_NAME: f64 = SWATCH + 6.0;

/// The legend from `top` down, in as many rows as it takes, and where it ends.
pub(super) fn draw(chart: &LineChart, top: f64) -> (String, f64) {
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
