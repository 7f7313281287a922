use adb_trace::{EventKind, ObjectId, SpanId};
use serde::{Deserialize, Serialize};

/// Where a program halts, so that the debugger can look at the trace and decide whether to stop.
///
/// A trap may catch too much, which costs only time. It must not catch too little.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trap {
    /// The steps that it is about.
    pub site: Site,
    /// An expression. The program goes on wherever it is certain that this does not hold.
    pub condition: Option<String>,
    /// How many of the steps at which that certainly holds are passed first.
    pub skip: u64,
}

impl From<Site> for Trap {
    fn from(site: Site) -> Self {
        Self { site, condition: None, skip: 0 }
    }
}

/// Some steps that are yet to be taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Site {
    /// A line of the file with this absolute path.
    Line { file: String, line: u32 },
    /// Any line of a frame.
    LineOf(ObjectId),
    /// A line of a frame at which a variable may have another value than at the line before.
    Rebinding { frame: ObjectId, name: String },
    /// The step at which a frame returns, fails or yields a value.
    ExitOf(ObjectId),
    /// Any line of a span, and of what it starts from the id `first_branch` on. Without lines, any event.
    Within { span: SpanId, first_branch: SpanId },
    /// A span's last step.
    EndOf(SpanId),
    /// An event, perhaps only if it has a field that is not false.
    Event { kind: EventKind, names: Names, having: Option<String> },
    /// A raise, or an event with an error, by the names of the exception's class and its bases.
    Raise(Names),
    /// A mark that asks for a pause, unless it is on one of these lines.
    Mark { except: Vec<(String, u32)> },
    /// A checkpoint with another object under a key, or under any; and the step after a change to one of `objects`.
    State { key: Option<String>, objects: Vec<ObjectId> },
}

/// A choice among names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Names {
    /// If there are any, only these.
    pub only: Vec<String>,
    /// Never these.
    pub except: Vec<String>,
}

impl Names {
    /// Whether something is meant that goes by all of these names.
    pub fn admit(&self, names: &[&str]) -> bool {
        let has_any = |listed: &[String]| listed.iter().any(|name| names.contains(&name.as_str()));
        (self.only.is_empty() || has_any(&self.only)) && !has_any(&self.except)
    }
}
