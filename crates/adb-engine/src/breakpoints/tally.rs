//! Every hit of every breakpoint, found a little at a time while a front end has nothing else to do.

use std::ops::Range;
use std::time::{Duration, Instant};

use adb_trace::Position;
use roaring::RoaringTreemap;

use super::{Breakpoint, Passage};
use crate::timeline::Direction;
use crate::{BreakpointId, BreakpointRow, Result, Session, Trigger};

#[derive(Default)]
pub struct Tally {
    hits: RoaringTreemap,
    /// The hits before this position are known.
    until: Position,
}

impl Tally {
    /// The trace has grown from this position on.
    pub fn reopen_at(&mut self, position: Position) {
        self.until = self.until.min(position);
    }
}

/// A breakpoint with its hits.
#[derive(Clone, Debug)]
pub struct BreakpointCount {
    /// The breakpoint.
    pub row: BreakpointRow,
    /// How many hits lie at or before the cursor, once that is known.
    pub passed: Option<u64>,
    /// How many the whole trace has, once that is known.
    pub total: Option<u64>,
    /// The first after the cursor, or else the first of all.
    pub next: Option<Position>,
}

impl Session {
    /// Looks for hits for about so long, and says whether all are known. An interruption loses little.
    pub fn count_hits(&mut self, time: Duration) -> Result<bool> {
        self.load_marks()?;
        let (timeline, deadline) = (&self.timeline, Instant::now() + time);
        // A condition may take long, and must not hold up the others. These go together, to unpack each chunk once.
        let (slow, quick): (Vec<_>, _) = self.breakpoints.all.iter_mut().partition(|it| it.has_condition());
        for mut group in [quick].into_iter().chain(slow.into_iter().map(|breakpoint| vec![breakpoint])) {
            let first = group.iter().map(|breakpoint| breakpoint.tally.until).min().unwrap_or(Position::MAX);
            for chunk in timeline.trace.chunks(first..timeline.trace.end()) {
                let end = chunk.summary().positions().end;
                for breakpoint in group.iter_mut().filter(|breakpoint| breakpoint.tally.until < end) {
                    timeline.trace.renew_allowance();
                    timeline.check_interrupt()?;
                    let hits = breakpoint.hits_in(timeline, chunk)?.to_vec();
                    breakpoint.tally.hits.extend(hits);
                    breakpoint.tally.until = end;
                    if Instant::now() >= deadline {
                        return Ok(false);
                    }
                }
            }
            group.iter_mut().for_each(|breakpoint| breakpoint.tally.until = Position::MAX);
        }
        Ok(true)
    }

    /// Where `until` or `reverse-until` would stop, if not at the edge of the trace. It does not move.
    pub fn next_hit(&self, place: &str, is_forward: bool) -> Result<Option<Position>> {
        self.timeline.trace.renew_allowance();
        let (mut goal, direction) =
            (self.goal(place)?, if is_forward { Direction::Forward } else { Direction::Backward });
        Ok(Passage::new(&self.timeline, direction, [&mut goal].into_iter()).run(self.cursor.position, 1)?.0)
    }

    /// Whether a program may yet run on to what lies beyond the trace.
    pub fn is_growing(&self) -> bool {
        self.timeline.is_growing
    }

    /// What each breakpoint is on, and whether it is enabled.
    pub fn triggers(&self) -> impl Iterator<Item = (BreakpointId, &Trigger, bool)> {
        self.breakpoints.all.iter().map(|breakpoint| (breakpoint.id, &breakpoint.trigger, breakpoint.enabled))
    }

    /// One of those breakpoints, with what is known of its hits.
    pub fn breakpoint_count(&self, index: usize) -> Option<BreakpointCount> {
        let breakpoint @ Breakpoint { tally: Tally { hits, until }, .. } = self.breakpoints.all.get(index)?;
        let passed = hits.rank(self.cursor.position);
        Some(BreakpointCount {
            row: breakpoint.row(&self.timeline),
            passed: (*until > self.cursor.position).then_some(passed),
            total: (*until == Position::MAX).then(|| hits.len()),
            next: hits.select(passed).or(hits.min()),
        })
    }

    /// For each of some ascending ranges, whether an enabled breakpoint is known to have a hit in it.
    pub fn hits_within(&self, ranges: &[Range<Position>]) -> Vec<bool> {
        let mut found = vec![false; ranges.len()];
        for breakpoint in self.breakpoints.all.iter().filter(|breakpoint| breakpoint.enabled) {
            let (mut hits, mut next) = (breakpoint.tally.hits.iter(), None);
            for (range, found) in ranges.iter().zip(&mut found).filter(|(_, found)| !**found) {
                if next.is_none_or(|next| next < range.start) {
                    hits.advance_to(range.start);
                    next = hits.next().or(Some(Position::MAX));
                }
                *found = next.is_some_and(|next| range.contains(&next));
            }
        }
        found
    }
}
