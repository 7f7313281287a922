//! What `adb run` and `adb attach` share: a program to debug, and a session on it.

mod env_file;
mod joined;
mod line;
mod own;
mod spool;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use adb_engine::live::{Opening, Options};
use adb_engine::{Reply, Session};
use adb_text::PLAIN;

pub use self::env_file::Variables;
use self::joined::Joined;
pub use self::line::{Listed, sessions};
use self::own::{Own, Recipe, Streams};
use crate::front::{Front, Mode, see_through};
use crate::record::{Job, Launch};
use crate::{WRONG_CALL, console};

#[derive(clap::Args)]
pub struct Debugging {
    #[command(flatten)]
    pub front: Front,
    /// Stop at the program's first line
    #[arg(long)]
    break_at_start: bool,
    /// Do not stop at an error that a node does not catch
    #[arg(long)]
    no_break_on_error: bool,
    /// Pause the program when it has run for this long without a stop
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    pub starting: Starting,
}

/// What applies only to a program that adb starts.
#[derive(clap::Args, Default, PartialEq)]
pub struct Starting {
    /// Where to write the trace; one that is already there is renamed [default: trace.adb]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Set the environment variables in this file, as in a .env
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    /// In a chat, go on with this thread [default: a new one]
    #[arg(long, value_name = "ID")]
    thread_id: Option<String>,
    /// In a chat, take this message or JSON for the first turn
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    input: Option<String>,
    /// In a chat, run the graph with `astream` even if it does not seem to need that
    #[arg(long = "async")]
    is_async: bool,
}

/// What to start.
pub struct Subject {
    pub launch: Launch,
    /// Whether it does nothing but load a graph to chat with.
    pub is_chat: bool,
    /// For `adb._live`.
    pub settings: Vec<(&'static str, OsString)>,
    pub variables: Variables,
}

/// What to debug.
pub enum Target {
    Start(Box<Subject>),
    /// A process that is being recorded already.
    Join(u32),
}

impl Debugging {
    /// Takes hold of a program. `python` is the one that runs adb.
    pub fn open(&self, target: Target, mode: Mode, python: Option<PathBuf>) -> anyhow::Result<Session> {
        match target {
            Target::Start(subject) => self.start(*subject, mode, python),
            Target::Join(pid) => {
                let opening = if self.break_at_start { Opening::FirstLine } else { Opening::Wait };
                Ok(Session::of_program(Box::new(Joined::new(pid)?), self.options(opening))?)
            }
        }
    }

    fn start(&self, subject: Subject, mode: Mode, python: Option<PathBuf>) -> anyhow::Result<Session> {
        let Subject { launch, is_chat, mut settings, mut variables } = subject;
        let Starting { output, env_file, thread_id, input, is_async } = &self.starting;
        env_file.iter().try_for_each(|file| variables.read(file))?;
        settings.extend(thread_id.iter().map(|id| ("thread_id", id.into())));
        settings.extend(is_async.then(|| ("is_async", "true".into())));
        let job =
            Job { settings, purpose: Some("debug"), ..Job::to(output.as_deref().unwrap_or("trace.adb".as_ref())) };
        let streams = Streams {
            has_own_input: mode == Mode::Given,
            keeps_output: matches!(mode, Mode::Screen | Mode::Editor),
            spares_stdout: self.front.json,
        };
        let own = Own::start(Recipe { launch, job, python, variables, streams })?;
        let opening = match mode {
            _ if self.break_at_start => Opening::FirstLine,
            Mode::Screen | Mode::Editor => Opening::Run,
            Mode::Prompt if is_chat => Opening::Run,
            _ if is_chat => Opening::Load,
            _ => Opening::Wait,
        };
        let options = Options { first_turn: input.clone(), ..self.options(opening) };
        Ok(Session::of_program(Box::new(own), options)?)
    }

    fn options(&self, opening: Opening) -> Options {
        Options { opening, timeout: self.timeout, ignores_failures: self.no_break_on_error, first_turn: None }
    }

    /// Debugs a program on the terminal, and returns the exit status.
    pub fn debug(&self, target: Target, python: Option<PathBuf>) -> anyhow::Result<i32> {
        let is_chat = matches!(&target, Target::Start(subject) if subject.is_chat);
        let mut session = self.open(target, self.front.mode(), python)?;
        let is_on_screen = self.front.mode() == Mode::Screen;
        if !is_on_screen {
            self.front.catch_ctrl_c(&session)?;
        }
        // The screen comes up once a graph has been found, so that an error in finding it stays on the terminal.
        let reply = session.begin()?;
        let reply = see_through(&mut session, reply, |session| is_on_screen && (!is_chat || session.has_chat()))?;
        if is_chat && !session.has_chat() && !session.is_growing() {
            return self.show_why_there_is_no_chat(&mut session).map(|()| WRONG_CALL);
        }
        if matches!(reply, Reply::Moved(_)) && !is_on_screen && !self.front.json {
            let mut page = console::page_for(&io::stdout());
            adb_text::reply(&mut page, &reply);
            page.write_to(&mut io::stdout())?;
        }
        let (status, mut session) = self.front.show(session, None)?;
        if session.is_growing() {
            session.stop_program()?;
        }
        Ok(status)
    }

    fn show_why_there_is_no_chat(&self, session: &mut Session) -> anyhow::Result<()> {
        let mut page = console::page_for(&io::stderr());
        if let (Mode::Screen, Reply::Output { output }) = (self.front.mode(), session.execute("output")?) {
            let printed = output.iter().filter(|output| output.logger.is_none()).map(|output| output.text.as_str());
            page.block(PLAIN, (String::from_iter(printed) + &session.unrecorded_output()).trim_end());
        }
        Ok(page.write_to(&mut io::stderr())?)
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim_end_matches('s').parse().ok().filter(|&seconds| seconds > 0.0);
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("give a number of seconds, such as 30")
}
