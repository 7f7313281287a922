//! `adb check`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use adb_engine::{FindingKind, Findings, Session, Severity};

use crate::reading::Reading;
use crate::silencing::Silencing;
use crate::summary::command_on;
use crate::{FOUND_SOMETHING, SUCCESS, WRONG_CALL, console};

/// Say what looks wrong in a trace, where, and the usual fix
#[derive(clap::Args)]
#[command(
    before_help = "  adb check trace.adb\n  adb check trace.adb --ignore history-lost --json",
    after_help = kinds()
)]
pub struct Arguments {
    #[command(flatten)]
    trace: Reading,
    #[command(flatten)]
    silencing: Silencing,
    /// Print one JSON object for each finding
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let path = self.trace.begin()?;
        let mut session = Session::open(path)?;
        session.ignore_findings(self.silencing.with_settings(path)?);
        let all = session.findings()?;
        let status = match (all.count(Severity::Problem), all.unchecked.len()) {
            (1.., _) => FOUND_SOMETHING,
            (0, 1..) => WRONG_CALL,
            (0, 0) => SUCCESS,
        };
        match self.print(path, all).map_err(anyhow::Error::from) {
            // The verdict stands even if its reader has gone.
            Err(error) if !console::is_closed_pipe(&error) => Err(error),
            _ => Ok(status),
        }
    }

    fn print(&self, path: &Path, all: &Findings) -> io::Result<()> {
        let mut output = BufWriter::new(io::stdout().lock());
        if self.json {
            let mut page = console::page_for(&io::stderr());
            adb_text::findings::warnings(&mut page, all);
            page.write_to(&mut io::stderr())?;
            all.findings.iter().try_for_each(|finding| console::write_json(&mut output, finding))?;
        } else {
            let replay = command_on("replay", path) + &self.silencing.flags();
            let mut page = console::page_for(&io::stdout());
            adb_text::findings::report(&mut page, all, |finding| Some(format!("{replay} --at {}", finding.position)));
            page.write_to(&mut output)?;
        }
        output.flush()
    }
}

fn kinds() -> String {
    let mut page = adb_text::Page::new(false, None);
    adb_text::findings::kinds(&mut page, &FindingKind::all());
    format!(
        "The exit status is 1 if there is a problem; hints alone leave it 0.\nIt is 2 if a rule could not be checked.\n\n{}",
        page.into_text()
    )
}
