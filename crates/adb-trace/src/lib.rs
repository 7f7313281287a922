//! The trace file: what it holds, how it is written ([`Log`]) and how it is read ([`Trace`]).
//!
//! This crate holds the project's only SQL, and knows nothing of CPython or of debugging.
//! `docs/trace-format.md` describes the bytes.

mod codec;
mod error;
mod model;
mod read;
mod redact;
mod share;
mod store;
mod visible;
mod write;

pub use codec::heap::Values;
pub use codec::summary::ChunkSummary;
pub use error::{Error, Result};
pub use model::*;
pub use read::*;
pub use redact::{Lookout, Memory, Naming, Redactor, Secrecy, placeholder, placeholders};
pub use share::{Plan, is_shared_zip, zip};
pub use store::{FORMAT, format_of, private_folder};
pub use visible::{is_hidden, visible};
pub use write::{KeyframeDebt, Log, SourceText, decode_source, make_room, record_exit, recover, spawn_quietly};
