//! What came back to a statement while it ran: from functions, from calls of LangChain's and from a store.

use adb_expr::Datum;
use adb_expr::flow::Term;
use adb_trace::{
    CallSite, CodeId, Event, EventKind, Kind, ObjectId, Position, Span, SpanId, SpanKind, Step, StepKind, Value,
};

use super::arguments::calls;
use super::execution::Execution;
use super::part::Part;
use super::{Next, Site, Walker};
use crate::Result;
use crate::scope::field;

/// How many of a statement's results are looked at, from the last.
const RESULTS: usize = 5_000;

/// The methods by which a runnable is called.
pub const INVOKERS: [&str; 9] =
    ["invoke", "ainvoke", "stream", "astream", "batch", "abatch", "run", "arun", "astream_events"];

const STORE_READERS: [&str; 4] = ["get", "aget", "search", "asearch"];

#[derive(Clone)]
pub struct Produced {
    pub position: Position,
    pub by: Producer,
    pub site: Site,
    pub value: Datum,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Producer {
    Function(CodeId),
    Generator(CodeId),
    /// A run or a call, or what one that is still going has streamed.
    Runnable,
    Task(SpanId),
    Store,
    /// A task, a thread or a coroutine that an earlier line started.
    Earlier,
}

/// Whether a span is only user code that runs beside its parent's.
pub fn is_beside(span: &Span) -> bool {
    matches!(span.kind, SpanKind::Thread | SpanKind::Coroutine)
}

impl Walker<'_> {
    /// Newest first.
    pub(super) fn produced<'e>(&self, execution: &'e Execution) -> Result<&'e [Produced]> {
        if let Some(produced) = execution.produced.get() {
            return Ok(produced);
        }
        let mut produced = Vec::new();
        if let Some(place) = execution.entry.place().filter(|_| !execution.is_question()) {
            let since = self.gather_spans(execution, place.frame, &mut produced)?;
            self.gather_steps(execution, place.frame, since, &mut produced)?;
        }
        produced.sort_by_key(|it| std::cmp::Reverse(it.position));
        Ok(execution.produced.get_or_init(|| produced))
    }

    /// Those that a call of a term may have given.
    pub(super) fn results(&self, execution: &Execution, callee: &Term) -> Result<Vec<Produced>> {
        let (name, value) = (callee.last_name().unwrap_or_default(), self.value(execution, callee)?);
        let mut results = Vec::new();
        for produced in self.produced(execution)? {
            let is_its = match produced.by {
                Producer::Function(_) if INVOKERS.contains(&name) => true,
                Producer::Function(code) | Producer::Generator(code) => {
                    self.is_called(execution, code, name, value.as_ref())?
                }
                Producer::Runnable => INVOKERS.contains(&name),
                Producer::Task(span) => name == "result" || self.trace.span(span)?.name == name,
                Producer::Store => STORE_READERS.contains(&name) && self.is_store(execution, callee)?,
                Producer::Earlier => name == "result",
            };
            results.extend(is_its.then(|| produced.clone()));
        }
        Ok(results)
    }

    fn is_store(&self, execution: &Execution, callee: &Term) -> Result<bool> {
        let receiver = callee.children().first().map(|it| self.value(execution, it)).transpose()?.flatten();
        Ok(receiver.map(|it| self.heap().is_instance(&it, "dict")).transpose()? != Some(true))
    }

    /// Whether calling something of this name and value runs a function.
    pub(super) fn is_called(
        &self,
        execution: &Execution,
        code: CodeId,
        name: &str,
        callee: Option<&Datum>,
    ) -> Result<bool> {
        let code = self.trace.code(code)?;
        Ok(match callee {
            Some(&Datum::Opaque { class, .. })
                if let class = self.trace.class(class)?
                    && class.kind == Kind::Function =>
            {
                // A decorator's wrapper goes by the name of the function that it wraps.
                let is_wrapper = || {
                    code.qualified_name.contains(".<locals>.")
                        && self.trace.codes().iter().any(|wrapped| wrapped.qualified_name == class.name)
                        && calls(&execution.statement).all(|(callee, _)| callee.last_name() != Some(&code.name))
                };
                self.trace.spend(
                    self.trace.codes().len()
                        + execution.statement.terms.iter().map(|it| it.text().len()).sum::<usize>(),
                )?;
                class.name == code.qualified_name || name == code.name || (code.name != "<lambda>" && is_wrapper())
            }
            Some(Datum::Recorded(..)) if code.name == "__call__" => true,
            _ => name == code.name,
        })
    }

    /// What a call gave, if only one result can be its.
    pub(super) fn only_result(&self, execution: &Execution, callee: &Term) -> Result<Option<Datum>> {
        let (results, name) = (self.results(execution, callee)?, callee.last_name().unwrap_or_default());
        let [Produced { by, value, .. }] = &results[..] else { return Ok(None) };
        // A chain may make something else of what its model said, and a stream gives it in pieces.
        let is_its_own = match by {
            Producer::Runnable => name.ends_with("invoke") && !self.is_chained(execution, callee)?,
            Producer::Generator(_) | Producer::Earlier => false,
            Producer::Function(_) => !INVOKERS.contains(&name),
            Producer::Task(_) | Producer::Store => true,
        };
        Ok(is_its_own.then(|| value.clone()))
    }

    fn is_chained(&self, execution: &Execution, callee: &Term) -> Result<bool> {
        let receiver = callee.children().first().map(|it| self.value(execution, it)).transpose()?.flatten();
        Ok(receiver.map(|it| self.heap().is_instance(&it, "RunnableSequence")).transpose()? == Some(true))
    }

    /// Follows what a function of a name returned to a statement, if that is the whole.
    pub(super) fn result_of(&mut self, execution: &Execution, name: &str, part: &Part) -> Result<Option<Next>> {
        let is_named = |code| self.trace.code(code).is_ok_and(|code| code.name == name);
        let produced = self.produced(execution)?.iter();
        let named =
            produced.filter(|it| matches!(it.by, Producer::Function(code) if is_named(code))).cloned().collect();
        self.holding(named, part)
    }

    /// Follows what a generator, a stream or a context manager handed to a `for` or a `with`.
    pub(super) fn handed_out(&mut self, execution: &Execution, part: &Part) -> Result<Option<Next>> {
        let is_handed_out = |it: &&Produced| match it.by {
            Producer::Function(code) => self.trace.code(code).is_ok_and(|code| code.name.starts_with("__")),
            Producer::Generator(_) => true,
            _ => false,
        };
        self.holding(self.produced(execution)?.iter().filter(is_handed_out).cloned().collect(), part)
    }

    /// Follows the one of some results that has all of a part.
    pub(super) fn holding(&mut self, results: Vec<Produced>, part: &Part) -> Result<Option<Next>> {
        let best = self.best(part, results.into_iter().map(|it| (it.site, it.value)))?;
        Ok(best.filter(|(_, found)| found.is_whole()).map(|(site, found)| Next::Follow(site, self.accept(found))))
    }

    /// What a span gave back or raised by a position.
    pub(super) fn outcome(&self, span: SpanId, before: Position) -> Result<Option<(Position, Datum)>> {
        let Some(event) = self.timeline.end_event(span)?.filter(|event| event.position < before) else {
            return Ok(None);
        };
        let heap = self.heap();
        let value =
            field(&heap, &event, "output", 0)?.map_or_else(|| field(&heap, &event, "error", 0), |it| Ok(Some(it)));
        Ok(value?.map(|value| (event.position, value)))
    }

    /// The result of the return or the yield at a position, with the frame's caller.
    pub(super) fn returning(&self, position: Position, step: Step) -> Result<Option<(Produced, Option<CallSite>)>> {
        let (StepKind::Return | StepKind::Yield, Some(place)) = (step.kind, step.place) else { return Ok(None) };
        let (frame, name) = (self.trace.frame(place.frame, position)?, &self.trace.code(place.code)?.name);
        // A comprehension is followed through its source, which works on every Python.
        if *frame.result() == Value::Unbound || (name.starts_with('<') && name != "<lambda>") {
            return Ok(None);
        }
        let by = if step.kind == StepKind::Yield { Producer::Generator } else { Producer::Function };
        let value = self.heap().load(frame.result(), position)?;
        Ok(Some((Produced { position, by: by(place.code), site: Site::Return(position), value }, frame.caller)))
    }

    /// Adds the results of the spans that a frame started. Gives the position from which its threads and coroutines ran.
    fn gather_spans(&self, execution: &Execution, frame: ObjectId, produced: &mut Vec<Produced>) -> Result<Position> {
        let (within, birth, spans) = (&execution.positions, self.trace.birth(frame)?, self.trace.spans());
        let (mut since, count) = (within.start, spans.partition_point(|span| span.start < within.end));
        let begun = spans.iter().enumerate().take(count).rev().take_while(|(_, span)| span.start > birth);
        for (index, span) in begun.take(10 * RESULTS) {
            self.trace.spend(size_of_val(span))?;
            let is_current = span.end.is_none_or(|end| end > within.start);
            let is_wanted =
                span.kind != SpanKind::Chain && (is_current || is_beside(span) || span.kind == SpanKind::Task);
            if !is_wanted || !self.is_from(span.caller, span.start, frame)? || produced.len() == RESULTS {
                continue;
            }
            let id = SpanId(index as u32);
            let by = match span.kind {
                SpanKind::Task if span.called_at.is_some_and(|at| at < within.start) => Producer::Earlier,
                SpanKind::Task => Producer::Task(id),
                _ => Producer::Runnable,
            };
            match self.outcome(id, within.end)? {
                _ if is_beside(span) => since = since.min(span.start),
                Some((position, value)) => produced.push(Produced { position, by, site: Site::Output(id), value }),
                None => self.gather_streamed(execution, id, produced)?,
            }
        }
        Ok(since)
    }

    /// Adds what a run or a model call that is still going has come up with while a statement waited for it.
    fn gather_streamed(&self, execution: &Execution, span: SpanId, produced: &mut Vec<Produced>) -> Result<()> {
        use EventKind::{Checkpoint, LlmEnd, LlmToken, NodeEnd};
        let within = self.trace.span(span)?.start..execution.positions.end;
        for (kind, name) in [(LlmToken, "chunk"), (LlmEnd, "output"), (NodeEnd, "output"), (Checkpoint, "state")] {
            let is_inside = |event: &Event| self.timeline.strands.lineage(event.span).any(|outer| outer == span);
            let Some(event) = self.timeline.last_event(kind, within.clone(), is_inside)? else { continue };
            let site = match kind {
                LlmToken => Site::Token(event.position),
                Checkpoint => Site::State(event.span, event.position),
                _ => Site::Output(event.span),
            };
            let value = field(&self.heap(), &event, name, 0)?;
            produced.extend(value.map(|value| Produced {
                position: event.position,
                by: Producer::Runnable,
                site,
                value,
            }));
        }
        Ok(())
    }

    fn gather_steps(
        &self,
        execution: &Execution,
        frame: ObjectId,
        since: Position,
        produced: &mut Vec<Produced>,
    ) -> Result<()> {
        let (own, limit, mut callee) = (execution.entry.span(), produced.len() + RESULTS, None);
        for step in self.steps_back(since..execution.positions.end, |_| true) {
            let (position, step) = step?;
            let (is_own, is_current) = (step.span == own, position > execution.positions.start);
            match step.kind {
                _ if produced.len() >= limit => break,
                StepKind::Call | StepKind::Resume if step.place.map(|place| place.frame) == callee => callee = None,
                // What a callee's own calls return is its business.
                _ if is_own && (callee.is_some() || !is_current) => {}
                StepKind::Return | StepKind::Yield => {
                    let span = self.trace.span(step.span)?;
                    if (is_own || (is_beside(span) && self.is_from(span.caller, span.start, frame)?))
                        && let Some((result, caller)) = self.returning(position, step)?
                        && if is_own { self.is_from(caller, position, frame)? } else { caller.is_none() }
                    {
                        callee = if is_own { step.place.map(|place| place.frame) } else { callee };
                        produced.push(if is_current { result } else { Produced { by: Producer::Earlier, ..result } });
                    }
                }
                StepKind::Event if is_current => produced.extend(self.reported(position, step, frame)?),
                _ => {}
            }
        }
        Ok(())
    }

    /// A read of the store, or a `@task`'s result from before a resume.
    fn reported(&self, position: Position, step: Step, frame: ObjectId) -> Result<Option<Produced>> {
        let Some(event) = self.trace.event(position)? else { return Ok(None) };
        let (by, site) = match (event.kind, step.place) {
            (EventKind::StoreRead, Some(place)) if self.host(place.frame, position)? == frame => {
                (Producer::Store, Site::StoreRead(position))
            }
            (EventKind::Writes, _) if let Some(task) = self.first_run_of(&event)? => {
                (Producer::Task(task), Site::Output(task))
            }
            _ => return Ok(None),
        };
        Ok(field(&self.heap(), &event, "output", 0)?.map(|value| Produced { position, by, site, value }))
    }

    fn is_from(&self, caller: Option<CallSite>, position: Position, frame: ObjectId) -> Result<bool> {
        caller.map_or(Ok(false), |it| Ok(it.frame == frame || self.host(it.frame, position)? == frame))
    }
}
