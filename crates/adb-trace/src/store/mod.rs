//! The SQLite database: its tables, its checks and its compression.

pub mod header;
pub mod limits;
pub mod packing;
pub mod rows;
pub mod schema;
pub mod seal;

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use self::header::Header;

/// The version of the trace format that this crate writes, kept in SQLite's `user_version`.
pub const FORMAT: i64 = 1;

/// "adbT", kept in SQLite's `application_id`.
pub const APPLICATION_ID: u32 = u32::from_be_bytes(*b"adbT");

pub const SCHEMA: &str = include_str!("schema.sql");

/// The format of the trace at `path`, or none if the file is something else.
pub fn format_of(path: &Path) -> io::Result<Option<i64>> {
    Ok(if let Header::Trace { format, .. } = Header::of(path)? { Some(format) } else { None })
}

/// A temporary folder for a copy of a trace, which other users cannot read.
pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("adb-").tempdir()
}

/// Where SQLite keeps the rollback journal of the database at `path`.
pub fn journal_of(path: &Path) -> PathBuf {
    beside(path, "-journal")
}

/// The file whose name is that of the one at `path`, and then a suffix.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
