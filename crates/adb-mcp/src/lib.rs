//! A Model Context Protocol server with read-only tools on the traces under some folders.
//!
//! `server` speaks the protocol, on a thread of its own. The `desk` answers one call at a time, with the `tools`.

mod desk;
mod error;
mod folders;
mod pages;
mod server;
mod tools;

use std::io;
use std::path::Path;
use std::sync::mpsc::channel;

use adb_engine::Session;

use self::desk::Desk;
pub use self::folders::Folders;

/// Opens a trace with its project's settings.
pub type Opener<'a> = &'a dyn Fn(&Path) -> adb_engine::Result<Session>;

/// Serves one client on standard input and output, until it has gone.
pub fn serve(folders: Folders, open: Opener<'_>) -> io::Result<()> {
    let (sender, calls) = channel();
    let server = adb_trace::spawn_quietly("adb-protocol", move || server::run(sender))?;
    let mut desk = Desk::new(folders, open);
    calls.into_iter().for_each(|call| desk.answer(call));
    server.join().unwrap_or_else(|_| Err(io::Error::other(adb_text::BUG)))
}
