//! What the interface remembers, apart from the session and the panes' own contents.

mod board;
mod entry;
mod jumps;
mod lanes;
mod ruler;
mod saved;
mod tabs;

pub use self::board::{Board, Exchange};
pub use self::entry::{Entry, Purpose};
pub use self::jumps::Jumps;
pub use self::lanes::{Bar, Lanes};
pub use self::ruler::Ruler;
pub use self::saved::{Saved, SavedBreakpoint, saved_bookmarks};
pub use self::tabs::{Tab, Tabs};

/// Which way, through time or through a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sense {
    Forward,
    Backward,
}

impl Sense {
    /// One of two things.
    pub fn choose<T>(self, forward: T, backward: T) -> T {
        if self == Self::Forward { forward } else { backward }
    }

    /// The index after or before one, going round at the ends of a list that is not empty.
    pub fn around(self, index: usize, count: usize) -> usize {
        (index + self.choose(1, count - 1)) % count
    }
}
