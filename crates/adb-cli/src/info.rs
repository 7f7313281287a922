//! `adb info`.

use std::io::{self, Write};

use adb_engine::Info;
use adb_trace::Trace;

use crate::reading::Reading;
use crate::{SUCCESS, console};

/// Say what a trace holds, after checking it for damage
#[derive(clap::Args)]
#[command(before_help = "  adb info trace.adb\n  adb info trace.adb --json")]
pub struct Arguments {
    #[command(flatten)]
    trace: Reading,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let trace = Trace::open(self.trace.begin()?)?;
        trace.verify()?;
        let info = Info::of(&trace);
        let mut output = io::stdout().lock();
        if self.json {
            console::write_json(&mut output, &info)?;
        } else {
            let mut page = console::page_for(&output);
            adb_text::overview::info(&mut page, &info);
            page.write_to(&mut output)?;
        }
        output.flush()?;
        Ok(SUCCESS)
    }
}
