//! Saving breakpoints, watches and bookmarks as they change, and bringing them back.

use std::path::{Path, PathBuf};

use adb_engine::{Info, Reply};

use super::App;
use crate::state::{Saved, SavedBreakpoint};

pub struct Keeper {
    path: Option<PathBuf>,
    /// What the file holds.
    written: Saved,
    /// What could not be set again. It stays in the file, as the next try may succeed.
    dormant: Saved,
}

impl Keeper {
    pub fn new(folder: Option<&Path>, info: &Info) -> Self {
        Self {
            path: folder.map(|folder| Saved::path(folder, info)),
            written: Saved::default(),
            dormant: Saved::default(),
        }
    }
}

impl App {
    pub(super) fn restore(&mut self) {
        let saved = match self.keeper.path.as_deref().map(Saved::read) {
            Some(Ok(saved)) => saved,
            Some(Err(message)) => return self.complain(&message),
            None => return,
        };
        let mut disabled = saved.disabled_marks.clone();
        for breakpoint in &saved.breakpoints {
            match self.set_again(&format!("break {}", breakpoint.text)) {
                Some(Reply::Breakpoint(row)) => disabled.extend((!breakpoint.enabled).then_some(row.id)),
                _ => self.keeper.dormant.breakpoints.push(breakpoint.clone()),
            }
        }
        disabled.into_iter().for_each(|id| _ = self.set_again(&format!("disable {id}")));
        for watch in &saved.watches {
            if self.set_again(&format!("watch {watch}")).is_none() {
                self.keeper.dormant.watches.push(watch.clone());
            }
        }
        self.board.bookmarks.clone_from(&saved.bookmarks);
        self.keeper.written = saved;
    }

    fn set_again(&mut self, command: &str) -> Option<Reply> {
        self.session
            .execute(command)
            .inspect_err(|error| self.complain(&format!("`{command}` did not come back: {error}")))
            .ok()
    }

    pub(super) fn save(&mut self) {
        let mut saved = Saved { bookmarks: self.board.bookmarks.clone(), ..self.keeper.dormant.clone() };
        saved.watches.extend(self.session.watched());
        for definition in self.session.definitions() {
            match definition.text {
                Some(text) => saved.breakpoints.push(SavedBreakpoint { text, enabled: definition.enabled }),
                None => saved.disabled_marks.extend((!definition.enabled).then_some(definition.id)),
            }
        }
        let Some(path) = self.keeper.path.clone().filter(|_| saved != self.keeper.written) else { return };
        match saved.write(&path) {
            Ok(()) => self.keeper.written = saved,
            Err(error) => {
                let place = path.display();
                self.complain(&format!(
                    "this is set, but will not come back: {place}: {error}; set XDG_STATE_HOME to a writable folder"
                ));
            }
        }
    }
}
