//! The pass over a trace's events that finds its routes.

use std::sync::Arc;

use adb_expr::Heap;
use adb_trace::{Event, EventKind, Outcome, Position, SpanId, SpanKind};
use rustc_hash::FxHashMap;

use super::ancestry::Ledger;
use super::departures::{Decisions, departures};
use super::schedule::Schedule;
use super::topology::name;
use super::{Arrival, Routes, Run, START, Topology, Turn, TurnId, Way};
use crate::Result;
use crate::scope::{field, field_text};
use crate::timeline::Timeline;

/// What the runs that share checkpoints have in common: the graph's name, the thread's id and the namespace.
type Thread = (String, String, String);

pub fn survey(timeline: &Timeline) -> Result<Routes> {
    use EventKind::*;
    let wanted = |kind| {
        matches!(kind, RunStart | Topology | Resume | Checkpoint | UpdateState | RunEnd)
            || matches!(kind, NodeStart | NodeReturn | NodeRetry | ChainEnd | NodeEnd | Writes)
    };
    let mut survey = Survey { timeline, routes: Routes::default(), notes: Notes::default() };
    for event in timeline.events(timeline.whole(), wanted) {
        match survey.visit(event?) {
            // A value that cannot be read costs the one explanation.
            Err(error) if error.is_about_a_value() => {}
            outcome => outcome?,
        }
    }
    Ok(survey.routes)
}

struct Survey<'t> {
    timeline: &'t Timeline,
    routes: Routes,
    notes: Notes,
}

#[derive(Default)]
struct Notes {
    topologies: FxHashMap<i64, Arc<Topology>>,
    running: FxHashMap<SpanId, Running>,
    decisions: FxHashMap<SpanId, Decisions>,
    /// Each thread's latest run to end.
    threads: FxHashMap<Thread, SpanId>,
    /// Each ended run's thread, and what it left due until a later run takes that over.
    ended: FxHashMap<SpanId, (Thread, Schedule)>,
    checkpoints: Ledger,
    /// The latest `update_state` for each thread id.
    updates: FxHashMap<String, Position>,
}

#[derive(Default)]
struct Running {
    thread: Option<Thread>,
    has_checkpoint: bool,
    schedule: Schedule,
    /// Why the tasks of its first step run, if it went on from a checkpoint.
    revival: Vec<Arrival>,
    /// Where a `Command` that was its input sent it.
    commanded: Vec<(String, Arrival)>,
}

impl Survey<'_> {
    fn visit(&mut self, event: Event) -> Result<()> {
        let heap = &Heap::new(&self.timeline.trace);
        match event.kind {
            EventKind::RunStart => self.start_run(heap, &event)?,
            EventKind::Topology => {
                let topology = Arc::new(Topology::read(heap, &event)?);
                self.notes.topologies.extend(int(heap, &event, "graph")?.map(|graph| (graph, topology.clone())));
                self.run(event.span).topology = topology;
            }
            EventKind::Resume => self.run(event.span).resumed_at = Some(event.position),
            EventKind::Checkpoint => self.checkpoint(heap, &event)?,
            EventKind::UpdateState => self.update(heap, &event)?,
            EventKind::RunEnd => {
                if let Some(Running { thread: Some(thread), schedule, .. }) = self.notes.running.remove(&event.span) {
                    self.notes.threads.insert(thread.clone(), event.span);
                    self.notes.ended.insert(event.span, (thread, schedule));
                }
            }
            EventKind::NodeStart => self.start_task(&event)?,
            EventKind::NodeReturn => {
                self.notes.decisions.insert(event.span, Decisions { returned: Some(event), routers: Vec::new() });
            }
            EventKind::NodeRetry => _ = self.notes.decisions.remove(&event.span),
            EventKind::ChainEnd => self.end_chain(event)?,
            EventKind::NodeEnd => self.end_task(&event)?,
            _ => self.take_writes(heap, &event)?,
        }
        Ok(())
    }

    /// A trace may begin in the middle of a run, so any mention of one makes it known.
    fn run(&mut self, span: SpanId) -> &mut Run {
        self.routes.runs.entry(span).or_default()
    }

    fn running(&mut self, span: SpanId) -> &mut Running {
        self.notes.running.entry(span).or_default()
    }

    fn start_run(&mut self, heap: &Heap<'_>, event: &Event) -> Result<()> {
        let topology = int(heap, event, "graph")?.and_then(|graph| self.notes.topologies.get(&graph).cloned());
        self.run(event.span).topology = topology.unwrap_or_default();
        let Some(id) = field_text(heap, event, "thread_id")?.filter(|_| event.field("checkpointer").is_some()) else {
            return Ok(());
        };
        let thread = (event.name.clone(), id, field_text(heap, event, "namespace")?.unwrap_or_default());
        self.run(event.span).previous = self.notes.threads.get(&thread).copied();
        self.running(event.span).thread = Some(thread);
        Ok(())
    }

    fn update(&mut self, heap: &Heap<'_>, event: &Event) -> Result<()> {
        let Some(thread) = field_text(heap, event, "thread_id")? else { return Ok(()) };
        self.notes.updates.insert(thread.clone(), event.position);
        let Some(id) = field_text(heap, event, "id")? else { return Ok(()) };
        let updates = self.notes.checkpoints.add_update(id, field_text(heap, event, "parent")?, thread, event.position);
        Ok(self.timeline.trace.spend(updates * size_of::<Position>())?)
    }

    /// A run's first checkpoint tells what it went on from: two checkpointers may each have a thread of one id.
    fn inherit(&mut self, run: SpanId, parent: Option<String>, is_new_thread: bool) -> Result<()> {
        let Notes { running, ended, checkpoints, .. } = &mut self.notes;
        let (running, details) = (running.entry(run).or_default(), self.routes.runs.entry(run).or_default());
        let found = parent.and_then(|parent| checkpoints.get(&parent));
        let found = found.filter(|found| ended.get(&found.run).map(|(thread, _)| thread) == running.thread.as_ref());
        self.timeline.trace.spend(found.map_or(0, |found| size_of_val(&found.updates[..])))?;
        details.previous = found.map(|found| found.run).or(details.previous.filter(|_| !is_new_thread));
        details.forked_at = found.filter(|found| checkpoints.is_fork(found)).map(|found| found.checkpoint);
        details.inheritance = found.cloned();
        if let Some((_, due)) =
            details.previous.filter(|_| details.forked_at.is_none()).and_then(|it| ended.get_mut(&it))
        {
            running.schedule = std::mem::take(due);
        }
        Ok(())
    }

    fn checkpoint(&mut self, heap: &Heap<'_>, event: &Event) -> Result<()> {
        let (step, source) = (int(heap, event, "step")?, field(heap, event, "source", 0)?);
        let source = source.map(|source| name(heap, &source)).transpose()?.unwrap_or_default();
        if !std::mem::replace(&mut self.running(event.span).has_checkpoint, true) {
            self.inherit(event.span, field_text(heap, event, "parent")?, source == "input" && step == Some(-1))?;
        }
        if let Some(id) = field_text(heap, event, "id")? {
            let thread = self.running(event.span).thread.clone().filter(|(.., namespace)| namespace.is_empty());
            self.notes.checkpoints.add_checkpoint(id, thread.map(|(_, id, _)| id), event.span, event.position);
        }
        let Run { previous, resumed_at, .. } = *self.run(event.span);
        let since = previous.map(|run| self.timeline.trace.span(run)).transpose()?.map_or(0, |span| span.start);
        let running = self.notes.running.entry(event.span).or_default();
        match source.as_str() {
            "loop" => {
                running.schedule.commit();
                running.revival.clear();
            }
            "resume" => {
                let outside = |way| move |position| Arrival { from: None, way, position };
                let update = running.thread.as_ref().and_then(|(_, id, _)| self.notes.updates.get(id).copied());
                // From any other checkpoint than the last one, what was due there is not known.
                let has_moved = running.schedule.step != step;
                if has_moved {
                    running.schedule = Schedule::default();
                }
                let update = update.filter(|&update| has_moved && update > since).map(outside(Way::Update));
                running.revival = update.into_iter().chain(resumed_at.map(outside(Way::Resume))).collect();
                running.commanded.drain(..).for_each(|(to, arrival)| running.schedule.add(to, arrival));
            }
            "input" => running.schedule = Schedule::default(),
            _ => {}
        }
        running.schedule.step = step;
        Ok(())
    }

    fn start_task(&mut self, event: &Event) -> Result<()> {
        let span = self.timeline.trace.span(event.span)?;
        let Some(run) = self.timeline.strands.run(event.span) else { return Ok(()) };
        let (step, path) = (span.step.unwrap_or(0), span.path.as_deref().unwrap_or_default());
        let id = match span.parent.and_then(|parent| self.routes.of_task.get(&parent)) {
            Some(&caller) => {
                let position = span.called_at.unwrap_or(event.position);
                self.add(event, run, step, vec![Arrival { from: Some(caller), way: Way::Call, position }])
            }
            None => self.schedule(event, run, step, path)?,
        };
        self.routes.turns[id.0].task = Some(event.span);
        self.routes.of_task.insert(event.span, id);
        Ok(())
    }

    fn add(&mut self, event: &Event, run: SpanId, step: i64, arrivals: Vec<Arrival>) -> TurnId {
        let (node, position, departures) = (event.name.clone(), event.position, Vec::new());
        self.routes.turns.push(Turn { node, run, step, task: None, position, written_at: None, arrivals, departures });
        TurnId(self.routes.turns.len() - 1)
    }

    /// Adds a turn to its run, with what was due for it.
    fn schedule(&mut self, event: &Event, run: SpanId, step: i64, path: &str) -> Result<TurnId> {
        let details = self.routes.runs.entry(run).or_default();
        let (running, turns) = (self.notes.running.entry(run).or_default(), &self.routes.turns);
        let (schedule, topology, node) = (&mut running.schedule, &details.topology, &event.name);
        let earlier = schedule.begun.get(path).copied();
        let is_handled = |source: &str| topology.error_handlers.iter().any(|(of, by)| of == source && by == node);
        let failure = schedule.failed.iter().position(|(failed, _)| is_handled(&turns[failed.0].node));
        let work = schedule.failed.len() * topology.error_handlers.len();
        let mut arrivals = match (earlier, failure, send_index(path)) {
            (Some(earlier), ..) => {
                turns[earlier.0].arrivals.iter().filter(|it| it.way != Way::Resume).copied().collect()
            }
            (_, Some(index), _) => {
                let (failed, position) = schedule.failed.remove(index);
                vec![Arrival { from: Some(failed), way: Way::Error, position }]
            }
            (.., Some(index)) => Vec::from_iter(schedule.send(node, index)),
            _ => schedule.take(node, topology, turns),
        };
        let is_first = details.turns.is_empty() && details.resumed_at.is_none();
        if arrivals.is_empty() && is_first && (node == START || topology.nodes.len() == 1) {
            arrivals.push(Arrival { from: None, way: Way::Input, position: self.timeline.trace.span(run)?.start });
        }
        if failure.is_none() {
            let from = |way| earlier.filter(|_| way == Way::Resume);
            arrivals.extend(running.revival.iter().map(|it| Arrival { from: from(it.way), ..*it }));
        }
        self.timeline.trace.spend(work + size_of_val(&arrivals[..]))?;
        let id = self.add(event, run, step, arrivals);
        self.run(run).turns.push(id);
        self.running(run).schedule.begun.insert(path.into(), id);
        Ok(id)
    }

    /// A router is a chain that begins once its node has returned, in the task or in the node's own chain.
    fn end_chain(&mut self, event: Event) -> Result<()> {
        let trace = &self.timeline.trace;
        let chain = trace.span(event.span)?;
        let outer = chain.parent.map(|parent| trace.span(parent)).transpose()?;
        let task = outer.filter(|outer| outer.kind == SpanKind::Chain).map_or(chain.parent, |outer| outer.parent);
        if let Some(task) = task
            && let Some(decisions) = self.notes.decisions.get_mut(&task)
            && decisions.returned.as_ref().is_some_and(|returned| returned.position < chain.start)
        {
            decisions.routers.push(event);
        }
        Ok(())
    }

    fn end_task(&mut self, event: &Event) -> Result<()> {
        let decisions = self.notes.decisions.remove(&event.span).unwrap_or_default();
        let Some(&id) = self.routes.of_task.get(&event.span) else { return Ok(()) };
        let (span, run) = (self.timeline.trace.span(event.span)?, self.routes[id].run);
        match span.outcome {
            Some(Outcome::Done) => self.depart(id, span.path.as_deref().unwrap_or_default(), &decisions, event)?,
            Some(Outcome::Failed) => self.running(run).schedule.failed.push((id, event.position)),
            _ => {}
        }
        Ok(())
    }

    fn depart(&mut self, id: TurnId, path: &str, decisions: &Decisions, event: &Event) -> Result<()> {
        let turn = &mut self.routes.turns[id.0];
        turn.written_at = Some(event.position);
        if turn.is_call() {
            return Ok(());
        }
        let topology = &self.routes.runs.entry(turn.run).or_default().topology;
        turn.departures = departures(&self.timeline.trace, topology, &turn.node, decisions, event)?;
        let rank = (send_index(path), turn.node.clone());
        self.notes.running.entry(turn.run).or_default().schedule.decide(rank, Some(id), &turn.departures);
        Ok(())
    }

    /// The writes that no task of this run made: those of the input, of the cache, and from before a resume.
    fn take_writes(&mut self, heap: &Heap<'_>, event: &Event) -> Result<()> {
        if event.name == "__input__" {
            for departure in
                departures(&self.timeline.trace, &Topology::default(), START, &Decisions::default(), event)?
            {
                let way = if departure.way == Way::Unexplained { Way::Input } else { departure.way };
                let arrival = Arrival { from: None, way, position: event.position };
                self.running(event.span).commanded.push((departure.to, arrival));
            }
        }
        // Only a `@task` has an output here, and it leads nowhere.
        let path = field(heap, event, "path", 0)?.filter(|_| event.field("output").is_none());
        let Some(path) = path.map(|path| name(heap, &path)).transpose()? else { return Ok(()) };
        let schedule = &self.running(event.span).schedule;
        let (is_restored, step) = (schedule.begun.contains_key(&path), schedule.step.unwrap_or(0));
        if !is_restored {
            let id = self.schedule(event, event.span, step.saturating_add(1), &path)?;
            self.depart(id, &path, &Decisions::default(), event)?;
        }
        Ok(())
    }
}

/// The index in a path such as `1:work[3]`.
pub fn send_index(path: &str) -> Option<usize> {
    path.strip_suffix(']')?.rsplit_once('[')?.1.parse().ok()
}

fn int(heap: &Heap<'_>, event: &Event, name: &str) -> Result<Option<i64>> {
    Ok(field(heap, event, name, 0)?.and_then(|value| heap.as_int(&value)))
}
