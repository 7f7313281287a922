//! The numbers that a program measured. `0.25` may be a price or a duration, and only the code that made it tells.

use adb_expr::flow::Phrase;
use adb_trace::{Position, Value};

use crate::Result;
use crate::diff::values::{Measured, Noise, Reader};

/// Functions whose numbers differ on every run.
const CLOCKS: [&str; 16] = [
    "time",
    "time_ns",
    "perf_counter",
    "perf_counter_ns",
    "monotonic",
    "monotonic_ns",
    "process_time",
    "process_time_ns",
    "thread_time",
    "default_timer",
    "now",
    "utcnow",
    "id",
    "getpid",
    "get_ident",
    "get_native_id",
];

/// Functions that give a measured number for a measured one.
const ARITHMETIC: [&str; 11] = [
    "round",
    "int",
    "float",
    "abs",
    "min",
    "max",
    "total_seconds",
    "timestamp",
    "get",
    "get_event_loop",
    "get_running_loop",
];

/// How far into a value, and how far from the end of a container, a number that was just put there is looked for.
const DEPTH: usize = 4;
const BREADTH: usize = 32;

/// What a statement has to do with clocks.
#[derive(Clone, Copy)]
pub struct Timing {
    reads_a_clock: bool,
    /// Whether it calls nothing else but arithmetic.
    is_arithmetic: bool,
}

impl Timing {
    pub fn of(phrase: &Phrase) -> Self {
        let is_loop = phrase.words.iter().take(2).any(|word| word == "for");
        Self {
            reads_a_clock: phrase.calls().any(|name| CLOCKS.contains(&name)),
            is_arithmetic: !is_loop && phrase.calls().all(|name| CLOCKS.contains(&name) || ARITHMETIC.contains(&name)),
        }
    }
}

/// The variables of one call that hold measured numbers.
#[derive(Default)]
pub struct Timers(Vec<(Box<[u8]>, Value)>);

impl Timers {
    /// Whether what a statement makes can have been measured.
    pub fn feed(&self, statement: &super::Statement) -> bool {
        let is_timer = |name: &str| self.0.iter().any(|(timer, _)| **timer == *name.as_bytes());
        statement.timing.reads_a_clock || (!self.0.is_empty() && statement.phrase.names().any(is_timer))
    }

    pub fn hold(&self, value: &Value) -> bool {
        self.0.iter().any(|(_, held)| held == value)
    }

    /// Takes in that a variable was set: by a statement that timers [feed](Self::feed), if one is given.
    pub fn set(&mut self, measured: &mut Measured, name: &[u8], value: &Value, fed: Option<Timing>) {
        self.0.retain(|(timer, _)| **timer != *name);
        if fed.is_some_and(|timing| timing.is_arithmetic) {
            self.start(measured, name, value);
        }
    }

    pub fn start(&mut self, measured: &mut Measured, name: &[u8], value: &Value) {
        if matches!(value, Value::Int(_) | Value::Float(_)) {
            measured.learn_number(name, value);
            self.0.push((name.into(), value.clone()));
        }
    }
}

/// Learns the numbers that look measured, of those that came into a value between two positions.
pub fn learn_new(reader: &mut Reader<'_>, value: &Value, [before, now]: [Position; 2]) -> Result<()> {
    let trace = reader.trace;
    let (mut pending, mut budget) = (vec![(value.clone(), 0)], BREADTH);
    while let Some((Value::Object(id), depth)) = pending.pop().filter(|_| budget > 0) {
        let tail = |position| -> Result<_> {
            let values = trace.object(id, position)?.values;
            Ok(values[values.len().saturating_sub(BREADTH)..].to_vec())
        };
        let (old, new) = (if trace.birth(id)? <= before { tail(before)? } else { Vec::new() }, tail(now)?);
        for (key, value) in [&Value::None].into_iter().chain(&new).zip(&new) {
            let name = if let Value::Short(_, name) = key { &**name } else { b"" };
            let looks_measured =
                (matches!(value, Value::Float(_)) && Measured::is_distinctive(value)) || Noise::suggests_a_time(name);
            match value {
                Value::Object(_) if depth < DEPTH => pending.push((value.clone(), depth + 1)),
                _ if looks_measured && !old.contains(value) => reader.measured.learn_number(name, value),
                _ => {}
            }
        }
        budget -= 1;
    }
    Ok(())
}
