//! `adb doctor`: it records a small graph, and sees what has reached the trace.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adb_engine::Info;
use adb_text::units::shell_word;
use adb_text::{BAD, GOOD, PLAIN, WARNING};
use adb_trace::{EventKind, Trace};
use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::record::{Job, Launch, Recording};
use crate::{FOUND_SOMETHING, SUCCESS, android, console};

const PROBE: &str = include_str!("probe.py");

/// The places at which LangGraph and LangChain are tapped, each with the events that show that it works.
const SEAMS: [(&str, &[EventKind]); 8] = {
    use EventKind::*;
    [
        ("runs", &[RunStart, RunEnd]),
        ("state", &[Checkpoint, Writes]),
        ("nodes", &[NodeStart, NodeReturn, NodeEnd]),
        ("retries", &[NodeRetry]),
        ("routers", &[ChainStart, ChainEnd]),
        ("models", &[LlmStart, LlmEnd]),
        ("tools", &[ToolStart, ToolEnd]),
        ("store", &[StoreWrite]),
    ]
};

/// Check that adb can record here, and is the `adb` on your path
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if something is wrong. Put the output in a bug report.")]
pub struct Arguments {
    /// The interpreter to check: a path, a name on PATH, or a virtual environment's folder
    #[arg(long, value_name = "PYTHON")]
    python: Option<PathBuf>,
    /// Print one JSON object for each check
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Check {
    subject: String,
    verdict: Verdict,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Ok,
    Note,
    Problem,
}

/// What the probe prints.
#[derive(Deserialize)]
struct Interpreter {
    executable: String,
    fast_paths: BTreeMap<String, bool>,
}

fn check(subject: &str, verdict: Verdict, text: impl Into<String>) -> Check {
    Check { subject: subject.into(), verdict, text: text.into() }
}

impl Arguments {
    pub fn run(self, python: Option<PathBuf>) -> anyhow::Result<i32> {
        let mut checks = vec![check("adb", Verdict::Ok, env!("CARGO_PKG_VERSION"))];
        checks.extend(
            self.record_probe(python)
                .unwrap_or_else(|error| vec![check("Python", Verdict::Problem, error.to_string())]),
        );
        checks.push(check_name());
        let mut page = console::page_for(&io::stdout());
        for check in &checks {
            let (style, word) = match check.verdict {
                _ if self.json => {
                    console::write_json(&mut io::stdout(), check)?;
                    continue;
                }
                Verdict::Ok => (GOOD, "ok"),
                Verdict::Note => (WARNING, "note"),
                Verdict::Problem => (BAD, "problem"),
            };
            page.put(style, word).tab(9).put(PLAIN, &check.subject).tab(21).wrap(PLAIN, &check.text);
        }
        page.write_to(&mut io::stdout())?;
        Ok(if checks.iter().any(|check| check.verdict == Verdict::Problem) { FOUND_SOMETHING } else { SUCCESS })
    }

    fn record_probe(&self, python: Option<PathBuf>) -> anyhow::Result<Vec<Check>> {
        let folder = tempfile::tempdir().context("cannot create a temporary folder; set TMPDIR to a writable one")?;
        let (script, trace) = (folder.path().join("adb_probe.py"), folder.path().join("probe.adb"));
        std::fs::write(&script, PROBE)?;
        let mut recording = Recording::default();
        recording.python.clone_from(&self.python);
        let launch = Launch { recording, module: Vec::new(), script: vec![script.into()] };
        let stage = launch.prepare(&Job { purpose: Some("record"), ..Job::to(&trace) }, python)?;
        let mut command = Command::new(&stage.program.path);
        command.args(&stage.program.words[1..]).env_clear().envs(&stage.program.environment).stdin(Stdio::null());
        // The probe is nothing to send to a tracing service.
        command.envs(
            ["LANGSMITH", "LANGCHAIN"]
                .iter()
                .flat_map(|it| [format!("{it}_TRACING"), format!("{it}_TRACING_V2")])
                .map(|it| (it, "false")),
        );
        let output = command.output().map_err(|cause| stage.program.cannot_run(&cause))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint = complaint.lines().next_back().unwrap_or("it said nothing").trim_start_matches("adb: ");
        let interpreter = output.stdout.split(|&byte| byte == b'\n').find_map(|line| serde_json::from_slice(line).ok());
        let mut checks = check_trace(&interpreter.with_context(|| complaint.to_owned())?, &trace)?;
        checks.extend(
            (!output.status.success())
                .then(|| check("LangGraph", Verdict::Problem, format!("a small graph fails: {complaint}"))),
        );
        Ok(checks)
    }
}

fn check_trace(Interpreter { executable, fast_paths }: &Interpreter, trace: &Path) -> anyhow::Result<Vec<Check>> {
    let trace = Trace::open(trace)?;
    let info = Info::of(&trace);
    let mut checks =
        vec![check("Python", Verdict::Ok, format!("{} at {executable}, on {}", info.python_version, info.platform))];
    checks.push(match info.line_steps {
        0 => check(
            "lines",
            Verdict::Problem,
            "none was recorded; see that no other tracer or debugger starts with Python",
        ),
        _ => check("lines", Verdict::Ok, "are recorded with their values"),
    });
    checks.extend(fast_paths.iter().map(|(name, &works)| match works {
        true => check("fast path", Verdict::Ok, name),
        false => check("fast path", Verdict::Note, format!("no {name} here, so recording is slower")),
    }));
    let Some(version) = info.packages.get("langgraph") else {
        checks.push(check(
            "LangGraph",
            Verdict::Note,
            "is not installed there; install adb in your agent's environment",
        ));
        return Ok(checks);
    };
    let core = info.packages.get("langchain-core").map(|version| format!(", with langchain-core {version}"));
    checks.push(check("LangGraph", Verdict::Ok, format!("{version}{}", core.unwrap_or_default())));
    let seen =
        Vec::from_iter(trace.chunks(0..trace.end()).flat_map(|chunk| &chunk.summary().events).map(|&(kind, _)| kind));
    let (working, broken): (Vec<_>, Vec<_>) =
        SEAMS.iter().partition(|(_, kinds)| kinds.iter().all(|it| seen.contains(it)));
    for (seams, verdict, remark) in
        [(working, Verdict::Ok, ""), (broken, Verdict::Problem, " are not recorded; try a newer adb")]
    {
        let names = Vec::from_iter(seams.iter().map(|&&(name, _)| name)).join(", ");
        checks.extend((!seams.is_empty()).then(|| check("seams", verdict, names + remark)));
    }
    checks.extend(info.gaps.iter().map(|gap| check("seams", Verdict::Problem, &gap.reason)));
    Ok(checks)
}

fn check_name() -> Check {
    const OTHER_NAMES: &str = "`adb-timetravel` and `python -m adb` are this one";
    let all = android::on_the_path();
    let (verdict, text) = match all.iter().position(|path| android::is_androids(path)) {
        Some(0) => (Verdict::Problem, format!("Android's {} shadows this one; {OTHER_NAMES}", all[0].display())),
        Some(later) => (
            Verdict::Note,
            format!("this one shadows Android's, so run that as {}", shell_word(&all[later].to_string_lossy())),
        ),
        None if all.is_empty() => (Verdict::Note, format!("no `adb` is on your PATH; {OTHER_NAMES}")),
        None => (Verdict::Ok, format!("`adb` is {}, and Android's is not on your PATH", all[0].display())),
    };
    check("name", verdict, text)
}
