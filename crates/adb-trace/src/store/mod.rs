//! The SQLite database: its tables, its checks and its compression.

pub mod packing;
pub mod rows;
pub mod seal;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The version of the trace format that this crate writes, kept in SQLite's `user_version`.
pub const FORMAT: i64 = 1;

/// "adbT", kept in SQLite's `application_id`.
pub const APPLICATION_ID: u32 = u32::from_be_bytes(*b"adbT");

pub const SCHEMA: &str = include_str!("schema.sql");

/// The format of the trace at `path`, or none if the file is something else.
///
/// This reads the header itself, so that SQLite never touches a file that is not a trace.
pub fn format_of(path: &Path) -> io::Result<Option<i64>> {
    // Opening a named pipe would block.
    if !path.metadata()?.is_file() {
        return Ok(None);
    }
    let mut header = [0; 72];
    match File::open(path)?.read_exact(&mut header) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        result => result?,
    }
    let word = |at: usize| u32::from_be_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
    let is_trace = header.starts_with(b"SQLite format 3\0") && word(68) == APPLICATION_ID;
    Ok(is_trace.then(|| word(60).into()))
}

/// Where SQLite keeps the rollback journal of the database at `path`.
pub fn journal_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-journal");
    name.into()
}
