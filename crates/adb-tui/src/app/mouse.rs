//! Clicks, drags and the wheel.

use std::time::{Duration, Instant};

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};

use super::{App, Focus};
use crate::keys::Action;
use crate::panes::Subject;
use crate::state::Sense;
use crate::view::{Target, timeline};

/// How many rows a notch of the wheel scrolls.
const NOTCH: usize = 3;

/// Two clicks within this time are a double click.
const DOUBLE_CLICK: Duration = Duration::from_millis(500);

impl App {
    pub(super) fn point(&mut self, MouseEvent { kind, column, row, .. }: MouseEvent) {
        let target = self.targets.iter().rfind(|(area, _)| area.contains((column, row).into())).map(|&(_, it)| it);
        let track = usize::from(column.saturating_sub(timeline::LABELS));
        let wheel = match kind {
            MouseEventKind::ScrollDown => Some(Sense::Forward),
            MouseEventKind::ScrollUp => Some(Sense::Backward),
            _ => None,
        };
        match (kind, target, wheel) {
            (MouseEventKind::Down(MouseButton::Left), Some(target), _) => {
                (self.notice, self.entry, self.is_scrubbing) = (None, None, target == Target::Timeline);
                self.click(target, column, track);
            }
            (MouseEventKind::Drag(MouseButton::Left), ..) if self.is_scrubbing => {
                self.browse_to(timeline::position_at(self, track), true);
            }
            (MouseEventKind::Up(_), ..) => self.is_scrubbing = false,
            (_, Some(Target::Timeline), Some(sense)) => {
                self.ruler.zoom(sense.choose(Sense::Backward, Sense::Forward), self.ruler.position_at(track));
            }
            (_, Some(Target::Body(focus) | Target::Item(focus, ..)), Some(sense)) => {
                let (pane, context) = self.pane(focus);
                let shown = pane.arrange(context).len();
                pane.scroll(sense, (NOTCH * shown / context.height).max(1));
            }
            _ => {}
        }
    }

    fn click(&mut self, target: Target, column: u16, track: usize) {
        let earlier = self.clicked.replace((target, Instant::now()));
        let is_double = earlier.is_some_and(|(other, time)| other == target && time.elapsed() < DOUBLE_CLICK);
        match target {
            Target::Timeline => self.browse_to(timeline::position_at(self, track), false),
            Target::Finding if self.board.findings()[self.finding].position == self.session.position() => {
                self.explain_finding()
            }
            Target::Finding => self.visit_finding(self.finding),
            Target::Action(action) => self.perform(action),
            Target::Tab(tab) | Target::Body(Focus::Tab(tab)) => self.tabs.focus_on(tab),
            Target::Item(focus @ Focus::Tab(tab), index, left) => {
                self.tabs.focus_on(tab);
                let ((pane, context), column) = (self.pane(focus), usize::from(column - left));
                let (scrolled, item) = (pane.column, pane.item(context, index));
                let is_in_gutter = column < item.gutter;
                let is_under = |it: &Subject| it.columns.as_ref().is_none_or(|it| it.contains(&(column + scrolled)));
                let Some(subject) = item.subjects.iter().position(is_under) else { return };
                (pane.selected, pane.subject) = (index, subject);
                if is_in_gutter {
                    self.perform(Action::Break);
                } else if is_double {
                    self.clicked = None;
                    self.perform(Action::Enter);
                }
            }
            Target::Body(Focus::Pager) | Target::Item(Focus::Pager, ..) => {}
        }
    }
}
