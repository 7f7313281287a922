//! The other files of a recording, which a command that sends one trace elsewhere leaves behind.

use std::path::{Path, PathBuf};

use adb_engine::Info;
use adb_text::units::count;
use adb_trace::Trace;

use crate::console;
use crate::record::family;
use crate::summary::{command_on, holdings};

/// How many get a line of their own.
const LISTED: usize = 8;

/// Those of the program's other processes, and its earlier parts. What an earlier recording left is older than this.
pub fn of(trace: &Path, info: &Info) -> Vec<PathBuf> {
    let belongs = |member: &family::Member| match (member.pid, info.part) {
        (_, Some(_)) => true,
        (Some(_), None) => {
            Trace::open(&member.path).is_ok_and(|it| it.metadata().started_micros >= info.started_micros)
        }
        (None, None) => false,
    };
    family::beside(trace).into_iter().filter(belongs).map(|member| member.path).collect()
}

/// Names each, with what it holds and how to run the same `command` on it.
pub fn mention(siblings: &[PathBuf], command: &str, flags: &str) {
    if siblings.is_empty() {
        return;
    }
    let mut lines = vec![format!("warning: this leaves out {} of the recording:", count(siblings.len(), "other file"))];
    for path in siblings.iter().take(LISTED) {
        lines.push(holdings(path).unwrap_or_else(|error| error.to_string()));
        lines.push(format!("  {}{flags}", command_on(command, path)));
    }
    lines.extend((siblings.len() > LISTED).then(|| format!("and {} more", siblings.len() - LISTED)));
    console::say(&lines.join("\n"));
}
