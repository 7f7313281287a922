//! The caps on the memory and the time that one evaluation takes.

use crate::{Datum, Error, Heap, Result, Text};

/// How many bytes one evaluation may hold or compare at a time.
const MEMORY_LIMIT: usize = 512 << 20;

/// How much it may do in all, in bytes copied or their like, each of which takes under a nanosecond.
const WORK_LIMIT: usize = 4 << 30;

/// What an object takes beyond its contents.
const HEADER: usize = 32;

/// What is left to an evaluation.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    memory: usize,
    work: usize,
}

impl Budget {
    pub const WHOLE: Self = Self { memory: MEMORY_LIMIT, work: WORK_LIMIT };
}

impl Heap<'_> {
    /// Gives a piece of work a whole budget, and leaves that of any work around it as it was.
    pub(crate) fn budgeted<T>(&self, work: impl FnOnce() -> T) -> T {
        let outer = self.budget.replace(Budget::WHOLE);
        let result = work();
        self.budget.set(outer);
        result
    }

    /// Pays in advance for building or comparing so many bytes.
    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        let budget = self.budget.get();
        let memory = budget.memory.checked_sub(bytes).ok_or_else(|| {
            let limit = MEMORY_LIMIT >> 20;
            Error::Limit(format!("this would build or compare over {limit} MB; take a slice of the value first"))
        })?;
        self.budget.set(Budget { memory, ..budget });
        self.work(bytes)
    }

    pub(crate) fn spend_items(&self, count: usize) -> Result<()> {
        self.spend(count.saturating_mul(size_of::<Datum>()))
    }

    /// Pays in advance for work that takes as long as copying so many bytes, and keeps nothing.
    pub(crate) fn work(&self, bytes: usize) -> Result<()> {
        let budget = self.budget.get();
        let work = budget.work.checked_sub(bytes).ok_or_else(|| {
            Error::Limit("this takes too many steps; loop over a slice, or over fewer things at once".into())
        })?;
        self.budget.set(Budget { work, ..budget });
        Ok(())
    }

    /// Runs something whose result holds nothing of what it built, and takes that memory back.
    pub(crate) fn transient<T>(&self, work: impl FnOnce() -> T) -> T {
        let memory = self.budget.get().memory;
        let result = work();
        self.budget.update(|budget| Budget { memory, ..budget });
        result
    }

    /// Takes back the memory that a computation spent, as far as its result plainly does not hold it.
    pub(crate) fn keeping_result(&self, work: impl FnOnce() -> Result<Option<Datum>>) -> Result<Option<Datum>> {
        let before = self.budget.get().memory;
        let result = work()?;
        let kept = match result.as_ref().unwrap_or(&Datum::None) {
            Datum::None | Datum::Bool(_) | Datum::Int(_) | Datum::Float(_) | Datum::Recorded(..) => 0,
            Datum::Str(text) | Datum::Bytes(text) => HEADER + text.bytes.len(),
            _ => return Ok(result),
        };
        self.budget.update(|budget| Budget { memory: budget.memory.max(before.saturating_sub(kept)), ..budget });
        Ok(result)
    }

    /// A new `str`, paid for.
    pub(crate) fn text(&self, bytes: &[u8]) -> Result<Datum> {
        self.spend(HEADER + bytes.len()).map(|()| Datum::Str(Text::whole(bytes)))
    }

    /// A new tuple of two, paid for.
    pub(crate) fn pair(&self, first: Datum, second: Datum) -> Result<Datum> {
        self.spend_items(3).map(|()| Datum::tuple(vec![first, second]))
    }
}
