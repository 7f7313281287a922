//! Hashes of values that are the same in two traces if the values are.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use adb_expr::Doubt;
use adb_trace::{ObjectId, Position, Trace, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::form::{Form, Key, Whole};
use super::{Measured, Noise};
use crate::Result;

/// How many levels of a value are compared.
pub const DEPTH: usize = 100;

/// How many of a changed container's values each step since it was last read pays for.
const VALUES_PER_STEP: u64 = 4;

/// A container up to this size is read whenever it is asked for.
const SMALL: u64 = 64;

/// Past so many objects the memory of them is begun afresh.
const REMEMBERED: usize = 2_000_000;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest {
    pub hash: u64,
    /// Why a part of the value is not in the hash.
    pub doubt: Option<Doubt>,
    /// Whether a part was put off, so that the hash says nothing.
    pub is_rough: bool,
}

/// How hard to look.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// A large container that was read lately and has changed since is put off. Otherwise a loop that fills a list
    /// would cost its square.
    Amortised,
    Whole,
}

struct Remembered {
    digest: Digest,
    /// The positions at which nothing in the value is otherwise.
    holds: Range<Position>,
    size: u64,
}

impl Remembered {
    /// Whether enough steps have passed to read it again.
    fn is_paid_for(&self, at: Position) -> bool {
        self.size <= at.abs_diff(self.holds.start).saturating_mul(VALUES_PER_STEP).saturating_add(SMALL)
    }
}

/// Reads the values of one trace.
pub struct Reader<'t> {
    pub trace: &'t Trace,
    pub noise: &'t Noise,
    pub measured: Measured,
    remembered: FxHashMap<ObjectId, Remembered>,
    /// The objects that the value being read is inside.
    around: FxHashSet<ObjectId>,
    pub(super) raced_for: FxHashMap<ObjectId, bool>,
}

impl Digest {
    /// Takes in a part whose place does not count.
    pub fn add(&mut self, key: u64, part: Self) {
        self.hash = self.hash.wrapping_add(mix(mix(key) ^ part.hash));
        self.doubt = self.doubt.into_iter().chain(part.doubt).min();
        self.is_rough |= part.is_rough;
    }
}

/// The finaliser of SplitMix64, so that sums of hashes do not cancel.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

impl<'t> Reader<'t> {
    pub fn new(trace: &'t Trace, noise: &'t Noise, measured: Measured) -> Self {
        let (remembered, around, raced_for) = Default::default();
        Self { trace, noise, measured, remembered, around, raced_for }
    }

    pub fn digest(&mut self, value: &Value, position: Position, name: &[u8], effort: Effort) -> Result<Digest> {
        self.around.clear();
        self.read(value, position, name, effort, &mut { Position::MAX })
    }

    pub fn key_digest(&mut self, key: &Key<'_>, position: Position) -> Result<Digest> {
        match key {
            Key::Entry(key) => self.digest(key, position, b"", Effort::Whole),
            _ => Ok(Digest { hash: hash(key.name()), ..Digest::default() }),
        }
    }

    /// Also lowers `until` to the first position at which the digest may be another.
    fn read(
        &mut self,
        value: &Value,
        at: Position,
        name: &[u8],
        effort: Effort,
        until: &mut Position,
    ) -> Result<Digest> {
        let (Value::Object(id) | Value::Long(id)) = *value else {
            return Ok(plain(&self.form(value, at, name)?));
        };
        match self.remembered.get(&id) {
            Some(known) if known.holds.contains(&at) => {
                *until = known.holds.end.min(*until);
                return Ok(known.digest);
            }
            Some(known) if effort == Effort::Amortised && !known.is_paid_for(at) => {
                *until = at;
                return Ok(Digest { is_rough: true, ..Digest::default() });
            }
            _ => {}
        }
        if self.around.len() >= DEPTH {
            return Ok(plain(&Form::Doubtful(Doubt::Cut)));
        } else if !self.around.insert(id) {
            return Ok(Digest::default());
        }
        let (mut holds, mut size) = (at..Position::MAX, 0);
        let digest = match self.form(value, at, name)? {
            Form::Whole(whole) => {
                size = (whole.items.len() + whole.named.len()) as u64;
                self.read_whole(&whole, at, effort, &mut holds.end)?
            }
            form @ Form::Doubtful(Doubt::Interval) => {
                holds.end = at + 1;
                plain(&form)
            }
            form => {
                holds.start = 0;
                plain(&form)
            }
        };
        self.around.remove(&id);
        *until = holds.end.min(*until);
        if self.remembered.len() >= REMEMBERED {
            self.remembered.clear();
        }
        self.remembered.insert(id, Remembered { digest, holds, size });
        Ok(digest)
    }

    fn read_whole(&mut self, whole: &Whole<'_>, at: Position, effort: Effort, until: &mut Position) -> Result<Digest> {
        self.trace.spend(size_of_val(&whole.items[..]) + size_of_val(&whole.named[..]))?;
        for &id in whole.read.iter().filter(|_| !whole.class.kind.is_frozen()) {
            if let Some(change) = self.trace.next_splice(id, at + 1..self.trace.end(), |_| true)? {
                *until = self.trace.unseen_since(id, change)?.unwrap_or(change).min(*until);
            }
        }
        let mut digest = Digest { hash: hash(whole.class.short_name()), ..Digest::default() };
        for (key, value) in &whole.named {
            let label = match key {
                Key::Entry(key) => self.read(key, at, b"", effort, until)?,
                _ => self.key_digest(key, at)?,
            };
            digest.add(label.hash, self.read(value, at, key.name(), effort, until)?);
            digest.doubt = digest.doubt.or(label.doubt);
        }
        for (index, item) in (1..).zip(&whole.items) {
            digest.add(if whole.is_set() { 0 } else { index }, self.read(item, at, b"", effort, until)?);
        }
        Ok(digest)
    }
}

/// The digest of what has no parts.
pub fn plain(form: &Form<'_>) -> Digest {
    match *form {
        Form::Atom(hash) | Form::Text(hash) => Digest { hash, ..Digest::default() },
        Form::Doubtful(doubt) => Digest { hash: 1, doubt: Some(doubt), is_rough: false },
        Form::Noise | Form::Whole(_) => Digest { hash: 2, ..Digest::default() },
    }
}
