//! Writing a trace: a [`Log`] encodes on the program's threads, and one thread does all file I/O.

mod batch;
mod censor;
mod chunk;
mod database;
mod log;
mod path;
mod recovery;
mod source;
mod tally;
mod thread;
mod writer;

use std::path::Path;

pub use database::record_exit;
pub use log::{KeyframeDebt, Log};
pub use path::make_room;
pub use recovery::recover;
pub use source::{SourceText, decode as decode_source};
pub use thread::spawn_quietly;

use crate::Error;
use crate::error::Fault;

fn unwritable(path: &Path) -> impl FnOnce(Fault) -> Error {
    move |fault| Error::Unwritable { path: path.into(), cause: fault.to_string() }
}
