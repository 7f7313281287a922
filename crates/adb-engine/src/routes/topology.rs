//! A graph's nodes and edges, as its `topology` event has them.

use adb_expr::{Datum, Heap};
use adb_trace::Event;

use crate::Result;
use crate::scope::field;

#[derive(Default)]
pub struct Topology {
    /// `__start__` is among them, and `__end__` is not.
    pub nodes: Vec<String>,
    /// Each plain edge's source and target, in order.
    pub edges: Vec<(String, String)>,
    /// The sources and the target of each edge that waits for several nodes.
    pub joins: Vec<(Vec<String>, String)>,
    /// A node's routers are in the order in which they run.
    pub branches: Vec<Branch>,
    /// A node, and one place where it declares that its `Command` may go.
    pub destinations: Vec<(String, String)>,
    /// A node, and the node that handles its errors.
    pub error_handlers: Vec<(String, String)>,
    /// The nodes in which LangGraph found a graph.
    pub subgraphs: Vec<String>,
    /// Each key of the state, with its channel's class.
    pub channels: Vec<(String, String)>,
}

/// A conditional edge.
pub struct Branch {
    pub source: String,
    pub router: String,
    /// Each answer that the router may give, with the node that it stands for, if they were declared.
    pub targets: Option<Vec<(Datum, String)>>,
}

impl Topology {
    pub(super) fn read(heap: &Heap<'_>, event: &Event) -> Result<Self> {
        let get = |name| Ok::<_, crate::Error>(field(heap, event, name, 0)?.unwrap_or(Datum::None));
        let mut topology = Self {
            nodes: names(heap, &get("nodes")?)?,
            subgraphs: names(heap, &get("subgraphs")?)?,
            error_handlers: pairs(heap, entries(heap, &get("error_handlers")?)?)?,
            channels: pairs(heap, entries(heap, &get("channels")?)?)?,
            edges: pairs(heap, rows(heap, &get("edges")?)?.into_iter().map(Into::into).collect())?,
            ..Self::default()
        };
        topology.edges.sort_unstable();
        for [sources, target] in rows(heap, &get("joins")?)? {
            topology.joins.push((names(heap, &sources)?, name(heap, &target)?));
        }
        for [source, router, targets] in rows(heap, &get("branches")?)? {
            let named = |(answer, node)| Ok((answer, name(heap, &node)?));
            let targets = heap.entries(&targets)?.map(|it| it.into_iter().map(named).collect::<Result<_>>());
            let (source, router) = (name(heap, &source)?, name(heap, &router)?);
            topology.branches.push(Branch { source, router, targets: targets.transpose()? });
        }
        for (source, targets) in entries(heap, &get("destinations")?)? {
            for target in names(heap, &targets)? {
                topology.destinations.push((name(heap, &source)?, target));
            }
        }
        Ok(topology)
    }

    /// Where a node's plain edges lead.
    pub fn successors<'a>(&'a self, node: &'a str) -> impl Iterator<Item = &'a String> {
        let first = self.edges.partition_point(|(source, _)| source.as_str() < node);
        self.edges[first..].iter().take_while(move |(source, _)| source == node).map(|(_, target)| target)
    }

    /// What it costs to look through it once.
    pub(super) fn size(&self) -> usize {
        let joined = self.joins.iter().map(|(sources, _)| 1 + sources.len());
        self.branches.len() + self.error_handlers.len() + joined.sum::<usize>()
    }
}

/// A node's name, which may be a member of a `str` enum.
pub(super) fn name(heap: &Heap<'_>, value: &Datum) -> Result<String> {
    let name = match heap.as_text(value)? {
        None => crate::shown::text_of(heap, value, "_value_")?,
        text => text,
    };
    Ok(name.unwrap_or_default())
}

fn names(heap: &Heap<'_>, list: &Datum) -> Result<Vec<String>> {
    heap.items(list)?.unwrap_or_default().iter().map(|item| name(heap, item)).collect()
}

fn pairs(heap: &Heap<'_>, pairs: Vec<(Datum, Datum)>) -> Result<Vec<(String, String)>> {
    pairs.iter().map(|(first, second)| Ok((name(heap, first)?, name(heap, second)?))).collect()
}

fn entries(heap: &Heap<'_>, mapping: &Datum) -> Result<Vec<(Datum, Datum)>> {
    Ok(heap.entries(mapping)?.unwrap_or_default())
}

/// The tuples of one length in a list.
pub(super) fn rows<const N: usize>(heap: &Heap<'_>, list: &Datum) -> Result<Vec<[Datum; N]>> {
    let mut rows = Vec::new();
    for row in heap.items(list)?.unwrap_or_default() {
        rows.extend(heap.items(&row)?.and_then(|row| row.try_into().ok()));
    }
    Ok(rows)
}
