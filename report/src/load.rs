//! What a soak measured, and its plot for a terminal.

use serde::Serialize;

const MIB: f64 = 1024.0 * 1024.0;
const WIDTH: usize = 48;
const HEIGHT: usize = 6;
const MARKS: [char; 4] = ['*', 'o', '+', 'x'];

/// One kind of work, repeated on a freshly started subject.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Load {
    /// Such as `abandoned sessions`.
    pub name: String,
    /// What [`Sample::done`] counts: `session`, `call` or `reconnect`.
    pub unit: String,
    /// By how much the peak of memory rose for each unit, in the second half of the load.
    pub bytes_each: i64,
    pub samples: Vec<Sample>,
}

/// One reading of the subject's whole process tree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Sample {
    pub done: u64,
    pub resident_bytes: u64,
    pub descriptors: u64,
    pub sockets: u64,
    pub processes: u64,
}

/// The growth of memory under each load, on common axes, with a legend.
pub(crate) fn plot(loads: &[Load]) -> Vec<String> {
    let growth = |load: &Load| -> Vec<(f64, f64)> {
        let start = load.samples.first().map_or(0, |first| first.resident_bytes) as f64;
        load.samples.iter().map(|one| (one.done as f64, (one.resident_bytes as f64 - start).max(0.0) / MIB)).collect()
    };
    let curves: Vec<_> = loads.iter().map(growth).collect();
    // A floor under the scale keeps noise from looking like growth.
    let (right, top) =
        curves.iter().flatten().fold((1.0_f64, 1.0_f64), |(x, y), point| (x.max(point.0), y.max(point.1)));
    let mut rows = [[' '; WIDTH]; HEIGHT];
    for (curve, mark) in curves.iter().zip(MARKS).rev() {
        for (x, y) in curve {
            let (column, row) = (x / right * (WIDTH - 1) as f64, (1.0 - y / top) * (HEIGHT - 1) as f64);
            rows[row.round() as usize][column.round() as usize] = mark;
        }
    }
    let label = |row| match row {
        0 => format!("+{top:.1} MiB"),
        _ if row == HEIGHT - 1 => "0".to_owned(),
        _ => String::new(),
    };
    let draw = |(index, row)| format!("{:>12} |{}", label(index), String::from_iter(row)).trim_end().to_owned();
    let legend = loads.iter().zip(MARKS).map(|(Load { name, unit, bytes_each, .. }, mark)| {
        format!("{:13} {mark} {name}: {bytes_each} bytes a {unit}", "")
    });
    rows.iter().enumerate().map(draw).chain([format!("{:12} +{:-<WIDTH$} {right}", "", "")]).chain(legend).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leak_climbs_and_its_control_stays_flat() {
        let load = |name: &str, bytes_each: u64| Load {
            name: name.into(),
            unit: "session".into(),
            bytes_each: bytes_each as i64,
            samples: [0, 50, 100]
                .map(|done| Sample { done, resident_bytes: done * bytes_each, ..Sample::default() })
                .into(),
        };
        let lines = plot(&[load("abandoned", 1 << 20), load("ended", 0)]);
        assert!(lines[0].starts_with("  +100.0 MiB |") && lines[0].ends_with('*'), "{lines:#?}");
        assert_eq!(lines[HEIGHT - 1].matches('o').count(), 2);
        assert!(lines[HEIGHT + 1].ends_with("* abandoned: 1048576 bytes a session"));
    }
}
