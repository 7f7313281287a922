//! Running the session's commands, and what follows on the screen.

use adb_engine::{Error, Reply};
use adb_trace::Position;

use super::notice::notice;
use super::{App, Request};
use crate::Interface;
use crate::panes::line;
use crate::state::Tab;

/// How a move came about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gait {
    /// A line or so on, or along the jumps: there is nothing to undo.
    Step,
    Jump,
    /// The user is reading a pane, which stays in front.
    Browse,
    /// The same, in the middle of a drag.
    Scrub,
}

/// A command that has been given.
pub(super) struct Call {
    command: String,
    gait: Gait,
    is_typed: bool,
    origin: Position,
    /// The name of the level of the stack that was selected.
    left: String,
}

impl App {
    pub(super) fn step(&mut self, command: &str) {
        self.run_quietly(command, Gait::Step);
    }

    pub(super) fn jump(&mut self, command: &str) {
        self.run_quietly(command, Gait::Jump);
    }

    pub(super) fn go_to(&mut self, position: Position) {
        self.jump(&format!("goto {position}"));
    }

    /// Goes to where a row or the timeline points. A drag is one jump.
    pub(super) fn browse_to(&mut self, position: Position, is_dragging: bool) {
        self.run_quietly(&format!("goto {position}"), if is_dragging { Gait::Scrub } else { Gait::Browse });
    }

    /// Runs a command that changes what is set or selected.
    pub(super) fn set(&mut self, command: &str) {
        self.run_quietly(command, Gait::Browse);
    }

    /// Runs a command for the console, which comes forward if the reply is to be read.
    pub(super) fn converse(&mut self, command: &str) {
        self.run(Call { is_typed: true, ..self.call(command, Gait::Jump) });
    }

    fn run_quietly(&mut self, command: &str, gait: Gait) {
        self.run(self.call(command, gait));
    }

    pub(super) fn call(&self, command: &str, gait: Gait) -> Call {
        let level = self.session.stack().into_iter().flatten().find(|it| it.selected);
        let left = level.map(|level| level.name).unwrap_or_default();
        Call { command: command.into(), gait, is_typed: false, origin: self.session.position(), left }
    }

    fn run(&mut self, call: Call) {
        let outcome = self.session.execute(&call.command).and_then(|reply| self.linger_over(reply));
        self.forget_interruption();
        self.conclude(call, outcome);
    }

    /// Of a command that was not typed, only what does not fit in a notice goes to the console.
    pub(super) fn conclude(&mut self, call: Call, outcome: Result<Reply, Error>) {
        self.keep_up();
        match &outcome {
            Ok(reply) => {
                self.notice = Some(line(|page| notice(page.tab(1), reply, &call.left))).filter(|it| it.width() > 1);
                self.follow(reply, call.origin, call.gait);
            }
            Err(Error::Interrupted) => self.say("Cancelled. The position has not changed."),
            Err(error) => self.complain(&error.to_string()),
        }
        self.panes[Tab::Console as usize].outdate(false);
        let (has_more, is_told) = match &outcome {
            Ok(Reply::Moved(movement)) => {
                (!movement.logs.is_empty() || !movement.conditions.is_empty(), movement.logs.len() <= 1)
            }
            Ok(Reply::Underway { logs }) => (!logs.is_empty(), true),
            Ok(Reply::LastChange(_) | Reply::Found(_)) => (true, self.notice.is_some()),
            Ok(Reply::Listing(_) | Reply::Selected { .. } | Reply::Quit {}) | Err(_) => (false, true),
            Ok(_) => (false, self.notice.is_some()),
        };
        if call.is_typed && !is_told {
            self.tabs.focus_on(Tab::Console);
        }
        let is_underway = matches!(outcome, Ok(Reply::Underway { .. }));
        if has_more || call.is_typed && !is_underway {
            self.board.log(&call.command, outcome.map_err(|error| error.to_string()));
        }
        self.follow_program(is_underway.then_some(call));
    }

    fn follow(&mut self, reply: &Reply, origin: Position, gait: Gait) {
        match reply {
            Reply::Quit {} => self.request = Some(Request::Quit),
            Reply::Selected { .. } => self.look_at(None),
            Reply::Listing(listing) => {
                let middle = listing.lines.get(listing.lines.len() / 2).map_or(1, |line| line.line);
                self.look_at(Some((listing.file.clone(), middle)));
                self.tabs.focus_on(Tab::Source);
            }
            Reply::Breakpoint(_)
            | Reply::Breakpoints { .. }
            | Reply::Deleted { .. }
            | Reply::Watch(_)
            | Reply::Unwatched { .. } => {
                self.has_hits_to_count = true;
                self.outdate(false);
                self.save();
            }
            Reply::Underway { .. } => {}
            _ if self.session.position() != origin => self.arrive(origin, gait),
            Reply::Moved(_) => self.look_at(None),
            _ => {}
        }
    }

    fn look_at(&mut self, listed: Option<(String, u32)>) {
        self.board.listed = listed;
        self.outdate(true);
    }

    fn arrive(&mut self, origin: Position, gait: Gait) {
        self.look_at(None);
        let (position, findings) = (self.session.position(), self.board.findings());
        self.ruler.follow(position);
        if findings.get(self.finding).is_some_and(|shown| shown.position != position) {
            self.finding = findings.iter().position(|finding| finding.position == position).unwrap_or(self.finding);
        }
        if matches!(gait, Gait::Jump | Gait::Browse) {
            self.jumps.leave(origin);
        }
        let is_on_a_line = self.session.situation(position).is_ok_and(|here| here.stop.kind == Some("line"));
        let was_on_a_line = std::mem::replace(&mut self.is_on_a_line, is_on_a_line);
        if !is_on_a_line || self.tabs.is_maximised || gait == Gait::Scrub {
            return;
        }
        for tab in [Tab::Source, Tab::Variables] {
            let group = self.layout.groups[self.layout.group_of(tab)].tabs;
            let front = self.tabs.front(group);
            // Stepping with State or Watches in front is how one sees them change.
            let is_watched = gait == Gait::Step && was_on_a_line && front.shows_values();
            if !(is_watched || gait == Gait::Browse && front == self.tabs.focus) {
                self.tabs.bring_forward(tab, group);
            }
        }
    }
}
