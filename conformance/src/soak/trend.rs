//! Tells a leak from warm-up and noise. A pure function of the samples.
//!
//! The load is cut at a half, a quarter, an eighth and so on. A leak adds twice as much in each of these stages as in
//! the one before, whether it grows steadily, in steps or in a table that doubles. What has a bound adds nothing.

use upheld_report::Sample;

const MIB: f64 = 1024.0 * 1024.0;
/// A pass needs a load in which a leak of this many bytes a unit would have shown.
const SMALLEST_LEAK: f64 = 300.0;
/// Free memory in any heap, which a leak fills before the process grows.
const FREE: f64 = MIB;
/// The share of its growth that a heap may hold free besides.
const FREE_SHARE: f64 = 1.0 / 8.0;
/// An allocator moves this much without a cause.
const NOISE: f64 = MIB / 2.0;
/// What a garbage collector may take for itself in a short load.
const WARM_UP: f64 = 128.0 * MIB;
/// Growth is a leak if it looked like one at most of this many last samples.
const VOTES: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Trend {
    Bounded,
    /// No growth shows, in a load so short that a leak of this many bytes a unit would not.
    Level(f64),
    /// It may be warm-up.
    Growing,
    Leak,
}

impl Trend {
    pub fn grows(self) -> bool {
        matches!(self, Self::Growing | Self::Leak)
    }
}

/// What a kind of load is held to.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// Bytes for each unit that count as nothing.
    pub negligible: f64,
    /// After this many units, growth is no longer put down to warm-up.
    pub warm_after: u64,
}

/// The memory in one stage. A collected heap swings between the floor and the peak.
#[derive(Clone, Copy)]
struct Stage {
    units: f64,
    floor: f64,
    peak: f64,
    /// The most that memory fell below an earlier sample.
    fall: f64,
}

impl Stage {
    fn of(samples: &[Sample]) -> Self {
        let units = samples.first().zip(samples.last()).map_or(0, |(first, last)| last.done - first.done);
        let mut stage = Self { units: units.max(1) as f64, floor: f64::MAX, peak: 0.0, fall: 0.0 };
        for bytes in samples.iter().map(|sample| sample.resident_bytes as f64) {
            (stage.floor, stage.peak) = (stage.floor.min(bytes), stage.peak.max(bytes));
            stage.fall = stage.fall.max(stage.peak - bytes);
        }
        stage
    }
}

/// The last stages of a load, the last first.
struct Stages([Stage; 5]);

impl Stages {
    fn of(samples: &[Sample]) -> Self {
        let done = samples.last().map_or(0, |last| last.done);
        let up_to = |units: u64| samples.partition_point(|sample| sample.done <= units);
        // A stage shares its first sample with the one before, so that no step falls between them.
        let stage = |back: usize| Stage::of(&samples[up_to(done >> (back + 1)).saturating_sub(1)..up_to(done >> back)]);
        Self(std::array::from_fn(stage))
    }

    /// Bytes for each unit by which the peak rose, `back` stages before the last.
    fn peak_rate(&self, back: usize) -> f64 {
        (self.0[back].peak - self.0[back + 1].peak) / self.0[back].units
    }
}

pub(super) fn judge(samples: &[Sample], scale: Scale) -> Trend {
    // Where a step falls on the edge of a stage, a single sample can mislead.
    let recent = (1..=samples.len()).rev().take(VOTES).map(|end| momentary(&samples[..end], scale));
    match momentary(samples, scale) {
        trend if !trend.grows() => trend,
        _ if recent.filter(|trend| *trend == Trend::Leak).count() > VOTES / 2 => Trend::Leak,
        _ => Trend::Growing,
    }
}

fn momentary(samples: &[Sample], scale: Scale) -> Trend {
    let stages @ Stages([last, before, ..]) = Stages::of(samples);
    let growth = (last.peak - samples.first().map_or(0, |first| first.resident_bytes) as f64).max(0.0);
    // The floor lags a stage behind the peak, so the two rises cover the last two stages.
    let (peak_rise, floor_rise) = ((last.peak - before.peak).max(0.0), (last.floor - before.floor).max(0.0));
    let (rise, units) = (peak_rise + floor_rise, last.units + before.units);

    let (rate, earlier_rate, floor_rate) = (stages.peak_rate(0), stages.peak_rate(1), floor_rise / before.units);
    let rises = earlier_rate.min(floor_rate).min(rate) > scale.negligible && peak_rise > FREE.max(growth * FREE_SHARE);
    // Warm-up slows down, and a heap that only swings wider keeps its floor.
    let keeps_pace = rate > earlier_rate * 0.55;
    let keeps_gains = floor_rate > rate.max(earlier_rate) / 4.0 && floor_rise > last.fall / 3.0;
    let is_straight = (1..4).all(|back| {
        let deviation = (stages.peak_rate(back) - rate).abs();
        deviation < rate / 3.0 + NOISE / stages.0[back].units
    });
    let is_warm = growth > WARM_UP || samples.last().is_some_and(|last| last.done >= scale.warm_after);
    // Less than that may be garbage that waits for the first full collection.
    let outgrows_warm_up = is_warm && peak_rise > growth / 4.0;

    let unseen = (rise + FREE + growth * FREE_SHARE) / units;
    if rises && keeps_pace && keeps_gains && (is_straight || outgrows_warm_up) {
        Trend::Leak
    } else if rise <= scale.negligible * units && unseen <= SMALLEST_LEAK {
        Trend::Bounded
    } else if rate > scale.negligible && peak_rise > NOISE.max(growth * FREE_SHARE / 2.0) {
        Trend::Growing
    } else {
        Trend::Level(unseen)
    }
}

/// Bytes for each unit by which the peak rose in the second half of the load.
pub(super) fn late_rate(samples: &[Sample]) -> f64 {
    Stages::of(samples).peak_rate(0)
}

pub(super) fn growth(samples: &[Sample]) -> f64 {
    samples
        .first()
        .zip(samples.last())
        .map_or(0.0, |(first, last)| last.resident_bytes as f64 - first.resident_bytes as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCALE: Scale = Scale { negligible: 32.0, warm_after: 500_000 };

    /// The trend after each batch of a load, given the bytes that the subject has grown by after so many units.
    fn trends(units: u64, grown: impl Fn(f64) -> f64) -> Vec<(u64, Trend)> {
        let steps = std::iter::successors(Some(0), |done| Some(done + (done / 48).max(4)));
        let sample = |done: u64| {
            let mut sample = Sample::default();
            (sample.done, sample.resident_bytes) = (done, (50.0 * MIB + grown(done as f64)) as u64);
            sample
        };
        let samples: Vec<Sample> = steps.take_while(|done| *done < units).chain([units]).map(sample).collect();
        (1..samples.len()).map(|last| (samples[last].done, judge(&samples[..=last], SCALE))).collect()
    }

    fn at_end(units: u64, grown: impl Fn(f64) -> f64) -> Trend {
        trends(units, grown).pop().unwrap().1
    }

    fn sawtooth(done: f64) -> f64 {
        (done / 7000.0).fract() * 60.0 * MIB
    }

    #[test]
    fn garbage_that_waits_for_the_first_full_collection_is_no_leak() {
        let grown = |done: f64| (done * 1000.0).min(42.0 * MIB) + (done * 50.0).min(28.0 * MIB);
        assert!(trends(2_000_000, grown).iter().all(|(done, trend)| *done < 100_000 || *trend != Trend::Leak));
    }

    #[test]
    fn a_leak_of_any_shape_is_never_bounded_and_in_the_end_a_leak() {
        let shapes: [fn(f64) -> f64; 6] = [
            |done| done * 300.0,
            |done| (done / 3000.0).floor() * 3000.0 * 300.0,
            |done| done.max(1.0).log2().ceil().exp2() * 300.0,
            |done| done * 300.0 + sawtooth(done),
            // It fills what warm-up has left free before it shows.
            |done| (done * 30_000.0).min(40.0 * MIB) + (done * 300.0 - 5.0 * MIB).max(0.0),
            |done| done * 64.0,
        ];
        for (index, shape) in shapes.into_iter().enumerate() {
            let trends = trends(700_000, shape);
            let bounded = trends.iter().find(|(_, trend)| *trend == Trend::Bounded);
            assert_eq!((bounded, trends.last().unwrap().1), (None, Trend::Leak), "shape {index}");
        }
    }

    #[test]
    fn a_table_that_doubles_is_a_leak_wherever_the_load_ends() {
        let trends = trends(600_000, |done| (done / 7.0).max(1.0).log2().ceil().exp2() * 7.0 * 4000.0);
        assert_eq!(trends.iter().find(|(done, trend)| *done > 40_000 && *trend != Trend::Leak), None);
    }

    #[test]
    fn a_cache_a_slow_warm_up_and_a_collected_heap_are_bounded() {
        let shapes: [fn(f64) -> f64; 4] = [
            |_| 0.0,
            |done| done.min(100_000.0) * 1000.0,
            |done| (1.0 - (-done / 30_000.0).exp()) * 60.0 * MIB,
            sawtooth,
        ];
        assert_eq!(shapes.map(|shape| at_end(500_000, shape)), [Trend::Bounded; 4]);
    }

    #[test]
    fn a_short_load_shows_no_bound() {
        assert!(matches!(at_end(800, |_| 0.0), Trend::Level(1700.0..1800.0)));
        assert!(matches!(at_end(10_000, |done| done.min(100.0) * MIB), Trend::Level(_)));
    }

    #[test]
    fn in_a_short_load_only_a_straight_line_or_great_growth_is_a_leak() {
        assert_eq!(at_end(500, |done| done * 40_000.0), Trend::Leak);
        // MiB at each hundred sessions of a server on Node.
        let drawn = |mebibytes: &'static [u16]| move |done: f64| f64::from(mebibytes[done as usize / 100]) * MIB;
        let ended = drawn(&[0, 30, 39, 40, 40, 41, 41, 41, 46, 60, 64, 68, 69, 83, 88, 88, 88, 88, 93, 93, 93, 93]);
        assert!(trends(2100, ended).iter().all(|(_, trend)| *trend != Trend::Leak));
        assert_eq!(at_end(1400, ended), Trend::Growing);
        let abandoned = drawn(&[0, 28, 38, 41, 47, 61, 73, 75, 86, 113, 128, 137, 137, 137, 145, 158, 170, 184, 197]);
        assert_eq!(at_end(1800, abandoned), Trend::Leak);
    }

    #[test]
    fn a_heap_that_swings_wider_late_in_a_load_is_no_leak() {
        // MiB at each 25,000 calls. The shape is that of a server on Node.
        let mebibytes = [0, 32, 45, 47, 48, 48, 49, 49, 49, 53, 53, 57, 57, 59, 59, 59, 51, 51, 53, 52, 61, 71, 56, 61];
        let trends = trends(575_000, |done| f64::from(mebibytes[done as usize / 25_000]) * MIB);
        assert!(trends.iter().all(|(_, trend)| *trend != Trend::Leak));
    }

    #[test]
    fn a_large_warm_up_that_tails_off_in_steps_is_no_leak() {
        // MiB at each 1,500 sessions of a server on Node.
        let mebibytes = [0, 67, 92, 108, 112, 125, 124, 126, 129, 129, 136, 145, 145, 145, 145, 145, 152];
        let trends = trends(24_000, |done| f64::from(mebibytes[done as usize / 1500]) * MIB);
        assert!(trends.iter().all(|(_, trend)| *trend != Trend::Leak));
    }

    #[test]
    fn growth_that_ends_late_is_neither_a_leak_nor_a_bound() {
        assert_eq!(at_end(500_000, |done| done.min(350_000.0) * 1000.0), Trend::Growing);
    }
}
