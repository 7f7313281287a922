//! What is due in a thread of a graph, which outlasts a run: departures that no task has followed yet.

use std::collections::BTreeMap;

use adb_trace::Position;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Arrival, Departure, END, Topology, Turn, TurnId, Way};

/// LangGraph commits a step's writes in this order: nodes by name, and then `Send`s by index.
type Rank = (Option<usize>, String);

#[derive(Default)]
pub struct Schedule {
    /// The step of the latest checkpoint.
    pub step: Option<i64>,
    /// What the tasks of the running step have decided. It is due once the step is committed.
    decided: BTreeMap<Rank, Vec<(String, Arrival)>>,
    /// By target. A deferred node and a join let these wait for several steps.
    triggers: FxHashMap<String, Vec<Arrival>>,
    /// Those of the latest step, by index.
    sends: Vec<(String, Arrival)>,
    /// The turns of the running step that have begun, by path.
    pub begun: FxHashMap<String, TurnId>,
    /// Those that have failed, until an error handler takes them on.
    pub failed: Vec<(TurnId, Position)>,
}

impl Schedule {
    pub fn decide(&mut self, rank: Rank, from: Option<TurnId>, departures: &[Departure]) {
        let onward = departures.iter().filter(|departure| departure.to != END);
        let arrival = |it: &Departure| (it.to.clone(), Arrival { from, way: it.way, position: it.position });
        self.decided.insert(rank, onward.map(arrival).collect());
    }

    pub fn commit(&mut self) {
        self.sends.clear();
        self.begun.clear();
        self.failed.clear();
        for (to, arrival) in std::mem::take(&mut self.decided).into_values().flatten() {
            self.add(to, arrival);
        }
    }

    pub fn add(&mut self, to: String, arrival: Arrival) {
        match arrival.way {
            Way::Send(_) => self.sends.push((to, arrival)),
            _ => self.triggers.entry(to).or_default().push(arrival),
        }
    }

    pub fn send(&self, node: &str, index: usize) -> Option<Arrival> {
        self.sends.get(index).filter(|(to, _)| to == node).map(|(_, arrival)| *arrival)
    }

    /// Takes what is due for a node. A join that still lacks a source goes on waiting.
    pub fn take(&mut self, node: &str, topology: &Topology, turns: &[Turn]) -> Vec<Arrival> {
        let Some(due) = self.triggers.get_mut(node) else { return Vec::new() };
        let mut sources = FxHashMap::<_, FxHashSet<_>>::default();
        // A source counts once for a join, however often it ran.
        due.retain(|arrival| match (arrival.way, arrival.from) {
            (Way::Join(join), Some(from)) => sources.entry(join).or_default().insert(&turns[from.0].node),
            _ => true,
        });
        let is_waiting = |join| {
            topology.joins.get(join).zip(sources.get(&join)).is_some_and(|((all, _), seen)| seen.len() < all.len())
        };
        due.extract_if(.., |arrival| !matches!(arrival.way, Way::Join(join) if is_waiting(join))).collect()
    }
}
