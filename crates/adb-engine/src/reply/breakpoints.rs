//! Replies about breakpoints, their hits and watches.

use adb_trace::Position;
use serde::{Serialize, Serializer};

use super::{Certainty, Location, Shown, Stop};

/// The user's breakpoints count up from 1 and the program's marks down from -1. The goal of `until` is 0, and so is
/// a live session's breakpoint on [failures](BreakpointKind::Failure).
pub type BreakpointId = i32;

/// The sorts of breakpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BreakpointKind {
    /// A line is about to run.
    Line,
    /// A task starts, succeeds or fails.
    Node,
    /// A tool is called.
    Tool,
    /// A model is called.
    Llm,
    /// A key of the state has changed.
    State,
    /// An expression has another value.
    Change,
    /// A run goes on to a node, or to its end.
    Transition,
    /// An exception is raised.
    Exception,
    /// The program called `breakpoint()` or `adb.set_trace()`.
    Mark,
    /// An error ends the node in which it was raised.
    Failure,
}

/// Where in a task a breakpoint is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Moment {
    /// At its start.
    Before,
    /// At its end, if it succeeded.
    After,
    /// At each attempt that failed.
    Error,
}

/// What a breakpoint is on.
#[derive(Clone, Debug, Serialize)]
pub struct Trigger {
    /// Its sort.
    pub kind: BreakpointKind,
    /// The node, tool, model, key, expression or type of exception; none for any.
    pub name: Option<String>,
    /// For a node, the moment.
    pub when: Option<Moment>,
    /// For a line or a mark, the line.
    #[serde(flatten)]
    pub location: Location,
}

/// A breakpoint.
#[derive(Clone, Debug, Serialize)]
pub struct BreakpointRow {
    /// Its id.
    pub id: BreakpointId,
    /// What it is on.
    #[serde(flatten)]
    pub trigger: Trigger,
    /// How many times that happened, whatever the condition.
    pub runs: u64,
    /// Whether movements heed it.
    pub enabled: bool,
    /// The number of the hit that it acts at.
    pub hit: Option<u64>,
    /// Whether it acts at those after that hit too.
    pub and_later: bool,
    /// The message that it logs instead of stopping.
    pub log: Option<String>,
    /// Its condition.
    pub condition: Option<String>,
    /// Why it can have no hit.
    pub warning: Option<String>,
    /// How its condition or its message fails where it is first tried.
    pub caution: Option<String>,
    /// Why its name may be wrong, while the program may yet come to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspicion: Option<String>,
    /// What an edit did to its line before a restart.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<String>,
    /// Whether the program may yet come to it.
    #[serde(skip)]
    pub is_open: bool,
}

/// The hits at which a breakpoint's condition could not be relied on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ConditionTrouble {
    /// The breakpoint's id.
    pub breakpoint: BreakpointId,
    /// At how many hits it could not be evaluated. Those do not stop.
    pub failed: u64,
    /// The earliest of them.
    pub first_failed: Option<Position>,
    /// Why it failed there.
    pub error: Option<String>,
    /// At how many hits it read an uncertain value.
    pub uncertain: u64,
    /// The earliest of them.
    pub first_uncertain: Option<Position>,
}

/// A breakpoint's message at one hit. In JSON it is its text, followed by any doubt.
#[derive(Clone, Debug)]
pub struct Logged {
    /// Where.
    pub position: Position,
    /// The message with its values, or why it has none.
    pub text: String,
    /// Whether those can be trusted.
    pub certainty: Certainty,
}

impl Serialize for Logged {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.certainty.doubt {
            None => serializer.serialize_str(&self.text),
            Some(doubt) => serializer.collect_str(&format_args!("{} (uncertain: {})", self.text, doubt.as_str())),
        }
    }
}

/// An expression with its value at one position.
#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    /// The expression.
    pub expression: String,
    /// Its value, if it has one.
    #[serde(flatten)]
    pub value: Option<Shown>,
    /// Why it has none.
    pub missing: Option<String>,
}

/// What happened at a hit.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Happening {
    /// For a transition, its two ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transition: Option<Transition>,
    /// For a breakpoint on the state, the keys that changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<ChangedKey>,
    /// The values that were asked for, or else the beginnings of those that say most.
    pub values: Vec<Reading>,
}

/// A run's move to a node, or to its end.
#[derive(Clone, Debug, Serialize)]
pub struct Transition {
    /// What led there; nothing if the trace does not tell.
    pub from: Vec<TransitionSource>,
    /// The node, or `__end__`.
    pub to: String,
}

/// One thing that led to a node.
#[derive(Clone, Debug, Serialize)]
pub struct TransitionSource {
    /// The node that it came from; none from outside the graph.
    pub node: Option<String>,
    /// How; none from a node that leads nowhere.
    pub way: Option<super::CauseKind>,
}

/// A change of one key of the state.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ChangedKey {
    /// The key.
    pub key: String,
    /// The nodes that made it, or `__input__` or `update_state`.
    pub by: Vec<String>,
    /// The node or the tool within which the graph ran, if the key is a subgraph's.
    pub within: Option<String>,
    /// Whether it was made in place, and not by a step's writes.
    pub in_place: bool,
    /// If all that is known is that it was made after some position, that position.
    pub unseen_since: Option<Position>,
    /// The line that made it in place, if that is known.
    #[serde(flatten)]
    pub location: Location,
}

/// Every hit of a breakpoint.
#[derive(Clone, Debug, Serialize)]
pub struct Hits {
    /// The breakpoint.
    pub breakpoint: BreakpointRow,
    /// Its hits, in order.
    pub hits: Vec<HitRow>,
    /// How many more there are, past the limit of one reply.
    pub omitted: u64,
    /// Whether its condition failed or was uncertain.
    pub conditions: Vec<ConditionTrouble>,
}

/// One hit.
#[derive(Clone, Debug, Serialize)]
pub struct HitRow {
    /// Its number, for `hit N`.
    pub number: u64,
    /// Where it is.
    #[serde(flatten)]
    pub stop: Stop,
    /// The breakpoint's message.
    pub log: Option<Logged>,
    /// What happened there.
    #[serde(flatten)]
    pub happening: Happening,
}

/// A watch at a stop.
#[derive(Clone, Debug, Serialize)]
pub struct WatchRow {
    /// Its id, for `unwatch`.
    pub id: u32,
    /// Its expression and its value.
    #[serde(flatten)]
    pub reading: Reading,
    /// Whether that differs from the last value that it had at a stop.
    pub changed: bool,
    /// That value, if it differs.
    pub before: Option<Shown>,
}
