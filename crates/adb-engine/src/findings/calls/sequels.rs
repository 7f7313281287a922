//! Which calls come after a call in the same piece of work, as opposed to beside it or in another run.

use std::hash::Hash;

use adb_trace::{Outcome, Position, SpanId, SpanKind, Status};
use rustc_hash::FxHashMap;

use super::around;
use crate::{Result, Session};

/// How many of the calls that follow are looked at in each task and run around a call.
const NEAREST: usize = 8;

/// Each run together with the runs that resume it.
pub struct Episodes {
    first: FxHashMap<SpanId, SpanId>,
    last: FxHashMap<SpanId, SpanId>,
}

impl Episodes {
    pub fn new(session: &Session) -> Result<Self> {
        let mut episodes = Self { first: FxHashMap::default(), last: FxHashMap::default() };
        for (&id, run) in &session.routes()?.runs {
            let first = run.resumed_at.and(run.previous).map_or(id, |previous| episodes.of(previous));
            episodes.first.insert(id, first);
            episodes.last.insert(first, id);
        }
        Ok(episodes)
    }

    /// The run that began a run's episode.
    pub fn of(&self, run: SpanId) -> SpanId {
        self.first.get(&run).copied().unwrap_or(run)
    }

    /// Whether the work around a call is over, rather than paused or cut off.
    pub fn is_over(&self, session: &Session, call: SpanId) -> Result<bool> {
        let run = session.timeline.strands.run(call);
        let last = run.map_or(SpanId::PROCESS, |run| self.last.get(&self.of(run)).copied().unwrap_or(run));
        Ok(match session.timeline.trace.span(last)? {
            span if span.kind == SpanKind::Process => session.timeline.trace.metadata().status != Status::Unfinished,
            span => matches!(span.outcome, Some(Outcome::Done | Outcome::Failed)),
        })
    }
}

/// Where a call stands in a task or a run. The tasks of one step have the same rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    InTask(Position),
    InRun { step: Option<i64>, run: SpanId },
}

/// Calls, each filed under some keys.
pub struct Sequels<'s, K> {
    session: &'s Session,
    episodes: Episodes,
    lanes: FxHashMap<(SpanId, K), Vec<(Rank, SpanId)>>,
}

impl<'s, K: Copy + Eq + Hash> Sequels<'s, K> {
    pub fn new(session: &'s Session) -> Result<Self> {
        Ok(Self { session, episodes: Episodes::new(session)?, lanes: FxHashMap::default() })
    }

    /// Calls must be added in order of start.
    pub fn add(&mut self, call: SpanId, keys: &[K]) -> Result<()> {
        for (scope, rank) in self.ranks(call, self.session.timeline.trace.span(call)?.start)? {
            keys.iter().for_each(|&key| self.lanes.entry((scope, key)).or_default().push((rank, call)));
        }
        Ok(())
    }

    /// The nearest calls with a key that follow a call, those in its own task first.
    pub fn after(&self, call: SpanId, key: K) -> Result<Vec<SpanId>> {
        let mut found = Vec::new();
        for (scope, own) in self.ranks(call, self.session.timeline.trace.span(call)?.end.unwrap_or(Position::MAX))? {
            let Some(lane) = self.lanes.get(&(scope, key)) else { continue };
            let later = lane.iter().skip(lane.partition_point(|&(rank, _)| rank <= own));
            found.extend(later.take(NEAREST).map(|&(_, call)| call));
        }
        Ok(found)
    }

    fn ranks(&self, call: SpanId, position: Position) -> Result<Vec<(SpanId, Rank)>> {
        let (mut ranks, mut step) = (Vec::new(), None);
        for (id, span) in around(self.session, call)? {
            match span.kind {
                SpanKind::Task => {
                    step = span.step;
                    ranks.push((id, Rank::InTask(position)));
                }
                SpanKind::Run => ranks.push((self.episodes.of(id), Rank::InRun { step, run: id })),
                SpanKind::Process if ranks.is_empty() => ranks.push((id, Rank::InTask(position))),
                _ => {}
            }
        }
        Ok(ranks)
    }
}
