//! What a trace holds, and what it lacks.

use adb_engine::{Info, Parent};
use adb_trace::{Dropped, Status};

use super::page::*;
use super::units::{count, duration, shell_word, size};

/// What ran, as a list of counts.
pub fn contents(info: &Info) -> String {
    let spans = [
        (info.runs, "graph run"),
        (info.tasks, "task"),
        (info.model_calls, "model call"),
        (info.tool_calls, "tool call"),
    ];
    let spans = spans.into_iter().filter(|&(number, _)| number > 0);
    let mut parts: Vec<_> = spans.map(|(number, noun)| count(number, noun)).collect();
    parts.push(match info.lines {
        true => count(info.line_steps, "line step"),
        false => count(info.events, "event") + " without lines",
    });
    parts.join(", ")
}

/// The reply to `info`.
pub fn info(page: &mut Page, info: &Info) {
    let mut row = |label: &str, lines: Vec<String>| {
        for (index, line) in lines.iter().enumerate() {
            page.put(FAINT, if index == 0 { label } else { "" }).tab(11).put(PLAIN, line).end();
        }
    };
    let command: Vec<_> = info.command.iter().map(|word| shell_word(word)).collect();
    let exact = if info.exact { " with --exact" } else { "" };
    let sources = info.sources.iter().map(|source| match source.modified {
        true => format!("{} (saved after the program started)", source.path),
        false => source.path.clone(),
    });
    row("Trace", vec![format!("{} ({}, format {})", info.path, size(info.bytes), info.format)]);
    row(
        "Part",
        Vec::from_iter(
            info.part.map(|part| format!("{part} of a long recording; it continues part {}", part.saturating_sub(1))),
        ),
    );
    row("Rerun of", Vec::from_iter(info.parent.as_ref().map(parentage)));
    row("Status", vec![status(info)]);
    row("Holds", vec![contents(info)]);
    row("Secrets", vec![secrets(info)]);
    row("Positions", vec![format!("0 to {}", info.end)]);
    row("Bookmarks", info.bookmarks.iter().map(|(position, note)| format!("@{position} {note}")).collect());
    row("Command", vec![command.join(" ")]);
    row("Directory", vec![info.directory.clone()]);
    row("Recorded", vec![format!("{} by adb {}{exact}", started(info), info.adb_version)]);
    row("Python", vec![format!("{} on {}", info.python_version, info.platform)]);
    row("Sources", sources.collect());
    let packages = info.packages.iter().map(|(name, version)| format!("{name} {version}"));
    row("Packages", packages.collect::<Vec<_>>().chunks(3).map(|few| few.join(", ")).collect());
    warnings(page, info);
}

/// The first words of a session.
pub fn greeting(page: &mut Page, info: &Info, position: u64, findings: Option<&str>) {
    page.wrap(STRONG, &format!("{}: {}; {}.", info.path, contents(info), status(info)));
    if let Some(parent) = &info.parent {
        page.wrap(PLAIN, &format!("It is a rerun of {}.", parentage(parent)));
    }
    warnings(page, info);
    if let Some(remark) = findings {
        page.wrap(WARNING, remark);
    }
    let hint = match info.tasks {
        0 => "Try `step`, `break FILE:LINE` or `help`.",
        _ => "Try `tasks`, `next-node`, `step`, `break FILE:LINE` or `help`.",
    };
    page.wrap(FAINT, &format!("You are at position {position} of {}. {hint}", info.end));
}

/// Everything that makes a trace less than the whole truth.
pub fn warnings(page: &mut Page, info: &Info) {
    let mut warn = |text: String| _ = page.put(WARNING, "warning: ").put(PLAIN, text).end();
    if info.status == Status::Unfinished && !info.is_growing {
        warn("this trace is unfinished: the program was killed, or is still running".into());
    }
    if let Some(position) = info.unverified_from.filter(|_| !info.is_growing) {
        warn(format!("objects are uncertain from position {position} on"));
    }
    if let Some(dropped) = dropped(info) {
        warn(format!("its sender dropped {dropped}"));
    }
    if let [first, later @ ..] = &info.interventions[..] {
        let more = if later.is_empty() { String::new() } else { format!(", and {}", count(later.len(), "more time")) };
        warn(format!(
            "a debugger may have changed this run, at position {} with {}{more}",
            first.position, first.command
        ));
    }
    if info.unscrubbed && !info.is_growing {
        warn("a secret may remain in it: one was recognised late, and the program was killed before the scrub".into());
    }
    for gap in &info.gaps {
        warn(format!("there is a gap from position {}: {}", gap.position, gap.reason));
    }
}

/// What `adb share` left out, if anything.
pub fn dropped(info: &Info) -> Option<String> {
    let Dropped { all_but_runs, lines, source, messages, .. } = &info.dropped;
    let runs = Vec::from_iter(all_but_runs.iter().map(usize::to_string)).join(" and ");
    let parts = [
        (!runs.is_empty()).then(|| format!("everything outside run {runs} of the recording")),
        lines.then(|| "the lines of code with their variables and source".into()),
        (*source && !lines).then(|| "the source".into()),
        messages.then(|| "the text of messages and whatever may repeat it".into()),
    ];
    Some(Vec::from_iter(parts.into_iter().flatten()).join("; ")).filter(|parts| !parts.is_empty())
}

fn parentage(Parent { trace, edit, .. }: &Parent) -> String {
    edit.as_ref().map_or_else(|| trace.clone(), |edit| format!("{trace}, with {edit}"))
}

fn secrets(info: &Info) -> String {
    match info.redactions {
        None => "not redacted".into(),
        Some(0) => "none recognised, 0 redactions".into(),
        Some(number) => format!("{}, each shown as [redacted:N]", count(u64::from(number), "redaction")),
    }
}

/// How the program ended, and after how long.
pub fn status(info: &Info) -> String {
    let status = if info.is_growing { "still being recorded" } else { info.status.into() };
    let ending = match info.exit_code {
        None | Some(0) => String::new(),
        Some(code @ 1..) => format!(", exit status {code}"),
        Some(signal) => format!(", killed by signal {}", signal.unsigned_abs()),
    };
    format!("{status} after {}{ending}", duration(info.duration_micros))
}

fn started(info: &Info) -> String {
    match jiff::Timestamp::from_second((info.started_micros / 1_000_000).cast_signed()) {
        Ok(moment) => moment.strftime("%Y-%m-%d %H:%M:%S UTC").to_string(),
        Err(_) => "at an unknown time".into(),
    }
}
