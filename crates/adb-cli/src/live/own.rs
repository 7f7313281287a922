//! A program that the debugger has started. It is in a session of its own, and outlives a debugger that dies.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::{Duration, Instant};

use adb_engine::live::{OwnProgram, Program, Tidings};
use adb_link::{Cause, News, Order};
use anyhow::{Context, anyhow, bail};
use rustix::process::{Pid, Signal, kill_process_group};

use super::env_file::Variables;
use super::line::Line;
use super::spool::Spool;
use crate::console;
use crate::record::{Ending, Job, Launch, Reach, Stage};

/// How often a process that is starting or ending is looked at.
const GLANCE: Duration = Duration::from_millis(1);

/// How long a program has to close its trace before it is killed, if it has not even halted.
const GRACE: Duration = Duration::from_secs(3);
const CLOSING_GRACE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub struct Streams {
    /// Whether it reads adb's standard input, and not what the user gives it.
    pub has_own_input: bool,
    /// Whether its output is for the full screen.
    pub keeps_output: bool,
    /// Whether its standard output goes to standard error.
    pub spares_stdout: bool,
}

/// How to start it, each time.
pub struct Recipe {
    pub launch: Launch,
    pub job: Job,
    /// The interpreter that runs adb.
    pub python: Option<PathBuf>,
    pub variables: Variables,
    pub streams: Streams,
}

/// Dropping it says what was written.
pub struct Own {
    recipe: Recipe,
    run: Run,
    /// What could not be said while the terminal was taken.
    remarks: Vec<String>,
}

struct Run {
    /// None once it has been given up for the next run.
    stage: Option<Stage>,
    trace: PathBuf,
    child: Child,
    input: Option<ChildStdin>,
    spool: Option<Spool>,
    line: Line,
    halt: Option<Cause>,
    is_evaluating: bool,
    is_cut_short: bool,
    exit_code: Option<i32>,
}

impl Own {
    pub fn start(mut recipe: Recipe) -> anyhow::Result<Self> {
        let Streams { has_own_input, keeps_output, .. } = recipe.streams;
        let flags = [("debugged", true), ("asks_for_input", !has_own_input), ("output_is_recorded", keeps_output)];
        recipe
            .job
            .settings
            .extend(flags.into_iter().filter(|&(_, is_set)| is_set).map(|(name, _)| (name, "true".into())));
        let run = recipe.run(|remark| console::say(&remark))?;
        Ok(Self { recipe, run, remarks: Vec::new() })
    }
}

impl Recipe {
    /// Starts the program, and waits until it has halted before its first line.
    fn run(&self, say: impl FnMut(String)) -> anyhow::Result<Run> {
        let mut stage = self.launch.prepare(&self.job, self.python.clone())?;
        stage.remarks.drain(..).for_each(say);
        let spool = self.streams.keeps_output.then(Spool::new).transpose().context("cannot create a temporary file")?;
        let mut child = self.spawn(&stage, spool.as_ref()).map_err(|cause| stage.program.cannot_run(&cause))?;
        let line = join(&mut child).map_err(|error| {
            _ = child.kill().and_then(|()| child.wait());
            anyhow!("{}{error}", spool.as_ref().map(Spool::tail).unwrap_or_default().trim_start_matches("adb: "))
        })?;
        let (trace, input) = (stage.trace().into(), child.stdin.take());
        Ok(Run {
            stage: Some(stage),
            trace,
            child,
            input,
            spool,
            line,
            halt: Some(Cause::Start),
            is_evaluating: false,
            is_cut_short: false,
            exit_code: None,
        })
    }

    fn spawn(&self, Stage { program, .. }: &Stage, spool: Option<&Spool>) -> io::Result<Child> {
        let mut command = Command::new(&program.path);
        command.args(&program.words[1..]).env_clear().envs(&program.environment);
        self.variables.apply(&mut command, &program.environment);
        command.stdin(if self.streams.has_own_input { Stdio::inherit() } else { Stdio::piped() });
        if let Some(spool) = spool {
            command.stdout(spool.stream()?).stderr(spool.stream()?);
        } else if self.streams.spares_stdout {
            command.stdout(io::stderr());
        }
        command.spawn()
    }
}

fn join(child: &mut Child) -> anyhow::Result<Line> {
    let connection = loop {
        match (Line::connect(child.id()), child.try_wait()?) {
            (Ok(connection), _) => break connection,
            (Err(_), None) => thread::sleep(GLANCE),
            (Err(_), Some(_)) => {
                bail!("the program ended before adb could take hold of it; see that `adb record` records it")
            }
        }
    };
    let line = Line::join(connection, child.id())?;
    match line.hear(GRACE) {
        Ok(News::Halted(Cause::Start)) => Ok(line),
        _ => bail!("the program did not wait for adb; see that `adb record` records it"),
    }
}

impl Run {
    fn hear(&mut self, patience: Duration) -> Result<News, RecvTimeoutError> {
        let news = self.line.hear(patience)?;
        match news {
            News::Halted(cause) => self.halt = Some(cause),
            News::Answered(_) => self.is_evaluating = false,
            _ => {}
        }
        Ok(news)
    }

    fn takes_orders(&self) -> bool {
        self.halt.is_some() && !self.is_evaluating
    }

    /// It does so at a halt, and then dies.
    fn close_trace(&mut self) {
        self.line.order(&Order::End);
        let deadline = Instant::now() + GRACE;
        while !self.takes_orders() && self.hear(deadline.saturating_duration_since(Instant::now())).is_ok() {}
        while self.takes_orders() && self.hear(CLOSING_GRACE).is_ok() {}
    }

    /// Once it has, its trace is made to stand alone.
    fn has_ended(&mut self) -> bool {
        if let (None, Ok(Some(status))) = (self.exit_code, self.child.try_wait()) {
            let exit_code = *self.exit_code.insert(Ending(status).exit_code());
            // The session says what is wrong with a trace that this fails on.
            _ = adb_trace::recover(&self.trace).and_then(|()| adb_trace::record_exit(&self.trace, exit_code));
        }
        self.exit_code.is_some()
    }

    fn ends_within(&mut self, patience: Duration) -> bool {
        let deadline = Instant::now() + patience;
        while !self.has_ended() && Instant::now() < deadline {
            thread::sleep(GLANCE);
        }
        self.has_ended()
    }
}

impl Program for Own {
    fn pid(&self) -> u32 {
        self.run.child.id()
    }

    fn trace(&self) -> PathBuf {
        self.run.trace.clone()
    }

    fn order(&mut self, order: Order) {
        self.run.halt.take_if(|_| matches!(order, Order::Resume | Order::Say(_)));
        self.run.is_evaluating |= matches!(order, Order::Intervene { .. });
        self.run.line.order(&order);
    }

    fn hear(&mut self, patience: Duration) -> Option<Tidings> {
        match self.run.hear(patience) {
            Ok(news) => Some(Tidings::News(news)),
            Err(RecvTimeoutError::Timeout) => self.run.has_ended().then_some(Tidings::Gone),
            Err(RecvTimeoutError::Disconnected) => self.run.ends_within(patience).then_some(Tidings::Gone),
        }
    }

    fn detach(&mut self) {
        self.run.line.hang_up();
        self.run.input = None;
    }

    fn as_own(&mut self) -> Option<&mut dyn OwnProgram> {
        Some(self)
    }

    fn unrecorded_output(&self) -> String {
        self.run.spool.as_ref().map(Spool::tail).unwrap_or_default()
    }
}

impl OwnProgram for Own {
    fn script(&self) -> Option<PathBuf> {
        let Launch { module, script, .. } = &self.recipe.launch;
        std::path::absolute(script.first().filter(|_| module.is_empty())?).ok()
    }

    fn feed(&mut self, line: Option<&str>) -> Result<(), String> {
        let Some(input) = &mut self.run.input else {
            return Err(match self.recipe.streams.has_own_input {
                true => "with -c the program reads adb's own standard input; pipe the lines to adb".into(),
                false => "the program's input has been closed; `restart` gives it another".into(),
            });
        };
        match line {
            Some(line) => writeln!(input, "{line}").map_err(|cause| format!("the program takes no input: {cause}")),
            None => {
                self.run.input = None;
                Ok(())
            }
        }
    }

    fn end(&mut self) {
        let run = &mut self.run;
        if run.takes_orders() && run.halt == Some(Cause::Turn) {
            // A chat ends by itself without its debugger, and closes what its graph has opened.
            run.line.hang_up();
            run.ends_within(GRACE);
        } else {
            run.is_cut_short = !run.has_ended();
            run.close_trace();
        }
        // It is not reaped before its children are killed, so that the group's id cannot be another's by then.
        if run.exit_code.is_none() {
            _ = kill_process_group(Pid::from_child(&run.child), Signal::KILL);
        }
        run.ends_within(GRACE);
    }

    fn start_again(&mut self) -> Result<(), String> {
        // Its claim on the trace's name goes first.
        self.run.stage = None;
        self.run = self.recipe.run(|remark| self.remarks.push(remark)).map_err(|error| error.to_string())?;
        Ok(())
    }
}

impl Drop for Own {
    fn drop(&mut self) {
        self.remarks.iter().for_each(|remark| console::say(remark));
        if self.run.has_ended() && self.run.is_cut_short {
            console::say("the debugger has killed the program, so that no more of it runs");
        }
        match (self.run.stage.take(), self.run.exit_code) {
            (Some(stage), Some(exit_code)) => stage.close(Reach::Started, exit_code),
            (Some(_), None) => {
                console::say(&format!("process {} goes on, and writes {}", self.pid(), self.run.trace.display()));
            }
            (None, _) => {}
        }
    }
}
