//! The tools about one moment, or all the moments of a kind.

use adb_engine::Reply;
use adb_text::PLAIN;
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::{answer, page_about, position};
use crate::desk::Desk;
use crate::error::{Error, Result};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inspect {
    /// The path of an .adb file.
    trace: String,
    /// The N of a position @N.
    #[serde(deserialize_with = "position")]
    position: u64,
    /// Which level of the stack to look from. The innermost is 0.
    #[serde(default)]
    frame: usize,
}

impl Inspect {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let session = desk.session(&self.trace, None)?;
        let mut page = page_about(session);
        adb_text::reply(&mut page, &session.execute(&format!("goto {}", self.position))?);
        session.execute(&format!("frame {}", self.frame))?;
        for (heading, command) in
            [("Event", "event"), ("Stack", "where"), ("Source", "list"), ("Locals", "locals"), ("State", "state")]
        {
            match session.execute(command) {
                Err(adb_engine::Error::NotFound(_)) => {}
                reply => adb_text::reply(page.end().put(PLAIN, format!("{heading}:")).end(), &reply?),
            }
        }
        Ok(page.into_text())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evaluate {
    /// The path of an .adb file.
    trace: String,
    /// Such as `$state['messages'][-1].content` or `[row['id'] for row in rows]`.
    expression: String,
    /// The N of a position @N. By default it is the end of the run.
    #[serde(default, deserialize_with = "position")]
    position: Option<u64>,
    /// Which level of the stack to look from. The innermost is 0.
    #[serde(default)]
    frame: usize,
}

impl Evaluate {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let session = desk.session(&self.trace, self.position)?;
        session.execute(&format!("frame {}", self.frame))?;
        let mut page = page_about(session);
        let Reply::Value(value) = session.execute(&format!("print {}", self.expression))? else {
            return Err(Error::Refused("that has no value".into()));
        };
        // The doubt comes first, or it would be on the last page alone.
        page.put(PLAIN, format!("At @{}:{}", session.position(), adb_text::mark(value.certainty))).end();
        Ok(page.into_text() + &adb_trace::visible(&value.repr))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hits {
    /// The path of an .adb file.
    trace: String,
    /// One of `FILE:LINE`, `node NAME [after|error]`, `tool NAME`, `llm`, `state KEY`, `transition` and `exception [TYPE]`, and then optionally `if CONDITION`.
    breakpoint: String,
    /// A Python expression to show at each hit. By default it is the values that say most there.
    expression: Option<String>,
}

impl Hits {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let session = desk.session(&self.trace, None)?;
        let Reply::Breakpoint(breakpoint) = session.execute(&format!("break {}", self.breakpoint))? else {
            return Err(Error::Refused("the breakpoint is empty; give one such as `node NAME`".into()));
        };
        let hits = answer(session, &format!("hits {} {}", breakpoint.id, self.expression.unwrap_or_default()));
        session.forget_breakpoints();
        hits
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prompt {
    /// The path of an .adb file.
    trace: String,
    /// The number of a model call, from 1.
    call: Option<usize>,
    /// The N of a position @N, for the call there or the latest before.
    #[serde(default, deserialize_with = "position")]
    position: Option<u64>,
    /// Show only what changed since the call before.
    #[serde(default)]
    changes_only: bool,
}

impl Prompt {
    pub fn run(self, desk: &mut Desk<'_>) -> Result<String> {
        let number = self.call.map(|number| number.to_string()).unwrap_or_default();
        let command = match (self.call, self.position) {
            (None, None) => "prompts".into(),
            _ => format!("prompt {number} {}", if self.changes_only { "diff" } else { "" }),
        };
        answer(desk.session(&self.trace, self.position)?, &command)
    }
}
