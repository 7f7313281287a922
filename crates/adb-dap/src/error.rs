pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed. The editor shows it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engine(#[from] adb_engine::Error),
    #[error("the request's arguments are wrong: {0}")]
    Arguments(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error(transparent)]
    Encoding(#[from] serde_json::Error),
    #[error("{0}")]
    Refused(String),
}

pub fn refuse<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Refused(message.into()))
}
