//! The program's output, which goes to the editor once, when the cursor first passes it.

use adb_engine::live::Edition;
use adb_engine::{ProgramState, Session};
use adb_text::units::count;
use serde_json::json;

use crate::client::{Client, text_of};
use crate::error::Result;

/// How many pieces of output one move sends, of which the last are kept.
const MOST: usize = 2000;

#[derive(Default)]
pub struct Printed {
    /// How many pieces have been dealt with.
    passed: usize,
    /// The end of what was written past the recorder.
    unrecorded: String,
    seen: (Edition, u64),
    /// The process whose exit has been told.
    exited: Option<u32>,
}

impl Printed {
    pub fn catch_up(&mut self, session: &Session, client: &mut Client<'_>) -> Result<()> {
        let (edition, position) = std::mem::replace(&mut self.seen, (session.edition(), session.position()));
        if (edition, position) == self.seen {
            return Ok(());
        } else if edition.file != session.edition().file {
            self.passed = 0;
        }
        let printed = session.printed()?;
        let first = self.passed.max(printed.count.saturating_sub(MOST));
        if first > self.passed {
            let left_out = count(first - self.passed, "earlier piece");
            client.print("console", &format!("({left_out} of output left out; `output` shows them)\n"));
        }
        for index in first..printed.count {
            let output = printed.item(session, index)?;
            match (output.stream.as_str(), output.certainty.certain) {
                (stream @ ("stdout" | "stderr"), true) => client.print(stream, &output.text),
                _ => client.print("stderr", &text_of(|page| adb_text::events::output(page, &[output]))),
            }
        }
        self.passed = self.passed.max(printed.count);
        let unrecorded = session.unrecorded_output();
        client.print("stdout", unrecorded.strip_prefix(&self.unrecorded).unwrap_or(&unrecorded));
        self.unrecorded = unrecorded;
        Ok(())
    }

    /// The session goes on as a replay, so no `terminated` follows.
    pub fn tell_exit(&mut self, session: &Session, client: &mut Client<'_>) {
        if let Some(program) = session.program().filter(|program| program.state == ProgramState::Ended)
            && self.exited.replace(program.pid) != Some(program.pid)
            && let Some(status) = session.info().exit_code
        {
            client.tell("exited", json!({"exitCode": status}));
        }
    }
}
