//! Graphs: where their boxes and lines go, which is said once, and how they stand at a position.

use adb_engine::EdgeKind;
use adb_engine::browse::GraphView;
use adb_engine::browse::album::{Halt, Pool, Ref};
use adb_text::drawing::{Plan, name};
use adb_trace::visible;
use rustc_hash::FxHashMap;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::store::Store;

/// The columns of a box beside its name: for a sign before it and a count after it.
const MARGINS: usize = 4;

/// A longer name is cut in its box.
const WIDEST_NAME: usize = 28;

/// A graph on a grid of characters. One that is too large to draw has no size, boxes or corners.
#[derive(Serialize)]
struct Shape<'a> {
    size: Option<[usize; 2]>,
    nodes: Vec<Node<'a>>,
    edges: Vec<Edge<'a>>,
}

#[derive(Serialize)]
struct Node<'a> {
    name: &'a str,
    /// Whether it is `START` or `END`.
    terminal: bool,
    subgraph: bool,
    missing: bool,
    /// The row of its label, and the columns of its left and right borders.
    place: Option<[usize; 3]>,
}

#[derive(Serialize)]
struct Edge<'a> {
    from: usize,
    to: usize,
    kind: EdgeKind,
    router: Option<&'a str>,
    corners: &'a [(usize, usize)],
}

#[derive(Serialize)]
struct Graph<'a> {
    shape: Ref,
    name: &'a str,
    within: &'a [String],
    current: bool,
    complete: bool,
    /// Each node's standing, how many tasks it has begun, and the start of its latest.
    nodes: Ref,
    /// How often each edge has been taken.
    taken: Ref,
    latest: &'a [usize],
}

/// The shapes so far, by graph.
#[derive(Default)]
pub struct Graphs(FxHashMap<u32, Ref>);

impl Graphs {
    pub fn put(&mut self, store: &mut Store, view: &GraphView) -> Result<Ref, Halt> {
        let shape = self.0.get(&view.id).copied().map_or_else(|| shape(store, view), Ok)?;
        self.0.insert(view.id, shape);
        let nodes = Vec::from_iter(view.nodes.iter().map(|it| (<&str>::from(it.standing), it.begun, it.position)));
        let taken = Vec::from_iter(view.edges.iter().map(|edge| edge.taken));
        let (nodes, taken) = (store.put_list(&nodes)?, store.put_list(&taken)?);
        let GraphView { name, within, is_current: current, complete, latest, .. } = view;
        store.put(&Graph { shape, name, within, current: *current, complete: *complete, nodes, taken, latest })
    }
}

fn shape(store: &mut Store, view: &GraphView) -> Result<Ref, Halt> {
    let nodes = Vec::from_iter(view.nodes.iter().map(|it| it.node.clone()));
    let widths = Vec::from_iter(nodes.iter().map(|node| visible(name(node)).width().min(WIDEST_NAME) + MARGINS));
    let plan = Plan::new(&nodes, &widths, &view.edges);
    let plan = plan.as_ref();
    let nodes = nodes.iter().enumerate().map(|(index, node)| Node {
        name: name(node),
        terminal: name(node) != node.name,
        subgraph: node.subgraph,
        missing: node.missing,
        place: plan.map(|plan| plan.place(index)).map(|(row, inside)| [row, inside.start - 1, inside.end]),
    });
    let edges = view.edges.iter().enumerate().map(|(index, edge)| Edge {
        from: edge.from,
        to: edge.to,
        kind: edge.kind,
        router: edge.router.as_deref(),
        corners: plan.map_or(&[], |plan| plan.corners(index)),
    });
    let size = plan.map(|plan| [plan.width(), plan.height()]);
    store.put(&Shape { size, nodes: nodes.collect(), edges: edges.collect() })
}
