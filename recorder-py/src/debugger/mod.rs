//! Serving a debugger.
//!
//! It comes in by the [`doorway`], and a thread of its [`link`] takes its orders. The recorder tries each step against
//! its traps, and where one catches, that thread of the program's goes into a [`halt`]. The debugger then decides, from
//! the trace, whether this is a stop.

mod acts;
mod doorway;
mod halt;
mod link;

pub use self::doorway::Doorway;
pub use self::halt::halt;
pub use self::link::Link;
