use serde::{Deserialize, Serialize};

/// Why an answer may differ from what the program would have seen. The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Doubt {
    /// An object changed at an unknown moment around this position.
    Interval,
    /// A value is past a size limit, so only a part of it is known or shown.
    Cut,
    /// It depends on contents that were not recorded, or on code that adb does not run.
    Opaque,
    /// A secret in it was replaced.
    Redacted,
}

impl Doubt {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Interval => "interval",
            Self::Cut => "cut",
            Self::Opaque => "opaque",
            Self::Redacted => "redacted",
        }
    }
}
