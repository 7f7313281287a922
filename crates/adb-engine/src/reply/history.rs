//! Replies to `last` and `history`.

use adb_trace::Position;
use serde::Serialize;

use super::{Certainty, Location, Shown, Stop};

/// The reply to `last`.
#[derive(Clone, Debug, Serialize)]
pub struct LastChange {
    /// Where it went.
    pub stop: Stop,
    /// What was followed.
    #[serde(flatten)]
    pub followed: Followed,
    /// What happens there.
    pub change: ChangeRow,
}

/// The reply to `history`.
#[derive(Clone, Debug, Serialize)]
pub struct History {
    /// What was followed.
    #[serde(flatten)]
    pub followed: Followed,
    /// The changes that are shown, in order.
    pub changes: Vec<NumberedChange>,
    /// How many there are in all, counting writes that changed nothing.
    pub total: usize,
    /// How many of them are not shown. `history EXPR from N` shows others.
    pub omitted: usize,
}

/// An expression, and what it was taken to mean.
#[derive(Clone, Debug, Serialize)]
pub struct Followed {
    /// As it was typed.
    pub expression: String,
    /// What its names stand for, if they are not in scope or could mean something else.
    pub meaning: Option<String>,
    /// Whether no change can have gone unseen.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// A change in a history.
#[derive(Clone, Debug, Serialize)]
pub struct NumberedChange {
    /// From 1.
    pub number: usize,
    /// The change.
    #[serde(flatten)]
    pub change: ChangeRow,
}

/// One change of a value. Long values in it are shortened, and `print` has them whole.
#[derive(Clone, Debug, Serialize)]
pub struct ChangeRow {
    /// What made it.
    pub kind: ChangeKind,
    /// Where it was made.
    #[serde(flatten)]
    pub site: ChangeSite,
    /// LangGraph's number for the step.
    pub step: Option<i64>,
    /// The id of the thread, if the changes are those of several.
    pub thread_id: Option<String>,
    /// The first position that shows the new value.
    pub shown_at: Position,
    /// If the change was only bracketed, the two positions that it lies between.
    pub interval: Option<[Position; 2]>,
    /// False for writes that left the value as it was.
    pub changed: bool,
    /// The value before, if there was one.
    pub before: Option<Shown>,
    /// The value after, if there is one. For writes, that is after the reducer has taken them all.
    pub after: Option<Shown>,
    /// The first few parts that differ, if the values are too long to be compared at a glance.
    pub differences: Vec<Difference>,
    /// Whether more parts differ.
    pub more_differences: bool,
    /// The first few writes of the step.
    pub writes: Vec<WriteRow>,
    /// How many more writes there were.
    pub more_writes: usize,
}

/// What made a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// A line set or deleted it.
    Set,
    /// A line changed an object that it holds, or one that the state holds.
    InPlace,
    /// A call bound it as a parameter.
    Call,
    /// Library code changed it, or a line that the trace does not single out.
    Unattributed,
    /// A debugger's `eval` changed it.
    Eval,
    /// It was there when the recording first saw its frame or its module.
    Found,
    /// A run began with it: a reducer's empty value, or what a checkpointer had saved.
    Loaded,
    /// A checkpoint took in writes.
    Write,
    /// The same, but what they add had been put in by a change in place, as by a reducer that changes its argument.
    WriteInPlace,
    /// Writes were made that no recorded checkpoint took in.
    Uncommitted,
}

/// Where something was done.
#[derive(Clone, Debug, Serialize)]
pub struct ChangeSite {
    /// Just before it, for `goto`.
    pub position: Position,
    /// The line that did it.
    #[serde(flatten)]
    pub location: Location,
    /// The name of the task that was running.
    pub node: Option<String>,
    /// That task's number, for `task N`.
    pub task: Option<usize>,
}

/// A part in which two values differ.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// What leads from the whole to the part, such as `[2].content`. It is empty for a member of a set.
    pub path: String,
    /// None if the part was added.
    pub before: Option<Shown>,
    /// None if it was removed.
    pub after: Option<Shown>,
}

/// One write to a key of the state.
#[derive(Clone, Debug, Serialize)]
pub struct WriteRow {
    /// The name of a node, `the input` or `update_state`.
    pub writer: String,
    /// Where it was returned.
    #[serde(flatten)]
    pub site: ChangeSite,
    /// The key.
    pub key: String,
    /// The node's raw return, with all its keys.
    pub returned: Option<Shown>,
    /// What was handed to the key's reducer.
    pub value: Shown,
    /// Whether it is known to have changed nothing.
    pub changed_nothing: bool,
}
