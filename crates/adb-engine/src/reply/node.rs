//! Replies to `node`, and the parts of a task's details that come from its calls.

use serde::Serialize;

use super::TaskDetails;

/// The reply to `node`.
#[derive(Clone, Debug, Serialize)]
pub struct NodeReport {
    /// What `task` says of it.
    pub task: TaskDetails,
    /// Which of the node's tasks it is.
    pub which: Which,
    /// How many more turns the node had without running, as their writes came from the cache.
    pub cached: usize,
}

/// One of several tasks or calls.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Which {
    /// Its place among them, from 1.
    pub number: usize,
    /// How many there are in the trace.
    pub of: usize,
    /// Why it was taken.
    pub choice: Choice,
}

/// Why one of several tasks or calls was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// It was asked for by number.
    Numbered,
    /// The position is in it.
    Current,
    /// It belongs to the current task.
    InTask,
    /// It is the last to begin before the position.
    Before,
    /// It is the first, and begins after the position.
    After,
}

/// What some model calls used.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tokens {
    /// How many calls there were.
    pub calls: usize,
    /// How many of them reported their usage. The sums are of those.
    pub reported: usize,
    /// The tokens of their prompts.
    pub input: u64,
    /// The tokens of their replies.
    pub output: u64,
}

/// A run that was sent to LangSmith.
#[derive(Clone, Debug, Serialize)]
pub struct LangSmithRun {
    /// Its id there.
    pub run_id: String,
    /// The name of its project.
    pub project: Option<String>,
    /// The address of LangSmith's web pages.
    pub host: Option<String>,
    /// Whether the client sent only a sample of its runs, so that this one may be missing.
    pub sampled: bool,
    /// Its page. That needs the project's id, which only a program that looked the project up has learnt.
    pub url: Option<String>,
}
