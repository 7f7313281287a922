//! The line that closes a recording.

use std::path::Path;

use adb_engine::Info;
use adb_trace::{Status, Trace, visible};

use crate::text::{overview, units};

/// Describes a trace in one line: the file, its size, what it holds, and the command to open it.
pub fn summary(path: &Path) -> Result<String, adb_trace::Error> {
    let info = Info::of(&Trace::open(path)?);
    let mut line = format!("adb: recorded {}.", contents(&info));
    for remark in remarks(&info) {
        line += &format!(" {remark}");
    }
    line += &format!(" Open it with: {}", replay_command(path));
    Ok(visible(&line).into_owned())
}

/// Describes one trace of several, more briefly.
pub fn holdings(path: &Path) -> Result<String, adb_trace::Error> {
    let info = Info::of(&Trace::open(path)?);
    let mut parts = vec![contents(&info)];
    parts.extend((info.status != Status::Finished).then(|| <&str>::from(info.status).into()));
    parts.extend((!info.gaps.is_empty()).then(|| units::count(info.gaps.len(), "gap")));
    Ok(parts.join("; "))
}

pub fn replay_command(path: &Path) -> String {
    let path = path.to_string_lossy();
    // A leading dash would read as an option.
    let folder = if path.starts_with('-') { "./" } else { "" };
    format!("adb replay {folder}{}", units::shell_word(&path))
}

fn contents(info: &Info) -> String {
    format!("{} ({}): {}", info.path, units::size(info.bytes), overview::contents(info))
}

fn remarks(info: &Info) -> Vec<String> {
    let mut remarks = Vec::new();
    if info.status == Status::Unfinished {
        remarks.push("The trace is unfinished: the program ended before adb could close it.".into());
    }
    match (info.lines && info.line_steps == 0, info.runs == 0) {
        (true, _) if info.status == Status::Unfinished => {}
        (true, true) if info.status == Status::Failed => {
            remarks.push("No line of your code ran: the program failed before it began.".into());
        }
        (true, _) => {
            remarks.push(
                "No line was recorded: all the code that ran is installed or excluded; --include adds some.".into(),
            );
        }
        (false, true) => remarks.push("No LangGraph graph ran.".into()),
        (false, false) => {}
    }
    if !info.gaps.is_empty() {
        remarks.push(format!("It has {}; see `adb info`.", units::count(info.gaps.len(), "gap")));
    }
    remarks
}
