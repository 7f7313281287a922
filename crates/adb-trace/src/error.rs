use std::io;
use std::path::PathBuf;

/// The result of reading or writing a trace.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a trace could not be read or written. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error("cannot open {}: {cause}; check the path, or make a trace with `adb record`", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error("{} is not an adb trace; give a file that `adb record` wrote", path.display())]
    NotATrace { path: PathBuf },

    #[error("{} has trace format {found}, and this adb reads format {}; upgrade adb", path.display(), crate::FORMAT)]
    UnknownFormat { path: PathBuf, found: i64 },

    #[error("{} is damaged ({detail}); get a fresh copy, or record it again", path.display())]
    Damaged { path: PathBuf, detail: String },

    #[error("{} exists and is not an adb trace, so it was left alone; choose another output path", path.display())]
    Occupied { path: PathBuf },

    #[error("cannot write {}: {cause}; choose an output path in a writable folder with free space", path.display())]
    Unwritable { path: PathBuf, cause: String },
}

/// What is wrong with some stored data, before it is known which file to blame.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Fault(pub String);

impl Fault {
    pub fn new(detail: impl ToString) -> Self {
        Self(detail.to_string())
    }
}

macro_rules! fault_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Fault {
            fn from(error: $source) -> Self {
                Self::new(error)
            }
        }
    )*};
}

fault_from!(
    io::Error,
    rmp_serde::decode::Error,
    rmp_serde::encode::Error,
    rusqlite::Error,
    rusqlite::types::FromSqlError,
    serde_json::Error,
    std::num::TryFromIntError,
    strum::ParseError
);
