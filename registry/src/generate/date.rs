//! The date of a man page that is given none: the day on which the page last changed.

use std::time::{SystemTime, UNIX_EPOCH};

use super::Target;

/// What earlier releases wrote in place of a date.
const NO_DATE: &str = "1970-01-01";
/// The last second of the year 9999.
const LATEST: u64 = 253_402_300_799;

/// In UTC. Reproducible builds set the time with `SOURCE_DATE_EPOCH`.
pub(super) fn today() -> String {
    let given = std::env::var("SOURCE_DATE_EPOCH").ok().and_then(|seconds| seconds.parse().ok());
    date_of(given.unwrap_or_else(|| SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()))
}

fn date_of(seconds: u64) -> String {
    let (mut year, mut month, mut day) = (1970, 1, seconds.min(LATEST) / 86_400);
    loop {
        let length = match month {
            2 => 28 + u64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
            4 | 6 | 9 | 11 => 30,
            _ => 31,
        };
        if day < length {
            return format!("{year}-{month:02}-{:02}", day + 1);
        }
        (year, month, day) = (year + month / 12, month % 12 + 1, day - length);
    }
}

/// A page that differs in nothing but its date is not stale.
pub(super) fn keep_if_unchanged(page: &mut Target) {
    let date = |page: &str| Some(page.lines().find(|line| line.starts_with(".TH "))?.split(' ').nth(3)?.to_owned());
    let (Some(current), Some(wanted)) = (page.current.as_deref().map(crate::load::normalized), &page.wanted) else {
        return;
    };
    let Some((old, new)) = date(&current).filter(|old| old != NO_DATE).zip(date(wanted)) else { return };
    if wanted.replacen(&format!(" {new} "), &format!(" {old} "), 1) == current {
        page.wanted = Some(current);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn leap_years_are_counted() {
        let dates = [0, 951_782_400, 1_798_761_599, 4_107_542_400, u64::MAX].map(super::date_of);
        assert_eq!(dates, ["1970-01-01", "2000-02-29", "2026-12-31", "2100-03-01", "9999-12-31"]);
    }
}
