//! Replies to `findings`.

use adb_trace::Position;
use serde::Serialize;

use super::{Certainty, Location, Stop};

/// What looks wrong in a trace.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    /// Problems and then hints, each in order of time; after `findings N`, that one alone.
    pub findings: Vec<Finding>,
    /// How many more are of kinds that are ignored.
    pub silenced: usize,
    /// The rules that could not finish.
    pub unchecked: Vec<Unchecked>,
    /// What the trace lacks, so that a fault may have gone unseen.
    pub caveats: Vec<String>,
    /// Where `findings N` went.
    pub stop: Option<Stop>,
}

impl Findings {
    /// How many there are of one level.
    pub fn count(&self, level: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }
}

/// One thing that looks wrong, where it first happened.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// Its number, for `findings N`.
    pub number: usize,
    /// The name of the rule.
    pub kind: &'static str,
    /// How sure it is to be a fault.
    pub level: Severity,
    /// Where to look first.
    pub position: Position,
    /// What happened.
    pub message: String,
    /// The usual fix.
    pub fix: &'static str,
    /// How many times it happened.
    pub count: usize,
    /// Where it last did.
    pub last_position: Position,
    /// The line of user code that is running at `position`.
    #[serde(flatten)]
    pub location: Location,
    /// The name of the innermost task there.
    pub node: Option<String>,
    /// That task's number, for `task N`.
    pub task: Option<usize>,
    /// Whether the values that it rests on can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// A rule that could not finish.
#[derive(Clone, Debug, Serialize)]
pub struct Unchecked {
    /// Its name.
    pub kind: &'static str,
    /// Why not.
    pub reason: String,
}

/// What one rule looks for.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FindingKind {
    /// Its name.
    pub kind: &'static str,
    /// The level of its findings.
    pub level: Severity,
    /// When it holds, in one sentence.
    pub summary: &'static str,
}

/// How sure a finding is to be a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Almost always a bug.
    Problem,
    /// Sometimes meant.
    Hint,
}

impl Severity {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Problem => "problem",
            Self::Hint => "hint",
        }
    }
}
