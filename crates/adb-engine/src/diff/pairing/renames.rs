//! Nodes that have another name in the second graph.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::routes::Topology;

/// The first graph's name for each of the second's that it lacks.
#[derive(Default)]
pub struct Renames<'a>(FxHashMap<&'a str, &'a str>);

impl<'a> Renames<'a> {
    /// Those that only one graph has belong together in their order, if the edges are then the same.
    pub fn between(graphs: [Option<&'a Topology>; 2]) -> Self {
        let (Some(ours), Some(theirs)) = graphs.into() else { return Self::default() };
        if ours.nodes == theirs.nodes || ours.nodes.len() != theirs.nodes.len() {
            return Self::default();
        }
        let own = |graph: &'a Topology, other: &'a Topology| {
            let shared = FxHashSet::from_iter(&other.nodes);
            graph.nodes.iter().filter(move |node| !shared.contains(node)).map(String::as_str)
        };
        let renames = Self(own(theirs, ours).zip(own(ours, theirs)).collect());
        let edges = |graph: &'a Topology| {
            FxHashSet::from_iter(graph.edges.iter().map(|(from, to)| (renames.of(from), renames.of(to))))
        };
        if edges(ours) == edges(theirs) { renames } else { Self::default() }
    }

    pub fn of(&self, node: &'a str) -> &'a str {
        self.0.get(node).unwrap_or(&node)
    }

    pub fn pairs(&self) -> impl Iterator<Item = [&'a str; 2]> {
        self.0.iter().map(|(&theirs, &ours)| [ours, theirs])
    }
}
