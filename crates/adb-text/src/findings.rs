//! `findings` and `adb check`, and the few words about them elsewhere.

use adb_engine::{Finding, FindingKind, Findings, Severity};
use anstyle::Style;

use super::page::*;
use super::units::count;
use super::{code, values};

const INDENT: usize = 4;

/// The reply to `findings`.
pub fn show(page: &mut Page, reply: &Findings) {
    let Some(stop) = &reply.stop else {
        report(page, reply, |_| None);
        if !reply.findings.is_empty() {
            page.put(FAINT, "`findings N` goes to one.").end();
        }
        return;
    };
    for finding in &reply.findings {
        what_happened(page, finding);
        usual_fix(page, finding);
    }
    code::stop(page, stop);
}

/// Every finding, each with any command that goes to it, then what was not checked and the totals.
pub fn report(page: &mut Page, all: &Findings, command: impl Fn(&Finding) -> Option<String>) {
    for finding in &all.findings {
        what_happened(page, finding);
        place(page, finding);
        usual_fix(page, finding);
        if let Some(command) = command(finding) {
            page.tab(INDENT).put(FAINT, "Go there: ").put(PLAIN, command).end();
        }
        page.end();
    }
    warnings(page, all);
    match totals(all) {
        Some(totals) => page.put(STRONG, totals),
        None if all.unchecked.is_empty() && all.caveats.is_empty() => page.put(GOOD, "No problems or hints"),
        None => page.put(STRONG, "No problems or hints in what could be checked"),
    };
    if all.silenced > 0 {
        page.put(PLAIN, format!("; {} silenced", count(all.silenced, "finding")));
    }
    page.put(PLAIN, ".").end();
}

/// Why the findings may not be all that there are.
pub fn warnings(page: &mut Page, all: &Findings) {
    let unchecked = all.unchecked.iter().map(|rule| format!("{} was not checked: {}", rule.kind, rule.reason));
    for text in unchecked.chain(all.caveats.iter().cloned()) {
        page.put(WARNING, "warning: ").put(PLAIN, text).end();
    }
}

/// The totals and the first few kinds, unless there is nothing to tell.
pub fn in_brief(all: &Findings) -> Option<String> {
    const NAMED: usize = 3;
    let mut kinds = Vec::new();
    for finding in &all.findings {
        if !kinds.contains(&finding.kind) {
            kinds.push(finding.kind);
        }
    }
    if kinds.len() > NAMED {
        kinds.splice(NAMED.., ["…"]);
    }
    totals(all).map(|totals| format!("{totals} ({})", kinds.join(", ")))
}

/// Each rule with what it looks for.
pub fn kinds(page: &mut Page, kinds: &[FindingKind]) {
    let width = widest(kinds.iter().map(|kind| kind.kind)) + 2;
    for kind in kinds {
        page.put(STRONG, kind.kind).tab(width).put(style(kind.level), kind.level.as_str());
        page.tab(width + "problem  ".len()).wrap(PLAIN, kind.summary);
    }
}

/// How many problems and hints there are, if any.
pub fn totals(all: &Findings) -> Option<String> {
    let levels = [Severity::Problem, Severity::Hint].into_iter().filter(|&level| all.count(level) > 0);
    let totals: Vec<_> = levels.map(|level| count(all.count(level), level.as_str())).collect();
    (!totals.is_empty()).then(|| totals.join(" and "))
}

/// The style for a level.
pub fn style(level: Severity) -> Style {
    match level {
        Severity::Problem => BAD,
        Severity::Hint => WARNING,
    }
}

fn what_happened(page: &mut Page, finding: &Finding) {
    page.put(STRONG, format!("{}. ", finding.number)).tab(INDENT);
    page.put(style(finding.level), finding.level.as_str()).put(PLAIN, ": ").put(STRONG, finding.kind);
    if finding.count > 1 {
        page.put(FAINT, format!("  ({}, the last at @{})", count(finding.count, "time"), finding.last_position));
    }
    page.put(WARNING, values::mark(finding.certainty)).end();
    page.tab(INDENT).wrap(PLAIN, &finding.message);
}

fn place(page: &mut Page, finding: &Finding) {
    page.tab(INDENT).put(STRONG, format!("@{}  ", finding.position));
    if finding.location.line.is_some() {
        code::place(page, &finding.location).put(PLAIN, "  ");
    }
    if let Some(node) = &finding.node {
        let number = finding.task.map(|number| format!(" {number}")).unwrap_or_default();
        page.put(GRAPH, format!("[task{number}: {node}]"));
    }
    page.end();
    if finding.location.source.is_some() {
        code::source_line(page.tab(INDENT), &finding.location);
    }
}

fn usual_fix(page: &mut Page, finding: &Finding) {
    page.tab(INDENT).put(FAINT, "Fix: ").wrap(PLAIN, finding.fix);
}
