//! `adb diff`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use adb_engine::Session;
use adb_engine::diff::{Comparison, Options, Report};
use anyhow::ensure;

use crate::html::Html;
use crate::output::Output;
use crate::progress::Progress;
use crate::reading::Ceiling;
use crate::{FOUND_SOMETHING, SUCCESS, console};

/// Say where two runs first part, why, and what followed
#[derive(clap::Args)]
#[command(
    before_help = "  adb diff good.adb bad.adb\n  adb diff good.adb bad.adb --tui",
    after_help = "The exit status is 0 if the runs do not differ, 1 if they do, and 2 for trouble."
)]
pub struct Arguments {
    /// The trace to compare against, such as the good run
    a: PathBuf,
    /// The other trace
    b: PathBuf,
    /// Leave out what this regular expression matches in texts, and variables, keys and attributes of that name; may be given several times
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Count ids, times, durations, addresses and ports as differences too
    #[arg(long)]
    strict: bool,
    /// Also compare the lines outside any graph run, and the globals that they set
    #[arg(long)]
    outside: bool,
    /// Show every consequence in full
    #[arg(long)]
    all: bool,
    /// Find at most this many differences
    #[arg(long, value_name = "COUNT", default_value = "1000")]
    limit: NonZeroUsize,
    /// Print one JSON object for each difference, earliest first
    #[arg(long, conflicts_with = "all")]
    json: bool,
    /// Step through both runs side by side
    #[arg(long, conflicts_with_all = ["all", "json"])]
    tui: bool,
    /// Write a web page with the differences and both runs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["all", "json", "tui"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    page: Html,
    #[command(flatten)]
    ceiling: Ceiling,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let has_screen = io::stdin().is_terminal() && io::stdout().is_terminal() && !console::is_dumb();
        ensure!(has_screen || !self.tui, "--tui needs a terminal; leave it out to get text");
        ensure!(self.html.is_some() || self.page.max_size.is_none(), "--max-size is for a page; add --html FILE");
        let traces = [&*self.a, &self.b];
        let output = self.html.as_ref().map(|path| Output::create(path, &traces)).transpose()?;
        let options = Options {
            strict: self.strict,
            ignored: self.ignore.clone(),
            outside: self.outside,
            limit: self.limit.get(),
        };
        let comparison = compare(traces, &options, &self.ceiling)?;
        let status = if comparison.report().differences.is_empty() { SUCCESS } else { FOUND_SOMETHING };
        let shown = match output {
            Some(output) => self.page.write_comparison(output, traces, comparison),
            None if self.tui => adb_tui::run_side_by_side(comparison, console::allows_colour()).map_err(Into::into),
            None => self.print(comparison.report()).map_err(Into::into),
        };
        match shown {
            // The verdict stands even if its reader has gone.
            Err(error) if !console::is_closed_pipe(&error) => Err(error),
            _ => Ok(status),
        }
    }

    fn print(&self, report: &Report) -> io::Result<()> {
        let mut output = BufWriter::new(io::stdout().lock());
        if self.json {
            report.differences.iter().try_for_each(|difference| console::write_json(&mut output, difference))?;
            output.flush()?;
            let mut page = console::page_for(&io::stderr());
            adb_text::diff::summary(&mut page, report);
            return page.write_to(&mut io::stderr());
        }
        let mut page = console::page_for(&io::stdout());
        adb_text::diff::report(&mut page, report, [&self.a.to_string_lossy(), &self.b.to_string_lossy()], self.all);
        page.write_to(&mut output)?;
        output.flush()
    }
}

/// Opens two traces and compares them, showing progress.
pub fn compare(traces: [&Path; 2], options: &Options, ceiling: &Ceiling) -> anyhow::Result<Comparison> {
    ceiling.watch(&traces)?;
    let sessions = [Session::open(traces[0])?, Session::open(traces[1])?];
    let _progress = Progress::show("comparing", sessions[0].progress(), sessions[0].info().end);
    Ok(Comparison::new(sessions, options)?)
}
