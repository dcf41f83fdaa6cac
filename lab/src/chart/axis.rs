//! An axis's range and round ticks.

const TICKS: f64 = 5.0;
/// Values that span this ratio get a logarithmic axis, or a steep start would flatten the rest.
const LOGARITHMIC_FROM: f64 = 8.0;

pub(super) struct Axis {
    low: f64,
    high: f64,
    pub logarithmic: bool,
    pub ticks: Vec<f64>,
}

impl Axis {
    pub fn steps(steps: u64) -> Self {
        let high = steps.max(1) as f64;
        Self::linear(0.0, high, round_up(high / TICKS).max(1.0))
    }

    /// Covers `low..=high`, neither of which is negative.
    pub fn values(low: f64, high: f64) -> Self {
        if low > 0.0 && high / low >= LOGARITHMIC_FROM {
            return Self::logarithmic(low / 1.1, high * 1.1);
        }
        let gap = round_up((high - low).max(high / 50.0).max(1e-3) / TICKS);
        let low = (low / gap).floor() * gap;
        Self::linear(low, ((high / gap).ceil() * gap).max(low + gap), gap)
    }

    fn linear(low: f64, high: f64, gap: f64) -> Self {
        let ticks = (0..).map(|index| low + f64::from(index) * gap);
        let ticks = ticks.take_while(|&tick| tick < high + gap / 1000.0).collect();
        Self { low, high, logarithmic: false, ticks }
    }

    fn logarithmic(low: f64, high: f64) -> Self {
        let decades = (high / low).log10();
        let multiples: &[f64] = if decades < 2.7 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (low.log10().floor() as i32..=high.log10() as i32)
            .step_by((decades / TICKS).ceil() as usize);
        let ticks = powers.flat_map(|power| multiples.iter().map(move |m| m * 10_f64.powi(power)));
        let ticks = ticks.filter(|tick| (low..=high).contains(tick)).collect();
        Self { low, high, logarithmic: true, ticks }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn fraction(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.logarithmic { value.ln() } else { value };
        (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
    }
}

/// The next of 1, 2 and 5 times a power of ten.
fn round_up(value: f64) -> f64 {
    let power = 10_f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|multiple| multiple * power >= value).unwrap_or(10.0) * power
}

pub(super) fn label(tick: f64) -> String {
    match tick {
        1e9.. => format!("{tick:.1e}"),
        1e6.. => format!("{}M", label(tick / 1e6)),
        1e4.. => format!("{}k", label(tick / 1e3)),
        _ => format!("{}", (tick * 1e6).round() / 1e6),
    }
}
