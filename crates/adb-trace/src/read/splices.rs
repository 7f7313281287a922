//! Changes gathered from the newest backward, to be applied from the oldest forward.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use super::allowance::Allowance;
use crate::error::Fault;
use crate::store::limits;
use crate::{Object, Value};

/// What it costs to move a value within its vector, which is far less than to copy one.
const MOVE_WORK: usize = 2;

#[derive(Default)]
pub struct Splices {
    /// Each replaced range, with the place at which its replacement begins in `values`.
    changes: Vec<(Range<usize>, usize)>,
    values: Vec<Value>,
}

impl Splices {
    pub fn push(&mut self, start: u32, removed: u32, values: &[Value]) -> Result<(), Fault> {
        // A keyframe is due once the changes outweigh their object.
        limits::VALUES.check((self.values.len() + values.len()) / 2)?;
        self.changes.push((start as usize..start as usize + removed as usize, self.values.len()));
        self.values.extend_from_slice(values);
        Ok(())
    }

    pub fn apply(mut self, mut object: Object, allowance: &Allowance) -> Result<Object, Fault> {
        if self.changes.is_empty() {
            return Ok(object);
        }
        if Arc::strong_count(&object.values) > 1 {
            allowance.spend(size_of_val(&object.values[..]))?;
        }
        let target = Arc::make_mut(&mut object.values);
        // A ring, so that a queue's changes cost as little at its head as at its tail.
        let mut ring = VecDeque::from(std::mem::take(target));
        let mut has_turned = false;
        for (replaced, first) in self.changes.into_iter().rev() {
            let after =
                ring.len().checked_sub(replaced.end).ok_or_else(|| Fault::new("a change lies outside its object"))?;
            let replacement = self.values.drain(first..);
            if replacement.len() == replaced.len() {
                ring.range_mut(replaced).zip(replacement).for_each(|(old, new)| *old = new);
                continue;
            }
            limits::VALUES.check(replaced.start + replacement.len() + after)?;
            allowance.spend(replaced.start.min(after) * 2 * MOVE_WORK)?;
            ring.rotate_right(after);
            ring.truncate(after + replaced.start);
            ring.extend(replacement);
            ring.rotate_left(after);
            has_turned |= after > 0;
        }
        allowance.spend(if has_turned { ring.len() * MOVE_WORK } else { 0 })?;
        *target = ring.into();
        Ok(object)
    }
}
