//! A run's moves: to each node that has a turn, and at last to its end.

use std::collections::BTreeSet;

use adb_trace::{Outcome, Position, SpanId};

use crate::routes::{Arrival, END, Routes, START};
use crate::{CauseKind, Result, Session, Transition, TransitionSource};

impl Session {
    pub(super) fn transitions(&self) -> Result<Vec<Position>> {
        let routes = self.routes()?;
        let turns = routes.turns().iter().filter(|turn| turn.node != START).map(|turn| turn.position);
        let runs = routes.runs.keys().filter_map(|&run| self.timeline.trace.span(run).ok());
        Ok(turns.chain(runs.filter(|run| run.outcome == Some(Outcome::Done)).filter_map(|run| run.end)).collect())
    }

    /// The transition at one of those positions.
    pub(super) fn transition_at(&self, position: Position) -> Result<Transition> {
        let routes = self.routes()?;
        let index = routes.turns().binary_search_by_key(&position, |turn| turn.position);
        let (from, to): (BTreeSet<_>, _) = match index.ok().and_then(|index| routes.turns().get(index)) {
            Some(turn) => {
                let node = |arrival: &Arrival| arrival.from.map(|id| routes[id].node.as_str());
                (
                    turn.arrivals.iter().map(|arrival| (node(arrival), Some(arrival.way.into()))).collect(),
                    turn.node.as_str(),
                )
            }
            None => (endings(routes, self.timeline.innermost(position)?.span()).collect(), END),
        };
        let from = from.into_iter().map(|(node, way)| TransitionSource { node: node.map(Into::into), way });
        Ok(Transition { from: from.collect(), to: to.into() })
    }
}

/// The nodes that sent a run to its end, or nowhere, and how.
fn endings(routes: &Routes, run: SpanId) -> impl Iterator<Item = (Option<&str>, Option<CauseKind>)> {
    let turns = routes.runs.get(&run).into_iter().flat_map(|run| &run.turns).map(|&id| &routes[id]);
    turns.filter_map(|turn| {
        let way = turn.departures.iter().find(|departure| departure.to == END).map(|departure| departure.way);
        let leads_nowhere = turn.departures.is_empty() && turn.written_at.is_some();
        (way.is_some() || leads_nowhere).then(|| (Some(turn.node.as_str()), way.map(Into::into)))
    })
}
