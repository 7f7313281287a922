//! The line at the bottom: commands, searches and notes.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::EventHandler;

use super::{App, Request};
use crate::Interface;
use crate::keys::{self, Action};
use crate::state::{Entry, Purpose, Sense};

impl App {
    pub(super) fn type_key(&mut self, mut entry: Entry, key: KeyEvent) {
        let is_command = entry.purpose == Purpose::Command;
        match (key.code, keys::action(key)) {
            (_, Some(Action::Cancel)) => return,
            (KeyCode::Backspace, _) if entry.input.value().is_empty() && !entry.is_for_the_program() => return,
            (KeyCode::Char('d'), _) if key.modifiers == KeyModifiers::CONTROL && entry.purpose == Purpose::Input => {
                return self.jump("close-input");
            }
            // These are no text, and the line may stay open for as long as the program runs.
            (KeyCode::F(_) | KeyCode::PageUp | KeyCode::PageDown, Some(action)) if entry.is_for_the_program() => {
                self.entry = Some(entry).filter(|_| !matches!(action, Action::Help));
                return self.perform(action);
            }
            (KeyCode::Enter, _) => return self.submit(entry.purpose, entry.input.value()),
            (_, Some(Action::Suspend)) => self.request = Some(Request::Suspend),
            (_, Some(Action::Group(sense))) if is_command => {
                entry.complete(sense, |typed| self.session.complete(typed))
            }
            (KeyCode::Up | KeyCode::Down, Some(Action::Select(sense))) if is_command => {
                entry.choices = None;
                entry.recall(sense, &self.history);
            }
            _ => {
                entry.choices = None;
                entry.input.handle_event(&Event::Key(key));
            }
        }
        self.entry = Some(entry);
    }

    fn submit(&mut self, purpose: Purpose, typed: &str) {
        match (purpose, typed.trim()) {
            (Purpose::Note(position), note) => {
                self.board.bookmarks.insert(position, note.into());
                self.say(&format!("Bookmarked @{position}. ' goes to it, and Breakpoints lists it."));
                self.outdate(false);
                self.save();
            }
            (Purpose::Command, "") => {
                self.session.repetition().map(String::from).iter().for_each(|it| self.converse(it))
            }
            (Purpose::Command, command) => {
                self.history.retain(|earlier| earlier != command);
                self.history.push(command.into());
                self.converse(command);
            }
            (Purpose::Say, message) => self.send(purpose, message),
            (Purpose::Input, _) => self.send(purpose, typed),
            (_, "") => self.find_again(Sense::Forward),
            (Purpose::Find, text) => {
                self.sought = Some((purpose, text.into()));
                self.jump(&format!("find {text}"));
            }
            (Purpose::FindInPane, text) => {
                self.sought = Some((purpose, text.into()));
                self.find_again(Sense::Forward);
            }
        }
    }

    pub(super) fn find_again(&mut self, sense: Sense) {
        let Some((purpose, text)) = self.sought.clone() else {
            return self.say("Nothing has been searched for. / searches.");
        };
        if purpose == Purpose::Find && self.pager.is_none() {
            return self.jump(&format!("{} {text}", sense.choose("find-next", "reverse-find")));
        }
        let is_first_in_pager = self.pager.is_some() && !self.has_match;
        let (pane, context) = self.pane(self.focus());
        if is_first_in_pager {
            pane.selected = Sense::Backward.around(pane.top, pane.listing.count.max(1));
        }
        match pane.search(context, &text, sense) {
            Ok(true) => self.has_match = true,
            Ok(false) => self.say(&format!("No row here shows `{text}`.")),
            Err(error) => self.complain(&error.to_string()),
        }
    }
}
