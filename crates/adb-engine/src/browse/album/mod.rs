//! A trace worked out in advance, for a reader who has no engine: a web page.
//!
//! Such a reader needs the values at thousands of positions, and nearly all of them are those of the position before.
//! So each distinct thing goes into a [`Pool`] once, and an object is read again only where the trace changes it.

mod choice;
mod messages;
mod moves;
mod pool;
mod values;
mod work;

use adb_trace::{ObjectId, Position};
use rustc_hash::FxHashMap;

pub use self::choice::Choice;
pub use self::moves::{Moves, Visit};
pub use self::pool::{Halt, Pool, Ref};
use crate::{Result, Session};

/// Reads values, messages and calls from one session into a pool.
pub struct Album {
    /// How many characters of one text are kept.
    longest_text: usize,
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
    /// An album that cuts each text at a number of characters, and says so.
    pub fn new(longest_text: usize) -> Self {
        Self { longest_text, values: Default::default(), messages: Default::default() }
    }

    /// Cuts a text to what is kept of one, and tells whether anything went.
    fn cut(&self, text: &mut String) -> bool {
        let excess = (text.len() > self.longest_text).then(|| text.char_indices().nth(self.longest_text)).flatten();
        excess.inspect(|&(end, _)| text.replace_range(end.., "…")).is_some()
    }
}
