//! A trace worked out in advance, for a reader who has no engine: a web page.
//!
//! Such a reader needs the values at thousands of positions, and nearly all of them are those of the position before.
//! So each distinct thing goes into a [`Pool`] once, and an object is read again only where the trace changes it.

mod choice;
mod grain;
mod messages;
mod moves;
mod pool;
mod values;
mod work;

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use adb_trace::{ObjectId, Position};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use self::choice::Choice;
pub use self::grain::Grain;
pub use self::moves::{Moves, Visit};
pub use self::pool::{Halt, Pool, Ref};
use crate::{Result, Session};

/// Reads values, messages and calls from one session into a pool.
pub struct Album {
    grain: Grain,
    /// The length of each long text as it was kept, by its hash.
    long_texts: RefCell<FxHashMap<u64, usize>>,
    /// Whether any container has lost parts.
    has_gaps: Cell<bool>,
    values: values::Known,
    messages: messages::Known,
}

/// Something that was read, with the positions at which reading it again would give the same.
#[derive(Clone)]
struct Steady<T> {
    it: T,
    from: Position,
    until: Position,
}

/// What is known of each object, as it was when it was last read.
type ByObject<T> = FxHashMap<ObjectId, Steady<T>>;

impl<T> Steady<T> {
    /// Reads something from objects, all as they are at one position.
    fn read(session: &Session, position: Position, read: impl FnOnce() -> Result<T>) -> Result<Self> {
        let trace = &session.timeline.trace;
        let (it, objects) = trace.noting_reads(read);
        let (it, mut until) = (it?, Position::MAX);
        for object in objects {
            until = until.min(trace.steady_until(object, position)?);
        }
        Ok(Self { it, from: position, until })
    }

    fn holds_at(&self, position: Position) -> bool {
        (self.from..self.until).contains(&position)
    }
}

impl Album {
    /// An album that cuts each value to a grain, and says so.
    pub fn new(grain: Grain) -> Self {
        let (long_texts, has_gaps, values, messages) = Default::default();
        Self { grain, long_texts, has_gaps, values, messages }
    }

    /// Forgets what it has put into its pool, which has taken some of that back.
    pub fn forget(&mut self) {
        (self.values, self.messages) = Default::default();
    }

    /// The lengths, as they were kept, of the distinct texts that are too long for a row.
    pub fn long_texts(&self) -> Vec<usize> {
        self.long_texts.borrow().values().copied().collect()
    }

    /// Whether it has left out parts of any container.
    pub fn has_gaps(&self) -> bool {
        self.has_gaps.get()
    }

    /// Cuts a text to what is kept of one, and tells whether anything went.
    fn cut(&self, text: &mut String) -> bool {
        let excess = (text.len() > self.grain.text).then(|| text.char_indices().nth(self.grain.text)).flatten();
        let is_cut = excess.inspect(|&(end, _)| text.replace_range(end.., "…")).is_some();
        if text.len() > values::PREVIEW {
            self.long_texts.borrow_mut().insert(FxBuildHasher.hash_one(&*text), text.len());
        }
        is_cut
    }
}
