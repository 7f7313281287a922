//! The tree of runs, steps, tasks and calls.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use adb_trace::{Outcome, Position, Span, SpanId, SpanKind, Trace};
use rustc_hash::FxHashMap;

use super::Standing;
use crate::info::is_user_task;
use crate::{Result, Session, Tokens};

/// All the work of a trace.
#[derive(Default)]
pub struct Outline {
    /// Each before what it holds, and otherwise in order of start.
    pub all: Vec<Work>,
    indexes: FxHashMap<SpanId, usize>,
    /// The indexes of the model calls, each with its tokens once they have been read.
    models: Vec<(usize, Cell<Option<Tokens>>)>,
}

/// The sorts of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum WorkKind {
    /// One invocation of a graph or a subgraph.
    Run,
    /// A step that has several tasks. One that has a single task is left to that.
    Step,
    /// One execution of a node or a `@task`.
    Task,
    /// A call of a model.
    Model,
    /// A call of a tool.
    Tool,
    /// A call of a retriever.
    Retriever,
}

/// One run, step, task or call.
#[derive(Clone, Debug)]
pub struct Work {
    /// What it is.
    pub kind: WorkKind,
    /// The name of the graph, the node, the model or the tool. A step has none.
    pub name: String,
    /// LangGraph's number for a step, or for the step that a task has to itself.
    pub step: Option<i64>,
    /// How many others it is inside.
    pub depth: usize,
    /// The index of the innermost of those.
    pub parent: Option<usize>,
    /// The indexes of all that it holds.
    pub inside: Range<usize>,
    /// Where it starts.
    pub start: Position,
    /// Where and how it ends, unless the trace ends first.
    pub end: Option<(Position, Outcome)>,
    /// How long it took.
    pub duration_micros: Option<u64>,
    pub(super) span: Option<SpanId>,
}

impl Work {
    /// Where it stands at a position.
    pub fn standing(&self, position: Position) -> Standing {
        Standing::of(self.start, self.end, position)
    }

    fn of_span(id: SpanId, span: &Span, kind: WorkKind) -> Self {
        let (step, depth, parent, inside) = Default::default();
        let (name, start, end) = (span.name.clone(), span.start, span.end.zip(span.outcome));
        let duration_micros = span.end_micros.map(|end| end.saturating_sub(span.start_micros));
        Self { kind, name, step, depth, parent, inside, start, end, duration_micros, span: Some(id) }
    }

    fn of_step(first: &Span, tasks: &[&Span]) -> Self {
        let last = |of: fn(&Span) -> Option<u64>| tasks.iter().try_fold(0, |last, task| Some(of(task)?.max(last)));
        let worst = [Outcome::Failed, Outcome::Interrupted, Outcome::Cancelled]
            .into_iter()
            .find(|&outcome| tasks.iter().any(|task| task.outcome == Some(outcome)));
        Self {
            name: String::new(),
            step: first.step,
            end: last(|task| task.end).map(|end| (end, worst.unwrap_or(Outcome::Done))),
            duration_micros: last(|task| task.end_micros).map(|end| end.saturating_sub(first.start_micros)),
            span: None,
            ..Self::of_span(SpanId::PROCESS, first, WorkKind::Step)
        }
    }
}

/// A span that has a place in the outline.
type Entry<'t> = (SpanId, &'t Span, WorkKind);

/// What is still to be added under one parent.
enum Waiting<'a, 't> {
    Span(Entry<'t>, Option<i64>),
    Step(&'a [Entry<'t>]),
}

impl Outline {
    fn of(trace: &Trace) -> Self {
        let (children, mut outline) = (children(trace), Self::default());
        let under = |span: SpanId, is_run: bool| {
            let is_one_step = move |a: &Entry, b: &Entry| is_run && a.1.step.is_some() && a.1.step == b.1.step;
            children.get(&span).into_iter().flat_map(move |all| all.chunk_by(is_one_step)).map(move |step| match step {
                &[only] => Waiting::Span(only, only.1.step.filter(|_| is_run)),
                tasks => Waiting::Step(tasks),
            })
        };
        // A stack of its own, as a trace can nest deeper than the thread's allows.
        let mut stack = Vec::from_iter(under(SpanId::PROCESS, false).rev().map(|waiting| (None, waiting)));
        while let Some((parent, waiting)) = stack.pop() {
            let index = outline.all.len();
            let work = match waiting {
                Waiting::Span((id, span, kind), step) => {
                    stack.extend(under(id, kind == WorkKind::Run).rev().map(|waiting| (Some(index), waiting)));
                    outline.indexes.insert(id, index);
                    outline.models.extend((kind == WorkKind::Model).then(|| (index, None.into())));
                    Work { step, ..Work::of_span(id, span, kind) }
                }
                Waiting::Step(tasks) => {
                    stack.extend(tasks.iter().rev().map(|&task| (Some(index), Waiting::Span(task, None))));
                    Work::of_step(tasks[0].1, &Vec::from_iter(tasks.iter().map(|task| task.1)))
                }
            };
            let depth = parent.map_or(0, |parent: usize| outline.all[parent].depth + 1);
            outline.all.push(Work { depth, parent, inside: index + 1..index + 1, ..work });
        }
        for index in (0..outline.all.len()).rev() {
            if let Work { parent: Some(parent), inside: Range { end, .. }, .. } = outline.all[index] {
                outline.all[parent].inside.end = outline.all[parent].inside.end.max(end);
            }
        }
        outline
    }
}

/// The spans that are shown, under the nearest around them that is.
fn children(trace: &Trace) -> FxHashMap<SpanId, Vec<Entry<'_>>> {
    let (mut children, mut holders) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
    for (id, span) in (0..).map(SpanId).zip(trace.spans()) {
        let holder = span.parent.and_then(|parent| holders.get(parent.0 as usize).copied());
        let kind = match span.kind {
            SpanKind::Run => Some(WorkKind::Run),
            SpanKind::Task => is_user_task(span).then_some(WorkKind::Task),
            SpanKind::Model => Some(WorkKind::Model),
            SpanKind::Tool => Some(WorkKind::Tool),
            SpanKind::Retriever => Some(WorkKind::Retriever),
            _ => None,
        };
        let shown = holder.zip(kind);
        shown.into_iter().for_each(|(holder, kind)| children.entry(holder).or_default().push((id, span, kind)));
        holders.push(if shown.is_some() { id } else { holder.unwrap_or(SpanId::PROCESS) });
    }
    children
}

impl Session {
    /// Every run, step, task and call. This reads only the index.
    pub fn outline(&self) -> Rc<Outline> {
        self.browsed.outline.get_or_init(|| Outline::of(&self.timeline.trace).into()).clone()
    }

    /// The index in the outline of the innermost work that a position is in.
    pub fn work_at(&self, position: Position) -> Result<Option<usize>> {
        self.timeline.trace.renew_allowance();
        let (outline, span) = (self.outline(), self.timeline.innermost(position)?.span());
        Ok(self.timeline.strands.lineage(span).find_map(|span| outline.indexes.get(&span).copied()))
    }

    /// What the model calls among some indexes of the outline have used by the cursor.
    pub fn tokens_so_far(&self, indexes: Range<usize>) -> Result<Tokens> {
        let (outline, mut sum) = (self.outline(), Tokens::default());
        let models = &outline.models[outline.models.partition_point(|&(index, _)| index < indexes.start)..];
        for (index, known) in models.iter().take_while(|(index, _)| indexes.contains(index)) {
            let Work { end: Some((end, _)), span: Some(span), .. } = outline.all[*index] else { continue };
            if end > self.cursor.position {
                continue;
            }
            let tokens = known.get().map_or_else(|| self.tokens_of(span), Ok)?;
            known.set(Some(tokens));
            (sum.calls, sum.reported) = (sum.calls + tokens.calls, sum.reported + tokens.reported);
            (sum.input, sum.output) =
                (sum.input.saturating_add(tokens.input), sum.output.saturating_add(tokens.output));
        }
        Ok(sum)
    }

    pub(super) fn tokens_of(&self, call: SpanId) -> Result<Tokens> {
        self.begin_query()?;
        let mut tokens = Tokens::default();
        self.timeline.model_call(call)?.map(|call| call.count(&self.heap(), &mut tokens)).transpose()?;
        Ok(tokens)
    }
}
