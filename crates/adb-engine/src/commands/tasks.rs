//! `tasks`, `task` and `tools`.

use adb_trace::{EventKind, Span, SpanId, SpanKind};
use rustc_hash::FxHashSet;

use super::node::{langsmith, tokens};
use super::numbered;
use crate::info::is_user_task;
use crate::routes::writes;
use crate::suggest::{nearest_or, some_of};
use crate::{Error, Progress, Reason, Reply, Result, Session, TaskDetails, TaskRow, ToolRow, Work, Written};

/// The spans that the selected level of the stack is in.
pub type Lineage = FxHashSet<SpanId>;

pub fn tasks(session: &mut Session, name: &str) -> Result<Reply> {
    let lineage = lineage(session);
    let spans = named(session, SpanKind::Task, name)?;
    let rows = spans.into_iter().map(|task| task_row(session, task, &lineage));
    Ok(Reply::Tasks { tasks: rows.collect::<Result<_>>()? })
}

pub fn task(session: &mut Session, text: &str) -> Result<Reply> {
    if text.is_empty() {
        let task = details(session, session.view().task()?, &lineage(session))?;
        return Ok(Reply::Task { task: task.into(), stop: None });
    }
    let &id = numbered(&session.tasks, text, "tasks")?;
    let task = details(session, id, &Lineage::from_iter([id]))?;
    Ok(Reply::Task { task: task.into(), stop: Some(session.enter(id, Reason::Node)?.into()) })
}

pub fn tools(session: &mut Session, name: &str) -> Result<Reply> {
    let lineage = lineage(session);
    let rows = named(session, SpanKind::Tool, name)?.into_iter().map(|call| tool_row(session, call, &lineage));
    Ok(Reply::Tools { tools: rows.collect::<Result<_>>()? })
}

pub fn tool_row(session: &Session, call: SpanId, lineage: &Lineage) -> Result<ToolRow> {
    Ok(ToolRow {
        work: work(session, call, lineage)?,
        node: session.timeline.node(call)?,
        args: session.show_field(session.timeline.start_event(call)?.as_ref(), "args")?,
        output: session.output(call)?,
    })
}

/// The different names of the spans of a kind, in order.
pub fn names(session: &Session, kind: SpanKind) -> Vec<&str> {
    let mut names: Vec<_> = spans(session, kind).map(|(_, span)| span.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn spans(session: &Session, kind: SpanKind) -> impl Iterator<Item = (SpanId, &Span)> {
    let all = (0..).map(SpanId).zip(session.timeline.trace.spans());
    all.filter(move |(_, span)| span.kind == kind && (kind != SpanKind::Task || is_user_task(span)))
}

/// The spans of a kind that have a name, or all of them.
pub fn named(session: &Session, kind: SpanKind, name: &str) -> Result<Vec<SpanId>> {
    let found = spans(session, kind).filter(|(_, span)| name.is_empty() || span.name == name);
    let found: Vec<_> = found.map(|(id, _)| id).collect();
    if found.is_empty() && !name.is_empty() {
        let remedy = match &names(session, kind)[..] {
            [] => "nor did any other".into(),
            names => nearest_or(name, names, &format!("those that did are {}", some_of(names))),
        };
        let kind: &str = kind.into();
        return Err(Error::NotFound(format!("no {kind} named `{name}` ran; {remedy}")));
    }
    Ok(found)
}

pub fn lineage(session: &Session) -> Lineage {
    session.timeline.strands.lineage(session.cursor.entry.span()).collect()
}

pub fn work(session: &Session, id: SpanId, lineage: &Lineage) -> Result<Work> {
    let (span, position) = (session.timeline.trace.span(id)?, session.cursor.position);
    Ok(Work {
        name: span.name.clone(),
        position: span.start,
        end: span.end,
        status: span.outcome.map_or("unfinished", Into::into),
        progress: match span.end {
            _ if lineage.contains(&id) => Progress::Current,
            _ if position < span.start => Progress::Future,
            Some(end) if end < position => Progress::Past,
            _ => Progress::Running,
        },
        duration_micros: span.end_micros.map(|end| end.saturating_sub(span.start_micros)),
        error: session.error(id)?,
    })
}

fn task_row(session: &Session, id: SpanId, lineage: &Lineage) -> Result<TaskRow> {
    let span = session.timeline.trace.span(id)?;
    Ok(TaskRow {
        number: session.task_number(id),
        work: work(session, id, lineage)?,
        depth: session.timeline.strands.depth(id),
        step: span.step,
        path: span.path.clone(),
        output: session.output(id)?,
    })
}

pub fn details(session: &Session, id: SpanId, lineage: &Lineage) -> Result<TaskDetails> {
    let timeline = &session.timeline;
    let (start, end) = (timeline.start_event(id)?, timeline.end_event(id)?);
    let mut retries = Vec::new();
    for event in timeline.events(timeline.strands.extent(id), |kind| kind == EventKind::NodeRetry) {
        retries.extend(session.show_error(Some(&event?).filter(|event| event.span == id))?);
    }
    let heap = session.heap();
    let written = end.as_ref().map(|end| writes(&heap, end)).transpose()?.unwrap_or_default().into_iter();
    let written = written.map(|(channel, value)| Ok(Written { channel, value: session.show(&value, heap.doubt())? }));
    Ok(TaskDetails {
        row: task_row(session, id, lineage)?,
        input: session.show_field(start.as_ref(), "input")?,
        triggers: session.show_field(start.as_ref(), "triggers")?,
        writes: session.show_field(end.as_ref(), "writes")?,
        written: written.collect::<Result<_>>()?,
        interrupts: session.show_field(end.as_ref(), "interrupts")?,
        retries,
        tokens: tokens(timeline, id)?,
        langsmith: langsmith(timeline, id)?,
    })
}
