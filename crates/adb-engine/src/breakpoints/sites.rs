//! The positions that a breakpoint is at, before its condition and its hit count choose among them.

use adb_trace::{Chunk, CodeId, Position, SourceId, StepKind};

use crate::Result;
use crate::ranges::within;
use crate::timeline::{Entry, Timeline};

pub enum Sites {
    /// The runs of a line, which are too many to list and are found chunk by chunk.
    Line(SourceId, u32),
    /// In order, and each once.
    Listed(Vec<Position>),
}

impl Sites {
    pub fn listed(mut positions: Vec<Position>) -> Self {
        positions.sort_unstable();
        positions.dedup();
        Self::Listed(positions)
    }

    pub fn count(&self, timeline: &Timeline) -> u64 {
        match self {
            Self::Line(..) => timeline.trace.chunks(timeline.whole()).map(|it| self.count_in(timeline, it)).sum(),
            Self::Listed(positions) => positions.len() as u64,
        }
    }

    pub fn first(&self, timeline: &Timeline) -> Result<Option<Position>> {
        if let Self::Listed(positions) = self {
            return Ok(positions.first().copied());
        }
        let chunk = timeline.trace.chunks(timeline.whole()).find(|&chunk| self.count_in(timeline, chunk) > 0);
        chunk.map_or(Ok(None), |chunk| Ok(self.in_chunk(timeline, chunk)?.first().map(|&(position, _)| position)))
    }

    /// This unpacks nothing.
    pub fn count_in(&self, timeline: &Timeline, chunk: Chunk<'_>) -> u64 {
        match self {
            Self::Line(..) => {
                let lines = chunk.summary().lines.iter().filter(|&&(code, line, _)| self.is_on(timeline, code, line));
                lines.map(|&(_, _, count)| u64::from(count)).sum()
            }
            Self::Listed(positions) => within(positions, &chunk.summary().positions()).len() as u64,
        }
    }

    /// Those in a chunk, in order, each with the innermost level of its stack.
    pub fn in_chunk(&self, timeline: &Timeline, chunk: Chunk<'_>) -> Result<Vec<(Position, Entry)>> {
        let positions = chunk.summary().positions();
        if let Self::Listed(listed) = self {
            return within(listed, &positions).iter().map(|&at| Ok((at, timeline.innermost(at)?))).collect();
        }
        let steps = chunk.steps()?;
        let runs = positions.zip(steps.iter()).filter(|(_, step)| {
            step.kind == StepKind::Line && step.place.is_some_and(|at| self.is_on(timeline, at.code, at.line))
        });
        Ok(runs.map(|(position, &step)| (position, step.into())).collect())
    }

    fn is_on(&self, timeline: &Timeline, code: CodeId, line: u32) -> bool {
        matches!(*self, Self::Line(source, wanted)
            if line == wanted && timeline.trace.code(code).is_ok_and(|code| code.source == source))
    }
}
