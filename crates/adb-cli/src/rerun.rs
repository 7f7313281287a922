//! `adb rerun`. The serving itself is done in the program's process, by `adb._rerun`.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use adb_engine::diff::Options;
use adb_engine::{Edit, Session};
use adb_text::units::shell_word;
use adb_trace::Position;
use anyhow::ensure;
use clap::{ArgGroup, ValueEnum};

use crate::reading::Ceiling;
use crate::record::{Job, Launch, Recorded};
use crate::summary::{argument, command_on};
use crate::{FOUND_SOMETHING, SUCCESS, console, diff};

const OWN_FLAGS: [&str; 6] = ["--on-miss", "--live-tool", "--at", "--set", "--reply", "--tool-result"];

/// Run today's code with the model and tool answers of a trace
#[derive(clap::Args)]
#[command(
    before_help = "  adb rerun trace.adb agent.py\n  adb rerun trace.adb --at 64 --set verdict=spam agent.py",
    override_usage = "adb rerun TRACE [OPTIONS] SCRIPT [ARG]...\n       adb rerun TRACE [OPTIONS] -m MODULE [ARG]...",
    after_help = "Everything after the script or the module is the program's.\n\
                  Clocks, randomness, files and HTTP calls outside models and tools are not served: they happen for real.\n\
                  The trace's replies drive your code, so rerun a stranger's only where that can do no harm.",
    group = ArgGroup::new("edit").args(["set", "reply", "tool_result"]).requires("at")
)]
pub struct Arguments {
    /// The trace whose answers are served
    trace: PathBuf,
    /// Where to write the new trace [default: STEM.rerun.adb]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to do about a call that the trace lacks
    #[arg(long, value_name = "POLICY", default_value = "stop")]
    on_miss: OnMiss,
    /// Run this tool for real; may be given several times
    #[arg(long, value_name = "NAME")]
    live_tool: Vec<String>,
    /// Fork at this position of the trace
    #[arg(long, value_name = "POSITION", requires = "edit", value_parser = parse_position)]
    at: Option<Position>,
    /// Have the node there write this; VALUE is JSON, a Python literal or text; may be given several times
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_write)]
    set: Vec<String>,
    /// Have the model there reply with this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reply: Option<String>,
    /// Have the tool there return this
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    tool_result: Option<String>,
    #[command(flatten)]
    launch: Launch,
    #[command(flatten)]
    ceiling: Ceiling,
}

#[derive(Clone, Copy, ValueEnum)]
enum OnMiss {
    /// Stop, and show how it differs from the nearest recorded call
    Stop,
    /// Make the call for real, and say so
    Live,
    /// Serve the nearest recorded call's answer, and say so
    Nearest,
}

type Settings = Vec<(&'static str, OsString)>;

impl Arguments {
    pub fn run(self, python: Option<PathBuf>) -> anyhow::Result<i32> {
        let output = self.output.clone().unwrap_or_else(|| self.trace.with_extension("rerun.adb"));
        let is_the_source =
            output.canonicalize().is_ok_and(|new| self.trace.canonicalize().is_ok_and(|old| old == new));
        ensure!(!is_the_source, "{} is the trace to rerun; give -o another file", output.display());
        let job = Job { settings: self.settings()?, purpose: Some("rerun"), ..Job::to(&output) };
        let is_own = |word: &&OsString| {
            word.to_str().and_then(|it| it.split('=').next()).is_some_and(|it| OWN_FLAGS.contains(&it))
        };
        if let Some(flag) = self.launch.words().find(is_own) {
            console::say(&format!(
                "{} goes to the program; if it is meant for adb, put it before the script",
                flag.display()
            ));
        }
        let Recorded { ending, trace, was_stopped } = self.launch.record(&job, python)?;
        if !was_stopped && ending.exit_code() >= 0 && trace.exists() {
            // The program's status stands, whatever becomes of this.
            self.compare_with(&trace).unwrap_or_else(|error| console::say(&error.to_string()));
        }
        // The program may have swallowed the exception.
        Ok(match ending.imitate() {
            SUCCESS if was_stopped => FOUND_SOMETHING,
            status => status,
        })
    }

    /// Whatever can be refused is refused here, before the program starts.
    fn settings(&self) -> anyhow::Result<Settings> {
        let session = Session::open(&self.trace)?;
        let (info, name) = (session.info(), self.trace.display());
        ensure!(
            !info.dropped.messages,
            "{name} was shared without its messages, so it has no answers; ask for a copy that has them"
        );
        console::warn_about(&info);
        let policy = self.on_miss.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default();
        let mut settings = vec![
            ("rerun", std::path::absolute(&self.trace)?.into()),
            ("rerun_name", self.trace.clone().into()),
            ("on_miss", policy),
        ];
        settings.extend(self.live_tool.iter().map(|name| ("live_tool", name.into())));
        if let Some(position) = self.at {
            settings.extend(self.fork(&session, position)?);
        }
        Ok(settings)
    }

    fn fork(&self, session: &Session, position: Position) -> anyhow::Result<Settings> {
        let (edit, values) = match (&self.reply, &self.tool_result) {
            (Some(text), _) => (Edit::Reply, std::slice::from_ref(text)),
            (_, Some(value)) => (Edit::ToolResult, std::slice::from_ref(value)),
            _ => (Edit::Set, &self.set[..]),
        };
        let ((id, span), [flag, _]) = (session.fork_point(position, edit)?, edit.usage());
        let flags = Vec::from_iter(values.iter().map(|value| format!("{flag} {}", shell_word(value))));
        let description = format!("{} for `{}` at @{}", flags.join(" "), span.name, span.start);
        let mut settings = vec![("fork_span", id.0.to_string().into()), ("fork", description.replace('\0', "").into())];
        settings.extend(values.iter().map(|value| ("fork_value", value.into())));
        Ok(settings)
    }

    fn compare_with(&self, new: &Path) -> anyhow::Result<()> {
        let comparison = diff::compare([&self.trace, new], &Options::default(), &self.ceiling)?;
        let mut page = console::page_for(&io::stderr());
        let command = format!("{} {}", command_on("diff", &self.trace), argument(new));
        adb_text::diff::briefly(&mut page, comparison.report(), &command);
        Ok(page.write_to(&mut io::stderr())?)
    }
}

fn parse_position(text: &str) -> Result<Position, &'static str> {
    adb_engine::parse_position(text).ok_or("give a position; in a replay, `rerun` prints the whole command")
}

fn parse_write(text: &str) -> Result<String, &'static str> {
    text.split_once('=').filter(|(key, _)| !key.is_empty()).map(|_| text.into()).ok_or("write it as KEY=VALUE")
}
