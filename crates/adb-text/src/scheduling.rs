//! `why node`.

use adb_engine::{Cause, CauseKind, RouterCall, Scheduled, Scheduling};

use super::page::*;
use super::units::count;
use super::{code, values};

const INDENT: usize = 4;

pub fn show(page: &mut Page, scheduling: &Scheduling) {
    let node = &scheduling.node;
    scheduling.tasks.iter().for_each(|task| scheduled(page, node, task));
    if scheduling.omitted > 0 {
        let more = count(scheduling.omitted, "more task");
        page.put(FAINT, format!("{node} has {more}; `task N` and then `why node` explains any of them.")).end();
    }
    if !scheduling.tasks.is_empty() {
        return;
    }
    page.put(GRAPH, node).put(PLAIN, " never ran.");
    match (&scheduling.instead[..], &scheduling.awaited[..]) {
        ([], []) => page.put(PLAIN, " No edge leads to it, and no `goto` or `Send` named it.").end(),
        ([], _) => page.end(),
        _ => page.put(PLAIN, " This is where the nodes before it last went:").end(),
    };
    scheduling.instead.iter().for_each(|it| cause(page, it));
    for source in &scheduling.awaited {
        page.tab(2).put(GRAPH, source).put(PLAIN, " leads to it, and never finished").end();
    }
}

fn scheduled(page: &mut Page, node: &str, task: &Scheduled) {
    let number = task.task.map(|number| format!("task {number}, ")).unwrap_or_default();
    page.put(GRAPH, node).put(FAINT, format!(" ({number}step {}, @{})", task.step, task.position));
    match task.causes.is_empty() {
        true => page.put(PLAIN, " was scheduled by something that is not in this trace.").end(),
        false => page.put(PLAIN, " was scheduled by").end(),
    };
    task.causes.iter().for_each(|it| cause(page, it));
}

fn cause(page: &mut Page, cause: &Cause) {
    let from = match (&cause.from, cause.from_step) {
        (Some(node), Some(step)) => format!("{node} (step {step})"),
        _ => "the input".into(),
    };
    let (to, router) = (&cause.to, cause.router.as_ref().map(|router| &router.name));
    let (what, label) = match (cause.kind, router) {
        (CauseKind::Send, Some(router)) => (format!("a Send to {to} from the router {router} of {from}"), "sent"),
        (_, Some(router)) => (format!("the router {router} of {from}, which chose {to}"), ""),
        (CauseKind::Edge | CauseKind::Router, _) => (format!("the edge from {from} to {to}"), ""),
        (CauseKind::Join, _) => (format!("the join from {from} to {to}"), ""),
        (CauseKind::Goto, _) => (format!("a goto from {from} to {to}"), "returned"),
        (CauseKind::Send, _) => (format!("a Send from {from} to {to}"), "sent"),
        (CauseKind::Unexplained, _) => (format!("a write from {from} to {to}, whose reason was not recorded"), ""),
        (CauseKind::Input, _) => ("the run's input".into(), "input"),
        (CauseKind::Resume, _) if cause.from.is_some() => {
            (format!("a resume, which runs {from} again from its first line"), "answer")
        }
        (CauseKind::Resume, _) => ("a resume from a checkpoint".into(), "answer"),
        (CauseKind::Update, _) => ("update_state".into(), "values"),
        (CauseKind::Error, _) => (format!("the error of {from}"), "raised"),
        (CauseKind::Call, _) => (format!("a call from {from}"), ""),
    };
    page.tab(2).put(STRONG, format!("@{}", cause.position)).put(PLAIN, format!("  {what}  "));
    code::source_line(code::place(page, &cause.location).end(), &cause.location);
    cause.router.iter().for_each(|router| router_call(page, router));
    cause.value.iter().for_each(|value| values::brief(row(page, label), PLAIN, value));
}

fn router_call(page: &mut Page, router: &RouterCall) {
    let given = if router.narrowed { "read" } else { "given" };
    for (label, named) in [(given, &router.read), ("local", &router.locals)] {
        for (name, value) in &named.0 {
            values::brief(row(page, label).put(NAME, name).put(FAINT, " = "), PLAIN, value);
        }
        for key in router.missing.iter().filter(|_| label == given) {
            row(page, label).put(NAME, key).put(WARNING, ", which has no value in the state").end();
        }
    }
    router.returned.iter().for_each(|answer| values::brief(row(page, "returned"), PLAIN, answer));
}

fn row<'a>(page: &'a mut Page, label: &str) -> &'a mut Page {
    page.tab(INDENT).put(FAINT, format!("{label:<9}"))
}
