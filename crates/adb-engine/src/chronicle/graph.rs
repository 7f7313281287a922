//! What a run did with its graph: the nodes that it came to, and the edges that it took.

use std::sync::Arc;

use adb_trace::Position;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Activity, ActivityId, ActivityKind, Chronicle, Json};
use crate::routes::{END, Run, SENDS, START, TRIGGER, Topology, Turn, Way};
use crate::{CauseKind, Result};

/// A node's graph and its name.
pub(super) type NodeKey<'s> = (*const Topology, &'s str);

/// What a node does, as far as its own calls tell. The first that applies counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum NodeKind {
    /// It runs a graph.
    Subgraph,
    /// It calls a model.
    Llm,
    /// It calls a tool or a retriever.
    Tool,
    /// It was seen to do none of those.
    Custom,
}

/// How a run came about.
pub struct RunFacts {
    /// The id of its thread.
    pub thread_id: Json,
    /// Whether it went on from a checkpoint with no new input.
    pub is_resumed: bool,
    /// The run whose state it went on from.
    pub previous: Option<ActivityId>,
}

/// One thing that led from a node to another.
pub struct Edge<'s> {
    /// The node that it left.
    pub source: &'s str,
    /// The node that it led to, or `__end__`.
    pub target: &'s str,
    /// What sort of thing.
    pub kind: CauseKind,
    /// The router that chose it.
    pub router: Option<&'s str>,
    /// The channel through which LangGraph triggers the target, if it uses one.
    pub channel: Option<String>,
    /// Where it was decided.
    pub position: Position,
}

/// What led to one execution of a node, and where that sent the run.
#[derive(Default)]
pub struct Transition<'s> {
    /// The nodes that scheduled it.
    pub from: Vec<&'s str>,
    /// The edges by which it left.
    pub edges: Vec<Edge<'s>>,
}

impl<'s> Chronicle<'s> {
    /// Describes a run.
    pub fn run_facts(&self, run: &Activity) -> Result<RunFacts> {
        let route = self.route(run);
        Ok(RunFacts {
            thread_id: self.thread_id(run)?,
            is_resumed: route.is_some_and(|route| route.resumed_at.is_some()),
            previous: route.and_then(|route| self.of_span.get(&route.previous?).copied()),
        })
    }

    /// The id of a run's thread.
    pub fn thread_id(&self, run: &Activity) -> Result<Json> {
        let start = run.span.map(|span| self.session.timeline.start_event(span)).transpose()?;
        self.field(start.flatten().as_ref(), "thread_id")
    }

    /// The executions of a run's nodes and `@task`s in order of start, without those of its subgraphs.
    pub fn nodes(&self, run: &Activity) -> Vec<&Activity<'s>> {
        let (mut nodes, mut pending) = (Vec::new(), run.children.clone());
        while let Some(activity) = pending.pop().map(|id| &self[id]) {
            if activity.kind != ActivityKind::Run {
                nodes.extend((activity.kind == ActivityKind::Node).then_some(activity));
                pending.extend(&activity.children);
            }
        }
        nodes.sort_unstable_by_key(|node| node.id);
        nodes
    }

    /// The nodes of a run's graph that it never came to, each with what it did in other runs.
    pub fn bypassed(&self, run: &Activity) -> Vec<(&'s str, NodeKind)> {
        let Some(route) = self.route(run) else { return Vec::new() };
        let reached: FxHashSet<_> = self.nodes(run).iter().map(|node| node.name).chain([START]).collect();
        let declared = route.topology.nodes.iter().map(String::as_str);
        declared.filter(|name| !reached.contains(name)).map(|name| (name, self.usual_kind(route, name))).collect()
    }

    /// What one execution of a node did. One that was cut short, or never began, counts as what the node did elsewhere.
    pub fn node_kind(&self, node: &Activity) -> NodeKind {
        let usual = || self.route(node).map_or(NodeKind::Custom, |route| self.usual_kind(route, node.name));
        let is_whole = node.span.is_some() && node.turn.is_some_and(|turn| turn.written_at.is_some());
        self.own_kind(node).unwrap_or_else(|| if is_whole { NodeKind::Custom } else { usual() })
    }

    fn own_kind(&self, node: &Activity) -> Option<NodeKind> {
        let kinds = node.children.iter().filter_map(|&child| match self[child].kind {
            ActivityKind::Run => Some(NodeKind::Subgraph),
            ActivityKind::Model => Some(NodeKind::Llm),
            ActivityKind::Tool | ActivityKind::Retriever => Some(NodeKind::Tool),
            ActivityKind::Node => None,
        });
        kinds.min()
    }

    fn usual_kind(&self, route: &Run, name: &str) -> NodeKind {
        self.kinds.get(&(Arc::as_ptr(&route.topology), name)).copied().unwrap_or(NodeKind::Custom)
    }

    pub(super) fn kinds_seen(&self) -> FxHashMap<NodeKey<'s>, NodeKind> {
        let mut kinds = FxHashMap::default();
        for topology in self.routes.topologies() {
            let key = |name: &'s String| (std::ptr::from_ref(topology), name.as_str());
            kinds.extend(topology.subgraphs.iter().map(|name| (key(name), NodeKind::Subgraph)));
        }
        for node in self.activities.iter().filter(|activity| activity.kind == ActivityKind::Node) {
            if let Some((route, kind)) = self.route(node).zip(self.own_kind(node)) {
                kinds.entry((Arc::as_ptr(&route.topology), node.name)).or_insert(kind);
            }
        }
        kinds
    }

    /// The edges that a run took, in the order in which they were decided.
    pub fn edges(&self, run: &Activity) -> Result<Vec<Edge<'s>>> {
        let entries = self.route(run).into_iter().flat_map(|route| &route.turns).map(|&id| &self.routes[id]);
        let turns =
            entries.filter(|turn| turn.node == START).chain(self.nodes(run).into_iter().filter_map(|it| it.turn));
        let mut edges = Vec::new();
        for turn in turns {
            // Neither a failure nor a call writes to a channel, so only its target knows of it.
            for arrival in turn.arrivals.iter().filter(|arrival| matches!(arrival.way, Way::Error | Way::Call)) {
                let source = arrival.from.map(|from| &self.routes[from]);
                edges.extend(source.map(|it| self.edge(it, &turn.node, arrival.way, arrival.position)).transpose()?);
            }
            edges.extend(self.departures(turn)?);
        }
        edges.sort_by_key(|edge| edge.position);
        Ok(edges)
    }

    /// How a run came to an execution of a node, and how it went on.
    pub fn transition(&self, node: &Activity<'s>) -> Result<Transition<'s>> {
        let Some(turn) = node.turn else { return Ok(Transition::default()) };
        let arrivals = turn.arrivals.iter().filter(|arrival| arrival.way != Way::Resume);
        let mut seen = FxHashSet::default();
        let from = arrivals.filter_map(|arrival| Some(self.routes[arrival.from?].node.as_str()));
        Ok(Transition { from: from.filter(|&name| seen.insert(name)).collect(), edges: self.departures(turn)? })
    }

    fn departures(&self, turn: &'s Turn) -> Result<Vec<Edge<'s>>> {
        turn.departures.iter().map(|it| self.edge(turn, &it.to, it.way, it.position)).collect()
    }

    fn edge(&self, source: &'s Turn, target: &'s str, way: Way, position: Position) -> Result<Edge<'s>> {
        let router = match way {
            Way::Router(call) | Way::Send(Some(call)) => Some(&*self.session.timeline.trace.span(call)?.name),
            _ => None,
        };
        let channel = match way {
            _ if target == END => None,
            Way::Error | Way::Call => None,
            Way::Send(_) => Some(SENDS.into()),
            Way::Join(index) => (self.routes.runs.get(&source.run))
                .and_then(|run| run.topology.joins.get(index))
                .map(|(sources, _)| format!("join:{}:{target}", sources.join("+"))),
            _ => Some(format!("{TRIGGER}{target}")),
        };
        Ok(Edge { source: &source.node, target, kind: way.into(), router, channel, position })
    }

    /// The route of the innermost run that an activity is, or is in.
    pub(super) fn route(&self, activity: &Activity) -> Option<&'s Run> {
        self.routes.runs.get(&self[activity.run?].span?)
    }
}
