//! One breakpoint, and where it stops.

use std::num::NonZeroU64;
use std::ops::Range;

use adb_expr::{Expr, Heap};
use adb_trace::{Chunk, CodeId, Position, SourceId, Step, StepKind};

use super::{Request, Troubles};
use crate::scope::View;
use crate::timeline::Timeline;
use crate::{ConditionTrouble, Error, Result};

pub struct Breakpoint {
    pub source: SourceId,
    pub line: u32,
    pub hit: Option<NonZeroU64>,
    pub condition: Option<(String, Expr)>,
    /// The outcome of the search for `hit`, once it has been made.
    counted: Option<Counted>,
    /// The chunk that was examined last, which the next `continue` is likely to need again.
    examined: Examined,
}

struct Counted {
    position: Option<Position>,
    trouble: Option<ConditionTrouble>,
}

#[derive(Default)]
struct Examined {
    positions: Range<Position>,
    held: Vec<Position>,
    uncertain: Vec<Position>,
    failed: Vec<(Position, Error)>,
}

impl Breakpoint {
    pub fn new(source: SourceId, request: &Request<'_>) -> Result<Self> {
        let parse = |text: &str| Expr::parse(text).map(|parsed| (text.to_owned(), parsed));
        let condition = request.condition.map(parse).transpose()?;
        let Request { line, hit, .. } = *request;
        Ok(Self { source, line, hit, condition, counted: None, examined: Examined::default() })
    }

    /// Finds the hit that `hit N` names. Trouble before it puts the count in doubt, wherever a movement starts.
    pub(super) fn count_hits(&mut self, timeline: &Timeline, id: u32) -> Result<Option<ConditionTrouble>> {
        let Some(hit) = self.hit else { return Ok(None) };
        if self.counted.is_none() {
            let (mut to_skip, mut position, mut troubles) = (hit.get() - 1, None, Troubles::new());
            for chunk in timeline.trace.chunks(timeline.whole()) {
                let runs = self.runs_in(timeline, chunk);
                if runs == 0 || (self.condition.is_none() && runs <= to_skip) {
                    to_skip -= runs;
                    continue;
                }
                self.examine(timeline, chunk)?;
                position = self.examined.held.get(to_skip as usize).copied();
                let passed = 0..position.map_or(Position::MAX, |position| position + 1);
                self.examined.report(id, &passed, &mut troubles);
                if position.is_some() {
                    break;
                }
                to_skip -= self.examined.held.len() as u64;
            }
            self.counted = Some(Counted { position, trouble: troubles.remove(&id) });
        }
        Ok(self.counted.as_ref().and_then(|counted| counted.trouble.clone()))
    }

    /// Where it stops in a chunk, in order.
    pub(super) fn stops_in(&mut self, timeline: &Timeline, chunk: Chunk<'_>) -> Result<&[Position]> {
        if self.counted.is_none() && self.runs_in(timeline, chunk) > 0 {
            self.examine(timeline, chunk)?;
            return Ok(&self.examined.held);
        }
        let positions = chunk.summary().positions();
        let counted = self.counted.as_ref().and_then(|counted| counted.position.as_ref());
        Ok(counted.filter(|at| positions.contains(at)).map_or(&[], std::slice::from_ref))
    }

    /// Adds the trouble that [`stops_in`](Self::stops_in) met at the positions that were passed.
    pub(super) fn report(&self, id: u32, chunk: Chunk<'_>, passed: &Range<Position>, troubles: &mut Troubles) {
        if self.hit.is_none() && self.examined.positions == chunk.summary().positions() {
            self.examined.report(id, passed, troubles);
        }
    }

    fn is_at(&self, timeline: &Timeline, code: CodeId, line: u32) -> bool {
        line == self.line && timeline.trace.code(code).is_ok_and(|code| code.source == self.source)
    }

    fn runs_in(&self, timeline: &Timeline, chunk: Chunk<'_>) -> u64 {
        let lines = chunk.summary().lines.iter();
        lines.filter(|&&(code, line, _)| self.is_at(timeline, code, line)).map(|&(_, _, count)| u64::from(count)).sum()
    }

    /// Goes forward even in a backward search, as the reader then applies each change to an object once.
    fn examine(&mut self, timeline: &Timeline, chunk: Chunk<'_>) -> Result<()> {
        let positions = chunk.summary().positions();
        if self.examined.positions == positions {
            return Ok(());
        }
        let mut examined = Examined { positions: positions.clone(), ..Examined::default() };
        for (position, &step) in positions.zip(chunk.steps()?.iter()) {
            if step.kind == StepKind::Line
                && step.place.is_some_and(|place| self.is_at(timeline, place.code, place.line))
            {
                self.test(timeline, position, step, &mut examined)?;
                timeline.check_interrupt()?;
            }
        }
        self.examined = examined;
        Ok(())
    }

    fn test(&self, timeline: &Timeline, position: Position, step: Step, examined: &mut Examined) -> Result<()> {
        let Some((_, condition)) = &self.condition else {
            examined.held.push(position);
            return Ok(());
        };
        // The user asked for an evaluation at every hit, and can interrupt between them.
        timeline.trace.renew_allowance();
        let (heap, view) = (Heap::new(&timeline.trace), View::new(timeline, position, step.into()));
        let outcome = condition.evaluate(&heap, &view).and_then(|value| heap.truth(&value));
        match outcome.map_err(Error::from) {
            Ok(true) => examined.held.push(position),
            Ok(false) => {}
            Err(error) if error.is_about_a_value() => examined.failed.push((position, error)),
            Err(error) => return Err(error),
        }
        if heap.doubt().is_some() {
            examined.uncertain.push(position);
        }
        Ok(())
    }
}

impl Examined {
    fn report(&self, id: u32, passed: &Range<Position>, troubles: &mut Troubles) {
        let blank = || ConditionTrouble { breakpoint: id, ..ConditionTrouble::default() };
        for (position, error) in self.failed.iter().filter(|(at, _)| passed.contains(at)) {
            let trouble = troubles.entry(id).or_insert_with(blank);
            trouble.failed += 1;
            if trouble.first_failed.is_none_or(|first| *position < first) {
                (trouble.first_failed, trouble.error) = (Some(*position), Some(error.to_string()));
            }
        }
        for &position in self.uncertain.iter().filter(|at| passed.contains(at)) {
            let trouble = troubles.entry(id).or_insert_with(blank);
            trouble.uncertain += 1;
            trouble.first_uncertain = Some(trouble.first_uncertain.unwrap_or(position).min(position));
        }
    }
}
