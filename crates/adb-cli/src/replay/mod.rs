//! `adb replay`.

mod prompt;

use std::env;
use std::io::{self, BufRead, BufWriter, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use adb_engine::{Reply, Session};
use anyhow::ensure;
use serde::Serialize;

use crate::check::Silencing;
use crate::reading::Reading;
use crate::{FOUND_SOMETHING, SUCCESS, console};

const PROMPT: &str = "(adb) ";

/// Step through a trace, forward and backward
#[derive(clap::Args)]
#[command(
    before_help = "  adb replay trace.adb\n  \
                   adb replay trace.adb -c 'break agent.py:42' -c continue -c locals",
    after_help = "On the full screen, ? lists the keys. Piped input is read as commands, which `help` lists."
)]
pub struct Arguments {
    #[command(flatten)]
    trace: Reading,
    #[command(flatten)]
    silencing: Silencing,
    /// Open at this position [default on a full screen: the first problem, where it breaks off, or the first node]
    #[arg(long, value_name = "POSITION", value_parser = parse_position)]
    at: Option<u64>,
    /// Give a line-by-line prompt instead of the full screen
    #[arg(long)]
    plain: bool,
    /// Run this command and exit; may be given several times
    #[arg(short, long = "command", value_name = "COMMAND")]
    commands: Vec<String>,
    /// Print each command before its reply, as a transcript
    #[arg(long, conflicts_with = "json")]
    echo: bool,
    /// Answer each command with one line of JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let path = self.trace.begin()?;
        let mut session = Session::open(path)?;
        // Settings that are wrong are no reason to keep a trace shut.
        let ignored = self.silencing.with_settings(path).inspect_err(|error| console::say(&error.to_string()));
        let warning = ignored.as_ref().err().map(ToString::to_string);
        session.ignore_findings(ignored.unwrap_or_else(|_| self.silencing.kinds.clone()));
        if let Some((position, end)) = self.at.map(|position| (position, session.info().end)) {
            ensure!(
                position <= end,
                "{} has no position {position}; give --at a number from 0 to {end}",
                path.display()
            );
        }
        let is_interactive = self.commands.is_empty() && !self.json && io::stdin().is_terminal();
        if is_interactive && !(self.plain || self.echo) && io::stdout().is_terminal() && !console::is_dumb() {
            let has_colour = console::allows_colour();
            adb_tui::run(session, adb_tui::Options { at: self.at, has_colour, state_folder: state_folder(), warning })?;
            return Ok(SUCCESS);
        }
        if let Some(position) = self.at {
            session.execute(&format!("goto {position}"))?;
        }
        if !self.json {
            session.shorten_values(adb_text::PREVIEW_LENGTH);
        }
        if is_interactive {
            prompt::run(session)?;
            return Ok(SUCCESS);
        }
        console::warn_about(&session.info());
        match self.commands.is_empty() {
            true => self.run_all(&mut session, piped_commands()),
            false => self.run_all(&mut session, self.commands.iter().cloned().map(Ok)),
        }
    }

    fn run_all(
        &self,
        session: &mut Session,
        commands: impl Iterator<Item = io::Result<String>>,
    ) -> anyhow::Result<i32> {
        let mut status = SUCCESS;
        for command in commands {
            let command = command?;
            if self.echo {
                let mut page = console::page_for(&io::stdout());
                adb_text::echo(&mut page, PROMPT, &command);
                page.write_to(&mut io::stdout())?;
            }
            match answer(session, &command, self.json)? {
                Outcome::Succeeded => {}
                Outcome::Failed => status = FOUND_SOMETHING,
                Outcome::Quit => break,
            }
        }
        Ok(status)
    }
}

pub fn parse_position(text: &str) -> Result<u64, &'static str> {
    text.strip_prefix('@').unwrap_or(text).parse().map_err(|_| "give a position such as 120 or @120")
}

/// Where the prompt's history is kept, and what was set in each trace.
pub fn state_folder() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("adb"))
}

/// How one command went.
#[derive(PartialEq, Eq)]
enum Outcome {
    Succeeded,
    Failed,
    Quit,
}

#[derive(Serialize)]
struct JsonReply<'a> {
    ok: bool,
    #[serde(flatten)]
    reply: Option<&'a Reply>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
}

/// The lines of standard input, read one at a time, without blanks and comments.
fn piped_commands() -> impl Iterator<Item = io::Result<String>> {
    let lines = io::stdin().lock().split(b'\n');
    lines
        .map(|line| Ok(String::from_utf8_lossy(&line?).trim_start_matches('\u{feff}').trim().into()))
        .filter(|line| !line.as_ref().is_ok_and(|line: &String| is_blank(line)))
}

fn is_blank(line: &str) -> bool {
    line.is_empty() || line.starts_with('#')
}

/// Runs one command and prints its reply.
fn answer(session: &mut Session, command: &str, json: bool) -> io::Result<Outcome> {
    // A fault in adb costs one command, not the user's position and breakpoints.
    let result = match panic::catch_unwind(AssertUnwindSafe(|| session.execute(command))) {
        Ok(result) => result.map_err(|error| error.to_string()),
        Err(_) => Err("adb has a bug in this command; please report it with the trace".into()),
    };
    let mut output = BufWriter::new(io::stdout().lock());
    match &result {
        _ if json => {
            let (reply, error) = (result.as_ref().ok(), result.as_ref().err());
            console::write_json(&mut output, &JsonReply { ok: result.is_ok(), reply, error })?;
        }
        Ok(reply) => {
            let mut page = console::page_for(&io::stdout());
            adb_text::reply(&mut page, reply);
            page.write_to(&mut output)?;
        }
        Err(message) => {
            let mut page = console::page_for(&io::stderr());
            adb_text::error(&mut page, message);
            page.write_to(&mut io::stderr())?;
        }
    }
    output.flush()?;
    Ok(match result {
        Ok(Reply::Quit {}) => Outcome::Quit,
        Ok(_) => Outcome::Succeeded,
        Err(_) => Outcome::Failed,
    })
}
