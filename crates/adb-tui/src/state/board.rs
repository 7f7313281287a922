//! What several panes show, and the session does not keep.

use std::collections::BTreeMap;

use adb_engine::{Finding, Findings, Info, Reply, Session, Stop};
use adb_trace::{Position, Status};

/// How many commands the console keeps.
const EXCHANGES: usize = 200;

pub struct Board {
    pub info: Info,
    /// Where an unfinished trace breaks off.
    pub last_stop: Option<Stop>,
    /// Or why they are not known.
    pub findings: Result<Findings, String>,
    /// The note of each bookmark.
    pub bookmarks: BTreeMap<Position, String>,
    /// The file and the line that `list` asked for, until the next move.
    pub listed: Option<(String, u32)>,
    pub console: Vec<Exchange>,
}

/// A command with its reply.
pub struct Exchange {
    /// From 1, in the whole session.
    pub number: usize,
    pub command: String,
    pub reply: Result<Reply, String>,
}

impl Board {
    pub fn new(info: Info, session: &Session) -> Self {
        let ((bookmarks, listed, console), last_stop) = (Default::default(), last_stop(&info, session));
        Self { info, last_stop, findings: Err("The check is under way.".into()), bookmarks, listed, console }
    }

    /// The trace has grown.
    pub fn update(&mut self, session: &Session) {
        self.info = session.info();
        self.last_stop = last_stop(&self.info, session);
    }

    pub fn findings(&self) -> &[Finding] {
        self.findings.as_ref().map_or(&[], |all| &all.findings)
    }

    pub fn log(&mut self, command: &str, reply: Result<Reply, String>) {
        let number = self.console.last().map_or(1, |last| last.number + 1);
        self.console.drain(..self.console.len().saturating_sub(EXCHANGES - 1));
        self.console.push(Exchange { number, command: command.into(), reply });
    }
}

fn last_stop(info: &Info, session: &Session) -> Option<Stop> {
    let last =
        info.end.checked_sub(1).filter(|&last| last > 0 && info.status == Status::Unfinished && !info.is_growing);
    session.situation(last?).ok().map(|situation| situation.stop)
}
