//! Tells a leak from warm-up and noise. A pure function of the samples.

use upheld_report::Sample;

const KIB: f64 = 1024.0;
const MIB: f64 = KIB * KIB;
/// Bytes for each unit that count as nothing.
const FLAT: f64 = 256.0;
/// An allocator moves this much without a cause. It excuses a slope up to `NOISY_SLOPE`.
const NOISE: f64 = 512.0 * KIB;
const NOISY_SLOPE: f64 = 2.0 * KIB;
/// What a garbage collector may take for itself, where no control shows how much it does.
const WARM_UP: f64 = 128.0 * MIB;
/// A control that grows by less shows a runtime that does not put off its collections.
const LITTLE_WARM_UP: f64 = 8.0 * MIB;
const FEWEST_SAMPLES: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Trend {
    Bounded,
    Leak,
    Unclear,
}

/// `rested_at` is the last sample before a pause. A control comes with how many of its units equal one of these.
pub(super) fn judge(samples: &[Sample], rested_at: Option<usize>, control: Option<(&[Sample], f64)>) -> Trend {
    if samples.len() < FEWEST_SAMPLES {
        return Trend::Unclear;
    }
    let (busy, rested) = around_pause(samples, rested_at);
    let (late, grown) = (late_slope(busy), growth(busy));
    let is_relieved = rested.len() >= 3 && (slope(rested) < late / 5.0 || growth(samples) < grown / 2.0);
    // Freed memory is in pieces, so new work need not all fit into it.
    let is_eased = rested.len() >= 3 && slope(rested) < late / 2.0 && growth(samples) < grown;
    let (usual_slope, usual_growth) =
        control.map_or((0.0, 0.0), |(samples, scale)| (late_slope(samples).max(0.0) * scale, growth(samples).max(0.0)));
    let last_quarter = slope(part(busy, 0.75, 1.0));
    let is_level = late.min(last_quarter) < grown / done(busy) / 8.0;
    // Past a cap, memory creeps on for a while at a fraction of its earlier pace.
    let keeps_pace = last_quarter.max(slope(rested)) > (grown - usual_growth) / done(busy) / 2.0;
    let outgrows_warm_up = match control {
        Some(_) if usual_growth < LITTLE_WARM_UP => growth(samples) > usual_growth + NOISE,
        Some((_, scale)) => outgrows(samples, usual_growth, scale),
        None => grown > WARM_UP || is_straight(busy),
    };
    match () {
        () if is_negligible(late, busy) || is_relieved || is_level => Trend::Bounded,
        () if is_eased => Trend::Unclear,
        () if is_growing(busy) && keeps_pace && outgrows_warm_up && late > usual_slope * 2.0 => Trend::Leak,
        () if late <= usual_slope && control.is_some_and(|(usual, _)| judge(usual, None, None) == Trend::Bounded) => {
            Trend::Bounded
        }
        () => Trend::Unclear,
    }
}

/// A collected heap that leaks stays level for a while after each collection, as it would at a cap.
/// So this holds only where the subject is known to have given nothing up.
pub(super) fn climbs_in_steps(samples: &[Sample], (control, scale): (&[Sample], f64)) -> bool {
    let beyond_warm_up = (growth(samples) - growth(control)) / done(samples);
    growth(control) >= LITTLE_WARM_UP
        && outgrows(samples, growth(control), scale)
        && late_slope(samples) > (beyond_warm_up / 4.0).max(late_slope(control) * scale * 2.0)
}

/// A control of another unit warms the heap up differently, and gets a wider margin.
fn outgrows(samples: &[Sample], warm_up: f64, scale: f64) -> bool {
    growth(samples) > warm_up * if scale == 1.0 { 2.0 } else { 3.0 }
}

/// A pause may shrink the heap once, which says nothing of the slope on either side.
pub(super) fn around_pause(samples: &[Sample], rested_at: Option<usize>) -> (&[Sample], &[Sample]) {
    samples.split_at(rested_at.map_or(samples.len(), |last| last + 1))
}

pub(super) fn is_flat(samples: &[Sample]) -> bool {
    late_slope(samples).abs() <= FLAT
}

/// Whether both halves of the late part climb, and by more than noise.
pub(super) fn is_growing(samples: &[Sample]) -> bool {
    let late = late_slope(samples);
    let climbs = |from, to| slope(part(samples, from, to)) > late / 4.0;
    late > FLAT && late * done(samples) / 2.0 > NOISE && climbs(0.5, 0.75) && climbs(0.75, 1.0)
}

/// Whether it climbs alike from start to end, as a heap that is warming up does not.
fn is_straight(samples: &[Sample]) -> bool {
    let overall = slope(samples);
    (0..8)
        .map(f64::from)
        .all(|eighth| (slope(part(samples, eighth / 8.0, (eighth + 1.0) / 8.0)) / overall - 1.0).abs() < 0.4)
}

fn is_negligible(slope: f64, samples: &[Sample]) -> bool {
    slope <= FLAT || (slope <= NOISY_SLOPE && slope * done(samples) / 2.0 <= NOISE)
}

/// Bytes for each unit, over the second half.
pub(super) fn late_slope(samples: &[Sample]) -> f64 {
    slope(part(samples, 0.5, 1.0))
}

pub(super) fn growth(samples: &[Sample]) -> f64 {
    samples
        .first()
        .zip(samples.last())
        .map_or(0.0, |(first, last)| last.resident_bytes as f64 - first.resident_bytes as f64)
}

fn done(samples: &[Sample]) -> f64 {
    samples.last().map_or(0.0, |last| last.done as f64)
}

/// The samples that cover this share of the work.
fn part(samples: &[Sample], from: f64, to: f64) -> &[Sample] {
    let before = |share: f64| samples.partition_point(|sample| (sample.done as f64) <= done(samples) * share);
    &samples[before(from).saturating_sub(1)..before(to)]
}

/// By least squares.
fn slope(samples: &[Sample]) -> f64 {
    let mean = |of: &dyn Fn(&Sample) -> f64| samples.iter().map(of).sum::<f64>() / samples.len().max(1) as f64;
    let (x, y) = (mean(&|one| one.done as f64), mean(&|one| one.resident_bytes as f64));
    let spread = mean(&|one| (one.done as f64 - x).powi(2));
    if spread == 0.0 { 0.0 } else { mean(&|one| (one.done as f64 - x) * (one.resident_bytes as f64 - y)) / spread }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// MiB of growth at even steps up to `total` units.
    fn curve(total: u64, mebibytes: impl IntoIterator<Item = f64>) -> Vec<Sample> {
        let points: Vec<f64> = [0.0].into_iter().chain(mebibytes).collect();
        let sample = |(step, grown): (usize, &f64)| {
            let mut sample = Sample::default();
            (sample.done, sample.resident_bytes) =
                (total * step as u64 / (points.len() as u64 - 1), ((50.0 + grown) * MIB) as u64);
            sample
        };
        points.iter().enumerate().map(sample).collect()
    }

    fn drawn(total: u64, mebibytes_at: impl Fn(f64) -> f64) -> Vec<Sample> {
        curve(total, (1..=48).map(|step| mebibytes_at(f64::from(step) / 48.0)))
    }

    fn measured(total: u64, mebibytes: &str) -> Vec<Sample> {
        curve(total, mebibytes.split(' ').map(|number| number.parse().unwrap()))
    }

    #[test]
    fn a_collected_heap_leaks_only_where_it_keeps_climbing() {
        // Of a server on Node.
        let ended = measured(2400, "30 39 40 40 41 41 41 46 60 64 68 69 83 88 88 88 88 93 93 93 93 93 90 90");
        let abandoned =
            measured(2400, "28 38 41 47 61 73 75 86 113 128 137 137 137 145 158 170 184 197 222 235 249 261 275 287");
        assert_eq!(judge(&ended, None, None), Trend::Bounded);
        assert_eq!(judge(&abandoned, None, Some((&ended, 1.0))), Trend::Leak);
        for end in 6..ended.len() {
            assert_ne!(judge(&ended[..end], None, None), Trend::Leak, "{end}");
        }
        assert_eq!(judge(&abandoned[..7], None, Some((&ended[..7], 1.0))), Trend::Unclear);
    }

    #[test]
    fn a_small_steady_leak_is_found_and_a_cap_or_a_sawtooth_is_none() {
        let flat = drawn(500, |_| 0.5);
        let against_flat = |samples: Vec<Sample>| judge(&samples, None, Some((&flat, 1.0)));
        assert_eq!(against_flat(drawn(500, |share| share * 2.0)), Trend::Leak);
        assert_eq!(against_flat(drawn(500, |share| share.min(0.7) * 20.0)), Trend::Bounded);
        assert_eq!(against_flat(drawn(1000, |share| share.min(0.5) * 8.0 + share * 1.5)), Trend::Unclear);
        assert_ne!(against_flat(drawn(500, |share| (share * 3.3).fract() * 20.0)), Trend::Leak);
        assert_eq!(against_flat(drawn(40, |share| share * 0.4)), Trend::Unclear);
    }

    #[test]
    fn memory_that_is_used_again_after_a_pause_is_no_leak() {
        assert_eq!(judge(&drawn(500, |share| share.min(39.0 / 48.0) * 20.0), Some(39), None), Trend::Bounded);
        assert_eq!(judge(&drawn(500, |share| share * 20.0), Some(39), None), Trend::Leak);
        let in_pieces = drawn(500, |share| if share <= 39.0 / 48.0 { share * 20.0 } else { 4.0 + share * 7.0 });
        assert_eq!(judge(&in_pieces, Some(39), None), Trend::Unclear);
    }
}
