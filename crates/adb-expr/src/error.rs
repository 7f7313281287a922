use std::fmt;

/// The result of parsing, evaluating or showing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an expression has no value.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text is not a Python expression.
    #[error("SyntaxError: {0}")]
    Syntax(String),

    /// The text is Python, but uses something that adb does not evaluate.
    #[error("{0} cannot be evaluated; write the expression without it")]
    Unsupported(String),

    /// The scope does not have this name.
    #[error("NameError: name '{0}' is not defined")]
    Name(String),

    /// Python would have raised.
    #[error("{exception}: {message}")]
    Raised {
        /// What it would have raised.
        exception: Exception,
        /// What the exception would have said.
        message: String,
    },

    /// Python may have an answer, but the trace does not tell which.
    #[error("{0}")]
    Unknown(String),

    /// The answer would take too much memory or time.
    #[error("{0}")]
    Limit(String),

    /// A [`Scope`](crate::Scope) knows the name, but has no value for it here.
    #[error("{0}")]
    Unavailable(String),

    /// The trace could not be read.
    #[error(transparent)]
    Trace(#[from] adb_trace::Error),
}

impl Error {
    /// Whether Python would have raised too, given the values that were read.
    ///
    /// If reading them met a [`Doubt`](crate::Doubt), then the failure is as doubtful as they are.
    pub fn is_python(&self) -> bool {
        matches!(self, Self::Name(_) | Self::Raised { .. })
    }

    pub(crate) fn is(&self, wanted: Exception) -> bool {
        matches!(self, Self::Raised { exception, .. } if *exception == wanted)
    }

    pub(crate) fn never_runs(problem: impl fmt::Display, remedy: &str) -> Self {
        Self::Unknown(format!("{problem}, and adb never runs the program's code; {remedy}"))
    }

    pub(crate) fn cannot_call(function: &str) -> Self {
        let problem = format_args!("{function}() is not among the builtins and methods that adb evaluates");
        Self::never_runs(problem, "print the values that it reads, or step to where the program called it")
    }

    pub(crate) fn not_computed(what: impl fmt::Display) -> Self {
        Self::Unknown(format!("adb cannot compute {what} exactly; print the operands instead"))
    }
}

/// Python's exception classes, each without its `Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "Python documents them")]
pub enum Exception {
    Attribute,
    Index,
    Key,
    Name,
    Overflow,
    Runtime,
    StopIteration,
    Type,
    UnicodeDecode,
    UnicodeEncode,
    Value,
    ZeroDivision,
}

impl fmt::Display for Exception {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:?}{}", if *self == Self::StopIteration { "" } else { "Error" })
    }
}

impl Exception {
    #[cold]
    pub(crate) fn saying(self, message: impl Into<String>) -> Error {
        Error::Raised { exception: self, message: message.into() }
    }
}

/// Returns from the function with one of Python's exceptions.
macro_rules! raise {
    ($exception:ident, $($message:tt)+) => {
        return Err($crate::Exception::$exception.saying(format!($($message)+)))
    };
}
pub(crate) use raise;
