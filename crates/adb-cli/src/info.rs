//! `adb info`.

use std::io::{self, Write};
use std::path::PathBuf;

use adb_engine::Info;
use adb_trace::Trace;

use crate::{SUCCESS, console, text};

/// Say what a trace holds
#[derive(clap::Args)]
#[command(before_help = "  adb info trace.adb\n  adb info trace.adb --json")]
pub struct Arguments {
    /// A file that `adb record` wrote
    trace: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let info = Info::of(&Trace::open(&self.trace)?);
        let mut output = io::stdout().lock();
        if self.json {
            console::write_json(&mut output, &info)?;
        } else {
            let mut page = console::page_for(&output);
            text::overview::info(&mut page, &info);
            page.write_to(&mut output)?;
        }
        output.flush()?;
        Ok(SUCCESS)
    }
}
