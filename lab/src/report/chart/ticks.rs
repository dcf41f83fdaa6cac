//! An axis's range and round ticks.

use super::{Axis, Scale};

const TICKS: f64 = 5.0;
/// Under [`Scale::Auto`], values that span this ratio get a logarithmic axis.
const LOGARITHMIC_FROM: f64 = 8.0;
/// Larger values are left out, so that a run that diverged does not flatten the other curves.
const LARGEST: f64 = 1e15;

/// An [`Axis`], fitted to its values.
pub(super) struct FittedAxis {
    low: f64,
    high: f64,
    pub logarithmic: bool,
    pub ticks: Vec<f64>,
}

impl Axis {
    pub(super) fn can_show(&self, value: f64) -> bool {
        value.abs() < LARGEST && (self.scale != Scale::Log || value > 1.0 / LARGEST)
    }
}

impl FittedAxis {
    /// Fits the axis to `values`, all of which it must be able to show. Returns `None` if there is
    /// neither a value nor a fixed range.
    pub fn fit(axis: &Axis, values: impl Iterator<Item = f64>) -> Option<Self> {
        let usable = |&(low, high): &(f64, f64)| {
            axis.can_show(low) && axis.can_show(high) && high - low > high.abs().max(1e-3) * 1e-9
        };
        let fixed = axis.range.filter(usable);
        let extremes = || values.map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = fixed.or_else(extremes)?;
        let wide = low > 1.0 / LARGEST && high / low >= LOGARITHMIC_FROM;
        if axis.scale == Scale::Log || axis.scale == Scale::Auto && wide {
            let room = match fixed {
                Some(_) => 1.0,
                None if wide => 1.1,
                None => 1.6,
            };
            return Some(Self::logarithmic(low / room, high * room));
        }

        let least_gap = if axis.scale == Scale::Count { 1.0 } else { 0.0 };
        let gap = |span: f64| round_up(span / TICKS).max(least_gap);
        if fixed.is_some() {
            return Some(Self::linear(low, high, gap(high - low)));
        }
        let gap = gap(if low == 0.0 && high == 0.0 {
            1.0
        } else {
            (high - low).max(high.abs() / 50.0).max(1e-3)
        });
        let low = (low / gap).floor() * gap;
        Some(Self::linear(low, ((high / gap).ceil() * gap).max(low + gap), gap))
    }

    fn linear(low: f64, high: f64, gap: f64) -> Self {
        let first = (low / gap - 1e-3).ceil();
        let ticks = (0..=2 * TICKS as u32).map(|index| (first + f64::from(index)) * gap);
        let ticks = ticks.take_while(|&tick| tick < high + gap / 1000.0).collect();
        Self { low, high, logarithmic: false, ticks }
    }

    fn logarithmic(low: f64, high: f64) -> Self {
        let decades = (high / low).log10();
        let multiples: &[f64] = if decades < 2.7 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (low.log10().floor() as i32..=high.log10().ceil() as i32)
            .step_by((decades / TICKS).ceil().max(1.0) as usize);
        let ticks = powers.flat_map(|power| multiples.iter().map(move |m| m * 10_f64.powi(power)));
        let ticks = ticks.filter(|tick| (low * 0.999..=high * 1.001).contains(tick)).collect();
        Self { low, high, logarithmic: true, ticks }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.logarithmic { value.ln() } else { value };
        let value = value.clamp(self.low, self.high);
        (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
    }
}

/// The next of 1, 2 and 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * power >= value).unwrap_or(10.0) * power
}

/// A number in few characters, to four significant figures.
pub(super) fn label(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        1e9.. => format!("{value:.1e}"),
        1e6.. => format!("{}M", label(value / 1e6)),
        1e4.. => format!("{}k", label(value / 1e3)),
        ..0.000_099 => format!("{value:.0e}"),
        size => {
            let scale = 10_f64.powi(3 - size.log10().floor() as i32);
            format!("{}", (value * scale).round() / scale)
        }
    }
}
