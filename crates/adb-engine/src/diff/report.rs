//! What a comparison finds, as plain data. Wherever there is a pair, the first trace's comes first.

use std::collections::BTreeMap;

use adb_expr::Doubt;
use adb_trace::Position;
use serde::Serialize;

use crate::{Change, Location, Shown, Tokens};

/// How two runs differ.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// Earliest first. The first is the cause, and the others followed it.
    pub differences: Vec<Difference>,
    /// Whether the search ended at its limit, so that there may be later differences.
    pub has_more: bool,
    /// Whether what differs on every run was compared too.
    pub is_strict: bool,
    /// Sentences about what is not alike and is no difference of the runs, such as an edit that never ran.
    pub notes: Vec<String>,
    /// At how many places a value could not be compared, by the reason.
    pub uncompared: BTreeMap<Doubt, u64>,
    /// How many pairs of tasks were compared.
    pub tasks: u64,
    /// How many pairs of statements were compared.
    pub statements: u64,
    /// What each node cost, in order of appearance.
    pub totals: Vec<NodeTotals>,
    /// What each run cost in all.
    pub total: [Cost; 2],
}

/// The sorts of difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DifferenceKind {
    /// The traces are of different programs. There is then no other difference.
    Unrelated,
    /// What a graph, a `Send`, a `@task`, a tool or a retriever was given, or an edit by `update_state`.
    Input,
    /// The statements that ran are not the same in the two sources.
    Code,
    /// What a model was given.
    Prompt,
    /// What a model gave.
    Reply,
    /// What a tool, a retriever or a `@task` gave.
    Result,
    /// Where a node sent the run.
    Route,
    /// A key of the state, or a write to it.
    State,
    /// What was read from a store or written to it.
    Store,
    /// What was written to the custom stream, or dispatched as a custom event.
    Output,
    /// The same code went another way, or made its calls in another order.
    Branch,
    /// A function's variable.
    Local,
    /// A module's variable, where lines outside the graph are compared.
    Global,
    /// An exception, an interrupt, or the way that something ended.
    Error,
    /// Steps, a run or a call that only one of the two has.
    Insertion,
}

/// One way in which the runs differ.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// Its sort.
    pub kind: DifferenceKind,
    /// The variable, key, node, model, tool or function that it is about.
    pub name: String,
    /// What happened, in one sentence.
    pub message: String,
    /// The `repr` of what the first run had, if it had anything.
    pub a: Option<String>,
    /// The same for the second.
    pub b: Option<String>,
    /// The part of the value that `a` and `b` are. It is empty unless the whole is too long, or is not all certain.
    pub path: String,
    /// Whether `a` and `b` are whole and known to be what the programs had. That they differ is always certain.
    pub certain: bool,
    /// Where it shows in the first run, or would have.
    pub position_a: Position,
    /// The same for the second.
    pub position_b: Position,
    /// The task that it is in.
    pub node: Option<String>,
    /// That task's step in each run.
    pub steps: [Option<i64>; 2],
    /// The line that brought it about in each run.
    pub locations: [Location; 2],
    /// The first few parts in which the values differ.
    pub parts: Vec<Part>,
    /// The names on that line that already differed.
    pub because: Vec<Part>,
}

/// A part of a value that is not the same in both runs.
#[derive(Clone, Debug, Serialize)]
pub struct Part {
    /// What leads to it, as in an expression.
    pub path: String,
    /// Whether the second run adds it, lacks it or has it otherwise.
    pub change: Change,
    /// It in the first run, in short.
    pub a: Option<Shown>,
    /// It in the second.
    pub b: Option<Shown>,
    /// For two texts of several words, both at once. Long stretches that they share are cut to `…`.
    pub words: Vec<Words>,
}

/// A stretch of a word diff.
#[derive(Clone, Debug, Serialize)]
pub struct Words {
    /// None if both texts have it.
    pub change: Option<Change>,
    /// The words.
    pub text: String,
}

/// What all the turns of one node cost in each run.
#[derive(Clone, Debug, Serialize)]
pub struct NodeTotals {
    /// Its name, after those of the nodes that it runs under: `team/writer`.
    pub node: String,
    /// What it cost.
    pub costs: [Cost; 2],
}

/// What some tasks cost.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// How many there were.
    pub tasks: usize,
    /// Their model calls, and the tokens of those.
    pub tokens: Tokens,
    /// Their tool calls.
    pub tool_calls: usize,
    /// The time that they took.
    pub micros: u64,
}

impl Difference {
    /// One at the start, with no values.
    pub(super) fn new(kind: DifferenceKind, name: &str, message: String) -> Self {
        let (a, b, path, position_a, position_b, node, steps, locations, parts, because) = Default::default();
        Self {
            kind,
            name: name.into(),
            message,
            a,
            b,
            path,
            certain: true,
            position_a,
            position_b,
            node,
            steps,
            locations,
            parts,
            because,
        }
    }
}
