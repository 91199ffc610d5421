//! The growth of memory under a soak's loads, as an inline picture.

use maud::{Markup, html};

use crate::{Load, printable};

const MIB: f64 = 1024.0 * 1024.0;
/// The plotting area's edges, inside a picture of 560 by 200.
const LEFT: f64 = 76.0;
const RIGHT: f64 = 540.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 176.0;

fn growth(load: &Load) -> Vec<(f64, f64)> {
    let start = load.samples.first().map_or(0, |first| first.resident_bytes) as f64;
    load.samples.iter().map(|one| (one.done as f64, (one.resident_bytes as f64 - start).max(0.0) / MIB)).collect()
}

pub(super) fn figure(caption: &str, loads: &[Load]) -> Markup {
    let curves: Vec<_> = loads.iter().map(growth).collect();
    // A floor under the scale keeps noise from looking like growth.
    let (most, top) =
        curves.iter().flatten().fold((1.0_f64, 1.0_f64), |(x, y), point| (x.max(point.0), y.max(point.1)));
    let height = |share: f64| BOTTOM - share * (BOTTOM - TOP);
    let points = |curve: &[(f64, f64)]| {
        let point = |(x, y): &(f64, f64)| format!("{:.1},{:.1}", LEFT + x / most * (RIGHT - LEFT), height(y / top));
        curve.iter().map(point).collect::<Vec<_>>().join(" ")
    };
    html! {
        figcaption { (printable(caption)) }
        svg viewBox="0 0 560 200" role="img" aria-label="Growth of resident memory" {
            @for share in [0.0, 0.5, 1.0] {
                line x1=(LEFT) x2=(RIGHT) y1=(height(share)) y2=(height(share)) {}
                text x=(LEFT - 6.0) y=(height(share) + 4.0) text-anchor="end" { (format!("+{:.1} MiB", share * top)) }
            }
            text x=(LEFT) y="194" { "0" }
            text x=(RIGHT) y="194" text-anchor="end" { (most) }
            @for (index, curve) in curves.iter().enumerate() { polyline.{ "load" (index) } points=(points(curve)) {} }
        }
        ul {
            @for (index, load) in loads.iter().enumerate() {
                li.{ "load" (index) } {
                    (printable(&load.name)) ": " (load.bytes_each) " bytes a " (printable(&load.unit))
                    @if let Some((first, last)) = load.samples.first().zip(load.samples.last()) {
                        "; descriptors " (first.descriptors) " to " (last.descriptors)
                        ", processes " (first.processes) " to " (last.processes)
                    }
                }
            }
        }
    }
}
