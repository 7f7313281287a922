//! A bound on the work of one request.
//!
//! Limits on single blocks do not add up to one: a few bytes can stand for a large object, any number of times.

use std::cell::Cell;

use crate::error::Fault;

/// Work is counted in bytes unpacked, built or copied, each of which takes about a nanosecond.
const FLOOR: u64 = 4 << 30;

/// More than it takes to unpack every chunk of the most repetitive recording several times.
const PER_STORED_BYTE: u64 = 16 << 10;

#[derive(Default)]
pub struct Allowance {
    earned: u64,
    spent: Cell<u64>,
}

impl Allowance {
    pub fn for_file(bytes: usize) -> Self {
        Self { earned: PER_STORED_BYTE.saturating_mul(bytes as u64), spent: 0.into() }
    }

    pub fn renew(&self) {
        self.spent.set(0);
    }

    /// Once this has failed it goes on failing, so that a caller who passes over the error cannot go far.
    #[inline]
    pub fn spend(&self, bytes: usize) -> Result<(), Fault> {
        self.spent.set(self.spent.get().saturating_add(bytes as u64));
        match self.spent.get().saturating_sub(FLOOR) <= self.earned {
            true => Ok(()),
            false => Err(Fault::limit("one command would unpack or copy far more than a file of its size can need")),
        }
    }
}
