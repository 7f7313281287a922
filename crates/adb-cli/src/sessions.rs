//! `adb sessions`.

use std::io::{self, Write};
use std::path::Path;

use adb_text::units::shell_word;
use adb_text::{FAINT, NAME, PLAIN, STRONG, WARNING, widest};
use adb_trace::Trace;
use serde::Serialize;

use crate::live::{Listed, sessions};
use crate::{SUCCESS, console};

/// List your recordings in progress, for `adb attach`
#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object for each
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row {
    pid: u32,
    /// `free`, `debugged` or `silent`.
    state: &'static str,
    trace: Option<String>,
    command: Vec<String>,
}

impl Row {
    fn of(Listed { pid, greeting }: Listed) -> Self {
        let Some(greeting) = greeting else { return Self { pid, state: "silent", trace: None, command: Vec::new() } };
        // The trace has it without its secrets.
        let command = Trace::open(Path::new(&greeting.trace)).map(|trace| trace.metadata().command.clone());
        let state = if greeting.is_taken { "debugged" } else { "free" };
        Self { pid, state, trace: Some(greeting.trace.to_string_lossy().into()), command: command.unwrap_or_default() }
    }
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let (rows, mut output) = (Vec::from_iter(sessions()?.into_iter().map(Row::of)), io::stdout().lock());
        if self.json {
            rows.iter().try_for_each(|row| console::write_json(&mut output, row))?;
            return Ok(output.flush().map(|()| SUCCESS)?);
        }
        let (mut page, width) =
            (console::page_for(&io::stdout()), widest(rows.iter().map(|row| format!("{}  ", row.pid))));
        for Row { pid, state, trace, command } in &rows {
            let remark = match *state {
                "debugged" => "  (has a debugger)",
                "silent" => "(does not answer; it may be suspended)",
                _ => "",
            };
            page.put(STRONG, pid.to_string()).tab(width).put(NAME, trace.as_deref().unwrap_or_default());
            page.put(WARNING, remark).end().tab(width);
            page.fit(FAINT, &Vec::from_iter(command.iter().map(|word| shell_word(word))).join(" "), 0).end();
        }
        if rows.is_empty() {
            page.wrap(
                PLAIN,
                "Nothing is being recorded. `adb record -- COMMAND` starts a recording that can be joined.",
            );
        }
        Ok(page.write_to(&mut output).map(|()| SUCCESS)?)
    }
}
