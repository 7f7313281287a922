//! Breakpoints. Each is a query over the whole run, so it has the same hits from either side.

mod hits;
mod request;

use std::collections::BTreeMap;
use std::ops::Range;

use adb_trace::Position;

pub use self::hits::Breakpoint;
pub use self::request::{Request, split_location};
use crate::timeline::{Direction, Timeline};
use crate::{ConditionTrouble, Result};

#[derive(Default)]
pub struct Breakpoints {
    pub all: BTreeMap<u32, Breakpoint>,
    latest_id: u32,
}

/// The conditions that failed or were uncertain during one movement, by breakpoint.
pub type Troubles = BTreeMap<u32, ConditionTrouble>;

/// A position at which breakpoints stop.
pub struct Hit {
    pub position: Position,
    pub breakpoints: Vec<u32>,
}

impl Breakpoints {
    pub fn add(&mut self, breakpoint: Breakpoint) -> u32 {
        self.latest_id += 1;
        self.all.insert(self.latest_id, breakpoint);
        self.latest_id
    }

    /// The next hit in any strand. What went wrong with conditions on the way is added to `troubles`.
    pub fn next_hit(
        &mut self,
        timeline: &Timeline,
        origin: Position,
        direction: Direction,
        troubles: &mut Troubles,
    ) -> Result<Option<Hit>> {
        for (&id, breakpoint) in &mut self.all {
            if let Some(trouble) = breakpoint.count_hits(timeline, id)? {
                troubles.insert(id, trouble);
            }
        }
        let ahead = direction.beyond(origin, timeline.whole());
        for chunk in direction.walk(timeline.trace.chunks(ahead.clone())) {
            let mut nearest = Vec::new();
            for (&id, breakpoint) in &mut self.all {
                let stops = breakpoint.stops_in(timeline, chunk)?;
                let stops = &stops[..stops.partition_point(|&stop| stop < ahead.end)];
                let stops = &stops[stops.partition_point(|&stop| stop < ahead.start)..];
                nearest.extend(direction.walk(stops.iter()).next().map(|&stop| (id, stop)));
            }
            let stop = nearest.iter().map(|&(_, stop)| stop);
            let stop = stop.reduce(|a, b| direction.reversed().further(a, b));
            let passed = stop.map_or(ahead.clone(), |stop| up_to(stop, &ahead, direction));
            for (&id, breakpoint) in &self.all {
                breakpoint.report(id, chunk, &passed, troubles);
            }
            if let Some(position) = stop {
                let there = nearest.into_iter().filter(|&(_, stop)| stop == position);
                return Ok(Some(Hit { position, breakpoints: there.map(|(id, _)| id).collect() }));
            }
        }
        Ok(None)
    }
}

/// The part of `ahead` that is passed on the way to `stop`, which is included.
fn up_to(stop: Position, ahead: &Range<Position>, direction: Direction) -> Range<Position> {
    match direction {
        Direction::Forward => ahead.start..stop + 1,
        Direction::Backward => stop..ahead.end,
    }
}
