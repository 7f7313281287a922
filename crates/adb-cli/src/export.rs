//! `adb export`.

use std::io;
use std::path::{Path, PathBuf};

use adb_engine::{Info, Session};
use adb_export::otlp::{self, Endpoint};
use adb_text::units::count;
use anyhow::bail;
use clap::ValueEnum;

use crate::html::Html;
use crate::output::Output;
use crate::progress::Progress;
use crate::reading::Ceiling;
use crate::summary::command_on;
use crate::{FOUND_SOMETHING, SUCCESS, console, diff, siblings};

/// Write a trace as a web page, as JSON or for a tracing back end
#[derive(clap::Args)]
#[command(before_help = "  adb export trace.adb --format html -o trace.html\n  \
                         adb export trace.adb --format report -o report.json\n  \
                         adb export trace.adb --format otlp --endpoint http://localhost:4318")]
pub struct Arguments {
    /// A file that `adb record` wrote
    trace: PathBuf,
    /// A second trace, for a page of how the two differ
    other: Option<PathBuf>,
    /// What to make of it
    #[arg(long, value_enum)]
    format: Format,
    /// The file to write, which appears whole or not at all [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    ceiling: Ceiling,
    #[command(flatten, next_help_heading = "With --format html")]
    html: Html,
    #[command(flatten, next_help_heading = "With --format otlp")]
    otlp: Otlp,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// One web page that needs nothing else, with the graph, the prompts, the findings and line stepping
    Html,
    /// A line of JSON for each run, with its nodes and the edges that it took
    Report,
    /// A line of JSON for each start and end of a run, each node, and each model and tool call
    Events,
    /// OpenTelemetry spans in the GenAI conventions
    Otlp,
}

#[derive(clap::Args)]
struct Otlp {
    /// Send the spans to this OTLP/HTTP server; without it nothing is sent anywhere
    #[arg(long, value_name = "URL", conflicts_with = "output")]
    endpoint: Option<String>,
    /// Add a header to those in OTEL_EXPORTER_OTLP_HEADERS; may be given several times
    #[arg(long = "header", value_name = "NAME=VALUE", requires = "endpoint")]
    headers: Vec<String>,
    /// How often to send a batch again while the server is busy or out of reach
    #[arg(long, value_name = "N", default_value_t = 5, requires = "endpoint")]
    retries: u32,
    /// Include prompts, replies, inputs and outputs
    #[arg(long)]
    content: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        if self.format != Format::Otlp && (self.otlp.endpoint.is_some() || self.otlp.content) {
            bail!("--endpoint and --content are for spans; use --format otlp, or leave them out");
        }
        if self.format != Format::Html && self.html.max_size.is_some() {
            bail!("--max-size is for a page; use --format html, or leave it out");
        }
        let endpoint = self.otlp.endpoint.as_ref().map(|url| Endpoint::new(url, &self.otlp.headers, self.otlp.retries));
        let (endpoint, path) = (endpoint.transpose()?, &*self.trace);
        if let Some(other) = &self.other {
            return self.compare([path, other]);
        }
        self.ceiling.watch(&[path])?;
        let mut session = Session::open(path)?;
        let info = session.info();
        console::warn_about(&info);
        self.warn_if_empty(&info);
        let format = self.format.to_possible_value().map(|format| format!(" --format {}", format.get_name()));
        siblings::mention(&siblings::of(path, &info), "export", &format.unwrap_or_default());
        if let Some(endpoint) = endpoint {
            return send(&session, &self.otlp.options(path)?, &endpoint);
        }

        let mut output = self.create_output(&[path])?;
        // Output to a terminal is its own progress, and a pager at the end of a pipe would be drawn over.
        let has_progress = output.is_on_disk() && self.format != Format::Html;
        let _progress = has_progress.then(|| Progress::show("exporting", session.progress(), info.end));
        match self.format {
            Format::Html => return self.html.write_trace(output, path, &mut session).map(|()| SUCCESS),
            Format::Report => adb_export::write_report(&session, &mut output)?,
            Format::Events => adb_export::write_events(&session, &mut output)?,
            Format::Otlp => otlp::write(&session, &self.otlp.options(path)?, &mut output)?,
        }
        output.finish()?;
        Ok(SUCCESS)
    }

    fn compare(&self, traces: [&Path; 2]) -> anyhow::Result<i32> {
        if self.format != Format::Html {
            bail!("only --format html takes two traces; export each by itself, or use `adb diff --json`");
        }
        let output = self.create_output(&traces)?;
        let comparison = diff::compare(traces, &Default::default(), &self.ceiling)?;
        self.html.write_comparison(output, traces, comparison).map(|()| SUCCESS)
    }

    fn create_output(&self, traces: &[&Path]) -> anyhow::Result<Output> {
        Output::create(self.output.as_deref().unwrap_or("-".as_ref()), traces)
    }

    fn warn_if_empty(&self, info: &Info) {
        let has_calls = info.model_calls + info.tool_calls > 0;
        match self.format {
            _ if info.runs > 0 => {}
            Format::Report if has_calls => console::say("no graph ran, so the report is empty; try --format events"),
            Format::Report | Format::Events | Format::Otlp if !has_calls => console::say("no graph, model or tool ran"),
            _ => {}
        }
    }
}

impl Otlp {
    fn options(&self, trace: &Path) -> io::Result<otlp::Options> {
        let file = std::path::absolute(trace)?;
        let (command, host) = (command_on("replay", &file), host_name());
        Ok(otlp::Options { content: self.content, file: file.display().to_string(), command, host })
    }
}

fn send(session: &Session, options: &otlp::Options, endpoint: &Endpoint) -> anyhow::Result<i32> {
    let progress = Progress::show("sending", session.progress(), session.info().end);
    let delivery = otlp::send(session, options, endpoint, &|notice| progress.say(notice))?;
    drop(progress);
    let sent = format!("{} took {}", endpoint.name(), count(delivery.accepted, "span"));
    if delivery.rejected == 0 {
        console::say(&sent);
        return Ok(SUCCESS);
    }
    console::say(&format!("{sent} and rejected {}, which sending again would not change", delivery.rejected));
    Ok(FOUND_SOMETHING)
}

fn host_name() -> Option<String> {
    rustix::system::uname().nodename().to_str().ok().map(Into::into)
}
