//! The actions on the selected row.

use adb_engine::{BreakpointId, BreakpointKind, Result, Trigger};
use adb_text::units::count;
use adb_trace::visible;

use super::{App, Request};
use crate::Interface;
use crate::keys::Action;
use crate::panes::{Own, Pager, Subject, Whole, signs};
use crate::state::{Purpose, Sense, Tab};

/// Terminals drop a longer text without a word.
const CLIPBOARD_BYTES: usize = 750_000;

impl App {
    pub(super) fn perform_on_row(&mut self, action: Action) {
        if let Err(error) = self.try_on_row(action) {
            self.complain(&error.to_string());
        }
    }

    fn try_on_row(&mut self, action: Action) -> Result<()> {
        let (pane, context) = self.pane(self.focus());
        let (subject, is_open) =
            (pane.chosen(context).unwrap_or_default(), pane.selection(context).and_then(|it| it.is_open));
        match (action, subject) {
            (Action::Select(sense), _) => pane.step(context, sense, 1),
            (Action::Page(sense), _) => pane.turn_page(context, sense),
            (Action::Edge(sense), _) => pane.step(context, sense, usize::MAX),
            (Action::Sideways(sense), _) => pane.sideways(context, sense)?,
            (Action::Enter, Subject { position: Some(position), .. }) => self.browse_to(position, false),
            (Action::Enter, Subject { level: Some(level), .. }) => self.set(&format!("frame {level}")),
            (Action::Toggle, Subject { own: Some(Own::Breakpoint { id, is_enabled }), .. }) => {
                self.set(&format!("{} {id}", if is_enabled { "disable" } else { "enable" }));
            }
            (Action::Enter | Action::Toggle, _) if let Some(is_open) = is_open => pane.fold(context, !is_open)?,
            (Action::Enter, Subject { place: Some(place), .. }) => self.run_to(&place, None),
            (Action::Enter | Action::View, _) => {
                pane.whole(context)?.into_iter().for_each(|it| self.open_pager(Pager::new(it)))
            }
            (Action::Copy, _) => pane.whole(context)?.into_iter().for_each(|whole| self.copy(&whole)),
            (Action::Toggle, _) => {}
            (Action::Remove | Action::Break, Subject { own: Some(own @ Own::Breakpoint { .. }), .. })
            | (Action::Remove, Subject { own: Some(own), .. }) => self.remove(own),
            (Action::Remove, _) => self.say("Select a breakpoint or a bookmark in Breakpoints, or a watch in Watches."),
            (Action::BreakIf, Subject { own: Some(Own::Breakpoint { id, .. }), .. }) => self.edit(id),
            (Action::Last | Action::Why, Subject { expression: Some(expression), .. }) => {
                self.explain(action, &expression)
            }
            (
                Action::Why,
                Subject { place: Some(Trigger { kind: BreakpointKind::Node, name: Some(name), .. }), .. },
            ) => {
                self.converse(&format!("why node {name}"));
            }
            (Action::Watch, Subject { expression: Some(expression), own: None, .. }) => {
                self.set(&format!("watch {expression}"));
                let group = self.layout.groups[self.layout.group_of(Tab::Watches)].tabs;
                if !group.contains(&self.tabs.focus) {
                    self.tabs.bring_forward(Tab::Watches, group);
                }
            }
            (Action::Watch, _) => self.ask(Purpose::Command, "watch "),
            (Action::Last, _) => self.ask(Purpose::Command, "last "),
            (Action::Why, _) => self.ask(Purpose::Command, "why "),
            (action, Subject { place, .. }) => self.act_on_place(action, place),
        }
        Ok(())
    }

    /// From a pane that has no places, keys such as F9 mean the line that is selected in Source.
    fn act_on_place(&mut self, action: Action, place: Option<Trigger>) {
        let shows_source =
            self.layout.groups.iter().any(|it| !it.area.is_empty() && self.tabs.front(it.tabs) == Tab::Source);
        let place = place.or_else(|| {
            let (source, context) = shows_source.then(|| self.pane(super::Focus::Tab(Tab::Source)))?;
            source.chosen(context)?.place
        });
        let Some((place, text)) = place.and_then(|place| place.definition().map(|text| (place, text))) else {
            return self.say("Select a line, a node or a call first.");
        };
        let is_there = |(_, other, _): &(_, &Trigger, _)| other.definition().as_ref() == Some(&text);
        let there = Vec::from_iter(self.session.triggers().filter(is_there).map(|(id, ..)| id));
        match (action, &there[..]) {
            (Action::RunTo(sense), _) => self.run_to(&place, Some(sense)),
            (Action::BreakIf, &[id, ..]) => self.edit(id),
            (Action::BreakIf, []) => {
                self.ask(Purpose::Command, &format!("break {} if ", self.short(&place).unwrap_or(text)))
            }
            (_, []) => self.set(&format!("break {text}")),
            (_, ids) => self.set(&format!("delete {}", Vec::from_iter(ids.iter().map(ToString::to_string)).join(" "))),
        }
    }

    /// A line as one would type it.
    fn short(&self, Trigger { location, .. }: &Trigger) -> Option<String> {
        let source = self.session.source_named(location.file.as_ref()?, 1).ok()?;
        Some(format!("{}:{}", source.file.short_name, location.line?))
    }

    /// Without a sense it goes forward, or backward if nothing lies ahead. It never runs off the trace.
    fn run_to(&mut self, place: &Trigger, sense: Option<Sense>) {
        let Some(text) = place.definition() else { return };
        for way in sense.map_or(vec![Sense::Forward, Sense::Backward], |sense| vec![sense]) {
            match self.session.next_hit(&text, way == Sense::Forward) {
                Ok(Some(_)) => return self.jump(&format!("{} {text}", way.choose("until", "reverse-until"))),
                Ok(None) if self.session.is_growing() && sense == Some(Sense::Forward) => {
                    return self.jump(&format!("until {text}"));
                }
                Ok(None) => {}
                Err(error) => return self.complain(&error.to_string()),
            }
        }
        self.say(match sense {
            Some(Sense::Forward) => "That does not run after this position. U looks backward.",
            Some(Sense::Backward) => "That does not run before this position. u looks forward.",
            None => "That runs only here.",
        });
    }

    fn edit(&mut self, id: BreakpointId) {
        let index = self.session.triggers().position(|(other, ..)| other == id);
        let condition = index.and_then(|index| self.session.breakpoint_count(index)?.row.condition);
        self.ask(Purpose::Command, &format!("edit {id} if {}", condition.unwrap_or_default()));
    }

    fn explain(&mut self, action: Action, expression: &str) {
        match action {
            Action::Last => self.trace_back(expression),
            // `why node` is another question.
            _ if expression.starts_with("node") => self.converse(&format!("why ({expression})")),
            _ => self.converse(&format!("why {expression}")),
        }
    }

    /// The value's pane stays in front, so that the same key goes on to the change before.
    fn trace_back(&mut self, expression: &str) {
        let focus = self.tabs.focus;
        self.jump(&format!("last {expression}"));
        if focus.shows_values() {
            self.tabs.focus_on(focus);
        }
    }

    fn remove(&mut self, own: Own) {
        match own {
            Own::Breakpoint { id, .. } => self.set(&format!("delete {id}")),
            Own::Watch(id) => self.set(&format!("unwatch {id}")),
            Own::Bookmark(position) => {
                self.board.bookmarks.remove(&position);
                self.outdate(false);
                self.save();
            }
        }
    }

    /// What is pasted may well go into a terminal, so nothing hidden is copied.
    fn copy(&mut self, Whole { text, certainty, .. }: &Whole) {
        if text.len() > CLIPBOARD_BYTES {
            return self
                .complain("that is too long for a terminal's clipboard; `adb replay -c 'print …'` writes it out");
        }
        self.request = Some(Request::Copy(visible(text).into()));
        self.say(&format!(
            "Sent {} to the clipboard. {}",
            count(text.chars().count(), "character"),
            signs::doubt(*certainty).1
        ));
    }
}
