//! A graph's nodes and edges, with when one invocation ran and took each.

use std::collections::{BTreeMap, BTreeSet};

use adb_trace::{Outcome, Position, SpanId};
use rustc_hash::FxHashMap;

use crate::routes::{END, Routes, Run, START, Topology, Turn, Way};
use crate::{EdgeKind, GraphEdge, GraphNode, Result, Session};

pub struct Course {
    /// The run and those that it resumes or that resume it, each with the checkpoint at which a fork left it.
    pub runs: BTreeMap<SpanId, Option<Position>>,
    /// Whether the topology was recorded.
    pub is_complete: bool,
    pub nodes: Vec<GraphNode>,
    /// In order of their sources.
    pub edges: Vec<GraphEdge>,
    /// Each node's turns, in order.
    pub turns: Vec<Vec<NodeTurn>>,
    /// The times that each edge was taken, in order.
    pub takings: Vec<Vec<Taking>>,
    /// The runs that each node invoked, if it invoked any.
    pub subgraphs: BTreeMap<usize, Vec<SpanId>>,
}

pub struct NodeTurn {
    /// Its index among all the turns of the trace.
    pub turn: usize,
    /// None if its writes came from the cache.
    pub task: Option<SpanId>,
    /// Its run and its step. A call of a `@task` is in none.
    pub step: Option<(SpanId, i64)>,
    pub start: Position,
    pub end: Option<(Position, Outcome)>,
}

pub struct Taking {
    pub position: Position,
    /// The start of the turn that it led to, or of the last of them.
    pub followed: Option<Position>,
}

impl Course {
    pub fn of(session: &Session, run: SpanId) -> Result<Self> {
        let (timeline, routes) = (&session.timeline, session.routes()?);
        let (runs, topology) = (with_resumes(routes, run), routes.runs.get(&run).map(|run| run.topology.clone()));
        let is_on_the_path =
            |turn: &Turn| runs.get(&turn.run).is_some_and(|left| left.is_none_or(|at| turn.position < at));
        let (mut chart, topology, mut subgraphs) =
            (Chart::default(), topology.unwrap_or_default(), BTreeMap::<_, Vec<_>>::new());
        chart.declare(&topology);
        for (index, turn) in routes.turns().iter().enumerate().filter(|(_, turn)| is_on_the_path(turn)) {
            timeline.check_interrupt()?;
            chart.follow(session, index, turn)?;
        }
        for &inner in routes.runs.keys() {
            let caller = timeline.strands.parent(inner).and_then(|outer| routes.of_task(timeline.strands.task(outer)?));
            if let Some(caller) = caller.filter(|turn| is_on_the_path(turn)) {
                chart.node(&caller.node).subgraph = true;
                subgraphs.entry(chart.index(&caller.node)).or_default().push(inner);
            }
        }
        let (edges, takings) = chart.finish();
        let (Chart { mut nodes, turns, .. }, is_complete) = (chart, !topology.nodes.is_empty());
        let declared = BTreeSet::from_iter(topology.nodes.iter().map(String::as_str).chain([START, END]));
        for node in nodes.iter_mut().filter(|node| node.tasks == 0 && is_complete) {
            node.missing = !declared.contains(node.name.as_str());
        }
        Ok(Self { runs, is_complete, nodes, edges, turns, takings, subgraphs })
    }
}

fn with_resumes(routes: &Routes, run: SpanId) -> BTreeMap<SpanId, Option<Position>> {
    let resumed = |run: &Run| run.previous.filter(|_| run.resumed_at.is_some());
    let follow =
        |last, (&span, run): (_, &Run)| if resumed(run) == Some(last) && run.forked_at.is_none() { span } else { last };
    let earlier = |&(span, _): &(SpanId, _)| {
        let run = routes.runs.get(&span)?;
        Some((resumed(run).filter(|&previous| previous < span)?, run.forked_at))
    };
    std::iter::successors(Some((routes.runs.range(run..).fold(run, follow), None)), earlier).collect()
}

/// Nodes and edges, as they become known.
#[derive(Default)]
struct Chart {
    nodes: Vec<GraphNode>,
    turns: Vec<Vec<NodeTurn>>,
    indexes: FxHashMap<String, usize>,
    edges: BTreeMap<EdgeKey, GraphEdge>,
    takings: FxHashMap<EdgeKey, Vec<Position>>,
    /// For a node and a position at which it was sent for: the run that answered, and the turn's start.
    answers: FxHashMap<(usize, Position), (SpanId, Position)>,
}

/// An edge to `__end__` has no target until that has its place, after all other nodes.
type EdgeKey = (usize, Option<usize>, EdgeKind);

impl Chart {
    fn index(&mut self, name: &str) -> usize {
        *self.indexes.entry(name.into()).or_insert_with(|| {
            self.nodes.push(GraphNode { name: name.into(), ..GraphNode::default() });
            self.turns.push(Vec::new());
            self.nodes.len() - 1
        })
    }

    fn node(&mut self, name: &str) -> &mut GraphNode {
        let index = self.index(name);
        &mut self.nodes[index]
    }

    fn key(&mut self, from: &str, to: &str, kind: EdgeKind) -> EdgeKey {
        (self.index(from), (to != END).then(|| self.index(to)), kind)
    }

    fn has(&mut self, from: &str, to: &str, kind: EdgeKind) -> bool {
        let key = self.key(from, to, kind);
        self.edges.contains_key(&key)
    }

    fn edge(&mut self, from: &str, to: &str, kind: EdgeKind) -> &mut GraphEdge {
        let key @ (from, to, _) = self.key(from, to, kind);
        let edge = GraphEdge { from, to: to.unwrap_or(0), kind, router: None, taken: 0, sends: 0 };
        self.edges.entry(key).or_insert(edge)
    }

    fn take(&mut self, from: &str, to: &str, kind: EdgeKind, position: Position) -> &mut GraphEdge {
        let key = self.key(from, to, kind);
        self.takings.entry(key).or_default().push(position);
        self.edge(from, to, kind)
    }

    fn declare(&mut self, topology: &Topology) {
        self.index(START);
        topology.nodes.iter().for_each(|node| _ = self.index(node));
        topology.subgraphs.iter().for_each(|node| self.node(node).subgraph = true);
        for (pairs, kind) in [
            (&topology.edges, EdgeKind::Edge),
            (&topology.destinations, EdgeKind::Goto),
            (&topology.error_handlers, EdgeKind::Error),
        ] {
            pairs.iter().for_each(|(from, to)| _ = self.edge(from, to, kind));
        }
        for (sources, to) in &topology.joins {
            sources.iter().for_each(|from| _ = self.edge(from, to, EdgeKind::Join));
        }
        for branch in &topology.branches {
            let Some(targets) = &branch.targets else {
                self.node(&branch.source).open_routers.push(branch.router.clone());
                continue;
            };
            for (_, to) in targets {
                self.edge(&branch.source, to, EdgeKind::Router).router = Some(branch.router.clone());
            }
        }
    }

    /// Counts a turn and the edges that it took.
    fn follow(&mut self, session: &Session, index: usize, turn: &Turn) -> Result<()> {
        let span = turn.task.map(|task| session.timeline.trace.span(task)).transpose()?;
        let end = span.map_or(Some((turn.position, Outcome::Done)), |span| span.end.zip(span.outcome));
        let (node, step) = (self.index(&turn.node), (!turn.is_call()).then_some((turn.run, turn.step)));
        self.turns[node].push(NodeTurn { turn: index, task: turn.task, step, start: turn.position, end });
        for arrival in &turn.arrivals {
            // A resume repeats a turn that has had its answer.
            let (run, start) = self.answers.entry((node, arrival.position)).or_insert((turn.run, turn.position));
            *start = if *run == turn.run { turn.position } else { *start };
        }
        self.nodes[node].tasks += 1;
        self.nodes[node].failed += usize::from(matches!(end, Some((_, Outcome::Failed))));
        for departure in &turn.departures {
            let (kind, router) = match departure.way {
                Way::Edge => (EdgeKind::Edge, None),
                Way::Join(_) => (EdgeKind::Join, None),
                Way::Router(router) | Way::Send(Some(router)) => (EdgeKind::Router, Some(router)),
                Way::Goto | Way::Send(None) => (EdgeKind::Goto, None),
                _ if self.has(&turn.node, &departure.to, EdgeKind::Router) => (EdgeKind::Router, None),
                _ => (EdgeKind::Unknown, None),
            };
            let edge = self.take(&turn.node, &departure.to, kind, departure.position);
            edge.sends += usize::from(matches!(departure.way, Way::Send(_)));
            if let Some(router) = router.filter(|_| edge.router.is_none()) {
                edge.router = Some(session.timeline.trace.span(router)?.name.clone());
            }
        }
        // These ways are no task's decision, and so are known only where they arrive.
        for arrival in turn.arrivals.iter().filter(|_| turn.node != START) {
            let kind = match arrival.way {
                Way::Error => EdgeKind::Error,
                Way::Call => EdgeKind::Call,
                Way::Input => EdgeKind::Edge,
                _ => continue,
            };
            let from = arrival.from.map(|from| session.routes().map(|routes| &*routes[from].node)).transpose()?;
            self.take(from.unwrap_or(START), &turn.node, kind, arrival.position);
        }
        Ok(())
    }

    fn finish(&mut self) -> (Vec<GraphEdge>, Vec<Vec<Taking>>) {
        let edges = std::mem::take(&mut self.edges).into_iter().map(|(key @ (_, to, _), edge)| {
            let mut takings = self.takings.remove(&key).unwrap_or_default();
            takings.sort_unstable();
            let to = to.unwrap_or_else(|| self.index(END));
            let taking = |&position: &Position| {
                let (answer, turns) = (self.answers.get(&(to, position)).map(|&(_, start)| start), &self.turns[to]);
                let next = turns.get(turns.partition_point(|turn| turn.start <= position)).map(|turn| turn.start);
                Taking { position, followed: answer.or(next) }
            };
            (GraphEdge { to, taken: takings.len(), ..edge }, takings.iter().map(taking).collect())
        });
        edges.unzip()
    }
}
