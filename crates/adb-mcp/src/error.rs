pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The model reads it, and can try again.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] adb_engine::Error),
    #[error("the arguments are wrong: {0}")]
    Arguments(#[from] serde_json::Error),
    #[error("{0}")]
    Refused(String),
}
