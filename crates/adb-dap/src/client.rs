//! The editor, as something to send to.

use std::io::{self, Write};

use adb_text::Page;
use adb_trace::visible;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::wire::{self, Request};

/// An editor wraps lines itself, so the console's are only kept from being endless.
const CONSOLE_WIDTH: usize = 160;

pub struct Client<'a> {
    output: &'a mut dyn Write,
    sent: i64,
    /// They wait for the response to the request that has caused them.
    events: Vec<Value>,
    pub manner: Manner,
}

/// What the editor has said of itself.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manner {
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
}

impl Manner {
    pub fn first_line(self) -> u32 {
        self.lines_start_at1.unwrap_or(true).into()
    }

    pub fn first_column(self) -> usize {
        self.columns_start_at1.unwrap_or(true).into()
    }

    pub fn to_editor(self, line: u32) -> u32 {
        line.saturating_sub(1 - self.first_line())
    }

    pub fn to_trace(self, line: u32) -> u32 {
        line.saturating_add(1 - self.first_line())
    }
}

impl<'a> Client<'a> {
    pub fn new(output: &'a mut dyn Write) -> Self {
        Self { output, sent: 0, events: Vec::new(), manner: Manner::default() }
    }

    pub fn respond(&mut self, request: &Request, outcome: Result<Value>) -> io::Result<()> {
        let mut response = json!({"type": "response", "request_seq": request.seq, "command": request.name(), "success": outcome.is_ok()});
        match outcome {
            Ok(body) => response["body"] = body,
            Err(error) => (response["message"], response["body"]) = (visible(&error.to_string()).into(), json!({})),
        }
        self.send(response)
    }

    pub fn tell(&mut self, event: &str, body: Value) {
        self.events.push(json!({"type": "event", "event": event, "body": body}));
    }

    /// An editor's console obeys escape sequences, so recorded text is made harmless.
    pub fn print(&mut self, category: &str, text: &str) {
        if !text.is_empty() {
            self.tell("output", json!({"category": category, "output": visible(&text.replace("\r\n", "\n"))}));
        }
    }

    /// Prints in adb's own voice.
    pub fn say(&mut self, write: impl FnOnce(&mut Page)) {
        self.print("console", &text_of(write));
    }

    pub fn send_events(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.events).into_iter().try_for_each(|event| self.send(event))
    }

    fn send(&mut self, mut message: Value) -> io::Result<()> {
        self.sent += 1;
        message["seq"] = self.sent.into();
        drop_nulls(&mut message);
        wire::write(self.output, &message)
    }
}

pub fn text_of(write: impl FnOnce(&mut Page)) -> String {
    let mut page = Page::new(false, Some(CONSOLE_WIDTH));
    write(&mut page);
    page.into_text()
}

/// The protocol leaves an optional field out, and has no null for it. Only `dataId` is required and may be null.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, value| !value.is_null() || name == "dataId");
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
