//! Which spans, steps and global variables a copy keeps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Plan, words};
use crate::*;

pub struct Selection {
    /// For each span that is kept, its id in the copy.
    spans: Vec<Option<SpanId>>,
    keeps_all_runs: bool,
    keeps_lines: bool,
    /// The graphs that the kept runs are of, whose topologies were recorded when each first ran.
    graphs: FxHashSet<i64>,
    last_dropped_write: Position,
    /// The names in the lines that are kept, other than those of their own variables.
    names: FxHashSet<Vec<u8>>,
}

impl Selection {
    pub fn new(trace: &Trace, plan: &Plan) -> Result<Self> {
        let (runs, mut count) = (FxHashSet::from_iter(&plan.runs), 0);
        let mut spans = vec![Some(SpanId::PROCESS)];
        for (id, span) in (0..).map(SpanId).zip(trace.spans()).skip(1) {
            let parent = span.parent.filter(|&parent| parent != SpanId::PROCESS);
            let is_inside = parent.is_some_and(|parent| spans[parent.0 as usize].is_some());
            let is_kept = runs.is_empty() || runs.contains(&id) || is_inside;
            count += u32::from(is_kept);
            spans.push(is_kept.then_some(SpanId(count)));
        }
        let (graphs, last_dropped_write, names) = Default::default();
        let keeps_lines = !plan.dropped.lines || !trace.metadata().lines;
        let mut selection =
            Self { spans, keeps_all_runs: runs.is_empty(), keeps_lines, graphs, last_dropped_write, names };
        if !selection.keeps_all_runs {
            selection.survey_events(trace)?;
            selection.survey_lines(trace)?;
        }
        Ok(selection)
    }

    fn survey_events(&mut self, trace: &Trace) -> Result<()> {
        for chunk in trace.chunks(0..trace.end()) {
            for event in chunk.events()?.iter() {
                match (event.kind, self.holds(event.span)) {
                    (EventKind::RunStart, true) => self.graphs.extend(graph_of(event)),
                    (EventKind::StoreWrite, false) => self.last_dropped_write = event.position,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn survey_lines(&mut self, trace: &Trace) -> Result<()> {
        let mut ran = FxHashMap::<SourceId, FxHashSet<_>>::default();
        for chunk in trace.chunks(0..trace.end()) {
            if chunk.summary().spans.iter().any(|&span| self.keeps_frames_of(span)) {
                for step in chunk.steps()?.iter().filter(|step| self.keeps_frames_of(step.span)) {
                    let Some(Place { code, line, .. }) = step.place else { continue };
                    ran.entry(trace.code(code)?.source).or_default().insert((code, line));
                }
            }
        }
        for (source, places) in ran {
            let text = trace.source_text(source)?.unwrap_or_default();
            let lines = Vec::from_iter(text.split('\n'));
            for (code, line) in places {
                let (code, line) = (trace.code(code)?, lines.get((line as usize).wrapping_sub(1)).unwrap_or(&""));
                trace.spend(line.len() * (1 + code.variables.len()))?;
                let names = words::identifiers(line).filter(|name| !code.variables.iter().any(|own| own == name));
                self.names.extend(names.map(Vec::from));
            }
        }
        Ok(())
    }

    pub fn keeps_all_runs(&self) -> bool {
        self.keeps_all_runs
    }

    /// Whether every step is kept.
    pub fn is_whole(&self) -> bool {
        self.keeps_all_runs && self.keeps_lines
    }

    fn holds(&self, span: SpanId) -> bool {
        self.keeps_all_runs || self.span(span) != SpanId::PROCESS
    }

    /// A span's id in the copy. The process stands for one that is dropped.
    pub fn span(&self, span: SpanId) -> SpanId {
        self.spans.get(span.0 as usize).copied().flatten().unwrap_or(SpanId::PROCESS)
    }

    /// The spans of the copy. Their callers are still the original's frames.
    pub fn spans(&self, trace: &Trace) -> impl Iterator<Item = (SpanId, Span)> {
        self.spans.iter().zip(trace.spans()).filter_map(|(id, span)| {
            let has_caller = span.parent.is_some_and(|parent| self.keeps_frames_of(parent));
            let (caller, called_at) = if has_caller { (span.caller, span.called_at) } else { (None, None) };
            let parent = span.parent.map(|parent| self.span(parent));
            Some(((*id)?, Span { parent, caller, called_at, ..span.clone() }))
        })
    }

    pub fn keeps_frames_of(&self, span: SpanId) -> bool {
        self.keeps_lines && self.holds(span)
    }

    pub fn keeps(&self, step: Step, event: Option<&Event>) -> bool {
        match event {
            None => step.kind != StepKind::Dropped && self.keeps_frames_of(step.span),
            Some(_) if self.holds(step.span) => true,
            Some(event) => {
                event.kind == EventKind::Topology && graph_of(event).is_some_and(|graph| self.graphs.contains(&graph))
            }
        }
    }

    /// Whether a position is in a run that is kept, though its step may not be.
    pub fn covers(&self, trace: &Trace, position: Position) -> Result<bool> {
        let span = trace.step(position)?.map_or(SpanId::PROCESS, |step| step.span);
        Ok(position <= trace.end() && self.holds(span))
    }

    pub fn drops_writes_after(&self, position: Position) -> bool {
        self.last_dropped_write > position
    }

    /// Whether a module's or a class's variable keeps its value. Every frame refers to its module, whose variables
    /// would otherwise bring along the results of the other runs.
    pub fn keeps_global(&self, name: &Value, value: &Value) -> bool {
        matches!(value, Value::Class(_) | Value::Opaque { .. })
            || matches!(name, Value::Short(_, name) if **name == *b"__name__" || self.names.contains(&**name))
    }
}

fn graph_of(event: &Event) -> Option<i64> {
    if let Some(&Value::Int(graph)) = event.field("graph") { Some(graph) } else { None }
}
