//! The table of tools. The comments on their arguments are what the model reads of those.

mod moments;
mod runs;
mod values;

use std::sync::Arc;

use adb_engine::Session;
use adb_text::{FAINT, Page, units};
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::JsonObject;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::error::Result;
use crate::pages;

/// A model does not mind long lines, and each line that is wrapped costs it tokens.
const WIDTH: usize = 240;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    arguments: fn() -> Arc<JsonObject>,
    pub run: fn(&mut Desk<'_>, &Value) -> Result<String>,
}

macro_rules! tool {
    ($name:literal, $arguments:ty, $description:literal) => {
        Tool {
            name: $name,
            description: $description,
            arguments: schema_for_type::<$arguments>,
            run: |desk, arguments| <$arguments>::deserialize(arguments)?.run(desk),
        }
    };
}

pub const TOOLS: &[Tool] = &[
    tool!(
        "overview",
        runs::Overview,
        "Start here. Says what a trace holds and what looks wrong in it: each finding has a position, its evidence and \
         the usual fix. Without a trace, it lists the traces that can be read."
    ),
    tool!(
        "run_tree",
        runs::RunTree,
        "The graph runs, steps, nodes, model calls and tool calls of a trace as a tree, each with the positions of its \
         start and end and how it ended."
    ),
    tool!(
        "inspect",
        moments::Inspect,
        "What was at a position: the stack of frames, calls and nodes, the source around the line, the local variables \
         and the graph's state. Long values are cut; `evaluate` gives all of one."
    ),
    tool!(
        "evaluate",
        moments::Evaluate,
        "The value that a Python expression had at a position. It sees the frame's variables, and $state, $input and \
         $output of the node, $args and $result of the tool or model call, $error and $store. None of the program's \
         code runs, so its own functions cannot be called."
    ),
    tool!(
        "hits",
        moments::Hits,
        "Every time that a line, node, tool or model ran, a state key changed or an exception was raised, each with \
         its position and values. Use it to see a variable in every pass of a loop."
    ),
    tool!(
        "history",
        values::History,
        "Every change of a state key, a variable or an expression: where, by which node and line, and the value before \
         and after. For a state key it also shows what each node returned and what the reducer made of that."
    ),
    tool!(
        "why",
        values::Why,
        "Follows a value back to where it entered, through assignments, calls, state writes, tools and models. Or says \
         which edge or router scheduled a node, or why it never ran."
    ),
    tool!(
        "prompt",
        moments::Prompt,
        "Exactly what one model call was sent and what it returned, and which messages were added, changed or dropped \
         since the call before. Without `call` and `position`, it lists the calls."
    ),
    tool!(
        "find",
        values::Find,
        "Where a text or a number first appears in any value, prompt or output, and where it appears later. Use it \
         when you have a wrong answer and no position."
    ),
    tool!("diff", runs::Diff, "Where two runs of a program first part, why, and what followed from that."),
];

impl Tool {
    pub fn schema(&self) -> JsonObject {
        let mut schema = JsonObject::clone(&(self.arguments)());
        schema.remove("title");
        let description = "Which page of a long answer to give, from 1.";
        schema["properties"][pages::ARGUMENT] = json!({"type": "integer", "minimum": 1, "description": description});
        schema
    }
}

fn blank_page() -> Page {
    Page::new(false, Some(WIDTH))
}

/// An answer about one trace. It begins with how to open that, and with what the trace lacks.
fn page_about(session: &Session) -> Page {
    let (mut page, trace) = (blank_page(), session.path().to_string_lossy());
    page.put(FAINT, format!("To open @N: adb replay {} --at N", units::shell_word(&trace))).end();
    adb_text::overview::warnings(&mut page, &session.info());
    page
}

/// The reply to one of the prompt's commands.
fn answer(session: &mut Session, command: &str) -> Result<String> {
    let mut page = page_about(session);
    adb_text::reply(&mut page, &session.execute(command)?);
    Ok(page.into_text())
}

/// A model may give a position as it has read it, with its `@`.
fn position<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    let given = Value::deserialize(deserializer)?;
    let number = given.as_str().and_then(adb_engine::parse_position).map(Value::from);
    T::deserialize(number.unwrap_or(given)).map_err(serde::de::Error::custom)
}
