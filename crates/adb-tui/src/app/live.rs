//! Keeping the screen in step with a running program.

use std::time::{Duration, Instant};

use adb_engine::{Error, ProgramState, Reply, Result};

use super::commands::{Call, Gait};
use super::keeping::Keeper;
use super::{App, ruler_for};
use crate::panes::{self, Pane};
use crate::state::{Jumps, Purpose, Sense, Tab};
use crate::terminal::Change;

/// How long the program is listened to before it is seen whether a key has come.
const SLICE: Duration = Duration::from_millis(4);

/// A stop that comes within this time is drawn with no frame of a running program before it.
const MOMENT: Duration = Duration::from_millis(60);

impl App {
    /// The program may already be on its way, or have stopped.
    pub(super) fn meet_program(&mut self) {
        self.needs_check = true;
        self.follow_program(None);
    }

    /// Shows what the program has come to since.
    pub(super) fn attend(&mut self) -> Change {
        if self.session.program().is_none() {
            return Change::None;
        }
        let origin = self.session.position();
        let Some(outcome) = self.session.wait(if self.has_chores() { Duration::ZERO } else { SLICE }).transpose()
        else {
            return if self.keep_up_from(origin) { Change::Awaited } else { Change::None };
        };
        let call = self.underway.take().unwrap_or_else(|| self.call("continue", Gait::Jump));
        self.keep_up_from(origin);
        self.conclude(call, outcome);
        Change::Awaited
    }

    pub(super) fn linger_over(&mut self, reply: Reply) -> Result<Reply> {
        let deadline = Instant::now() + MOMENT;
        while matches!(reply, Reply::Underway { .. }) && Instant::now() < deadline {
            if let Some(later) = self.session.wait(SLICE)? {
                return Ok(later);
            }
        }
        Ok(reply)
    }

    /// The cursor goes along with a program that it was level with.
    fn keep_up_from(&mut self, origin: u64) -> bool {
        if self.session.position() != origin {
            self.outdate(true);
        }
        self.keep_up()
    }

    /// Reads anew what is worked out from the whole trace, if that has changed.
    pub(super) fn keep_up(&mut self) -> bool {
        let earlier = std::mem::replace(&mut self.edition, self.session.edition());
        let end = self.board.info.end;
        if earlier == self.edition {
            return false;
        }
        self.board.update(&self.session);
        if earlier.file != self.edition.file {
            (self.panes, self.jumps, self.pager) = (panes::all(), Jumps::default(), None);
            (self.board.bookmarks, self.board.listed) = Default::default();
            self.board.findings = Ok(Default::default());
            self.keeper = Keeper::beside(&self.keeper, &self.board.info);
            if self.session.breakpoint_rows().iter().any(|row| row.stale.is_some()) {
                self.tabs.focus_on(Tab::Breakpoints);
            }
        } else if self.board.info.end == end && self.board.info.is_growing {
            // Only what was written past the recorder can be new.
            self.panes[Tab::Output as usize].outdate(false);
            return true;
        }
        let zooms = self.ruler.magnification().ilog2();
        self.ruler = ruler_for(&self.session, self.board.info.end);
        (0..zooms).for_each(|_| self.ruler.zoom(Sense::Forward, self.session.position()));
        (self.lanes.0, self.has_hits_to_count, self.needs_check) = (0, true, true);
        self.tabs.has_chat |= self.session.has_chat();
        self.panes.iter_mut().for_each(Pane::forget);
        true
    }

    /// A check that a key interrupts is made again, and the findings so far stay until then.
    pub(super) fn check_again(&mut self) {
        if !matches!(self.session.findings(), Err(Error::Interrupted)) {
            self.needs_check = false;
            self.check();
            self.panes[Tab::Run as usize].forget();
        }
    }

    /// Opens the line for what the program has come to wait for, and closes it when it stops for another reason.
    pub(super) fn follow_program(&mut self, underway: Option<Call>) {
        let Some(state) = self.session.program().map(|program| program.state) else { return };
        let is_busy = matches!(state, ProgramState::Running | ProgramState::Evaluating);
        self.underway = underway.or(self.underway.take()).filter(|_| is_busy);
        let standing = Some((state, self.session.edition()));
        if std::mem::replace(&mut self.standing, standing) == standing {
            return;
        }
        match state {
            ProgramState::Turn | ProgramState::Input => self.speak(),
            ProgramState::Running | ProgramState::Evaluating => {}
            _ => {
                self.entry.take_if(|entry| entry.is_for_the_program() && entry.input.value().is_empty());
                // Why a program could not begin is only in what Python has printed.
                if state == ProgramState::Ended && self.board.info.line_steps == 0 {
                    self.tabs.focus_on(Tab::Output);
                } else if self.tabs.focus == Tab::Chat {
                    self.tabs.focus_on(Tab::Source);
                }
            }
        }
    }

    /// Opens the line for a message or for input, with the pane that shows the question.
    pub(super) fn speak(&mut self) {
        let (purpose, tab) = match self.session.program().map(|program| program.state) {
            Some(ProgramState::Input) => (Purpose::Input, Tab::Output),
            Some(state) if state.is_live() && self.tabs.has_chat => (Purpose::Say, Tab::Chat),
            Some(state) if state.is_live() => (Purpose::Input, Tab::Output),
            _ => return self.say("No program is running. `adb run` starts one."),
        };
        self.tabs.focus_on(tab);
        match &mut self.entry {
            Some(entry) if entry.is_for_the_program() => entry.purpose = purpose,
            Some(_) => {}
            None => self.ask(purpose, ""),
        }
    }

    /// The line stays open, so that what is typed ahead is not taken for keys.
    pub(super) fn send(&mut self, purpose: Purpose, text: &str) {
        let is_awaited = self.session.program().is_some_and(|program| program.state == ProgramState::Turn);
        match (purpose, text.strip_prefix('/')) {
            (Purpose::Input, _) => {
                self.ask(purpose, "");
                self.jump(&format!("input {text}"));
            }
            (_, Some(command)) if !command.starts_with('/') => {
                self.ask(purpose, "");
                self.converse(command);
            }
            (_, escaped) if is_awaited => {
                self.ask(purpose, "");
                self.jump(&format!("say {}", escaped.unwrap_or(text)));
            }
            _ => {
                self.ask(purpose, text);
                self.say("The graph is in the middle of a turn. Enter sends this when it has finished.");
            }
        }
    }
}
