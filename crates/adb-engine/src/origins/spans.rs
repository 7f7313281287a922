//! Across the edges of runs, tasks and calls, and through the library code within them.

use std::ops::Range;

use adb_expr::Datum;
use adb_trace::{Event, EventKind, Outcome, Position, Span, SpanId, SpanKind, StepKind};

use super::arguments::{arguments, calls};
use super::chain::Draft;
use super::execution::Execution;
use super::likeness::Likeness;
use super::operands::Operands;
use super::part::{Key, Part, is_same};
use super::results::{INVOKERS, Produced, Producer, is_beside};
use super::{Next, Site, Walker, end, stop};
use crate::changes::is_identical;
use crate::routes::{START, Way};
use crate::scope::field;
use crate::{LinkKind, Result, SourceKind};

/// How many of the things that a span had in hand are looked at, from the last.
const IN_HAND: usize = 200;

impl Walker<'_> {
    /// What a span was given.
    pub(super) fn given(&self, span: SpanId) -> Result<Option<Datum>> {
        let Some(start) = self.timeline.start_event(span)? else { return Ok(None) };
        let mut fields = ["input", "args", "messages", "prompts", "query"].into_iter();
        fields.find_map(|name| field(&self.heap(), &start, name, 0).transpose()).transpose()
    }

    pub(super) fn input(&mut self, id: SpanId, mut part: Part) -> Result<Next> {
        let span = self.trace.span(id)?;
        if let Some(next) = self.altered(&part, span.start)? {
            return Ok(next);
        }
        let Some(given) = self.given(id)? else { return Ok(end(SourceKind::BeforeRecording, &span.name)) };
        part = self.settle(part, &given)?;
        let (kind, subject) = match span.kind {
            SpanKind::Task if let Some(next) = self.scheduled(id, &part)? => return Ok(next),
            SpanKind::Run => (LinkKind::Input, ""),
            SpanKind::Model => (LinkKind::Prompt, "$args"),
            _ => (LinkKind::CallArgument, ""),
        };
        let (starter, parent) = (self.starter(id)?, self.timeline.strands.parent(id).unwrap_or_default());
        // The start of a run is on no line, and that of a call shows its arguments.
        let line = starter.as_ref().filter(|_| kind == LinkKind::Input).map(|starter| starter.positions.start);
        let link = Draft::new(kind, line.unwrap_or(span.start), parent, subject, &part).named(&span.name);
        self.chain.push(link.by(starter.as_ref()));
        match starter {
            Some(starter) => self.handed(&starter, span.start, &INVOKERS, 0, part),
            None if parent == SpanId::PROCESS && span.kind == SpanKind::Run => Ok(end(SourceKind::Input, &span.name)),
            None if let Some(next) = self.requested(id, &part)? => Ok(next),
            None => Ok(Next::Follow(Site::Inside(parent, span.start), part)),
        }
    }

    /// Where the graph had a node's input from; nothing for a `@task`, which is called.
    fn scheduled(&mut self, task: SpanId, part: &Part) -> Result<Option<Next>> {
        let (routes, span) = (self.session.routes()?, self.trace.span(task)?);
        let Some(turn) = routes.of_task(task) else { return Ok(None) };
        let is_entry = span.name == START
            || routes
                .runs
                .get(&turn.run)
                .is_some_and(|it| it.topology.edges.is_empty() && it.topology.nodes == [span.name.clone()]);
        let site = match turn.arrivals.iter().find(|arrival| matches!(arrival.way, Way::Send(_) | Way::Call)) {
            Some(arrival) if arrival.way == Way::Call => return Ok(None),
            Some(arrival) => {
                let sender = arrival.from.and_then(|from| routes[from].task);
                let link = Draft::new(LinkKind::Sent, arrival.position, sender.unwrap_or(turn.run), "", part);
                self.chain.push(link.named(&span.name));
                let site = sender.map_or(Site::Input(turn.run), |sender| Site::Inside(sender, arrival.position));
                return Ok(Some(Next::Follow(site, part.clone().under(Key::Attribute("arg".into())))));
            }
            // An `@entrypoint` that is resumed gets the input of the run that began it.
            None if is_entry => {
                let earlier = |run: &SpanId| routes.runs.get(run).and_then(|it| it.resumed_at.and(it.previous));
                Site::Input(std::iter::successors(Some(turn.run), earlier).last().unwrap_or(turn.run))
            }
            None => Site::State(turn.run, span.start),
        };
        Ok(Some(Next::Follow(site, part.clone())))
    }

    /// The tool call in a task's input that has a tool's `tool_call_id`.
    fn requested(&mut self, tool: SpanId, part: &Part) -> Result<Option<Next>> {
        let (heap, start) = (self.heap(), self.timeline.start_event(tool)?);
        let id = start.map(|start| field(&heap, &start, "tool_call_id", 0)).transpose()?.flatten();
        let (Some(id), Some(task)) = (id, self.timeline.strands.task(tool)) else { return Ok(None) };
        let Some(input) = self.given(task)? else { return Ok(None) };
        let is_the_call = |value: &Datum| match (Key::text("id").of(&heap, value)?, Key::text("args").of(&heap, value)?)
        {
            (Some(other), Some(_)) => is_same(&heap, &id, &other),
            _ => Ok(false),
        };
        let Some(call) = self.search(&input, is_the_call)? else { return Ok(None) };
        let mut part = part.clone().under(Key::text("args"));
        part.steps.splice(..0, call.steps);
        Ok(part.in_value(&heap, &input)?.map(|part| Next::Follow(Site::Input(task), part)))
    }

    /// Follows what a statement passed to a library at a position: as the argument at an index of one of some
    /// methods, or else in any other way.
    pub(super) fn handed(
        &mut self,
        execution: &Execution,
        position: Position,
        methods: &[&str],
        index: usize,
        part: Part,
    ) -> Result<Next> {
        let (execution, mut terms) = (&execution.until(position), Vec::new());
        for (callee, arguments) in calls(&execution.statement) {
            if callee.last_name().is_some_and(|name| methods.contains(&name)) {
                let entry = self.entry(execution, arguments, &Key::index(index), 0)?.filter(|(_, key)| key.is_none());
                let all = || arguments.iter().map(|argument| argument.value.clone()).collect();
                terms.extend(entry.map_or_else(all, |(term, _)| vec![term]));
            }
        }
        if terms.is_empty() {
            terms = arguments(&execution.statement);
        }
        // In a chain, one call is given what the one before it gave.
        let earlier = self.produced(execution)?.iter().filter(|it| it.by != Producer::Earlier);
        if let Some((site, found)) = self.best(&part, earlier.map(|it| (it.site.clone(), it.value.clone())))?
            && found.is_telling()
            && let Operands { known, unknown } = self.operands(execution, &terms, false)?
            && unknown.is_empty()
            && self.best(&part, known)?.is_none_or(|(_, given)| !given.is_whole())
        {
            return Ok(Next::Follow(site, self.accept(found)));
        }
        match terms.is_empty() {
            true => self.infer(execution, &execution.statement.terms, part),
            false => self.one_of(execution, &terms, part),
        }
    }

    pub(super) fn output(&mut self, id: SpanId, part: Part) -> Result<Next> {
        let span = self.trace.span(id)?;
        let Some((position, value)) = self.outcome(id, self.trace.end())? else {
            return Ok(stop(format!("the trace ends before {} does", span.name)));
        };
        if let Some(next) = self.altered(&part, position)? {
            return Ok(next);
        }
        let part = self.settle(part, &value)?;
        let kind = match span.kind {
            _ if span.outcome == Some(Outcome::Failed) => return self.raised(position, part),
            SpanKind::Model => LinkKind::ModelReply,
            SpanKind::Run => LinkKind::Output,
            SpanKind::Task => LinkKind::TaskResult,
            _ => LinkKind::ToolResult,
        };
        let seen_from = if span.kind == SpanKind::Run { span.parent.unwrap_or(id) } else { id };
        self.chain.push(Draft::new(kind, position, seen_from, "", &part).named(&span.name));
        Ok(match span.kind {
            SpanKind::Model => end(SourceKind::Model, &span.name),
            // One that `Command.PARENT` ended gives that command, and no state.
            SpanKind::Run if !self.heap().is_instance(&value, "Command")? => {
                Next::Follow(Site::State(id, position), part)
            }
            _ => {
                Next::Follow(Site::Inside(id, self.timeline.result_event(id)?.map_or(position, |it| it.position)), part)
            }
        })
    }

    pub(super) fn token(&mut self, position: Position, part: &Part) -> Result<Next> {
        let span = self.timeline.innermost(position)?.span();
        let name = &self.trace.span(span)?.name;
        self.chain.push(Draft::new(LinkKind::ModelReply, position, span, "", part).named(name));
        Ok(end(SourceKind::Model, name))
    }

    /// Looks for a part in what a span's user code returned, in what its calls gave, and in what it was given.
    pub(super) fn inside(&mut self, id: SpanId, before: Position, part: Part) -> Result<Next> {
        let span = self.trace.span(id)?;
        let is_call = matches!(span.kind, SpanKind::Tool | SpanKind::Retriever);
        let mut returns = self.outermost_returns(id, span.start..before)?;
        // A tool's message is made of what its function returned, in whatever way.
        if let Some(last) = returns.first().filter(|_| is_call) {
            let found = self.find(&part, &last.value)?.filter(|found| !found.is_tied);
            return Ok(Next::Follow(
                last.site.clone(),
                found.map_or_else(|| Part::whole(last.value.clone()), |it| it.part),
            ));
        }
        if let Some(last) = returns.first()
            && self.is_result(id, before, &last.value)?
            && let Some(found) = self.find(&part, &last.value)?
        {
            return Ok(Next::Follow(last.site.clone(), self.accept(found)));
        }
        // What returned before a call that gave the part, as a fake's `bind_tools` does, only prepared that call.
        let inner = self.inner_results(id, before)?;
        if !returns.is_empty()
            && let Some((Site::Output(call), found)) = self.best(&part, inner.iter().cloned())?
            && found.is_whole()
            && let Span { kind: SpanKind::Model, start, .. } = self.trace.span(call)?
        {
            returns.retain(|returned| returned.position > *start);
        }
        // The last function to return is the one that the others worked for.
        for Produced { site, value, .. } in &returns {
            if let Some(found) = self.find(&part, value)?.filter(|found| found.is_whole()) {
                return Ok(Next::Follow(site.clone(), self.accept(found)));
            }
        }
        let mut candidates: Vec<_> = returns.into_iter().map(|it| (it.site, it.value)).collect();
        candidates.extend(inner);
        let result = self.best(&part, candidates)?.filter(|(_, found)| found.is_telling());
        let given = self.given(id)?.map(|given| self.find(&part, &given)).transpose()?.flatten();
        let given = given.filter(|found| found.is_whole() || (found.is_telling() && !is_call));
        let (site, found) = match (result, given) {
            // What a span already had, a call within it has only handed back.
            (Some((_, result)), Some(given))
                if given.likeness > result.likeness || given.likeness == Likeness::Identical =>
            {
                (Site::Input(id), given)
            }
            (Some(result), _) => result,
            (None, Some(given)) => (Site::Input(id), given),
            (None, None) => {
                // A tool's state and its store are injected by the task around it.
                let is_running = span.end.is_none_or(|end| before < end);
                return Ok(match (span.kind, self.timeline.strands.parent(id)) {
                    (_, None) => end(SourceKind::Library, ""),
                    (SpanKind::Task, _) if !self.timeline.has_lines => end(SourceKind::Library, &span.name),
                    (SpanKind::Task | SpanKind::Run, _) => {
                        end(SourceKind::Library, format!("a library within {}", span.name))
                    }
                    _ if is_call && !is_running => end(SourceKind::Tool, &span.name),
                    (_, Some(parent)) => Next::Follow(Site::Inside(parent, span.start), part),
                });
            }
        };
        // Any two steps may have a 1 or a True.
        let is_common =
            found.part.value.as_ref().map(|it| self.heap().preview(it, 8)).transpose()?.is_some_and(|it| it.len() < 6);
        let is_sure = match (&site, found.likeness) {
            (_, Likeness::Identical) | (Site::Output(_), Likeness::Overlap(_) | Likeness::Equal(1..)) => true,
            (Site::Input(_), Likeness::Equal(_))
                if before < self.timeline.result_event(id)?.map_or(Position::MAX, |it| it.position) =>
            {
                true
            }
            _ => found.is_whole() && !is_common,
        };
        if !is_sure {
            self.chain.note_guess();
        }
        Ok(Next::Follow(site, self.accept(found)))
    }

    /// Whether a span gave this very object as its result at a position, so that all it wrote is made of that.
    fn is_result(&self, id: SpanId, position: Position, value: &Datum) -> Result<bool> {
        let event = self.timeline.result_event(id)?.filter(|event| event.position == position);
        let output = event.map(|event| field(&self.heap(), &event, "output", 0)).transpose()?.flatten();
        Ok(output.is_some_and(|output| is_identical(&output, value)))
    }

    /// What the user's functions returned to a span's library code, newest first.
    pub(super) fn outermost_returns(&self, id: SpanId, within: Range<Position>) -> Result<Vec<Produced>> {
        let (strands, mut returns, mut running) = (&self.timeline.strands, Vec::new(), None);
        let is_own = |other: SpanId| {
            let is_unasked = |span: &Span| is_beside(span) && span.caller.is_none();
            other == id || (strands.parent(other) == Some(id) && self.trace.span(other).is_ok_and(is_unasked))
        };
        for step in self.steps_back(within, |chunk| chunk.summary().spans.iter().any(|&span| is_own(span))) {
            let (position, step) = step?;
            let frame = step.place.map(|place| place.frame);
            match step.kind {
                StepKind::Call if frame == running => running = None,
                StepKind::Return if running.is_none() && is_own(step.span) => {
                    if let Some((produced, None)) = self.returning(position, step)? {
                        running = frame;
                        returns.push(produced);
                    }
                }
                _ if returns.len() == IN_HAND => break,
                _ => {}
            }
        }
        Ok(returns)
    }

    /// The results of the runs and calls directly within a span, newest first.
    fn inner_results(&self, id: SpanId, before: Position) -> Result<Vec<(Site, Datum)>> {
        let (spans, mut results) = (self.trace.spans(), Vec::new());
        let count = spans.partition_point(|span| span.start < before);
        for inner in (id.0 + 1..count as u32).rev().map(SpanId) {
            self.trace.spend(size_of::<SpanId>())?;
            if self.timeline.strands.parent(inner) == Some(id) && self.trace.span(inner)?.kind != SpanKind::Chain {
                results.extend(self.outcome(inner, before)?.map(|(_, value)| (Site::Output(inner), value)));
            }
            if results.len() == IN_HAND {
                break;
            }
        }
        Ok(results)
    }

    /// The task whose result a `writes` event hands over again.
    pub(super) fn first_run_of(&self, writes: &Event) -> Result<Option<SpanId>> {
        let path = field(&self.heap(), writes, "path", 0)?.map(|path| self.heap().str(&path)).transpose()?;
        let (Some(path), spans) = (path, self.trace.spans()) else { return Ok(None) };
        let count = spans.partition_point(|span| span.start < writes.position);
        self.trace.spend(count)?;
        let mut earlier = spans.iter().take(count);
        let found = earlier.rposition(|it| it.path.as_ref() == Some(&path) && it.outcome == Some(Outcome::Done));
        Ok(found.map(|index| SpanId(index as u32)))
    }

    /// What `interrupt()` gave: the answer that this run of the thread, or an earlier one, was resumed with.
    pub(super) fn resumed(&mut self, execution: &Execution, part: Part) -> Result<Next> {
        let (routes, strands) = (self.session.routes()?, &self.timeline.strands);
        let outermost = strands.lineage(execution.entry.span()).filter(|span| routes.runs.contains_key(span)).last();
        let mut answers = Vec::new();
        for run in std::iter::successors(outermost, |run| routes.runs.get(run)?.previous).take(IN_HAND) {
            let Some(position) = routes.runs.get(&run).and_then(|run| run.resumed_at) else { break };
            let event = self.trace.event(position)?.filter(|event| event.kind == EventKind::Resume);
            let answer = event.map(|event| field(&self.heap(), &event, "value", 0)).transpose()?.flatten();
            answers.extend(answer.map(|answer| ((run, position), answer)));
        }
        let ((run, position), part) = match (self.best(&part, answers.iter().cloned())?, answers.first()) {
            (Some((resume, found)), _) => (resume, self.accept(found)),
            (None, Some((resume, answer))) => (*resume, self.settle(part, answer)?),
            (None, None) => return Ok(end(SourceKind::BeforeRecording, "the answer to the interrupt")),
        };
        let starter = self.starter(run)?;
        let line = starter.as_ref().map_or(position, |starter| starter.positions.start);
        self.chain.push(Draft::new(LinkKind::Resumed, line, run, "", &part).by(starter.as_ref()));
        let part = part.under(Key::Attribute("resume".into()));
        starter.map_or(Ok(end(SourceKind::Resume, "")), |it| self.handed(&it, position, &INVOKERS, 0, part))
    }
}
