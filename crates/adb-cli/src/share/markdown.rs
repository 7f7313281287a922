//! The text for a bug report. All that was recorded stands in code spans, where it can mention and link nothing.

use std::collections::BTreeMap;
use std::path::Path;

use adb_engine::{Finding, Findings, Info, Itinerary, Location, Severity, Stop};
use adb_text::{on_one_line, overview, units};

use crate::summary::command_on;

/// These keep a report readable, and under the 65,536 characters that GitHub takes.
const RUNS: usize = 8;
const STEPS: usize = 16;
const NODES: usize = 4;
const ITEMS: usize = 20;
const NAME_LENGTH: usize = 48;
const TEXT_LENGTH: usize = 600;

/// The packages whose versions a maintainer asks for.
const PACKAGES: [&str; 5] = ["langgraph", "langchain", "pydantic", "openai", "anthropic"];

/// `zip` is the attachment's name, and `stop` is where an unfinished trace breaks off.
pub fn report(
    zip: &str,
    info: &Info,
    runs: &[Itinerary],
    findings: &Findings,
    stop: Option<&Stop>,
    siblings: usize,
) -> String {
    let first = |level| findings.findings.iter().find(|it| it.level == level).map(|it| it.position);
    let first = first(Severity::Problem).or(stop.map(|stop| stop.position)).or(first(Severity::Hint));
    let first = first.or(info.bookmarks.keys().next().copied());
    let at = first.map(|position| format!(" --at {position}")).unwrap_or_default();
    let command = on_one_line(&command_on("replay", Path::new(zip))).into_owned() + &at;
    let fence = fence(&command, 3);
    let mut opening = format!("{} holds {}; {}.", text(zip), overview::contents(info), overview::status(info));
    opening.extend(overview::dropped(info).map(|dropped| format!(" Dropped from it: {dropped}.")));
    opening.extend(stop.map(|stop| {
        format!(" It breaks off at position {}{}.", stop.position, place(&stop.location, stop.node.as_deref()))
    }));
    let others = units::count(siblings, "other file");
    opening
        .extend((siblings > 0).then(|| format!(" The recording has {others}, of other processes or earlier parts.")));
    let notes = info.bookmarks.iter().map(|(position, note)| match note.is_empty() {
        true => format!("Position {position}"),
        false => format!("Position {position}: {}", text(note)),
    });
    let sections = [
        ("Trace", format!("{opening}\n\nOpen it with adb, without unpacking it:\n\n{fence}sh\n{command}\n{fence}")),
        ("Versions", versions(info)),
        ("Path taken", paths(info, runs)),
        ("Findings", found(findings)),
        ("Bookmarks", list(notes, ITEMS)),
    ];
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    Vec::from_iter(sections.map(|(title, body)| format!("### {title}\n\n{body}\n"))).join("\n")
}

fn versions(info: &Info) -> String {
    let own =
        format!("adb {}, Python {} on {}", name(&info.adb_version), name(&info.python_version), name(&info.platform));
    let packages = info.packages.iter().filter(|(package, _)| PACKAGES.iter().any(|start| package.starts_with(start)));
    let packages = packages.map(|(package, version)| name(&format!("{package} {version}")));
    let packages = Vec::from_iter(packages.take(ITEMS)).join(", ");
    list([own, packages].into_iter().filter(|line| !line.is_empty()), ITEMS)
}

/// Of many runs, those that did not end well come first.
fn paths(info: &Info, runs: &[Itinerary]) -> String {
    let mut runs = Vec::from_iter((1..).zip(runs));
    if runs.len() > RUNS {
        runs.sort_by_key(|(_, run)| run.status == "done");
    }
    let path = |(number, run): (usize, &Itinerary)| {
        let recorded = info.dropped.all_but_runs.get(number - 1).filter(|&&recorded| recorded != number);
        let recorded = recorded.map(|recorded| format!(" (run {recorded} of the recording)")).unwrap_or_default();
        let mut steps = Vec::from_iter(run.steps.iter().map(step));
        if let Some(extra @ 2..) = steps.len().checked_sub(STEPS) {
            steps.splice(STEPS / 2..STEPS / 2 + extra, [format!("… {extra} more steps …")]);
        }
        let steps = if steps.is_empty() { "no node ran".into() } else { steps.join(" → ") };
        format!("Run {number}{recorded} of {}, at position {}, {}: {steps}", name(&run.graph), run.position, run.status)
    };
    list(runs.into_iter().map(path), RUNS)
}

fn step(nodes: &BTreeMap<String, usize>) -> String {
    let tasks =
        |(node, &tasks): (&String, _)| if tasks == 1 { name(node) } else { format!("{} × {tasks}", name(node)) };
    let others = (nodes.len() > NODES).then(|| format!("{} more", nodes.len() - NODES));
    Vec::from_iter(nodes.iter().take(NODES).map(tasks).chain(others)).join(" + ")
}

fn found(all: &Findings) -> String {
    let mut parts =
        vec![if all.findings.is_empty() { "None.".into() } else { list(all.findings.iter().map(finding), ITEMS) }];
    parts.extend((all.silenced > 0).then(|| format!("Ignored: {}.", units::count(all.silenced, "finding"))));
    let unchecked = Vec::from_iter(all.unchecked.iter().map(|rule| name(rule.kind)));
    parts.extend((!unchecked.is_empty()).then(|| format!("Not checked: {}.", unchecked.join(", "))));
    parts.extend(all.caveats.iter().take(NODES).map(|caveat| format!("Note: {}", text(caveat))));
    parts.join("\n\n")
}

fn finding(finding: &Finding) -> String {
    let Finding { kind, level, position, location, count, .. } = finding;
    let mut line = format!("**{}** {} at position {position}", level.as_str(), name(kind));
    line += &place(location, finding.node.as_deref());
    line.extend((*count > 1).then(|| format!(", {count} times")));
    format!("{line}: {}{}", text(&finding.message), adb_text::mark(finding.certainty))
}

fn place(location: &Location, node: Option<&str>) -> String {
    let line = location.short_file.as_ref().zip(location.line).map(|(file, line)| text(&format!("{file}:{line}")));
    let node = node.map(|node| format!("in node {}", name(node)));
    line.into_iter().chain(node).flat_map(|part| [", ".into(), part]).collect()
}

fn list(mut items: impl Iterator<Item = String>, most: usize) -> String {
    let mut lines = Vec::from_iter(items.by_ref().take(most));
    lines.extend(Some(items.count()).filter(|&rest| rest > 0).map(|rest| format!("and {rest} more")));
    Vec::from_iter(lines.iter().map(|line| format!("- {line}"))).join("\n")
}

fn name(recorded: &str) -> String {
    code(recorded, NAME_LENGTH)
}

fn text(recorded: &str) -> String {
    code(recorded, TEXT_LENGTH)
}

/// A code span, which nothing in it can end.
fn code(recorded: &str, most: usize) -> String {
    let whole = on_one_line(recorded);
    let mut shown: String = whole.chars().take(most).collect();
    shown.extend((shown.len() < whole.len()).then_some('…'));
    let (fence, pad) = (fence(&shown, 1), if shown.is_empty() || shown.contains('`') { " " } else { "" });
    format!("{fence}{pad}{shown}{pad}{fence}")
}

/// More backticks than a text has in a row.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use super::text;

    #[test]
    fn recorded_text_cannot_leave_its_span() {
        assert_eq!(text("@team <b>\n# x\x1b"), r"`@team <b>\n# x\x1b`");
        assert_eq!(text("`` [a](b)`"), "``` `` [a](b)` ```");
        assert_eq!(text(""), "`  `");
    }
}
