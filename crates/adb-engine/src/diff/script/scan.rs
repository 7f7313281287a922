//! The pass that makes a script.

use std::mem::swap;
use std::ptr;

use adb_trace::{Code, Event, EventKind, Frame, ObjectId, Place, Position, SpanId, SpanKind, Step, StepKind, Value};
use rustc_hash::FxHashMap;

use super::timers::Timers;
use super::{Call, Item, Script, Sort, Source, Statement, Variables, compared_fields, is_side_effect, is_unit};
use crate::Result;
use crate::diff::Scope;
use crate::diff::values::{Digest, Effort, Measured, Noise, Reader, hash};
use crate::timeline::Timeline;

/// Whether these are raised depends on whether an `await` had to wait, and on when a generator is collected.
const PLUMBING: [&str; 3] = ["StopIteration", "StopAsyncIteration", "GeneratorExit"];

/// A call that has not ended.
struct Running<'t> {
    /// None if it is not compared.
    call: Option<usize>,
    is_root: bool,
    variables: Variables,
    /// The statement that it is in, with that one's key, and where its variables were last read.
    statement: Option<&'t Statement>,
    key: Option<u64>,
    position: Position,
    timers: Timers,
}

struct Scan<'t> {
    script: Script,
    reader: Reader<'t>,
    source: &'t Source,
    scope: Scope,
    /// For each span, its unit.
    units: Vec<SpanId>,
    running: FxHashMap<ObjectId, Box<Running<'t>>>,
    /// Room for the variables of the step at hand.
    variables: Variables,
}

pub fn scan(timeline: &Timeline, source: &Source, noise: &Noise, scope: Scope) -> Result<Script> {
    let (trace, (script, units, running, variables)) = (&timeline.trace, Default::default());
    let reader = Reader::new(trace, noise, Measured::default());
    let mut scan = Scan { script, reader, source, scope, units, running, variables };
    scan.read_spans()?;
    for chunk in trace.chunks(timeline.whole()) {
        let summary = chunk.summary();
        timeline.pass(summary.first_position)?;
        trace.renew_allowance();
        if summary.events.is_empty() && !summary.spans.iter().any(|&span| scan.has_lines_in(span)) {
            continue;
        }
        let events = chunk.events()?;
        let mut events = events.iter().peekable();
        for (position, step) in summary.positions().zip(chunk.steps()?.iter()) {
            match (events.next_if(|event| event.position == position), step.place) {
                (Some(event), _) => scan.event(event)?,
                (None, Some(place)) if scan.has_lines_in(step.span) => scan.step(position, step, place)?,
                _ => {}
            }
        }
    }
    Ok(Script { measured: scan.reader.measured, ..scan.script })
}

impl<'t> Scan<'t> {
    fn read_spans(&mut self) -> Result<()> {
        let trace = self.reader.trace;
        for (id, span) in (0..).map(SpanId).zip(trace.spans()) {
            let outer = span.parent.map(|parent| self.unit(parent));
            self.units.push(outer.filter(|_| !is_unit(span.kind)).unwrap_or(id));
            if let Some(outer) = outer.filter(|_| is_unit(span.kind))
                && (trace.span(outer)?.kind, span.kind) != (SpanKind::Run, SpanKind::Task)
            {
                self.script.units.entry(outer).or_default().inner.push(id);
            }
        }
        Ok(())
    }

    fn unit(&self, span: SpanId) -> SpanId {
        self.units.get(span.0 as usize).copied().unwrap_or(SpanId::PROCESS)
    }

    fn has_lines_in(&self, span: SpanId) -> bool {
        self.scope.lines && (self.scope.outside || self.unit(span) != SpanId::PROCESS)
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        use EventKind::*;
        let unit = self.unit(event.span);
        if matches!(event.kind, Checkpoint | Resume | NodeReturn) || is_side_effect(event.kind) {
            self.script.units.entry(unit).or_default().events.push((event.kind, event.position));
        } else if event.kind == LlmToken {
            self.script.units.entry(unit).or_default().is_streamed = true;
        } else if event.kind == Served {
            self.script.units.entry(unit).or_default().is_served = true;
        } else if let Some(&adb_trace::Value::Int(mark)) = event.field("turn").or(event.field("context_digest")) {
            self.script.units.entry(unit).or_default().mark = Some(mark);
        }
        if let Some(writes) = event.field("writes") {
            self.script.writes.insert(event.position, self.reader.digest(writes, event.position, b"", Effort::Whole)?);
        }
        // A node is given the state and writes to it, and both are compared there.
        let (trace, fields) = (self.reader.trace, compared_fields(event.kind));
        let is_covered = match event.kind {
            NodeStart => !trace.span(event.span)?.path.as_ref().is_some_and(|path| path.ends_with(']')),
            NodeReturn => trace.span(trace.span(event.span)?.parent.unwrap_or_default())?.kind == SpanKind::Run,
            _ => fields.is_empty(),
        };
        if is_covered {
            return Ok(());
        }
        let mut digest = Digest::default();
        for (name, value) in fields.iter().filter_map(|name| Some((name, event.field(name)?))) {
            digest.add(hash(name), self.reader.digest(value, event.position, b"", Effort::Whole)?);
        }
        self.script.digests.insert(event.position, digest);
        Ok(())
    }

    fn step(&mut self, position: Position, step: &Step, place: Place) -> Result<()> {
        let is_end = matches!(step.kind, StepKind::Return | StepKind::Unwind);
        if !is_end && !matches!(step.kind, StepKind::Call | StepKind::Line | StepKind::Raise) {
            return Ok(());
        }
        let trace = self.reader.trace;
        let (frame, code) = (trace.frame(place.frame, position)?, trace.code(place.code)?);
        let mut running = match self.running.remove(&place.frame) {
            Some(running) => running,
            None => self.begin(position, step.span, place, &frame, code)?,
        };
        if let Some(call) = running.call {
            let item = match step.kind {
                StepKind::Call => None,
                StepKind::Raise => self.raise(position, frame.result())?,
                _ => self.arrive(&mut running, position, &frame, code, (!is_end).then_some(place.line))?,
            };
            let items = &mut self.script.calls[call].items;
            items.extend(item);
            if is_end {
                items.shrink_to_fit();
            }
        }
        if !is_end {
            self.running.insert(place.frame, running);
        } else if running.timers.hold(frame.result())
            && let Some(caller) = frame.caller.and_then(|site| self.running.get_mut(&site.frame))
        {
            caller.timers.returned = Some(frame.result().clone());
        }
        Ok(())
    }

    fn begin(
        &mut self,
        position: Position,
        span: SpanId,
        place: Place,
        frame: &Frame,
        code: &Code,
    ) -> Result<Box<Running<'t>>> {
        let (caller, index) = (frame.caller.and_then(|site| self.running.get(&site.frame)), self.script.calls.len());
        // A module is run by whichever task imports it first.
        let is_import = code.name == "<module>" && self.unit(span) != SpanId::PROCESS;
        let call = (!is_import && caller.is_none_or(|caller| caller.call.is_some())).then_some(index);
        let (variables, statement, key, timers) = Default::default();
        let mut running =
            Box::new(Running { call, is_root: caller.is_none(), variables, statement, key, position, timers });
        if call.is_none() {
            return Ok(running);
        }
        running.variables.read(self.reader.trace, frame, code, position)?;
        match caller.and_then(|caller| Some((caller.call?, &caller.timers))) {
            Some((caller, timers)) => {
                for (name, value) in running.variables.bound(code).filter(|(_, value)| timers.hold(value)) {
                    running.timers.start(&mut self.reader.measured, name, value);
                }
                self.script.calls[caller].items.push(Item::new(position, Sort::Call, hash(&code.name), index as u32));
            }
            None => {
                let unit = self.unit(span);
                self.script.units.entry(unit).or_default().roots.push(index);
            }
        }
        let value = self.digest(running.variables.bound(code), position, running.is_root)?;
        self.script.calls.push(Call { code: place.code, items: vec![Item::new(position, Sort::Edge, 0, value)] });
        Ok(running)
    }

    /// The item for coming to a line or to the end. A statement is one item, however its lines are broken.
    fn arrive(
        &mut self,
        running: &mut Running<'t>,
        position: Position,
        frame: &Frame,
        code: &Code,
        line: Option<u32>,
    ) -> Result<Option<Item>> {
        let statement = line.and_then(|line| self.source.statement(code, line));
        if self.scope.source && statement.zip(running.statement).is_some_and(|(now, before)| ptr::eq(now, before)) {
            return Ok(None);
        }
        let mut variables = std::mem::take(&mut self.variables);
        variables.read(self.reader.trace, frame, code, position)?;
        self.follow_timers(running, &variables, code, position, line.is_none().then(|| frame.result()))?;
        let key = line.map(|line| match statement.filter(|_| self.scope.source) {
            Some(statement) => statement.key_in(code),
            None => line.wrapping_sub(code.first_line).into(),
        });
        let mut changed = variables.since(code, key.map(|_| &running.variables)).peekable();
        let item = match key {
            Some(_) if !self.scope.source && key == running.key && changed.peek().is_none() => None,
            Some(key) => Some(Item::new(position, Sort::Statement, key, self.digest(&mut changed, position, false)?)),
            None => Some(Item::new(position, Sort::Edge, 1, self.digest(&mut changed, position, running.is_root)?)),
        };
        drop(changed);
        (running.statement, running.key, running.position) = (statement, key, position);
        swap(&mut running.variables, &mut variables);
        self.variables = variables;
        Ok(item)
    }

    /// Learns what the statement that has just run measured.
    fn follow_timers(
        &mut self,
        running: &mut Running<'t>,
        variables: &Variables,
        code: &Code,
        position: Position,
        result: Option<&Value>,
    ) -> Result<()> {
        let harvest = running.statement.and_then(|statement| running.timers.harvest(statement));
        for (name, value) in variables.since(code, Some(&running.variables)) {
            running.timers.set(&mut self.reader.measured, name, value, harvest.as_ref());
        }
        let Some(harvest) = harvest else { return Ok(()) };
        if let Some(result) = result {
            running.timers.set(&mut self.reader.measured, b"", result, Some(&harvest));
        }
        let named = variables.bound(code).filter(|(name, _)| harvest.names(name));
        let mut values = named.map(|(_, value)| value).chain(result);
        values.try_for_each(|value| harvest.learn_new(&mut self.reader, value, [running.position, position]))
    }

    fn raise(&mut self, position: Position, exception: &Value) -> Result<Option<Item>> {
        let trace = self.reader.trace;
        let &Value::Object(id) = exception else { return Ok(None) };
        let class = trace.class(trace.object(id, position)?.class)?.short_name();
        if PLUMBING.contains(&class) {
            return Ok(None);
        }
        let value = self.digest([(&b""[..], exception)].into_iter(), position, false)?;
        Ok(Some(Item::new(position, Sort::Raise, hash(class), value)))
    }

    fn digest<'v>(
        &mut self,
        variables: impl Iterator<Item = (&'v [u8], &'v Value)>,
        position: Position,
        is_whole: bool,
    ) -> Result<u32> {
        let (mut digest, effort) = (Digest::default(), if is_whole { Effort::Whole } else { Effort::Amortised });
        let noise = self.reader.noise;
        for (name, value) in variables.filter(|(name, _)| !noise.ignores(name)) {
            digest.add(hash(name), self.reader.digest(value, position, name, effort)?);
        }
        self.script.doubts.extend(digest.doubt.map(|doubt| (position, doubt)));
        Ok(if digest.is_rough { Item::UNKNOWN } else { (digest.hash as u32) >> 1 })
    }
}
