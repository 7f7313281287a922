//! Dates, times and durations, all reckoned in microseconds.

use adb_trace::Kind;
use chrono::{Datelike, NaiveDate};
use num_integer::Integer;

use super::int;
use super::number::{Exact, Number};
use crate::error::raise;
use crate::ops::Operand;
use crate::syntax::Binary::{self, *};
use crate::view::View;
use crate::{Datum, Error, Exception, Result};

const SECOND: i128 = 1_000_000;
const DAY: i128 = 86_400 * SECOND;
const DAY_LIMIT: i128 = 999_999_999;

const CLOCK_UNITS: [(&str, i128); 4] =
    [("hour", 3600 * SECOND), ("minute", 60 * SECOND), ("second", SECOND), ("microsecond", 1)];
const DURATION_UNITS: [(&str, i128); 3] = [("days", DAY), ("seconds", SECOND), ("microseconds", 1)];

/// A duration's length, or what a calendar and a clock read, whatever the time zone.
pub(crate) fn micros(view: &View) -> Result<i128> {
    let sum = |units: &[(&str, i128)]| -> Result<i128> {
        units.iter().map(|(field, unit)| Ok(i128::from(view.int(field)?) * unit)).sum()
    };
    let midnight = || -> Result<i128> {
        let (year, month, day) = (view.int("year")?, view.int("month")?, view.int("day")?);
        let date = NaiveDate::from_ymd_opt(year as i32, month as u32, day as u32);
        Ok(i128::from(date.ok_or_else(|| view.malformed())?.num_days_from_ce()) * DAY)
    };
    match view.kind() {
        Kind::TimeDelta => sum(&DURATION_UNITS),
        Kind::Time => sum(&CLOCK_UNITS),
        Kind::Date => midnight(),
        _ => Ok(midnight()? + sum(&CLOCK_UNITS)?),
    }
}

/// The offset of a `datetime.timezone`, read from its `repr`. Other zones need rules to tell it.
pub(crate) fn fixed_offset(zone: &View) -> Result<Option<i128>> {
    if zone.kind() != Kind::TimeZone {
        return Ok(None);
    }
    let repr = zone.string("__value__")?;
    let offset = || {
        let (arguments, _) = repr.strip_prefix("datetime.timezone(datetime.timedelta(")?.split_once(')')?;
        let term = |(name, count): (&str, &str)| {
            let (_, unit) = DURATION_UNITS.iter().find(|(unit, _)| *unit == name)?;
            Some(i128::from(count.parse::<i32>().ok()?) * unit)
        };
        arguments.split(", ").filter_map(|argument| argument.split_once('=')).map(term).sum()
    };
    Ok(if repr == "datetime.timezone.utc" { Some(0) } else { offset() })
}

fn zone(view: &View) -> Result<Option<Datum>> {
    Ok(view.field("tzinfo")?.filter(|zone| !zone.is_none()))
}

/// The offset from UTC, unless the value is naive.
fn offset(view: &View) -> Result<Option<i128>> {
    let Some(zone) = zone(view)? else { return Ok(None) };
    let offset = view.heap.view(&zone)?.map(|zone| fixed_offset(&zone)).transpose()?.flatten();
    offset.map(Some).ok_or_else(|| Error::not_computed("the UTC offset in this time zone"))
}

/// How much later `left` is than `right`, which is of its kind; none if only one has a time zone.
pub(crate) fn difference(left: &View, right: &View) -> Result<Option<i128>> {
    let shift = match (zone(left)?, zone(right)?) {
        (None, None) => 0,
        (Some(ours), Some(theirs)) if left.heap.identical(&ours, &theirs)? => 0,
        _ => match offset(left)?.zip(offset(right)?) {
            Some((ours, theirs)) => ours - theirs,
            None => return Ok(None),
        },
    };
    Ok(Some(micros(left)? - micros(right)? - shift))
}

pub(crate) fn duration(micros: i128) -> Result<Datum> {
    let (days, rest) = micros.div_mod_floor(&DAY);
    if days.abs() > DAY_LIMIT {
        raise!(Overflow, "a timedelta must have at most {DAY_LIMIT} days");
    }
    Ok(Datum::builtin(Kind::TimeDelta, [days, rest / SECOND, rest % SECOND].map(Datum::wide).into()))
}

/// A date or a datetime, moved by a duration or against it.
fn moved(moment: &View, by: &View, sign: i128) -> Result<Datum> {
    let distance = match moment.kind() {
        Kind::Date => i128::from(by.int("days")?) * DAY,
        _ => micros(by)?,
    };
    let (days, mut rest) = (micros(moment)? + sign * distance).div_mod_floor(&DAY);
    let date = i32::try_from(days).ok().and_then(NaiveDate::from_num_days_from_ce_opt);
    let Some(date) = date.filter(|date| (1..=9999).contains(&date.year())) else {
        raise!(Overflow, "date value out of range");
    };
    let mut fields = vec![
        ("year", Datum::Int(date.year().into())),
        ("month", Datum::Int(date.month().into())),
        ("day", Datum::Int(date.day().into())),
        ("fold", Datum::Int(0)),
    ];
    for (field, unit) in CLOCK_UNITS {
        fields.push((field, Datum::wide(rest / unit)));
        rest %= unit;
    }
    moment.rebuilt(&fields, Vec::new())
}

/// The result of an operator, if it applies to such dates, durations and numbers.
pub(crate) fn binary(operator: Binary, left: &Operand, right: &Operand) -> Result<Option<Datum>> {
    use Kind::{Date, DateTime, TimeDelta};
    let (left, right) = match (operator, left, right) {
        (_, Operand::Object(left), Operand::Object(right)) => (left, right),
        (Multiply | Divide | FloorDivide, Operand::Object(view), Operand::Number(number))
        | (Multiply, Operand::Number(number), Operand::Object(view))
            if view.kind() == TimeDelta =>
        {
            return scaled(operator, micros(view)?, number);
        }
        _ => return Ok(None),
    };
    match (operator, left.kind(), right.kind()) {
        (Add, Date | DateTime, TimeDelta) => moved(left, right, 1),
        (Add, TimeDelta, Date | DateTime) => moved(right, left, 1),
        (Subtract, Date | DateTime, TimeDelta) => moved(left, right, -1),
        (Subtract, Date, Date) | (Subtract, DateTime, DateTime) | (Subtract, TimeDelta, TimeDelta) => {
            let mixed = "can't subtract offset-naive and offset-aware datetimes";
            duration(difference(left, right)?.ok_or_else(|| Exception::Type.saying(mixed))?)
        }
        (Add | Divide | FloorDivide | Modulo, TimeDelta, TimeDelta) => {
            match (operator, micros(left)?, micros(right)?) {
                (Add, left, right) => duration(left + right),
                (_, _, 0) => raise!(ZeroDivision, "division by zero"),
                (Divide, left, right) => int::divide(&left.into(), &right.into()),
                (Modulo, left, right) => duration(left.mod_floor(&right)),
                (_, left, right) => Ok(Datum::wide(Integer::div_floor(&left, &right))),
            }
        }
        _ => return Ok(None),
    }
    .map(Some)
}

/// A duration times or over a number, rounded to a microsecond as Python rounds it.
fn scaled(operator: Binary, micros: i128, number: &Number) -> Result<Option<Datum>> {
    match number {
        Number::Complex(_) => return Ok(None),
        Number::Float(_) if operator == FloorDivide => return Ok(None),
        _ if operator != Multiply && number.is_zero() => raise!(ZeroDivision, "division by zero"),
        _ => {}
    }
    let Exact::Finite(factor) = number.exact() else {
        return Err(Error::not_computed("a timedelta scaled by a number that is not finite"));
    };
    let factor = if operator == Multiply { factor } else { factor.recip() };
    let divide = if operator == FloorDivide { Integer::div_floor } else { int::divide_to_even };
    let rounded = divide(&(factor.numer() * micros), factor.denom());
    duration(rounded.try_into().unwrap_or(i128::MAX)).map(Some)
}

/// What `str` gives for a date, a time, a datetime or a timedelta.
pub(crate) fn str(view: &View) -> Result<String> {
    let date = || -> Result<String> {
        Ok(format!("{:04}-{:02}-{:02}", view.int("year")?, view.int("month")?, view.int("day")?))
    };
    let (days, rest) = micros(view)?.div_mod_floor(&DAY);
    let time = || -> Result<String> {
        let zone = offset(view)?.map_or_else(String::new, |offset| {
            let size = clock(offset.abs(), 2);
            let size = if offset % (60 * SECOND) == 0 { &size[..5] } else { &size };
            format!("{}{size}", if offset < 0 { '-' } else { '+' })
        });
        Ok(clock(rest, 2) + &zone)
    };
    Ok(match (view.kind(), days.abs()) {
        (Kind::Date, _) => date()?,
        (Kind::Time, _) => time()?,
        (Kind::DateTime, _) => format!("{} {}", date()?, time()?),
        (_, 0) => clock(rest, 1),
        (_, 1) => format!("{days} day, {}", clock(rest, 1)),
        _ => format!("{days} days, {}", clock(rest, 1)),
    })
}

fn clock(micros: i128, hour_digits: usize) -> String {
    let (seconds, fraction) = micros.div_rem(&SECOND);
    let (hours, minutes, seconds) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
    let whole = format!("{hours:0hour_digits$}:{minutes:02}:{seconds:02}");
    if fraction == 0 { whole } else { format!("{whole}.{fraction:06}") }
}
