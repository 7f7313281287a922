//! Running over breakpoints in either direction, a chunk at a time, and what is met on the way.

use std::ops::Range;

use adb_trace::{Chunk, Position};

use super::{Breakpoint, Room};
use crate::ranges::within;
use crate::timeline::{Direction, Timeline};
use crate::{BreakpointId, ConditionTrouble, Logged, Result};

/// What it costs to ask one breakpoint about one chunk, apart from the chunk's list of lines.
const QUERY_WORK: usize = 32;

/// One movement that heeds some breakpoints.
pub struct Passage<'a> {
    timeline: &'a Timeline,
    direction: Direction,
    heeded: Vec<(&'a mut Breakpoint, ConditionTrouble)>,
    room: Room,
    met: Met,
}

/// What a movement has met.
#[derive(Default)]
pub struct Met {
    /// The breakpoints that stopped it.
    pub stoppers: Vec<BreakpointId>,
    /// How many stops it has come to.
    pub stops: usize,
    pub logs: Vec<Logged>,
    pub logs_omitted: u64,
    pub conditions: Vec<ConditionTrouble>,
}

impl<'a> Passage<'a> {
    pub fn new(timeline: &'a Timeline, direction: Direction, heeded: impl Iterator<Item = &'a mut Breakpoint>) -> Self {
        let heeded = heeded.map(|breakpoint| (breakpoint, ConditionTrouble::default())).collect();
        Self { timeline, direction, heeded, room: Room::default(), met: Met::default() }
    }

    /// Runs to a stop in any strand, a number of times, unless it runs off the trace.
    pub fn run(mut self, origin: Position, times: usize) -> Result<(Option<Position>, Met)> {
        let mut target = Some(origin);
        for _ in 0..times {
            let Some(from) = target else { break };
            target = self.next_stop(self.direction.beyond(from, self.timeline.whole()))?;
            self.met.stops += usize::from(target.is_some());
        }
        Ok((target, self.finish()))
    }

    /// Passes what lies after `origin`, up to and including a `target` that was found in another way.
    pub fn cross(mut self, origin: Position, target: Position) -> Result<Met> {
        if !self.heeded.is_empty() && self.direction.is_past(target, origin) {
            self.next_stop(self.direction.beyond(origin, origin.min(target)..origin.max(target) + 1))?;
        }
        Ok(self.finish())
    }

    fn finish(self) -> Met {
        let troubles = self.heeded.into_iter().filter_map(|(it, trouble)| it.explain(self.timeline, trouble));
        Met { conditions: troubles.collect(), ..self.met }
    }

    fn next_stop(&mut self, ahead: Range<Position>) -> Result<Option<Position>> {
        let (timeline, direction) = (self.timeline, self.direction);
        timeline.trace.renew_allowance();
        self.met.stoppers.clear();
        for chunk in direction.walk(timeline.trace.chunks(ahead.clone())) {
            timeline.pass(chunk.summary().first_position)?;
            timeline.trace.spend(self.heeded.len().saturating_mul(QUERY_WORK + chunk.summary().lines.len()))?;
            let stop = self.stop_in(chunk, &ahead)?;
            let passed = match (stop, direction) {
                (None, _) => ahead.clone(),
                (Some(stop), Direction::Forward) => ahead.start..stop + 1,
                (Some(stop), Direction::Backward) => stop..ahead.end,
            };
            self.log(chunk, &passed)?;
            self.heeded.iter_mut().for_each(|(breakpoint, trouble)| breakpoint.report(chunk, &passed, trouble));
            if stop.is_some() {
                return Ok(stop);
            }
        }
        Ok(None)
    }

    /// The nearest hit in a chunk of the breakpoints that stop.
    fn stop_in(&mut self, chunk: Chunk<'_>, ahead: &Range<Position>) -> Result<Option<Position>> {
        let mut nearest = Vec::new();
        for (breakpoint, _) in self.heeded.iter_mut().filter(|(breakpoint, _)| !breakpoint.logs()) {
            let id = breakpoint.id;
            let hits = within(breakpoint.hits_in(self.timeline, chunk)?, ahead);
            nearest.extend(self.direction.walk(hits.iter()).next().map(|&hit| (id, hit)));
        }
        let stop = nearest.iter().map(|&(_, hit)| hit).reduce(|a, b| self.direction.reversed().further(a, b));
        self.met.stoppers.extend(nearest.into_iter().filter(|&(_, hit)| Some(hit) == stop).map(|(id, _)| id));
        Ok(stop)
    }

    fn log(&mut self, chunk: Chunk<'_>, passed: &Range<Position>) -> Result<()> {
        let mut due = Vec::new();
        for (index, (breakpoint, _)) in self.heeded.iter_mut().enumerate().filter(|(_, (it, _))| it.logs()) {
            due.extend(within(breakpoint.hits_in(self.timeline, chunk)?, passed).iter().map(|&hit| (hit, index)));
        }
        due.sort_unstable();
        for (position, index) in self.direction.walk(due.into_iter()) {
            if self.room.is_full() {
                self.met.logs_omitted += 1;
            } else if let Some(logged) = self.heeded[index].0.message(self.timeline, position)? {
                self.room.take(logged.text.len());
                self.met.logs.push(logged);
            }
        }
        Ok(())
    }
}
