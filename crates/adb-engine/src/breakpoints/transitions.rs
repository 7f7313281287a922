//! A run's moves: to each node that has a turn, and at last to its end.

use adb_trace::{Outcome, Position, SpanId};

use crate::routes::{END, Routes, START, Way};
use crate::{Result, Session, Transition, TransitionSource};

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
        let (mut from, to) = match index.ok().and_then(|index| routes.turns().get(index)) {
            Some(turn) => {
                let source =
                    |from: Option<_>, way| TransitionSource { node: from.map(|id| routes[id].node.clone()), way };
                (turn.arrivals.iter().map(|it| source(it.from, name_of(it.way))).collect(), turn.node.as_str())
            }
            None => (endings(routes, self.timeline.innermost(position)?.span()), END),
        };
        from.sort_unstable();
        from.dedup();
        Ok(Transition { from, to: to.into() })
    }
}

/// The nodes that sent a run to its end, or nowhere.
fn endings(routes: &Routes, run: SpanId) -> Vec<TransitionSource> {
    let turns = routes.runs.get(&run).into_iter().flat_map(|run| &run.turns).map(|&id| &routes[id]);
    let endings = turns.filter_map(|turn| {
        let way = turn.departures.iter().find(|departure| departure.to == END).map(|departure| departure.way);
        let source = || TransitionSource { node: Some(turn.node.clone()), way: way.and_then(name_of) };
        (way.is_some() || turn.departures.is_empty() && turn.written_at.is_some()).then(source)
    });
    endings.collect()
}

fn name_of(way: Way) -> Option<&'static str> {
    Some(match way {
        Way::Edge => "edge",
        Way::Join(_) => "join",
        Way::Router(_) => "router",
        Way::Goto => "goto",
        Way::Send(_) => "send",
        Way::Input => "input",
        Way::Resume => "resume",
        Way::Update => "update",
        Way::Error => "error",
        Way::Call => "call",
        Way::Unexplained => return None,
    })
}
