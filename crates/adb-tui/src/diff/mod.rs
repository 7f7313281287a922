//! Two runs side by side, without the terminal: events in, a buffer out.

mod view;

use adb_engine::diff::DifferenceKind::Insertion;
use adb_engine::diff::{Comparison, PairedVariable, Standpoint};
use crossterm::event::{Event, KeyCode, KeyEventKind, MouseButton, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use crate::Request;
use crate::keys::{self, Action};
use crate::state::Sense;
use crate::terminal::Interface;
use crate::view::Theme;

/// A comparison on a screen.
pub struct SideBySide {
    comparison: Comparison,
    theme: Theme,
    /// The run that the keys move. The other follows.
    leader: usize,
    /// The difference that was last visited.
    selected: usize,
    /// What is at the cursors, once it has been read.
    here: Option<(Standpoint, Vec<PairedVariable>)>,
    /// Text that covers the runs, and how far it is scrolled.
    overlay: Option<(Overlay, usize)>,
    /// How many variables are scrolled away.
    scrolled: usize,
    notice: Option<String>,
    /// What a click finds, as it was last drawn.
    targets: Vec<(Rect, Target)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Overlay {
    Difference,
    Help,
}

#[derive(Clone, Copy)]
enum Target {
    Side(usize),
    Difference(usize),
}

impl SideBySide {
    /// Opens at the first difference, or else at the first node.
    pub fn open(comparison: Comparison, has_colour: bool) -> Self {
        let (leader, selected, here, overlay, scrolled, notice, targets) = Default::default();
        let mut screen = Self {
            comparison,
            theme: Theme { has_colour },
            leader,
            selected,
            here,
            overlay,
            scrolled,
            notice,
            targets,
        };
        match screen.comparison.report().differences.is_empty() {
            true => screen.execute("next-node"),
            false => screen.visit(0),
        }
        screen
    }

    fn settle(&mut self, outcome: adb_engine::Result<()>) {
        self.notice = outcome.err().map(|error| error.to_string());
        self.here = None;
    }

    fn execute(&mut self, command: &str) {
        let outcome = self.comparison.execute(self.leader, command);
        self.settle(outcome);
    }

    fn visit(&mut self, index: usize) {
        let outcome = self.comparison.go_to_difference(index);
        (self.selected, self.scrolled) = (index, 0);
        // Only the run that has an insertion can step through it.
        let insertion = self.comparison.report().differences.get(index).filter(|it| it.kind == Insertion);
        self.leader = insertion.map_or(self.leader, |it| usize::from(it.b.is_some()));
        self.settle(outcome);
    }

    /// Several differences can be at one place, so from one of them the next is the next in the list.
    fn visit_next(&mut self, sense: Sense) {
        let cursors = self.comparison.sessions().each_ref().map(|session| session.position());
        let places =
            Vec::from_iter(self.comparison.report().differences.iter().map(|it| [it.position_a, it.position_b]));
        let next = match (sense, places.get(self.selected) == Some(&cursors)) {
            (Sense::Forward, true) => Some(self.selected + 1).filter(|&next| next < places.len()),
            (Sense::Backward, true) => self.selected.checked_sub(1),
            (Sense::Forward, false) => places.iter().position(|place| *place >= cursors),
            (Sense::Backward, false) => places.iter().rposition(|place| *place <= cursors),
        };
        match (next, sense) {
            (Some(next), _) => self.visit(next),
            (None, Sense::Forward) => self.complain("there is no later difference"),
            (None, Sense::Backward) => self.complain("there is no earlier difference"),
        }
    }

    fn scroll(&mut self, sense: Sense, rows: usize) {
        let scrolled = self.overlay.as_mut().map_or(&mut self.scrolled, |(_, scrolled)| scrolled);
        *scrolled = if sense == Sense::Forward { *scrolled + rows } else { scrolled.saturating_sub(rows) };
    }

    fn toggle(&mut self, overlay: Overlay) {
        self.overlay = self.overlay.is_none_or(|(shown, _)| shown != overlay).then_some((overlay, 0));
    }

    fn perform(&mut self, action: Action) -> Option<Request> {
        const PAGE: usize = 10;
        match action {
            Action::Step(command) | Action::Jump(command) if !command.ends_with("continue") => {
                self.overlay = None;
                self.execute(command);
            }
            // With no breakpoints, there is only the next difference to continue to.
            Action::Jump("continue") => self.visit_next(Sense::Forward),
            Action::Jump(_) => self.visit_next(Sense::Backward),
            Action::Finding(sense) | Action::Tab(sense) => self.visit_next(sense),
            Action::Group(_) | Action::Sideways(_) => self.leader = 1 - self.leader,
            Action::Select(sense) => self.scroll(sense, 1),
            Action::Page(sense) => self.scroll(sense, PAGE),
            Action::Enter | Action::View | Action::Explain => self.toggle(Overlay::Difference),
            Action::Help => self.toggle(Overlay::Help),
            Action::Cancel | Action::Quit if self.overlay.is_some() => self.overlay = None,
            Action::Quit => return Some(Request::Quit),
            Action::Redraw => return Some(Request::Redraw),
            Action::Suspend => return Some(Request::Suspend),
            _ => {}
        }
        None
    }
}

impl Interface for SideBySide {
    fn handle(&mut self, event: &Event) -> Option<Request> {
        match *event {
            Event::Key(key) if key.kind != KeyEventKind::Release => {
                self.notice = None;
                return self.perform(match key.code {
                    KeyCode::Char('d') if key.modifiers.is_empty() => Action::Finding(Sense::Forward),
                    KeyCode::Char('D') => Action::Finding(Sense::Backward),
                    _ => keys::action(key)?,
                });
            }
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollDown => self.scroll(Sense::Forward, 3),
                MouseEventKind::ScrollUp => self.scroll(Sense::Backward, 3),
                MouseEventKind::Down(MouseButton::Left) => {
                    match self.targets.iter().find(|(area, _)| area.contains((mouse.column, mouse.row).into()))?.1 {
                        Target::Side(side) => self.leader = side,
                        Target::Difference(index) => self.visit(index),
                    }
                }
                _ => {}
            },
            _ => {}
        }
        None
    }

    fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        if self.here.is_none() {
            let here =
                self.comparison.standpoint().and_then(|standpoint| Ok((standpoint, self.comparison.variables()?)));
            self.here = here.inspect_err(|error| self.complain(&error.to_string())).ok();
        }
        view::draw(self, buffer);
        None
    }

    fn complain(&mut self, message: &str) {
        self.notice = Some(message.into());
    }
}
