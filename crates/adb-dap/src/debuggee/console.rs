//! Hovers, watches, and the debug console, which takes every command of the prompt.

use adb_engine::Reply;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Debuggee;
use crate::client::{Client, Manner, text_of};
use crate::error::Result;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evaluation {
    expression: String,
    frame_id: Option<usize>,
    context: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Typing {
    text: String,
    column: usize,
    frame_id: Option<usize>,
}

impl Debuggee {
    pub(super) fn evaluate(&mut self, client: &mut Client<'_>, evaluation: Evaluation) -> Result<Value> {
        let Evaluation { expression, frame_id, context } = evaluation;
        let frame = self.select_by_id(frame_id)?;
        let result = match context.as_deref() {
            Some("repl") if adb_engine::is_command(&expression) => self.obey(client, &expression)?,
            Some("clipboard") => self.whole_value(&expression)?,
            _ => return self.value_of(&expression, frame),
        };
        Ok(json!({"result": result, "variablesReference": 0}))
    }

    fn obey(&mut self, client: &mut Client<'_>, command: &str) -> Result<String> {
        let standing = |debuggee: &Self| (debuggee.session.position(), debuggee.state());
        let (before, reply) = (standing(self), self.session.execute(command)?);
        match reply {
            Reply::Quit {} => client.tell("terminated", Value::Null),
            Reply::Moved(_) => self.tell_standing(client, &reply)?,
            _ if standing(self) != before => self.tell_standing(client, &reply)?,
            _ => self.breakpoints.tell_changes(&self.session, client),
        }
        Ok(text_of(|page| adb_text::reply(page, &reply)).trim_end().into())
    }

    /// The protocol counts columns in UTF-16.
    pub(super) fn completions(&mut self, manner: Manner, Typing { text, column, frame_id }: Typing) -> Result<Value> {
        self.select_by_id(frame_id)?;
        let typed = Vec::from_iter(text.encode_utf16().take(column.saturating_sub(manner.first_column())));
        let typed = String::from_utf16_lossy(&typed);
        let prefixes = if adb_engine::is_command(&typed) && typed.contains(' ') { &[""][..] } else { &["", "print "] };
        let mut targets = Vec::new();
        for line in prefixes.iter().map(|prefix| format!("{prefix}{typed}")) {
            let found = self.session.complete(&line);
            let length = line[found.start..].encode_utf16().count();
            targets.extend(found.candidates.iter().map(|label| json!({"label": label, "length": length})));
        }
        Ok(json!({"targets": targets}))
    }
}
