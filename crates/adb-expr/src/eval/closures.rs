//! Comprehensions and lambdas at work.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use adb_trace::Kind;

use super::{Arguments, Evaluator, Function, Stream};
use crate::error::raise;
use crate::heap::with_stack;
use crate::syntax::{Collection, Comprehension, Lambda, Target};
use crate::{Datum, Exception, Result};

/// The variables of one `for` clause or one call of a lambda, inside those around it.
///
/// As in Python, a closure shares them with the loop that goes on changing them.
#[derive(Clone, Debug)]
pub(super) struct Frame(Option<Arc<Variables>>);

#[derive(Debug)]
struct Variables {
    slots: Mutex<Vec<Datum>>,
    outer: Frame,
}

impl Frame {
    pub const NONE: Self = Self(None);

    fn inside(&self, slots: Vec<Datum>) -> Self {
        Self(Some(Arc::new(Variables { slots: slots.into(), outer: self.clone() })))
    }

    fn slots(&self, up: usize) -> Option<MutexGuard<'_, Vec<Datum>>> {
        let variables = std::iter::successors(self.0.as_ref(), |it| it.outer.0.as_ref()).nth(up)?;
        Some(variables.slots.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn get(&self, up: usize, slot: usize) -> Datum {
        self.slots(up).map_or(Datum::None, |slots| slots[slot].clone())
    }

    fn set(&self, slot: usize, value: Datum) {
        if let Some(mut slots) = self.slots(0) {
            slots[slot] = value;
        }
    }
}

/// Closures can hold one another to any depth.
impl Drop for Frame {
    fn drop(&mut self) {
        with_stack(|| self.0 = None);
    }
}

#[derive(Debug)]
pub(crate) struct Closure {
    code: Arc<Lambda>,
    defaults: Frame,
    frame: Frame,
}

impl Closure {
    pub(super) fn call(&self, evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
        let Lambda { parameters, defaults, body } = &*self.code;
        let required = parameters.len() - defaults.len();
        let values = arguments.assign(parameters, required, parameters.len())?.into_iter().enumerate();
        let values = values.map(|(index, value)| value.unwrap_or_else(|| self.defaults.get(0, index - required)));
        evaluator.heap.spend_items(parameters.len() + 2)?;
        evaluator.value(body, &self.frame.inside(values.collect()))
    }
}

/// A comprehension that is under way.
struct Loops {
    code: Arc<Comprehension>,
    /// One for each clause.
    frames: Vec<Frame>,
    /// One for each clause that has begun and not ended.
    running: Vec<Stream>,
}

impl Loops {
    fn advance(&mut self, evaluator: &Evaluator) -> Result<Option<Datum>> {
        'items: while let Some(innermost) = self.running.last_mut() {
            let Some(item) = evaluator.pull(innermost)? else {
                self.running.pop();
                continue;
            };
            let level = self.running.len() - 1;
            let (clause, frame) = (&self.code.clauses[level], &self.frames[level]);
            evaluator.assign(&clause.target, item, frame)?;
            for condition in &clause.conditions {
                if !evaluator.truth(condition, frame)? {
                    continue 'items;
                }
            }
            match self.code.clauses.get(level + 1) {
                Some(next) => self.running.push(evaluator.stream(&evaluator.value(&next.iterable, frame)?)?),
                None => return evaluator.value(&self.code.element, frame).map(Some),
            }
        }
        Ok(None)
    }
}

impl Evaluator<'_> {
    pub(super) fn lambda(&self, code: &Arc<Lambda>, frame: &Frame) -> Result<Datum> {
        self.heap.spend_items(code.defaults.len() + 4)?;
        let defaults = code.defaults.iter().map(|default| self.value(default, frame)).collect::<Result<_>>()?;
        let closure = Closure { code: code.clone(), defaults: Frame::NONE.inside(defaults), frame: frame.clone() };
        Ok(Function::Lambda(closure).into())
    }

    pub(super) fn comprehension(&self, kind: Collection, code: &Arc<Comprehension>, frame: &Frame) -> Result<Datum> {
        let (mut frames, mut running) = (Vec::new(), Vec::new());
        for clause in &code.clauses {
            if running.is_empty() {
                running.push(self.stream(&self.value(&clause.iterable, frame)?)?);
            }
            self.heap.spend_items(clause.slots + 2)?;
            frames.push(frames.last().unwrap_or(frame).inside(vec![Datum::None; clause.slots]));
        }
        let mut loops = Loops { code: code.clone(), frames, running };
        let stream = Stream::new(move |evaluator| match loops.advance(evaluator) {
            Err(error) if kind == Collection::Generator && error.is(Exception::StopIteration) => {
                raise!(Runtime, "generator raised StopIteration; give next() a default")
            }
            item => item,
        });
        let items = self.lazy("generator", stream)?;
        match kind {
            Collection::Generator => Ok(items),
            Collection::List => self.collect(&items).map(Datum::list),
            Collection::Set => self.heap.set_of(Kind::Set, self.collect_any_order(&items)?),
            Collection::Dict => Ok(self.table_of_pairs(&items)?.into_dict()),
        }
    }

    fn assign(&self, target: &Target, value: Datum, frame: &Frame) -> Result<()> {
        let (parts, starred) = match target {
            Target::Slot(slot) => {
                frame.set(*slot, value);
                return Ok(());
            }
            Target::Parts { parts, starred } => (parts, starred),
        };
        let values = match *starred {
            None => self.unpack(&value, parts.len())?,
            Some(start) => {
                let (mut values, wanted) = (self.collect(&value)?, parts.len() - 1);
                let Some(spare) = values.len().checked_sub(wanted) else {
                    raise!(Value, "not enough values to unpack (expected at least {wanted}, got {})", values.len());
                };
                let rest = Datum::list(values.drain(start..start + spare).collect());
                values.insert(start, rest);
                values
            }
        };
        parts.iter().zip(values).try_for_each(|(part, value)| self.assign(part, value, frame))
    }
}
