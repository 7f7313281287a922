//! Recorded values as text, each with whether it can be trusted.

use adb_expr::Doubt;
use serde::Serialize;

/// Whether what is shown is known to be what the program had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Certainty {
    /// True if there is no doubt.
    pub certain: bool,
    /// Why not.
    pub doubt: Option<Doubt>,
}

impl From<Option<Doubt>> for Certainty {
    fn from(doubt: Option<Doubt>) -> Self {
        Self { certain: doubt.is_none(), doubt }
    }
}

/// One value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Shown {
    /// What Python's `repr` gave.
    pub repr: String,
    /// Whether that can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// A variable with its value.
#[derive(Clone, Debug, Serialize)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The name of its value's type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its value.
    #[serde(flatten)]
    pub value: Shown,
}

/// An exception.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// The exception itself.
    #[serde(flatten)]
    pub exception: Shown,
    /// The frames that it went through, outermost first.
    pub traceback: Vec<TracebackEntry>,
}

/// One frame of a traceback.
#[derive(Clone, Debug, Serialize)]
pub struct TracebackEntry {
    /// The path of its file.
    pub file: String,
    /// The line that was running.
    pub line: u32,
    /// The name of its function.
    pub function: String,
    /// The text of the line, if the file is user code.
    pub source: Option<String>,
}

/// Named values in their order, as a JSON object.
#[derive(Clone, Debug, Default)]
pub struct Named(pub Vec<(String, Shown)>);

impl Serialize for Named {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
