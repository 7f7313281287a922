//! Searching all of a trace for a text or a number.
//!
//! One pass over the heap's records and the events finds the positions. Only for those that are shown is it then
//! worked out what holds the match there.

mod holders;
mod matches;
mod pattern;
mod scan;

pub use self::pattern::Pattern;
pub use self::scan::Search;
