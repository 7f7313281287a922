//! `adb share`.

mod markdown;
mod patterns;
mod workshop;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use adb_engine::{Info, Session, Sharing};
use adb_text::{overview, units};
use adb_trace::Position;
use anyhow::ensure;

use self::patterns::Pattern;
use self::workshop::Workshop;
use crate::front::state_folder;
use crate::output::Output;
use crate::progress::Progress;
use crate::reading::Reading;
use crate::replay::parse_position;
use crate::settings::{Settings, folders_near};
use crate::silencing::Silencing;
use crate::{SUCCESS, console, siblings};

/// The largest attachment that GitHub takes.
const ATTACHMENT_BYTES: u64 = 25_000_000;

/// Make a zip of a trace for a bug report, and Markdown to paste
#[derive(clap::Args)]
#[command(
    before_help = "  adb share trace.adb\n  adb share trace.adb --run 2 --no-messages --redact email > report.md",
    after_help = "The copy is always searched for secrets again. The trace itself is not changed."
)]
pub struct Arguments {
    #[command(flatten)]
    trace: Reading,
    /// Write the zip here [default: TRACE.zip]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Keep only this graph run, as `runs` numbers them; may be given several times
    #[arg(long = "run", value_name = "N", value_delimiter = ',')]
    runs: Vec<usize>,
    /// Drop the lines of code with their variables and source, and keep the graph's events
    #[arg(long)]
    no_lines: bool,
    /// Drop the text of the source files
    #[arg(long)]
    no_source: bool,
    /// Drop the text of messages, tool calls and tool results, and any other text that has a word of them
    #[arg(long)]
    no_messages: bool,
    /// Also redact `email` addresses, or what this regular expression matches; may be given several times
    #[arg(long = "redact", value_name = "PATTERN", value_parser = Pattern::parse)]
    patterns: Vec<Pattern>,
    /// Add a bookmark to those set on the full screen; may be given several times
    #[arg(long = "bookmark", value_name = "POSITION[=NOTE]", value_parser = parse_bookmark)]
    bookmarks: Vec<(Position, String)>,
    /// Leave out the bookmarks that were set before
    #[arg(long)]
    no_bookmarks: bool,
    #[command(flatten)]
    silencing: Silencing,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let path = self.trace.begin()?;
        let mut original = Session::open(path)?;
        let zip = self.output.clone().unwrap_or_else(|| path.with_added_extension("zip"));
        let mut output = Output::replacing(&zip, &[path], adb_trace::is_shared_zip)?;
        ensure!(output.is_file(), "{} is no ordinary file; give -o a name such as bug.zip", zip.display());

        let (workshop, before) = (Workshop::new()?, original.info());
        let patterns = Vec::from_iter(self.patterns.iter().map(|pattern| pattern.expression.clone()));
        let redactor = Settings::find(&folders_near(Path::new("."), Some(path)))?.redactor_with(&patterns)?;
        let (matched, siblings) = (redactor.matched(), siblings::of(path, &before));
        let progress = Progress::show("copying", original.progress(), before.end);
        original.share(&workshop.trace(), self.sharing(&before)?, redactor)?;
        drop(original);

        // All that is printed comes from the copy, so it tells nothing that was dropped or redacted.
        let mut copy = Session::open(&workshop.trace())?;
        let info = copy.info();
        if let Some((position, _)) = self.bookmarks.iter().find(|(at, _)| !info.bookmarks.contains_key(at)) {
            anyhow::bail!("position {position} is outside the runs that are kept; bookmark one inside them");
        }
        copy.ignore_findings(self.silencing.with_settings(path)?);
        let name = zip.file_name().unwrap_or_default().to_string_lossy();
        let (runs, stop) = (copy.itineraries()?, copy.last_stop()?);
        let report = markdown::report(&name, &info, &runs, copy.findings()?, stop.as_ref(), siblings.len());
        adb_trace::zip(&workshop.trace(), &format!("{}.adb", stem(&name)), &mut output)?;
        output.finish()?;
        drop(progress);

        tell(&zip, zip.metadata()?.len(), &before, &info);
        patterns::warn(&self.patterns, &matched);
        siblings::mention(&siblings, "share", &self.cuts());
        io::stdout().write_all(report.as_bytes())?;
        Ok(SUCCESS)
    }

    /// The flags that keep things private, as they are typed. Another file of the recording needs them as much.
    fn cuts(&self) -> String {
        let flags =
            [(self.no_lines, " --no-lines"), (self.no_source, " --no-source"), (self.no_messages, " --no-messages")];
        let patterns = self.patterns.iter().map(|pattern| format!(" --redact={}", units::shell_word(&pattern.typed)));
        flags.into_iter().filter(|&(is_given, _)| is_given).map(|(_, flag)| flag.to_owned()).chain(patterns).collect()
    }

    fn sharing(&self, info: &Info) -> anyhow::Result<Sharing> {
        let mut bookmarks = BTreeMap::new();
        if !self.no_bookmarks {
            bookmarks.extend(info.bookmarks.clone());
            match state_folder().map(|folder| adb_tui::saved_bookmarks(&folder, info)).transpose() {
                Ok(saved) => bookmarks.extend(saved.unwrap_or_default()),
                Err(error) => console::say(&format!("warning: the saved bookmarks are left out: {error}")),
            }
        }
        for (position, note) in &self.bookmarks {
            let Info { path, end, .. } = info;
            ensure!(position <= end, "{path} has no position {position}; give --bookmark a number from 0 to {end}");
            bookmarks.insert(*position, note.clone());
        }
        let Self { no_lines, no_source, no_messages, .. } = *self;
        Ok(Sharing { runs: self.runs.clone(), no_lines, no_source, no_messages, bookmarks })
    }
}

/// Says what was written, and what its reader will see.
fn tell(zip: &Path, bytes: u64, before: &Info, info: &Info) {
    let mut lines = vec![format!("wrote {} ({}): {}.", zip.display(), units::size(bytes), overview::contents(info))];
    let has_source = !info.dropped.source && !info.sources.is_empty();
    let inside = [
        has_source.then(|| units::count(info.sources.len(), "source file")),
        (info.line_steps > 0).then(|| "the values of variables".into()),
        Some(if info.dropped.messages { "state" } else { "prompts, replies, tool results, state and output" }.into()),
        (!info.bookmarks.is_empty()).then(|| units::count(info.bookmarks.len(), "bookmark")),
        Some("the command line and paths".into()),
    ];
    lines.push(format!("Inside: {}.", Vec::from_iter(inside.into_iter().flatten()).join("; ")));
    lines.extend(overview::dropped(info).map(|dropped| format!("Dropped: {dropped}.")));
    let (all, earlier) = (info.redactions.unwrap_or(0), before.redactions.unwrap_or(0));
    lines.push(format!(
        "Secrets: {earlier} redacted before, and {} more by this scan. Personal data stays, unless --redact or \
         --no-messages removes it.",
        all.saturating_sub(earlier)
    ));
    console::say(&lines.join("\n"));
    if info.unscrubbed {
        console::say(
            "warning: a secret may remain in it: one was recognised late, and the program was killed before the scrub; \
             name it with --redact",
        );
    }
    if bytes > ATTACHMENT_BYTES {
        let flags = [
            (info.dropped.all_but_runs.len() != 1).then_some("--run N"),
            info.lines.then_some("--no-lines"),
            (!info.dropped.messages).then_some("--no-messages"),
        ];
        let remedy = match Vec::from_iter(flags.into_iter().flatten()).join(", ") {
            flags if flags.is_empty() => "send it another way".into(),
            flags => format!("these make it smaller: {flags}"),
        };
        console::say(&format!("warning: GitHub takes no attachment over 25 MB; {remedy}"));
    }
}

/// A zip's name without what says that it is a zipped trace.
fn stem(name: &str) -> &str {
    name.trim_end_matches(".zip").trim_end_matches(".gz").trim_end_matches(".adb")
}

fn parse_bookmark(text: &str) -> Result<(Position, String), &'static str> {
    let (position, note) = text.split_once('=').unwrap_or((text, ""));
    let position =
        parse_position(position.trim()).map_err(|_| "give a position and a note, as in '120=wrong total'")?;
    Ok((position, note.into()))
}
