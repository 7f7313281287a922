//! What the user can do to a program, other than moving along its trace.

use adb_link::{Act, Cause, Order};
use adb_trace::{StepKind, Value};

use super::pursuit::Pursuit;
use super::{Live, Opening, Phase, STILL_EVALUATING, no_program};
use crate::goals::{Goal, Stride};
use crate::session::Cursor;
use crate::timeline::Direction::Forward;
use crate::timeline::Entry;
use crate::{Error, ProgramState, Reason, Reply, Result, Session};

impl Session {
    /// Does what the options say that a program does first. Like a command, it may leave that [underway](Reply::Underway).
    pub fn begin(&mut self) -> Result<Reply> {
        // One that was joined may have stopped already.
        if let Some(stop) = self.live()?.claim(Forward) {
            return Ok(stop);
        }
        let (opening, from) = (self.live()?.options.opening, self.cursor);
        let mut goal = match opening {
            Opening::Wait => return self.status(),
            Opening::FirstLine => Goal::Strides { stride: Stride::Step, from, times: 1 },
            Opening::Load | Opening::Run => Goal::Hits(1),
        };
        self.approach(&mut goal, Forward)?;
        let reply = self.pursue(goal, Vec::new())?;
        self.live()?.pursuit.iter_mut().for_each(|pursuit| pursuit.is_loading = opening == Opening::Load);
        Ok(reply)
    }

    /// Has a running program stop, or interrupts an `eval`. [`wait`](Self::wait) then gives the reply.
    pub fn pause(&mut self) -> Result<Reply> {
        let live = self.present_program()?;
        match live.phase {
            Phase::Running => {
                live.pursuit.iter_mut().for_each(|pursuit| pursuit.stop = Some(Reason::Pause));
                live.halt();
            }
            Phase::Evaluating(_) => live.program.order(Order::Pause),
            _ => return live.claim(Forward).map_or_else(|| self.status(), Ok),
        }
        Ok(Reply::Underway { logs: Vec::new() })
    }

    /// Ends a program that the session has started, and lets any other go on.
    pub fn stop_program(&mut self) -> Result<Reply> {
        let Some(own) = self.present_program()?.program.as_own() else { return self.detach() };
        own.end();
        self.part(ProgramState::Ended, "the program was ended by `stop`")
    }

    pub(crate) fn detach(&mut self) -> Result<Reply> {
        self.present_program()?.program.detach();
        self.part(ProgramState::Detached, "the program goes on without the debugger")
    }

    fn part(&mut self, state: ProgramState, note: &str) -> Result<Reply> {
        let live = self.live()?;
        (live.phase, live.pursuit, live.unclaimed) = (Phase::Over(state, note.into()), None, None);
        self.read_again().and_then(|()| self.status())
    }

    pub(crate) fn restart(&mut self) -> Result<Reply> {
        let (before, live) = (self.texts_with_breakpoints()?, self.live()?);
        let is_detached = matches!(live.phase, Phase::Over(ProgramState::Detached, _));
        let Some(own) = live.program.as_own().filter(|_| !is_detached) else {
            let remedy = "this program is not the debugger's to restart; restart it yourself, and attach again";
            return Err(Error::Program(remedy.into()));
        };
        own.end();
        if let Err(refusal) = own.start_again() {
            // Its trace may have been renamed by now.
            _ = self.part(ProgramState::Ended, "the program has ended, and could not be restarted");
            self.timeline.is_growing = false;
            return Err(Error::Program(refusal));
        }
        self.greet()?;
        self.follow_edits(&before)?;
        let stale = self.breakpoint_rows().into_iter().filter_map(|row| Some(format!("{} ({})", row.id, row.stale?)));
        let stale = Vec::from_iter(stale).join(", ");
        let mut reply = self.begin()?;
        if let (Reply::Program { program }, false) = (&mut reply, stale.is_empty()) {
            program.note = Some(format!("the program is at its start again, with stale breakpoints: {stale}"));
        }
        Ok(reply)
    }

    /// The program has gone by itself.
    pub(super) fn mourn(&mut self) -> Result<Option<Reply>> {
        let live = self.live()?;
        let (was_running, trace) = (live.phase == Phase::Running, live.program.trace().display().to_string());
        live.phase = Phase::Over(ProgramState::Ended, String::new());
        let read = self.read_again();
        let ending = match self.timeline.trace.metadata().exit_code {
            None => "ended, or its recording did".into(),
            Some(status @ 0..) => format!("exited with status {status}"),
            Some(signal) => format!("was killed by signal {}", signal.unsigned_abs()),
        };
        let when = if was_running { "" } else { " while it was stopped" };
        let phase = Phase::Over(ProgramState::Ended, format!("the program {ending}{when}; its trace is {trace}"));
        if was_running && read.is_ok() {
            return self.judge(phase);
        }
        // The file may have been renamed. What was read of it before is still there to look at.
        (self.timeline.is_growing, self.live()?.phase) = (false, phase);
        self.status().map(Some)
    }

    pub(crate) fn evaluate(&mut self, source: &str) -> Result<Reply> {
        let (Cursor { position, entry, .. }, timeline) = (self.cursor, &self.timeline);
        // The frames of what has just failed live on in its traceback.
        let (halted_at, ended) = (self.halt().unwrap_or(0), self.place_in_traceback()?);
        let has_no_frames = |span| Ok::<_, Error>(entry == Entry::Span(span) && self.raiser(halted_at)?.is_none());
        let ending = match timeline.trace.event(halted_at)? {
            Some(event) if ended.is_some() || has_no_frames(event.span)? => Some(event),
            _ => None,
        };
        let within = match ending.as_ref().and_then(|event| event.field("error")) {
            Some(&Value::Object(error)) => Some(error),
            _ if let Some(place) = timeline.nearest_frame(entry, position)? => Some(place.frame),
            // The script of a server is the server's, so the module that ran last says more.
            _ if let Some(last) = self.view().place()? => Some(timeline.trace.frame(last.frame, position)?.globals),
            _ => None,
        };
        self.intervene(
            Act::Evaluate { source: source.into(), within, ended },
            "`print` evaluates an expression on recorded values",
        )
    }

    pub(crate) fn edit_write(&mut self, key: &str, value: &str) -> Result<Reply> {
        const FORK: &str = "`rerun` prints the command that forks a trace";
        self.at_the_present(FORK)?;
        let task = self.view().task().map_err(|_| {
            Error::Program("no node is running here; `break node NAME after` stops where its write can be set".into())
        })?;
        self.intervene(Act::Edit { task, key: key.into(), value: value.into() }, FORK)
    }

    fn intervene(&mut self, act: Act, otherwise: &str) -> Result<Reply> {
        let cause = self.at_the_present(otherwise)?;
        let (entry, step) =
            (self.timeline.innermost(self.cursor.position)?, self.timeline.trace.step(self.cursor.position)?);
        let has_left = step.is_some_and(|it| matches!(it.kind, StepKind::Return | StepKind::Yield | StepKind::Unwind));
        let live = self.live()?;
        live.program.order(Order::Intervene { act, span: entry.span(), place: entry.place().filter(|_| !has_left) });
        (live.phase, live.eval_deadline) = (Phase::Evaluating(cause), live.deadline());
        Ok(Reply::Underway { logs: Vec::new() })
    }

    /// The present has moved on to the note, and the same frame stays selected.
    pub(super) fn take_answer(&mut self, answer: Result<String, String>) -> Result<Reply> {
        let (was_at_present, live) = (self.cursor.position == self.timeline.present(), self.live()?);
        if let Phase::Evaluating(cause) = live.phase {
            live.phase = Phase::Held(cause);
        }
        self.read_again()?;
        let position = self.timeline.present();
        if was_at_present {
            self.previous = Some(self.cursor);
            self.cursor =
                if self.cursor.level == 0 { self.cursor_at(position)? } else { Cursor { position, ..self.cursor } };
        }
        self.live()?.checked = position;
        Ok(Reply::Answer { result: answer.map_err(Error::Program)?, position })
    }

    /// Why the program is held, if the cursor is where it is. `otherwise` is what to do anywhere else.
    fn at_the_present(&mut self, otherwise: &str) -> Result<Cause> {
        let (position, present) = (self.cursor.position, self.timeline.present());
        let problem = match self.live.as_ref().map(|live| &live.phase) {
            Some(&Phase::Held(cause)) if position == present => return Ok(cause),
            Some(Phase::Held(_)) => format!("this is the past, and the program is at @{present}; `end` goes there"),
            Some(Phase::Running) => "the program is running; `pause` stops it".into(),
            Some(Phase::Evaluating(_)) => STILL_EVALUATING.into(),
            Some(Phase::Over(_, note)) => note.clone(),
            None => "a replay runs none of the program, and `adb run SCRIPT` does".into(),
        };
        Err(Error::Program(format!("{problem}, and {otherwise}")))
    }

    pub(crate) fn say(&mut self, text: &str) -> Result<Reply> {
        let (present, has_chat) = (self.timeline.present(), self.has_chat());
        let live = self.present_program()?;
        if live.phase != Phase::Held(Cause::Turn) {
            return Err(Error::Program(match has_chat {
                true => "the graph is in the middle of a turn; `continue` finishes that".into(),
                false => "no graph waits for a message; `adb attach MODULE:GRAPH` starts a chat with one".into(),
            }));
        }
        (live.checked, live.logged, live.first_turn) = (present, present, None);
        self.cursor = Cursor::at(&self.timeline, present)?;
        self.set_out(Pursuit::new(Goal::Hits(1), present), Some(text.into()))
    }

    /// The movement that the wait for input broke off goes on.
    pub(crate) fn feed(&mut self, line: Option<&str>) -> Result<Reply> {
        let (present, live) = (self.timeline.present(), self.present_program()?);
        let elsewhere = || "the program reads its input where it was started; type it there".into();
        live.program.as_own().ok_or_else(elsewhere).and_then(|own| own.feed(line)).map_err(Error::Program)?;
        if live.phase != Phase::Held(Cause::Input) {
            return self.status();
        }
        let pursuit = live.pursuit.take().unwrap_or_else(|| Pursuit::new(Goal::Hits(1), present));
        self.cursor = Cursor::at(&self.timeline, present)?;
        self.set_out(pursuit, None)
    }

    fn status(&self) -> Result<Reply> {
        self.program().map(|program| Reply::Program { program }).ok_or_else(no_program)
    }

    fn present_program(&mut self) -> Result<&mut Live> {
        let live = self.live()?;
        match &live.phase {
            Phase::Over(_, note) => Err(Error::Program(note.clone())),
            _ => Ok(live),
        }
    }
}
