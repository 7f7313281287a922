//! `runs` and `run`.

use std::collections::BTreeSet;

use adb_trace::{SpanId, SpanKind};

use super::numbered;
use super::tasks::{Lineage, lineage, work};
use crate::info::is_user_task;
use crate::scope::field;
use crate::suggest::{nearest_or, some_of};
use crate::{Error, Reason, Reply, Result, RunDetails, RunRow, Session};

/// How a run can end.
pub const OUTCOMES: [&str; 5] = ["done", "failed", "interrupted", "cancelled", "unfinished"];

/// A run that is inside no other.
struct Run {
    number: usize,
    span: SpanId,
    tasks: usize,
    first_task: Option<SpanId>,
}

pub fn runs(session: &mut Session, word: &str) -> Result<Reply> {
    let lineage = lineage(session);
    let rows = outermost(session).into_iter().map(|run| row(session, &run, &lineage));
    let (runs, others): (Vec<_>, _) = rows.collect::<Result<Vec<_>>>()?.into_iter().partition(|run| {
        word.is_empty() || [run.thread_id.as_deref(), Some(&run.work.name), Some(run.work.status)].contains(&Some(word))
    });
    if runs.is_empty() && !others.is_empty() && !OUTCOMES.contains(&word) {
        let names = others.iter().flat_map(|run| run.thread_id.iter().chain([&run.work.name]));
        let names = Vec::from_iter(names.map(String::as_str).collect::<BTreeSet<_>>());
        let remedy = nearest_or(word, &[&names[..], &OUTCOMES].concat(), &format!("try {}", some_of(&names)));
        return Err(Error::NotFound(format!("no run has the thread id, graph or outcome `{word}`; {remedy}")));
    }
    Ok(Reply::Runs { runs })
}

pub fn run(session: &mut Session, text: &str) -> Result<Reply> {
    let runs = outermost(session);
    if text.is_empty() {
        let lineage = lineage(session);
        let run = runs.iter().find(|run| lineage.contains(&run.span)).ok_or_else(|| {
            Error::NotFound("no graph is running here; use `runs` and `run N`, or `continue` to go on".into())
        })?;
        return Ok(Reply::Run { run: details(session, run, &lineage)?.into(), stop: None });
    }
    let run = numbered(&runs, text, "runs")?;
    let details = details(session, run, &Lineage::from_iter([run.span]))?;
    Ok(Reply::Run { run: details.into(), stop: Some(session.enter(run.span, Reason::Run)?.into()) })
}

/// The spans of the runs that `runs` lists.
pub fn numbered_runs(session: &Session) -> Vec<SpanId> {
    outermost(session).into_iter().map(|run| run.span).collect()
}

/// The runs in order of start, from one pass over the spans, in which parents come first.
fn outermost(session: &Session) -> Vec<Run> {
    let mut runs = Vec::new();
    // For each span, the index of the run that it is in.
    let mut owners: Vec<Option<usize>> = Vec::new();
    for (id, span) in (0..).map(SpanId).zip(session.timeline.trace.spans()) {
        let mut owner = span.parent.and_then(|parent| *owners.get(parent.0 as usize)?);
        match owner {
            None if span.kind == SpanKind::Run => {
                owner = Some(runs.len());
                runs.push(Run { number: runs.len() + 1, span: id, tasks: 0, first_task: None });
            }
            Some(index) if is_user_task(span) => {
                runs[index].tasks += 1;
                runs[index].first_task.get_or_insert(id);
            }
            _ => {}
        }
        owners.push(owner);
    }
    runs
}

/// A row leaves out the input and the output, which in a long conversation grow with every run.
fn row(session: &Session, run: &Run, lineage: &Lineage) -> Result<RunRow> {
    session.timeline.check_interrupt()?;
    let heap = session.heap();
    let start = session.timeline.start_event(run.span)?;
    let thread_id = start.map(|start| field(&heap, &start, "thread_id", 0)).transpose()?.flatten();
    Ok(RunRow {
        number: run.number,
        work: work(session, run.span, lineage)?,
        thread_id: thread_id.map(|id| heap.str(&id).or_else(|_| heap.repr(&id))).transpose()?,
        certainty: heap.doubt().into(),
        tasks: run.tasks,
        first_task: run.first_task.and_then(|task| session.task_number(task)),
    })
}

fn details(session: &Session, run: &Run, lineage: &Lineage) -> Result<RunDetails> {
    let timeline = &session.timeline;
    Ok(RunDetails {
        row: row(session, run, lineage)?,
        input: session.show_field(timeline.start_event(run.span)?.as_ref(), "input")?,
        output: session.output(run.span)?,
        interrupts: session.show_field(timeline.end_event(run.span)?.as_ref(), "interrupts")?,
    })
}
