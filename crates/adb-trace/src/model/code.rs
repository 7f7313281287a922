use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{CallSite, CodeId, Object, ObjectId, SourceId, Value};

/// A file of user code. Its text is at [`Trace::source_text`](crate::Trace::source_text).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Where it was on the recording machine. A reader never opens this path.
    pub path: String,
    /// Whether it was saved after the process started, and so may differ from the code that ran.
    pub modified: bool,
    pub(crate) blob: Option<[u8; 32]>,
}

/// A function, a class body or a module body.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Code {
    /// The file that defines it.
    pub source: SourceId,
    /// Its `co_name`.
    pub name: String,
    /// Its `co_qualname`.
    pub qualified_name: String,
    /// The line on which its definition begins.
    pub first_line: u32,
    /// The names of a frame's variables: parameters, other locals, then closure variables.
    pub variables: Vec<String>,
    /// How many of the variables are parameters.
    pub parameters: u32,
    /// The indexes of the variables that closures share. When one holds a cell, the cell holds its value.
    pub cells: Vec<u32>,
    /// The names that a nested function uses as globals, even if a function around it has such a variable.
    pub globals: Vec<String>,
    /// Whether it is known to be no generator, so that its frames end only once.
    pub never_yields: bool,
}

/// One call of a [`Code`] as it was at one position. Frames are objects in the heap.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    /// What is running.
    pub code: CodeId,
    /// The user frame that called or last resumed it, if that is in the same span.
    pub caller: Option<CallSite>,
    /// The dict of its module's globals.
    pub globals: ObjectId,
    /// The dict that holds the names of a class body or of `exec`. In a module body, `globals` again.
    pub namespace: Option<ObjectId>,
    object: Object,
}

impl Frame {
    /// The indexes among a frame's values of its globals and its namespace.
    pub(crate) const SCOPES: Range<usize> = 3..5;
    /// The index of what it last returned, yielded or raised.
    pub const RESULT: usize = 5;
    /// The index of its first variable.
    pub const VARIABLES: usize = 6;
    pub(crate) const FIELDS: [&str; Self::VARIABLES] =
        ["code", "caller", "caller_line", "globals", "namespace", "result"];

    /// The values that come before a frame's variables.
    #[inline]
    pub fn header(
        code: CodeId,
        caller: Option<CallSite>,
        globals: ObjectId,
        namespace: Option<ObjectId>,
    ) -> [Value; Self::VARIABLES] {
        [
            Value::Int(code.0.into()),
            caller.map_or(Value::None, |site| Value::Object(site.frame)),
            Value::Int(caller.map_or(0, |site| site.line.into())),
            Value::Object(globals),
            namespace.map_or(Value::None, Value::Object),
            Value::Unbound,
        ]
    }

    pub(crate) fn from_object(object: Object) -> Option<Self> {
        let reference = |value: &Value| match value {
            Value::Object(id) => Some(*id),
            _ => None,
        };
        let [Value::Int(code), caller, Value::Int(line), globals, namespace, _, ..] = &object.values[..] else {
            return None;
        };
        let line = u32::try_from(*line).ok()?;
        Some(Self {
            code: CodeId(u32::try_from(*code).ok()?),
            caller: reference(caller).map(|frame| CallSite { frame, line }),
            globals: reference(globals)?,
            namespace: reference(namespace),
            object,
        })
    }

    /// What it returned, yielded or raised. Meaningful at a step of one of those kinds.
    pub fn result(&self) -> &Value {
        &self.object.values[Self::RESULT]
    }

    /// One value for each of its code's variables.
    pub fn variables(&self) -> &[Value] {
        &self.object.values[Self::VARIABLES..]
    }
}
