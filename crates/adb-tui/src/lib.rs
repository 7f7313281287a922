//! The full-screen interface of `adb replay` and `adb run`. It holds no debugging logic: it runs a [`Session`]'s commands, and
//! shows what [`adb_engine::browse`] says of the cursor.
//!
//! An [`App`] takes events and draws into a buffer, with no terminal and no thread, so tests drive it directly.
//! [`run`] puts one on the terminal.
//!
//! [`Session`]: adb_engine::Session

mod app;
mod diff;
mod keys;
mod panes;
mod state;
mod terminal;
mod view;

pub use self::app::{App, Options, Request};
pub use self::diff::SideBySide;
pub use self::keys::reference;
pub use self::state::saved_bookmarks;
pub use self::terminal::{Change, Interface, restore_terminal, run, run_side_by_side};
