//! Whether a time was read from the clock during a recording. A time that the program was given is data.

use std::ops::RangeInclusive;

use adb_trace::Metadata;
use jiff::civil::Date;
use jiff::tz::TimeZone;

const DAY: i64 = 86_400;

/// Every time zone is a multiple of this from UTC.
const ZONE_STEP: i64 = 900;

/// A program looks back from now by up to a year. An older time that has the minute and second of a recording has
/// them by chance, as one in every few hundred does.
const LONGEST_LOOK_BACK: i64 = 370 * DAY;

/// A time as it is written, in an unknown zone.
#[derive(Clone, Copy)]
pub struct Written {
    /// The year, the month and the day.
    pub date: Option<[i64; 3]>,
    /// Of a time that has no date.
    pub hour: Option<i64>,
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

    /// People give round times, and stored ones are of other days. A time that was read, and perhaps moved by whole
    /// hours or days, has the minute and second of its recording.
    pub fn has_read(&self, time: Written) -> bool {
        let (day, second) = (time.date.map(midnight), time.second.unwrap_or(0));
        let is_odd = second != 0 || time.has_fraction;
        self.0.iter().any(|recording| {
            let start = recording.start() - if time.second.is_none() { 59 } else { 0 };
            let falls_in = |seconds: i64, period| (seconds - start).rem_euclid(period) <= recording.end() - start;
            let is_in_step = falls_in(time.minute * 60 + second, ZONE_STEP);
            match (day, time.hour) {
                (Some(day), _) if day.is_some_and(|day| (start - 2 * DAY..=recording.end() + DAY).contains(&day)) => {
                    is_in_step || is_odd
                }
                (Some(day), _) => is_in_step && is_odd && day.is_none_or(|day| day >= start - LONGEST_LOOK_BACK),
                (None, Some(hour)) if time.second.is_none() => {
                    (is_in_step && time.minute % 5 != 0) || falls_in(hour * 3_600 + time.minute * 60, DAY / 2)
                }
                (None, _) => is_in_step || time.has_fraction,
            }
        })
    }
}

fn midnight([year, month, day]: [i64; 3]) -> Option<i64> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    Some(date.to_zoned(TimeZone::UTC).ok()?.timestamp().as_second())
}
