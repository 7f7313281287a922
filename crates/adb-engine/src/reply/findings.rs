//! Replies to `findings`.

use serde::Serialize;

/// The reply to `findings`.
#[derive(Clone, Debug, Serialize)]
pub struct Findings {}

/// How sure a finding is to be a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Almost always a bug.
    Problem,
    /// Sometimes meant.
    Hint,
}
