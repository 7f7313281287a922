use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Position;

/// What a trace says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    /// A UUID that tells this recording from all others.
    pub id: String,
    /// If the recording rolled on to this file, its number. The one before it is `STEM.partN.adb` with N one less.
    pub part: Option<u64>,
    /// Whether the recording was closed, and how the program fared.
    pub status: Status,
    /// The program's exit status, or minus the signal that killed it, if `adb record` saw it end.
    pub exit_code: Option<i32>,
    /// When the recording began, in microseconds since the Unix epoch.
    pub started_micros: u64,
    /// How long it had gone on at its last commit.
    pub duration_micros: u64,
    /// The version of adb that wrote it.
    pub adb_version: String,
    /// The version of Python that ran the program.
    pub python_version: String,
    /// The operating system and processor.
    pub platform: String,
    /// The interpreter's whole command line.
    pub command: Vec<String>,
    /// The working directory at the start.
    pub directory: String,
    /// The versions of the installed packages that the program imported.
    pub packages: BTreeMap<String, String>,
    /// Whether lines were recorded, or graph events alone.
    pub lines: bool,
    /// Whether the whole heap was checked at every step.
    pub exact: bool,
    /// Before this position every change to the heap has been found. From it on, some may not have been.
    pub verified_until: Position,
    /// How many secrets have placeholders; none if redaction was off.
    pub redactions: Option<u32>,
    /// Whether a secret was recognised after some of the trace was written, which has not been searched for it.
    pub unscrubbed: bool,
    /// What could not be recorded.
    pub gaps: Vec<Gap>,
    /// What `adb share` left out.
    #[serde(skip_serializing_if = "Dropped::is_nothing")]
    pub dropped: Dropped,
    /// The notes that its sender put at positions.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub bookmarks: BTreeMap<Position, String>,
}

impl Metadata {
    /// Whether a text of this trace has a placeholder where the program had a secret, or a text that was dropped.
    pub fn is_redacted(&self, text: &[u8]) -> bool {
        let count = self.redactions.unwrap_or(0);
        count > 0 && crate::redact::placeholders(text).any(|(_, number)| (1..=count).contains(&number))
            || self.dropped.messages && crate::redact::has_dropped_text(text)
    }
}

/// What a shared copy lacks of the recording.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dropped {
    /// If there are any, it has only these runs, by the numbers that they had in the recording.
    pub all_but_runs: Vec<usize>,
    /// Whether it lacks the lines of code, with their variables and their source.
    pub lines: bool,
    /// Whether it lacks the text of the source files.
    pub source: bool,
    /// Whether `[dropped:N]` stands for each text that may have had some of a message.
    pub messages: bool,
    /// The kinds of finding that the whole recording did not have. Only the cut could make one appear.
    pub passed: Vec<String>,
}

impl Dropped {
    /// Whether the whole recording is there.
    pub fn is_nothing(&self) -> bool {
        self.all_but_runs.is_empty() && !(self.lines || self.source || self.messages)
    }
}

/// How far a recording got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// It is still going, or the process died before it was closed.
    #[default]
    Unfinished,
    /// It was closed, and the program succeeded.
    Finished,
    /// It was closed, and the program raised or exited with an error.
    Failed,
}

/// Something that is missing from a trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// From where it is missing.
    pub position: Position,
    /// What is missing, and why.
    pub reason: String,
}
