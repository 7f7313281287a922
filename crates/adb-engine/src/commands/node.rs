//! `node`, and what a task's calls add to its details.

use adb_expr::{Datum, Heap};
use adb_trace::{EventKind, Span, SpanId, SpanKind};
use rustc_hash::FxHashSet;

use super::tasks::{details, lineage};
use crate::scope::field;
use crate::shown::{part, text_of};
use crate::timeline::Timeline;
use crate::{Choice, Error, LangSmithRun, NodeReport, Reply, Result, Session, Tokens, Which};

pub fn node(session: &mut Session, name: &str) -> Result<Reply> {
    let name = match name {
        "" => default_node(session)?,
        name => name,
    };
    let all = spans_of(&session.timeline, |span| span.kind == SpanKind::Task && span.name == name);
    let Some((task, which)) = nearest(session, &all)? else { return Err(never_ran(session, name)?) };
    let cached = session.routes()?.turns().iter().filter(|turn| turn.node == name && turn.task.is_none()).count();
    Ok(Reply::Node(NodeReport { task: details(session, task, &lineage(session))?, which, cached }.into()))
}

/// The node that is running, or else the nearest to have run.
fn default_node(session: &Session) -> Result<&str> {
    let current = session.timeline.strands.task(session.cursor.entry.span());
    let task = current.or(nearest(session, &session.tasks)?.map(|(task, _)| task));
    let task = task.ok_or_else(|| Error::NotFound("this trace has no tasks, as no graph ran; try `step`".into()))?;
    Ok(&session.timeline.trace.span(task)?.name)
}

fn spans_of(timeline: &Timeline, wanted: impl Fn(&Span) -> bool) -> Vec<SpanId> {
    (0..).map(SpanId).zip(timeline.trace.spans()).filter(|(_, span)| wanted(span)).map(|(id, _)| id).collect()
}

/// Of some spans in order of start: the innermost that the cursor is in, or the last before it, or the first.
pub fn nearest(session: &Session, spans: &[SpanId]) -> Result<Option<(SpanId, Which)>> {
    let (lineage, mut before) = (lineage(session), None);
    for (index, &span) in spans.iter().enumerate() {
        if session.timeline.trace.span(span)?.start <= session.cursor.position {
            before = Some((index, Choice::Before));
        }
    }
    let current = spans.iter().rposition(|span| lineage.contains(span)).map(|index| (index, Choice::Current));
    let (index, choice) = current.or(before).unwrap_or((0, Choice::After));
    Ok(spans.get(index).map(|&span| (span, Which { number: index + 1, of: spans.len(), choice })))
}

fn never_ran(session: &Session, name: &str) -> Result<Error> {
    let routes = session.routes()?;
    Ok(Error::NotFound(match routes.turns().iter().find(|turn| turn.node == name) {
        Some(turn) => format!(
            "the node `{name}` never ran, as its writes came from the cache or from before a resume; \
             `goto {}` and `event` show them",
            turn.position
        ),
        None if routes.nodes().contains(name) => {
            format!("the node `{name}` never ran; `why node {name}` says where the run went instead")
        }
        None => return Ok(routes.no_such_node(name)),
    }))
}

/// The spans of a kind that a span started, at any depth, in order.
pub fn inside(timeline: &Timeline, outer: SpanId, kind: SpanKind) -> Vec<SpanId> {
    let (mut family, mut found) = (FxHashSet::from_iter([outer]), Vec::new());
    for (id, span) in (0..).map(SpanId).zip(timeline.trace.spans()).skip(outer.0 as usize) {
        if span.parent.is_some_and(|parent| family.contains(&parent)) {
            family.insert(id);
            found.extend((span.kind == kind).then_some(id));
        }
    }
    found
}

/// What the model calls of a task used, those of its subgraphs too.
pub fn tokens(timeline: &Timeline, task: SpanId) -> Result<Tokens> {
    let mut tokens = Tokens::default();
    for span in inside(timeline, task, SpanKind::Model) {
        timeline.check_interrupt()?;
        timeline.model_call(span)?.map(|call| call.count(&Heap::new(&timeline.trace), &mut tokens)).transpose()?;
    }
    Ok(tokens)
}

/// The run that LangSmith has for a task, which is that of the task's outermost chain.
pub fn langsmith(timeline: &Timeline, task: SpanId) -> Result<Option<LangSmithRun>> {
    let heap = &Heap::new(&timeline.trace);
    let Some(&chain) = inside(timeline, task, SpanKind::Chain).first() else { return Ok(None) };
    let events = [timeline.start_event(chain)?, timeline.end_event(chain)?];
    let sent = events.iter().flatten().find_map(|event| field(heap, event, "langsmith", 0).transpose());
    let Some(sent) = sent.transpose()? else { return Ok(None) };
    let text = |name| text_of(heap, &sent, name);
    let (run_id, project, host) = (text("run_id")?.unwrap_or_default(), text("project")?, text("host")?);
    let sampled = matches!(part(heap, &sent, "sampled")?, Some(Datum::Bool(true)));

    let mut url = None;
    for event in timeline.events(timeline.whole(), |kind| kind == EventKind::Callback) {
        let event = event?;
        if event.name == "langsmith_project"
            && let Some(data) = field(heap, &event, "data", 0)?
            && (&text_of(heap, &data, "project")?, &text_of(heap, &data, "host")?) == (&project, &host)
        {
            url = text_of(heap, &data, "url")?.map(|page| format!("{page}/r/{run_id}?poll=true"));
        }
    }
    // With a part of it masked, a link would lead nowhere.
    Ok(Some(LangSmithRun { url: url.filter(|_| heap.doubt().is_none()), run_id, project, host, sampled }))
}
