use std::io;

/// The result of an export.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an export failed. Each message gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The trace cannot be read.
    #[error(transparent)]
    Engine(#[from] adb_engine::Error),

    /// The output cannot be written. It stays the source, so that a caller can tell a closed pipe.
    #[error("{0}")]
    Output(#[from] io::Error),

    /// A flag or a variable has a value that cannot be used.
    #[error("{0}")]
    Setting(String),

    /// A server did not take a batch of spans.
    #[error("cannot send to {endpoint}: {cause}; {remedy}{}", taken(*accepted))]
    Undelivered {
        /// Its URL.
        endpoint: String,
        /// What went wrong at the last attempt.
        cause: String,
        /// What to do about it.
        remedy: &'static str,
        /// How many spans it took before.
        accepted: usize,
    },
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Output(error.into())
    }
}

fn taken(spans: usize) -> String {
    match spans {
        0 => String::new(),
        _ => format!("\nIt took {spans} of the spans before that. Another export gives them the same ids."),
    }
}
