//! `adb events`.

use std::io::{self, BufWriter, Write};

use adb_engine::{Fields, Session};
use adb_trace::EventKind;

use crate::reading::Reading;
use crate::{SUCCESS, console};

/// List a trace's events: nodes, state, calls and output
#[derive(clap::Args)]
#[command(before_help = "  adb events trace.adb\n  adb events trace.adb --kind tool_start,tool_end --values")]
pub struct Arguments {
    #[command(flatten)]
    trace: Reading,
    /// List only the events of these kinds
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',', value_parser = adb_engine::event_kind)]
    kinds: Vec<EventKind>,
    /// Show every field of each event
    #[arg(long)]
    values: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let mut session = Session::open(self.trace.begin()?)?;
        let mut page = console::page_for(&io::stdout());
        let mut output = BufWriter::new(io::stdout().lock());
        let fields = match (self.values, self.json) {
            (true, _) => Fields::All,
            (false, true) => Fields::None,
            (false, false) => Fields::Principal,
        };
        if !self.json {
            session.shorten_values(adb_text::PREVIEW_LENGTH);
        }
        let info = session.info();
        console::warn_about(&info);
        for event in session.events(&self.kinds, fields) {
            if self.json {
                console::write_json(&mut output, &event?)?;
            } else {
                adb_text::events::row(&mut page, &event?, info.end, fields);
                page.write_to(&mut output)?;
            }
        }
        output.flush()?;
        Ok(SUCCESS)
    }
}
