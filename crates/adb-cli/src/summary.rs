//! The line that closes a recording.

use std::path::Path;

use adb_engine::{Info, Session};
use adb_text::{overview, units};
use adb_trace::{Status, Trace, visible};

use crate::glance;
use crate::settings::{Settings, folders_near, script_in};

/// Describes a trace in one line: the file, its size, what it holds, what looks wrong, and the command to open it.
///
/// This is for the process that was recorded, which goes on afterwards.
pub fn summary(path: &Path) -> Result<String, adb_trace::Error> {
    let trace = Trace::open(path)?;
    let info = Info::of(&trace);
    let gaps = (!info.gaps.is_empty()).then(|| units::count(info.gaps.len(), "gap"));
    Ok(describe(path, &info, gaps, glance::is_worth_the_programs_time(&trace, &info)))
}

/// Like [`summary`], with a gap's reason, since the stderr of the process that warned of it may have gone unseen.
pub fn summary_for_parent(path: &Path) -> Result<String, adb_trace::Error> {
    let info = Info::of(&Trace::open(path)?);
    Ok(describe(path, &info, gaps_with_reason(&info), true))
}

fn describe(path: &Path, info: &Info, gaps: Option<String>, may_check: bool) -> String {
    let mut line = format!("adb: recorded {}.", contents(info));
    for remark in remarks(info, gaps).into_iter().chain(findings(path, info, may_check)) {
        line += &format!(" {remark}");
    }
    line += &format!(" Open it with: {}", command_on("replay", path));
    visible(&line).into_owned()
}

/// Describes one trace of several, more briefly.
pub fn holdings(path: &Path) -> Result<String, adb_trace::Error> {
    let info = Info::of(&Trace::open(path)?);
    let mut parts = vec![contents(&info)];
    parts.extend((info.status != Status::Finished).then(|| <&str>::from(info.status).into()));
    parts.extend(gaps_with_reason(&info));
    Ok(parts.join("; ") + &findings(path, &info, true).map(|remark| format!(". {remark}")).unwrap_or_default())
}

fn findings(path: &Path, info: &Info, may_check: bool) -> Option<String> {
    glance::remark(info, &command_on("check", path), || {
        may_check.then_some(())?;
        // The recorder has already complained of settings that are wrong.
        let settings = Settings::find(&folders_near(info.directory.as_ref(), script_in(&info.command)));
        let mut session = Session::open(path).ok()?;
        session.ignore_findings(settings.unwrap_or_default().ignore);
        glance::without_delay(&mut session)
    })
}

/// How to run one of adb's commands on a trace.
pub fn command_on(command: &str, path: &Path) -> String {
    format!("adb {command} {}", argument(path))
}

/// A path as a word of a command.
pub fn argument(path: &Path) -> String {
    units::shell_word(&adb_engine::as_argument(path)).into_owned()
}

fn contents(info: &Info) -> String {
    format!("{} ({}): {}", info.path, units::size(info.bytes), overview::contents(info))
}

fn gaps_with_reason(info: &Info) -> Option<String> {
    Some(match &info.gaps[..] {
        [] => return None,
        [only] => format!("1 gap ({})", only.reason),
        [.., last] => format!("{} gaps (the last: {})", info.gaps.len(), last.reason),
    })
}

fn remarks(info: &Info, gaps: Option<String>) -> Vec<String> {
    let mut remarks = Vec::new();
    // A gap may be why a trace ends early or has no lines, so no other cause is given beside one.
    if info.status == Status::Unfinished {
        let cause = if gaps.is_some() { "" } else { ": the program was killed, or left without its exit handlers" };
        remarks.push(format!("The trace is unfinished{cause}."));
    }
    match (info.lines && info.line_steps == 0, info.runs == 0) {
        (true, _) if info.status == Status::Unfinished || gaps.is_some() => {}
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
    remarks.extend(gaps.map(|gaps| format!("It has {gaps}; see `adb info`.")));
    remarks
}
