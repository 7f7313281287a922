//! Saving breakpoints, watches and bookmarks as they change, and bringing them back.

use std::path::{Path, PathBuf};

use adb_engine::{Info, Reply};

use super::App;
use crate::Interface;
use crate::state::{Saved, SavedBreakpoint};

pub struct Keeper {
    folder: Option<PathBuf>,
    path: Option<PathBuf>,
    /// What this window had when it last read or wrote the file.
    own: Saved,
}

impl Keeper {
    pub fn new(folder: Option<&Path>, info: &Info) -> Self {
        Self {
            folder: folder.map(Into::into),
            path: folder.map(|folder| Saved::path(folder, info)),
            own: Saved::default(),
        }
    }

    /// The same for another trace.
    pub fn beside(&self, info: &Info) -> Self {
        Self::new(self.folder.as_deref(), info)
    }
}

impl App {
    pub(super) fn restore(&mut self) {
        self.board.bookmarks = self.board.info.bookmarks.clone();
        let Some(path) = self.keeper.path.clone().filter(|_| self.session.program().is_none()) else {
            // A program must not stop at what an earlier debugger left.
            return;
        };
        let saved = match Saved::read(&path) {
            Ok(saved) => saved,
            Err(error) => return self.complain(&format!("what was set here cannot come back: {error}")),
        };
        let mut disabled = saved.disabled_marks;
        for breakpoint in saved.breakpoints {
            if let Some(Reply::Breakpoint(row)) = self.set_again(&format!("break {}", breakpoint.text), &path) {
                disabled.extend((!breakpoint.enabled).then_some(row.id));
            }
        }
        let commands = disabled.iter().map(|id| format!("disable {id}"));
        for command in commands.chain(saved.watches.iter().map(|watch| format!("watch {watch}"))) {
            self.set_again(&command, &path);
        }
        self.board.bookmarks.extend(saved.bookmarks);
        self.keeper.own = self.what_is_set();
    }

    /// What fails stays in the file, as the next try may succeed.
    fn set_again(&mut self, command: &str, path: &Path) -> Option<Reply> {
        let outcome = self.session.execute(command);
        outcome
            .inspect_err(|error| {
                self.complain(&format!("`{command}` did not come back from {}: {error}", path.display()))
            })
            .ok()
    }

    fn what_is_set(&self) -> Saved {
        let mut saved =
            Saved { bookmarks: self.board.bookmarks.clone(), watches: self.session.watched(), ..Saved::default() };
        for definition in self.session.definitions() {
            match definition.text {
                Some(text) => saved.breakpoints.push(SavedBreakpoint { text, enabled: definition.enabled }),
                None => {
                    saved.disabled_marks.extend((!definition.enabled && definition.id < 0).then_some(definition.id))
                }
            }
        }
        saved
    }

    pub(super) fn save(&mut self) {
        let now = self.what_is_set();
        let Some(path) = self.keeper.path.as_ref().filter(|_| now != self.keeper.own) else { return };
        match now.write_over(&self.keeper.own, path) {
            Ok(()) => self.keeper.own = now,
            Err(error) => self.complain(&format!(
                "this is set, but will not come back: {}: {error}; set XDG_STATE_HOME to a writable folder",
                path.display()
            )),
        }
    }
}
