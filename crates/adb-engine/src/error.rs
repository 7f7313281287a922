/// The result of a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command failed. The session stays where it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The trace cannot be read.
    #[error(transparent)]
    Trace(#[from] adb_trace::Error),

    /// An expression is not valid, or has no value.
    #[error(transparent)]
    Expression(adb_expr::Error),

    /// A command was written wrongly.
    #[error("{problem}; usage: {usage}")]
    Usage {
        /// What is wrong with it.
        problem: String,
        /// How to write it.
        usage: String,
    },

    /// What was asked for is not in the trace, or not at this position. The message gives the remedy.
    #[error("{0}")]
    NotFound(String),

    /// No source file's path ends in a name.
    #[error("{message}")]
    NoFile {
        /// That name.
        name: String,
        /// The cause and the remedy.
        message: String,
    },

    /// A running program cannot do what was asked, or failed in doing it.
    #[error("{0}")]
    Program(String),

    /// A search was stopped through [`Session::interrupter`](crate::Session::interrupter).
    #[error("interrupted; the position has not changed")]
    Interrupted,
}

impl Error {
    /// A wrongly written command. The dispatcher adds the usage from the command table.
    pub(crate) fn usage(problem: impl Into<String>) -> Self {
        Self::Usage { problem: problem.into(), usage: String::new() }
    }

    /// Whether it is about one value, so that other values can still be read.
    pub(crate) fn is_about_a_value(&self) -> bool {
        matches!(self, Self::Expression(_) | Self::NotFound(_) | Self::NoFile { .. })
    }
}

impl From<adb_expr::Error> for Error {
    fn from(error: adb_expr::Error) -> Self {
        match error {
            adb_expr::Error::Trace(error) => Self::Trace(error),
            error => Self::Expression(error),
        }
    }
}

impl From<Error> for adb_expr::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Trace(error) => Self::Trace(error),
            Error::Expression(error) => error,
            error => Self::Unavailable(error.to_string()),
        }
    }
}
