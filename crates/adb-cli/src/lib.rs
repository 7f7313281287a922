//! The `adb` command, as a library so that the Python extension can run it too.

mod android;
mod attach;
mod check;
mod completions;
mod console;
mod dap;
mod diff;
mod doctor;
mod events;
mod export;
mod front;
mod glance;
mod html;
mod info;
mod live;
mod mcp;
mod output;
mod progress;
mod reading;
mod record;
mod replay;
mod rerun;
mod run;
mod sessions;
pub mod settings;
mod share;
mod siblings;
mod silencing;
mod summary;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

pub use crate::summary::summary;

const SUCCESS: i32 = 0;
/// A replay command failed, or a check found a problem.
const FOUND_SOMETHING: i32 = 1;
/// The call was wrong, or the trace cannot be read.
const WRONG_CALL: i32 = 2;

/// With the commands, it fits a screen of 80 by 24.
const HELP: &str = "  adb record agent.py     run a LangGraph agent and write trace.adb
  adb replay trace.adb    step through it, forward and backward

Commands:
{subcommands}

`adb COMMAND --help` says more, and `adb --version` which adb this is.
";

/// A record-and-replay time-travel debugger for LangGraph agents
#[derive(Parser)]
#[command(name = "adb", version, help_template = HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Record(record::Arguments),
    Replay(replay::Arguments),
    Run(run::Arguments),
    Attach(attach::Arguments),
    Sessions(sessions::Arguments),
    Check(check::Arguments),
    Diff(diff::Arguments),
    Rerun(rerun::Arguments),
    Info(info::Arguments),
    Events(events::Arguments),
    Export(export::Arguments),
    Share(share::Arguments),
    Dap(dap::Arguments),
    Mcp(mcp::Arguments),
    Doctor(doctor::Arguments),
    Completions(completions::Arguments),
}

/// Runs the command and returns its exit status.
///
/// `arguments` excludes the program's name. `python` is the interpreter that `adb record` starts;
/// without it, one is looked for.
pub fn run(arguments: Vec<OsString>, python: Option<PathBuf>) -> i32 {
    let words = std::iter::once(OsString::from("adb")).chain(arguments.iter().cloned());
    let command = match Arguments::try_parse_from(words.clone()) {
        Ok(parsed) => parsed.command,
        Err(_) if let Some(pointer) = android::pointer(&arguments) => {
            console::say(&pointer);
            return WRONG_CALL;
        }
        Err(error) => {
            // The complaint quotes arguments, which a glob may have taken from the names of a stranger's files.
            let harmless = words.map(|word| adb_text::on_one_line(&word.to_string_lossy()).into_owned());
            let error = Arguments::try_parse_from(harmless).err().unwrap_or(error);
            // There is nowhere left to report a failure to print.
            let _ = error.print();
            return error.exit_code();
        }
    };
    let outcome = match command {
        Command::Record(record) => record.run(&arguments, python),
        Command::Replay(replay) => replay.run(),
        Command::Run(run) => debug(run.resolve(), python),
        Command::Attach(attach) => attach.resolve().and_then(|resolved| debug(resolved, python)),
        Command::Sessions(sessions) => sessions.run(),
        Command::Check(check) => check.run(),
        Command::Diff(diff) => diff.run(),
        Command::Rerun(rerun) => rerun.run(python),
        Command::Info(info) => info.run(),
        Command::Events(events) => events.run(),
        Command::Export(export) => export.run(),
        Command::Share(share) => share.run(),
        Command::Dap(dap) => dap.run(python),
        Command::Mcp(mcp) => mcp.run(),
        Command::Doctor(doctor) => doctor.run(python),
        Command::Completions(completions) => completions.run(),
    };
    match outcome {
        Ok(status) => status,
        Err(error) if console::is_closed_pipe(&error) => SUCCESS,
        Err(error) => {
            console::say(&error.to_string());
            WRONG_CALL
        }
    }
}

fn debug((debugging, target): (live::Debugging, live::Target), python: Option<PathBuf>) -> anyhow::Result<i32> {
    debugging.debug(target, python)
}
