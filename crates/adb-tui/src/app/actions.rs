//! What each action does.

use super::{App, Focus, Request};
use crate::keys::Action;
use crate::panes::{Pager, Pane, Whole, help};
use crate::state::{Entry, Purpose, Sense, Tab};

impl App {
    pub(super) fn perform(&mut self, action: Action) {
        if self.pager.is_some() {
            return self.perform_in_pager(action);
        }
        let (position, group) = (self.session.position(), self.layout.group_of(self.tabs.focus));
        match action {
            Action::Step(command) => self.step(command),
            // Past the last step of a program that was killed, nothing is running any more.
            Action::Jump("end") if let Some(last) = &self.board.last_stop => self.go_to(last.position),
            Action::Jump(command) => self.jump(command),
            Action::Finding(sense) => self.next_finding(sense),
            Action::Bookmark(sense) => self.next_bookmark(sense),
            Action::Retrace(sense) => match self.jumps.retrace(sense, position) {
                Some(target) => self.step(&format!("goto {target}")),
                None => self.say(sense.choose("There is no jump to redo.", "There is no jump to undo.")),
            },
            Action::Note => {
                self.ask(Purpose::Note(position), &self.board.bookmarks.get(&position).cloned().unwrap_or_default())
            }
            Action::Group(sense) => self.focus_group(sense.around(group, self.layout.groups.len())),
            Action::GroupNumbered(number) if number != group => self.focus_group(number),
            Action::GroupNumbered(_) => self.next_tab(Sense::Forward),
            Action::Tab(sense) => self.next_tab(sense),
            Action::Maximise => self.tabs.is_maximised ^= true,
            Action::Zoom(sense) => {
                self.ruler.follow(position);
                self.ruler.zoom(sense, position);
            }
            Action::ZoomReset => self.ruler.show_all(),
            Action::Converse(command) => self.converse(command),
            Action::Command(text) => self.ask(Purpose::Command, text),
            Action::Speak => self.speak(),
            Action::Find => self.ask(Purpose::Find, ""),
            Action::FindInPane => self.ask(Purpose::FindInPane, ""),
            Action::FindAgain(sense) => self.find_again(sense),
            Action::Help => self.open_pager(Pager::of_page("Help", help)),
            Action::Cancel if self.tabs.is_maximised => self.tabs.is_maximised = false,
            Action::Cancel if self.tabs.focus == Tab::Console => self.tabs.go_back(),
            Action::Cancel => self.say("q quits."),
            Action::Explain => self.explain_finding(),
            Action::Redraw => self.request = Some(Request::Redraw),
            Action::Suspend => self.request = Some(Request::Suspend),
            Action::Quit => self.request = Some(Request::Quit),
            action => self.perform_on_row(action),
        }
    }

    fn perform_in_pager(&mut self, action: Action) {
        let (pager, context) = self.pane(Focus::Pager);
        match action {
            Action::Select(sense) => pager.scroll(sense, 1),
            Action::Page(sense) => pager.scroll(sense, context.height - 1),
            Action::Toggle => pager.scroll(Sense::Forward, context.height - 1),
            Action::Edge(sense) => pager.scroll(sense, usize::MAX),
            Action::Find | Action::FindInPane => self.ask(Purpose::FindInPane, ""),
            Action::FindAgain(sense) => self.find_again(sense),
            // As in `less`.
            Action::Step("next") => self.find_again(Sense::Forward),
            Action::Step("reverse-next") => self.find_again(Sense::Backward),
            Action::Copy => self.perform_on_row(action),
            Action::Cancel | Action::Quit | Action::Help | Action::Explain | Action::View | Action::Enter => {
                self.pager = None
            }
            Action::Redraw => self.request = Some(Request::Redraw),
            Action::Suspend => self.request = Some(Request::Suspend),
            _ => {}
        }
    }

    pub(super) fn open_pager(&mut self, pager: Pager) {
        (self.pager, self.has_match) = (Some(Pane::new(pager)), false);
    }

    pub(super) fn ask(&mut self, purpose: Purpose, text: &str) {
        self.entry = Some(Entry::new(purpose, text));
    }

    fn focus_group(&mut self, number: usize) {
        if let Some(group) = self.layout.groups.get(number) {
            self.tabs.focus_on(self.tabs.front(group.tabs));
        }
    }

    fn next_tab(&mut self, sense: Sense) {
        let tabs = self.layout.groups[self.layout.group_of(self.tabs.focus)].tabs;
        let index = tabs.iter().position(|&tab| tab == self.tabs.focus).unwrap_or(0);
        self.tabs.focus_on(tabs[sense.around(index, tabs.len())]);
    }

    /// The one that the banner shows comes first, unless the cursor is there.
    fn next_finding(&mut self, sense: Sense) {
        if self.board.findings.is_err() {
            self.check();
        }
        let (all, here) = (self.board.findings(), self.session.position());
        match all.get(self.finding).map(|shown| shown.position == here) {
            Some(true) if all.len() == 1 => self.say("This is the only finding. e shows all of it."),
            Some(true) => self.visit_finding(sense.around(self.finding, all.len())),
            Some(false) => self.visit_finding(self.finding),
            None => self.explain_finding(),
        }
    }

    pub(super) fn visit_finding(&mut self, index: usize) {
        self.finding = index;
        self.go_to(self.board.findings()[index].position);
    }

    pub(super) fn explain_finding(&mut self) {
        let Some(finding) = self.board.findings().get(self.finding) else {
            return self.say(&self.board.findings.clone().err().unwrap_or("There are no problems or hints.".into()));
        };
        let (title, text) = (
            format!("{} at @{}", finding.kind, finding.position),
            format!("{}\n\nFix: {}", finding.message, finding.fix),
        );
        self.open_pager(Pager::new(Whole { title, text, certainty: finding.certainty }));
    }

    fn next_bookmark(&mut self, sense: Sense) {
        let (here, all) = (self.session.position(), &self.board.bookmarks);
        let later = all.range(here + 1..).next().or(all.first_key_value());
        match sense.choose(later, all.range(..here).next_back().or(all.last_key_value())) {
            Some((&position, _)) => self.go_to(position),
            None => self.say("There are no bookmarks. m sets one."),
        }
    }
}
