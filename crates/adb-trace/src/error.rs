use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

/// The result of reading or writing a trace.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a trace could not be read or written. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error("cannot open {}: {cause}; check the path, or make a trace with `adb record`", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error("{} is not an adb trace ({what}); give a file that `adb record` wrote", path.display())]
    NotATrace { path: PathBuf, what: &'static str },

    #[error("{} has trace format {found}, and this adb reads format {}; upgrade adb", path.display(), crate::FORMAT)]
    UnknownFormat { path: PathBuf, found: i64 },

    #[error("{} holds something that only a newer adb writes ({detail}); upgrade adb", path.display())]
    Newer { path: PathBuf, detail: String },

    #[error(
        "{} is truncated: it has only {found} of {} bytes; download or copy it again, with its -journal file if it has one",
        path.display(),
        expected.map_or("its".into(), |bytes| format!("its {bytes}"))
    )]
    Truncated { path: PathBuf, found: u64, expected: Option<u64> },

    #[error("{} is damaged ({detail}); get a fresh copy, or record it again", path.display())]
    Damaged { path: PathBuf, detail: String },

    #[error(
        "{} is past a limit of adb's reader ({detail}); if it is a real recording, ask for less of it at once, \
         or record less with --exclude",
        path.display()
    )]
    TooLarge { path: PathBuf, detail: String },

    #[error("{} is locked by a program that is writing it; try again, or open a copy", path.display())]
    Busy { path: PathBuf },

    #[error("{} has changed since it was opened; open it again", path.display())]
    Changed { path: PathBuf },

    #[error(
        "{} was cut off in a commit, which could not be undone in a temporary copy: {cause}; \
         make its -journal file readable, and set TMPDIR to a folder with room for both",
        path.display()
    )]
    Unrecovered { path: PathBuf, cause: io::Error },

    #[error(
        "{} holds {count} traces, such as {:.80} and {:.80}; unpack it, and open one of them",
        path.display(), examples[0], examples[1]
    )]
    SeveralTraces { path: PathBuf, count: usize, examples: [String; 2] },

    #[error(
        "{} unpacks to over {} MB, the most for an archive of its size; if you trust it, unpack it yourself",
        path.display(), most / 1_000_000
    )]
    ArchiveTooLarge { path: PathBuf, most: usize },

    #[error("{} is encrypted, or packed by a method other than deflate; unpack it yourself", path.display())]
    UnknownArchive { path: PathBuf },

    #[error("{} is or holds a tar file, which adb does not read; unpack it, and give the trace in it", path.display())]
    Tar { path: PathBuf },

    #[error("cannot unpack {}: {cause}; set TMPDIR to a writable folder with room for the trace", path.display())]
    NotUnpacked { path: PathBuf, cause: io::Error },

    #[error("{} exists and is not an adb trace, so it was left alone; choose another output path", path.display())]
    Occupied { path: PathBuf },

    #[error("cannot write {}: {cause}; choose an output path in a writable folder with free space", path.display())]
    Unwritable { path: PathBuf, cause: String },
}

/// What is wrong with some stored data, before it is known which file to blame.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Fault(pub String, pub Cause);

/// The sorts of fault, each of which has its own remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Damage,
    UnknownKind,
    Limit,
    Busy,
    /// The file is not as it was: a commit was made or cut short.
    Changed,
    System,
}

impl Fault {
    pub fn new(detail: impl ToString) -> Self {
        Self(detail.to_string(), Cause::Damage)
    }

    pub fn unknown(what: &str) -> Self {
        Self(format!("an unknown kind of {what}"), Cause::UnknownKind)
    }

    pub fn limit(detail: impl ToString) -> Self {
        Self(detail.to_string(), Cause::Limit)
    }

    /// The error for a reader of the file at `path`.
    pub fn blame(self, path: &Path) -> Error {
        /// A detail may quote the file, which must not bury the remedy.
        const DETAIL_LENGTH: usize = 160;
        let mut detail: String = self.0.chars().take(DETAIL_LENGTH).collect();
        if detail.len() < self.0.len() {
            detail.push('…');
        }
        let (path, detail) = (path.into(), detail.replace('\n', "\\n"));
        match self.1 {
            Cause::Damage => Error::Damaged { path, detail },
            Cause::UnknownKind => Error::Newer { path, detail },
            Cause::Limit => Error::TooLarge { path, detail },
            Cause::Busy => Error::Busy { path },
            Cause::Changed => Error::Changed { path },
            Cause::System => Error::Unreadable { path, cause: io::Error::other(detail) },
        }
    }

    /// serde tells of an unknown variant only in its message.
    fn of_serde(error: impl ToString) -> Self {
        let message = error.to_string();
        match message.strip_prefix("unknown variant `").and_then(|rest| rest.split_once('`')) {
            Some((name, _)) => Self(format!("the unknown kind `{name}`"), Cause::UnknownKind),
            None => Self::new(message),
        }
    }

    fn of_sqlite(error: rusqlite::Error) -> Self {
        let cause = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => Cause::Busy,
            // A reader needs to write only in order to roll a journal back.
            Some(ErrorCode::ReadOnly) => Cause::Changed,
            Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure | ErrorCode::DiskFull) => Cause::System,
            _ if error == rusqlite::Error::QueryReturnedNoRows => return Self::new("a row is missing"),
            _ => Cause::Damage,
        };
        Self(error.to_string(), cause)
    }
}

macro_rules! fault_from {
    ($($source:ty => $convert:expr),*) => {$(
        impl From<$source> for Fault {
            fn from(error: $source) -> Self {
                $convert(error)
            }
        }
    )*};
}

fault_from!(
    io::Error => Self::new,
    rmp_serde::decode::Error => Self::of_serde,
    rmp_serde::encode::Error => Self::new,
    rusqlite::Error => Self::of_sqlite,
    rusqlite::types::FromSqlError => Self::new,
    serde_json::Error => Self::of_serde,
    std::num::TryFromIntError => Self::new,
    strum::ParseError => |_| Self::unknown("span or outcome")
);
