//! The numbers that a program measured. `0.25` may be a price or a duration, and only the code that made it tells.

use adb_trace::{Position, TextKind, Value};

use super::Statement;
use super::timing::{Yield, appended_to};
use crate::Result;
use crate::diff::values::{Measured, Noise, Reader};

/// How far into a value, and how far from the end of a container, a number that was just put there is looked for.
const DEPTH: usize = 4;
const BREADTH: usize = 32;

/// The variables of one call that hold measured numbers, or lists of them.
#[derive(Default)]
pub struct Timers {
    variables: Vec<(Box<[u8]>, Value)>,
    /// The measured number that a function has just returned to this call.
    pub returned: Option<Value>,
}

/// What a statement that has just run can have measured.
pub struct Harvest<'s> {
    statement: &'s Statement,
    clauses: Vec<(&'s str, Yield)>,
    returned: Option<Value>,
}

impl Timers {
    /// None if the statement had nothing to do with a clock.
    pub fn harvest<'s>(&mut self, statement: &'s Statement) -> Option<Harvest<'s>> {
        let (Statement { timing, phrase, .. }, returned) = (statement, self.returned.take());
        let is_timer = |name: &str| self.variables.iter().any(|(timer, _)| **timer == *name.as_bytes());
        let uses_a_timer = !self.variables.is_empty() && phrase.names().any(is_timer);
        if !(timing.reads_a_clock || uses_a_timer || returned.is_some()) {
            return None;
        }
        let clauses = timing.measured_clauses(phrase, is_timer);
        if let Some(list) = appended_to(phrase).filter(|&list| timing.is_arithmetic && !is_timer(list)) {
            self.variables.push((list.as_bytes().into(), Value::Unbound));
        }
        Some(Harvest { statement, clauses, returned })
    }

    pub fn hold(&self, value: &Value) -> bool {
        self.variables.iter().any(|(_, held)| held == value)
    }

    /// Takes in that a variable was set, or with no name that a value was returned.
    pub fn set(&mut self, measured: &mut Measured, name: &[u8], value: &Value, harvest: Option<&Harvest<'_>>) {
        self.variables.retain(|(timer, _)| **timer != *name);
        let Some(harvest) = harvest else { return };
        if harvest.learn(measured, name, value) || harvest.statement.timing.is_arithmetic {
            self.start(measured, name, value);
        }
    }

    pub fn start(&mut self, measured: &mut Measured, name: &[u8], value: &Value) {
        if matches!(value, Value::Int(_) | Value::Float(_)) {
            measured.learn_number(name, value);
            self.variables.push((name.into(), value.clone()));
        }
    }
}

impl Harvest<'_> {
    pub fn names(&self, variable: &[u8]) -> bool {
        self.statement.phrase.names().any(|name| name.as_bytes() == variable)
    }

    /// Learns a value if the statement put a measurement under its name, and tells whether it did.
    fn learn(&self, measured: &mut Measured, name: &[u8], value: &Value) -> bool {
        let clause = self.clauses.iter().find(|(label, _)| label.as_bytes() == name).map(|&(_, it)| it);
        match (value, clause) {
            (Value::Short(TextKind::Str, text), Some(Yield::Anything)) => measured.learn_text(text),
            (Value::Int(_) | Value::Float(_), _) if clause.is_some() || self.returned.as_ref() == Some(value) => {
                measured.learn_number(name, value);
            }
            _ => return false,
        }
        true
    }

    /// Learns what looks measured, of all that came into a value between two positions.
    pub fn learn_new(&self, reader: &mut Reader<'_>, value: &Value, [before, now]: [Position; 2]) -> Result<()> {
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
                if let Value::Object(_) = value {
                    pending.extend((depth < DEPTH).then(|| (value.clone(), depth + 1)));
                } else if !old.contains(value) && !self.learn(&mut reader.measured, name, value) {
                    let has_many_digits = matches!(value, Value::Float(_)) && Measured::is_distinctive(value);
                    if has_many_digits || Noise::suggests_a_time(name) {
                        reader.measured.learn_number(name, value);
                    }
                }
            }
            budget -= 1;
        }
        Ok(())
    }
}
