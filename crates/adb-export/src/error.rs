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
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Output(error.into())
    }
}
