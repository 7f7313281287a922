//! Whether a time was read from the clock during a recording. A time that the program was given is data.

use std::ops::RangeInclusive;

use adb_trace::Metadata;
use jiff::civil::Date;
use jiff::tz::TimeZone;

const DAY: i64 = 86_400;

/// Every time zone is a multiple of this from UTC.
const ZONE_STEP: i64 = 900;

/// A time as it is written, in an unknown zone.
#[derive(Clone, Copy)]
pub struct Written {
    /// The year, the month and the day.
    pub date: Option<[i64; 3]>,
    pub minute: i64,
    pub second: Option<i64>,
    pub has_fraction: bool,
}

/// When the two recordings went on, in seconds since the epoch.
pub struct Clock([RangeInclusive<i64>; 2]);

impl Clock {
    pub fn of(recordings: [&Metadata; 2]) -> Self {
        let seconds = |micros: u64| (micros / 1_000_000) as i64;
        Self(recordings.map(|it| {
            let start = seconds(it.started_micros);
            start - 1..=start + seconds(it.duration_micros) + 2
        }))
    }

    /// Whether a number counts seconds, or thousandths of any order, to within a day of a recording.
    pub fn is_epoch(&self, number: f64) -> bool {
        let is_near = |it: &RangeInclusive<i64>, seconds| (it.start() - DAY..=it.end() + DAY).contains(&seconds);
        number >= 1e9
            && [1.0, 1e3, 1e6, 1e9].iter().any(|unit| self.0.iter().any(|it| is_near(it, (number / unit) as i64)))
    }

    /// People give round times. So one counts if it has a fraction, or is of a recording's day and is not round, or
    /// is the very minute and second of a recording.
    pub fn has_read(&self, time: Written) -> bool {
        let (day, second) = (time.date.map(midnight), time.second.unwrap_or(0));
        let is_of = |recording: &RangeInclusive<i64>| {
            let start = recording.start() - if time.second.is_none() { 59 } else { 0 };
            let is_in_step = (time.minute * 60 + second - start).rem_euclid(ZONE_STEP) <= recording.end() - start;
            match day {
                Some(day) => {
                    day.is_some_and(|day| (start - 2 * DAY..=recording.end() + DAY).contains(&day))
                        && (is_in_step || second != 0)
                }
                None => is_in_step && time.second.is_some(),
            }
        };
        time.has_fraction || self.0.iter().any(is_of)
    }
}

fn midnight([year, month, day]: [i64; 3]) -> Option<i64> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(date.to_zoned(TimeZone::UTC).ok()?.timestamp().as_second())
}
