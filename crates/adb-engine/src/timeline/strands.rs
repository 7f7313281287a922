//! The span tree as stepping sees it: every span but a chain is a strand.

use std::ops::Range;

use adb_trace::{Position, SpanId, SpanKind, Trace};

use crate::Result;

/// What is known of each span. An id that the trace does not define counts as the process.
pub struct Strands(Vec<Facts>);

#[derive(Clone, Default)]
struct Facts {
    strand: SpanId,
    parent: Option<SpanId>,
    task: Option<SpanId>,
    run: Option<SpanId>,
    call: Option<SpanId>,
    depth: usize,
    nesting: usize,
    extent: Range<Position>,
}

impl Strands {
    pub fn new(trace: &Trace) -> Result<Self> {
        let mut all = vec![Facts { extent: 0..trace.end(), ..Facts::default() }];
        for (id, span) in (0..).map(SpanId).zip(trace.spans()).skip(1) {
            let parent = span.parent.filter(|&parent| parent < id);
            let parent = parent.ok_or_else(|| trace.damaged("the spans do not form a tree"))?;
            let outer = &all[parent.0 as usize];
            let mut facts = Facts { parent: Some(outer.strand), extent: 0..0, ..outer.clone() };
            facts.depth += usize::from(trace.span(parent)?.kind == SpanKind::Task);
            match span.kind {
                SpanKind::Run => (facts.run, facts.task) = (Some(id), None),
                SpanKind::Task => facts.task = Some(id),
                SpanKind::Model | SpanKind::Tool | SpanKind::Retriever => facts.call = Some(id),
                _ => {}
            }
            if span.kind != SpanKind::Chain {
                facts.strand = id;
            }
            facts.nesting += usize::from(Some(id) == facts.run.max(facts.task).max(facts.call));
            all.push(facts);
        }
        let mut strands = Self(all);
        strands.measure(trace);
        Ok(strands)
    }

    /// Extents come from the chunks' summaries, as a span's own end may be missing or outlived by a thread.
    fn measure(&mut self, trace: &Trace) {
        for summary in trace.chunks(0..trace.end()).map(|chunk| chunk.summary()) {
            for &span in &summary.spans {
                self.cover(span, summary.positions());
            }
        }
        for index in (0..self.0.len()).rev() {
            if let Facts { parent: Some(parent), extent, .. } = self.0[index].clone() {
                self.cover(parent, extent);
            }
        }
    }

    fn cover(&mut self, span: SpanId, positions: Range<Position>) {
        let Some(Facts { extent, .. }) = self.0.get_mut(span.0 as usize) else { return };
        if Range::is_empty(extent) {
            *extent = positions;
        } else if !positions.is_empty() {
            *extent = extent.start.min(positions.start)..extent.end.max(positions.end);
        }
    }

    fn facts(&self, span: SpanId) -> &Facts {
        self.0.get(span.0 as usize).unwrap_or(&self.0[0])
    }

    /// The span itself, or for a chain the strand that it is in.
    pub fn strand(&self, span: SpanId) -> SpanId {
        self.facts(span).strand
    }

    /// The nearest strand around a span.
    pub fn parent(&self, span: SpanId) -> Option<SpanId> {
        self.facts(span).parent
    }

    /// A span's strand, then each strand around it, ending with the process.
    pub fn lineage(&self, span: SpanId) -> impl Iterator<Item = SpanId> {
        std::iter::successors(Some(self.strand(span)), |&strand| self.parent(strand))
    }

    /// The innermost task, unless a run is nearer, as it is while reducers commit a step.
    pub fn task(&self, span: SpanId) -> Option<SpanId> {
        self.facts(span).task
    }

    /// The innermost run.
    pub fn run(&self, span: SpanId) -> Option<SpanId> {
        self.facts(span).run
    }

    /// The innermost model, tool or retriever call.
    pub fn call(&self, span: SpanId) -> Option<SpanId> {
        self.facts(span).call
    }

    /// How many tasks are around a span, not counting itself.
    pub fn depth(&self, span: SpanId) -> usize {
        self.facts(span).depth
    }

    /// How many runs, tasks and calls a span is inside, counting itself.
    pub fn nesting(&self, span: SpanId) -> usize {
        self.facts(span).nesting
    }

    /// Positions that include every step of a strand and of all that it started.
    pub fn extent(&self, strand: SpanId) -> Range<Position> {
        self.facts(strand).extent.clone()
    }
}
