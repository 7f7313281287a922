//! A session whose trace is still growing.
//!
//! The past is replayed as in any trace. A movement that finds no target there becomes a *pursuit*: the program is told
//! where to halt, and at each halt the same movement is tried on the longer trace. So there is no second debugger, and
//! a stop is where a replay would have stopped.

mod control;
mod files;
mod growth;
mod pursuit;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use adb_link::{Cause, News, Order, Trap};
use adb_trace::Position;

use self::pursuit::Pursuit;
use crate::breakpoints::Breakpoint;
use crate::timeline::Direction;
use crate::{BreakpointId, Error, ProgramState, ProgramStatus, Reply, Result, Session, Tense, commands};

const STILL_EVALUATING: &str = "an `eval` is still running; `pause` interrupts it, or else `restart` or `stop` ends it";

/// A process that is being recorded, and has this session for its debugger.
pub trait Program {
    /// Its id.
    fn pid(&self) -> u32;

    /// The file that it is writing.
    fn trace(&self) -> PathBuf;

    /// Sends it an order.
    fn order(&mut self, order: Order);

    /// Waits for word from it, for at most so long.
    fn hear(&mut self, patience: Duration) -> Option<Tidings>;

    /// Lets it go on by itself.
    fn detach(&mut self);

    /// What more can be done if the debugger started it. Such a one begins halted, and any other running.
    fn as_own(&mut self) -> Option<&mut dyn OwnProgram>;

    /// The last of what it has written to its output past the recorder, if the debugger keeps that.
    fn unrecorded_output(&self) -> String {
        String::new()
    }
}

/// A [`Program`] that the debugger has started. An error is a message for the user.
pub trait OwnProgram {
    /// The absolute path of its script, unless it is a module.
    fn script(&self) -> Option<PathBuf>;

    /// Writes a line to its standard input, or closes that.
    fn feed(&mut self, line: Option<&str>) -> Result<(), String>;

    /// Ends it, and waits until its trace is whole.
    fn end(&mut self);

    /// Starts it afresh once it has ended, with a new trace.
    fn start_again(&mut self) -> Result<(), String>;
}

/// Word from a [`Program`].
#[derive(Clone, Debug)]
pub enum Tidings {
    /// What it has said.
    News(News),
    /// It has ended, or its recording has. The trace will not change again.
    Gone,
}

/// How to debug a program.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What to do first, at its start and after each restart.
    pub opening: Opening,
    /// How long one movement may run before the program is paused.
    pub timeout: Option<Duration>,
    /// Whether to go without the breakpoint on errors that end a node.
    pub ignores_failures: bool,
    /// What to say when its graph first waits for a message.
    pub first_turn: Option<String>,
}

/// What a program does before the user's first command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Opening {
    /// Nothing.
    #[default]
    Wait,
    /// It goes to its first line.
    FirstLine,
    /// It runs until its graph waits for the first message.
    Load,
    /// It runs.
    Run,
}

pub(crate) struct Live {
    program: Box<dyn Program>,
    options: Options,
    script: Option<PathBuf>,
    phase: Phase,
    /// What it is running for, or was before it came to wait for input.
    pursuit: Option<Pursuit>,
    first_turn: Option<String>,
    /// The hits up to here have been dealt with, and the messages up to here have been given out.
    checked: Position,
    logged: Position,
    /// Where it last halted, before the notes of any `eval`.
    halted_at: Position,
    /// When to interrupt the `eval` that is running.
    eval_deadline: Option<Instant>,
    /// What it was last told to halt at, without the counts.
    armed: Vec<Trap>,
    /// The breakpoints that were set or changed as it ran. It has passed unawares whatever they hit before it next reports.
    late: Vec<BreakpointId>,
    /// The reply to a stop that nobody was waiting for.
    unclaimed: Option<Reply>,
    /// Whether a front end shows what it records as it runs.
    is_followed: bool,
    /// When next to ask for that. None while it has been asked.
    next_look: Option<Instant>,
    /// The files that the user has named before the program loaded them.
    foreseen: Vec<String>,
    edition: Edition,
}

#[derive(Clone, PartialEq, Eq)]
enum Phase {
    Running,
    Held(Cause),
    Evaluating(Cause),
    Over(ProgramState, String),
}

/// Tells a front end whether what it has read from a session is out of date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edition {
    /// Goes up when the session goes on in another file, whose positions mean something else.
    pub file: u64,
    /// Goes up whenever the trace has changed.
    pub reading: u64,
}

/// How long a front end waits for its user, and then for the program, before it turns to the other again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turns {
    /// For the user.
    pub user: Duration,
    /// For [`Session::wait`].
    pub program: Duration,
}

impl Live {
    /// What `continue` answers if the program has stopped since the last command.
    pub fn claim(&mut self, direction: Direction) -> Option<Reply> {
        self.unclaimed.take_if(|reply| direction == Direction::Forward && matches!(reply, Reply::Moved(_)))
    }

    pub fn forget_unclaimed(&mut self) {
        self.unclaimed = None;
    }
}

impl Session {
    /// Opens the trace of a program, at its present. Nothing runs or stops until [`begin`](Self::begin).
    pub fn of_program(mut program: Box<dyn Program>, options: Options) -> Result<Self> {
        let mut session = Self::open(&program.trace())?;
        session.breakpoints.all.extend((!options.ignores_failures).then(Breakpoint::on_failures));
        let (pursuit, first_turn, checked, logged, armed, unclaimed, is_followed, next_look, foreseen, edition) =
            <_>::default();
        let (phase, script) = (Phase::Running, program.as_own().and_then(|own| own.script()));
        session.live = Some(Box::new(Live {
            program,
            options,
            script,
            phase,
            pursuit,
            first_turn,
            checked,
            logged,
            halted_at: 0,
            eval_deadline: None,
            armed,
            late: Vec::new(),
            unclaimed,
            is_followed,
            next_look,
            foreseen,
            edition,
        }));
        session.greet().map(|()| session)
    }

    /// How the program stands, if the session has one.
    pub fn program(&self) -> Option<ProgramStatus> {
        let live = self.live.as_ref()?;
        let (state, note) = match &live.phase {
            Phase::Running => (ProgramState::Running, None),
            Phase::Held(Cause::Input) => (ProgramState::Input, None),
            Phase::Held(Cause::Turn) => (ProgramState::Turn, None),
            Phase::Held(_) => (ProgramState::Stopped, None),
            Phase::Evaluating(_) => (ProgramState::Evaluating, None),
            Phase::Over(state, note) => (*state, Some(note.clone())),
        };
        Some(ProgramStatus { pid: live.program.pid(), state, present: self.timeline.present(), note })
    }

    /// How to share a thread between the user and the program, which must not be kept waiting at a halt. None
    /// without a program.
    pub fn turns(&self) -> Option<Turns> {
        match self.live.as_ref()?.phase {
            Phase::Running | Phase::Evaluating(_) => {
                Some(Turns { program: Duration::from_millis(2), ..Turns::default() })
            }
            Phase::Held(_) => Some(Turns { user: Duration::from_millis(50), ..Turns::default() }),
            Phase::Over(..) => None,
        }
    }

    /// Whether a position is the program's own, while there is one.
    pub fn tense(&self, position: Position) -> Option<Tense> {
        self.timeline.is_growing.then(|| if position < self.timeline.present() { Tense::Past } else { Tense::Present })
    }

    /// Changes whenever the trace does.
    pub fn edition(&self) -> Edition {
        self.live.as_ref().map(|live| live.edition).unwrap_or_default()
    }

    /// Has [`wait`](Self::wait) read what a running program records, and give out its breakpoints' messages as they come.
    pub fn follow_program(&mut self) {
        self.live.iter_mut().for_each(|live| live.is_followed = true);
    }

    /// See [`Program::unrecorded_output`].
    pub fn unrecorded_output(&self) -> String {
        self.live.as_ref().map(|live| live.program.unrecorded_output()).unwrap_or_default()
    }

    /// Keeps a running program's traps in step with a command, which may name a file that has yet to be loaded.
    pub(crate) fn execute_live(&mut self, line: &str) -> Result<Reply> {
        self.catch_up()?;
        let before = (self.live()?.phase == Phase::Running).then(|| self.definitions());
        let outcome = match commands::execute(self, line) {
            Err(Error::NoFile { name, .. }) => self.foresee_named(&name).and_then(|()| commands::execute(self, line)),
            outcome => outcome,
        };
        if self.live()?.phase == Phase::Running {
            let earlier = self.live()?.armed.clone();
            self.arm()?;
            // Orders are obeyed in turn, so once it has answered this, a breakpoint that is said to be set holds.
            if self.live()?.armed != earlier {
                let changed = self.definitions().into_iter().filter(|it| before.iter().any(|all| !all.contains(it)));
                self.live()?.late.extend(changed.map(|it| it.id));
                self.catch_up()?;
            }
        }
        outcome
    }

    /// Where the program has halted, while it is held there.
    pub(crate) fn halt(&self) -> Option<Position> {
        self.live.as_ref().filter(|it| matches!(it.phase, Phase::Held(_) | Phase::Evaluating(_))).map(|it| it.halted_at)
    }

    fn live(&mut self) -> Result<&mut Live> {
        self.live.as_deref_mut().ok_or_else(no_program)
    }
}

fn no_program() -> Error {
    Error::Program("a replay has no program to do that; `adb run SCRIPT` starts one, and `adb attach` joins one".into())
}
