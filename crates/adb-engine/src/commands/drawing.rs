//! `graph`: a topology, and the path that a run took through it.

use std::collections::{BTreeMap, BTreeSet};

use adb_trace::{Position, SpanId};
use rustc_hash::FxHashMap;

use super::node::nearest;
use super::tasks::{Lineage, lineage, work};
use crate::routes::{END, Routes, Run, START, Topology, Turn, Way};
use crate::suggest::{nearest_or, some_of};
use crate::*;

/// The longest round of steps that is folded when it repeats.
const LONGEST_ROUND: usize = 12;

/// What LangGraph calls a graph that was given no name.
const UNNAMED: &str = "LangGraph";

pub fn graph(session: &mut Session, name: &str) -> Result<Reply> {
    let (timeline, routes, lineage) = (&session.timeline, session.routes()?, lineage(session));
    let runs =
        routes.runs.iter().map(|(&span, run)| Names::of(session, span, &run.topology)).collect::<Result<Vec<_>>>()?;
    let chosen = choose(session, &runs, name, &lineage)?;
    let peers: Vec<_> = runs.iter().filter(|run| run.is_like(chosen)).map(|run| run.span).collect();
    let which = nearest(session, &peers)?.ok_or_else(no_graph)?.1;
    let spans = with_resumes(routes, chosen.span);
    let is_on_the_path =
        |turn: &Turn| spans.get(&turn.run).is_some_and(|left| left.is_none_or(|at| turn.position < at));

    let (mut chart, mut steps) = (Chart::default(), Steps::default());
    chart.declare(chosen.topology);
    for turn in routes.turns().iter().filter(|turn| is_on_the_path(turn)) {
        timeline.check_interrupt()?;
        let outcome = turn.task.map(|task| timeline.trace.span(task)).transpose()?.map(|task| task.outcome);
        let status = outcome.map_or("cached", |outcome| outcome.map_or("unfinished", Into::into));
        let is_current = turn.task.is_some_and(|task| lineage.contains(&task));
        let node = chart.follow(session, turn, status, is_current)?;
        if turn.node != START {
            steps.add(turn, node, status, is_current);
        }
    }
    for run in &runs {
        let caller = run.caller.and_then(|task| routes.of_task(task)).filter(|turn| is_on_the_path(turn));
        caller.iter().for_each(|turn| chart.node(&turn.node).subgraph = true);
    }
    let others: BTreeSet<_> = runs.iter().filter(|run| !run.is_like(chosen)).map(Names::handle).collect();
    let ((mut nodes, edges), outermost) = (chart.finish(), runs.iter().filter(|run| run.caller.is_none()));
    let declared = BTreeSet::from_iter(chosen.topology.nodes.iter().map(String::as_str).chain([START, END]));
    for node in nodes.iter_mut().filter(|node| node.tasks == 0 && !chosen.topology.nodes.is_empty()) {
        node.missing = !declared.contains(node.name.as_str());
    }
    let drawing = Drawing {
        runs: spans.keys().map(|&run| work(session, run, &lineage)).collect::<Result<_>>()?,
        forked_at: spans.values().rev().find_map(|&left| left),
        which,
        parent: chosen.node.map(Into::into),
        complete: !chosen.topology.nodes.is_empty(),
        nodes,
        edges,
        path: steps.fold(),
        other_runs: if chosen.caller.is_none() {
            outermost.filter(|run| !spans.contains_key(&run.span)).count()
        } else {
            0
        },
        others: others.into_iter().filter(|&other| other != chosen.handle()).map(Into::into).collect(),
    };
    Ok(Reply::Drawing(drawing.into()))
}

/// What a run can be asked for by.
struct Names<'a> {
    span: SpanId,
    graph: &'a str,
    topology: &'a Topology,
    /// The task that invoked it, and its node.
    caller: Option<SpanId>,
    node: Option<&'a str>,
}

impl<'a> Names<'a> {
    fn of(session: &'a Session, span: SpanId, topology: &'a Topology) -> Result<Self> {
        let (trace, strands) = (&session.timeline.trace, &session.timeline.strands);
        let caller = strands.parent(span).and_then(|parent| strands.task(parent));
        let node = caller.map(|task| trace.span(task)).transpose()?.map(|task| task.name.as_str());
        Ok(Self { span, graph: &trace.span(span)?.name, topology, caller, node })
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.graph, self.node, &self.topology.nodes) == (other.graph, other.node, &other.topology.nodes)
    }

    /// The name that best tells it from other graphs.
    fn handle(&self) -> &'a str {
        self.node.filter(|_| self.graph == UNNAMED).unwrap_or(self.graph)
    }
}

fn choose<'a>(session: &Session, runs: &'a [Names<'a>], name: &str, lineage: &Lineage) -> Result<&'a Names<'a>> {
    let has_node = |run: &Names| run.topology.nodes.iter().any(|node| node == name);
    let preferences: &[&dyn Fn(&Names) -> bool] = match name {
        "" => &[&|run| run.caller.is_none() || lineage.contains(&run.span), &|_| true],
        _ => &[&|run| run.handle() == name, &|run| run.graph == name || run.node == Some(name), &has_node],
    };
    for wanted in preferences {
        let spans: Vec<_> = runs.iter().filter(|run| wanted(run)).map(|run| run.span).collect();
        if let Some((span, _)) = nearest(session, &spans)? {
            return runs.iter().find(|run| run.span == span).ok_or_else(no_graph);
        }
    }
    let names = Vec::from_iter(runs.iter().map(Names::handle).collect::<BTreeSet<_>>());
    let remedy = nearest_or(name, &names, &format!("those that did are {}", some_of(&names)));
    Err(if runs.is_empty() { no_graph() } else { Error::NotFound(format!("no graph named `{name}` ran; {remedy}")) })
}

fn no_graph() -> Error {
    Error::NotFound("there is nothing to draw, as no graph ran; try `step`".into())
}

/// A run with those that it resumes and those that resume it, each with the checkpoint at which a fork left it.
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
    indexes: FxHashMap<String, usize>,
    edges: BTreeMap<EdgeKey, GraphEdge>,
}

/// An edge to `__end__` has no target until that has its place, after all other nodes.
type EdgeKey = (usize, Option<usize>, EdgeKind);

impl Chart {
    fn index(&mut self, name: &str) -> usize {
        *self.indexes.entry(name.into()).or_insert_with(|| {
            self.nodes.push(GraphNode { name: name.into(), ..GraphNode::default() });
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

    /// Counts a turn and the edges that it took, and returns the index of its node.
    fn follow(&mut self, session: &Session, turn: &Turn, status: &str, is_current: bool) -> Result<usize> {
        let node = self.node(&turn.node);
        node.tasks += 1;
        node.failed += usize::from(status == "failed");
        node.current |= is_current;
        for departure in &turn.departures {
            let (kind, router) = match departure.way {
                Way::Edge => (EdgeKind::Edge, None),
                Way::Join(_) => (EdgeKind::Join, None),
                Way::Router(router) | Way::Send(Some(router)) => (EdgeKind::Router, Some(router)),
                Way::Goto | Way::Send(None) => (EdgeKind::Goto, None),
                _ if self.has(&turn.node, &departure.to, EdgeKind::Router) => (EdgeKind::Router, None),
                _ => (EdgeKind::Unknown, None),
            };
            let edge = self.edge(&turn.node, &departure.to, kind);
            edge.taken += 1;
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
            self.edge(from.unwrap_or(START), &turn.node, kind).taken += 1;
        }
        Ok(self.index(&turn.node))
    }

    fn finish(mut self) -> (Vec<GraphNode>, Vec<GraphEdge>) {
        let mut edges = Vec::new();
        for ((_, to, _), edge) in std::mem::take(&mut self.edges) {
            edges.push(GraphEdge { to: to.unwrap_or_else(|| self.index(END)), ..edge });
        }
        (self.nodes, edges)
    }
}

/// The steps of a path. Each call of a `@task` counts as one.
#[derive(Default)]
struct Steps {
    all: Vec<Step>,
    indexes: FxHashMap<(SpanId, i64), usize>,
}

struct Step {
    number: i64,
    position: Position,
    is_current: bool,
    /// By node and status, and not by start, which varies between parallel tasks.
    tasks: BTreeMap<(usize, &'static str), usize>,
}

impl Steps {
    fn add(&mut self, turn: &Turn, node: usize, status: &'static str, is_current: bool) {
        let (is_call, new) = (turn.arrivals.iter().any(|arrival| arrival.way == Way::Call), self.all.len());
        let index = if is_call { new } else { *self.indexes.entry((turn.run, turn.step)).or_insert(new) };
        if index == new {
            self.all.push(Step { number: turn.step, position: turn.position, is_current, tasks: BTreeMap::new() });
        }
        let step = &mut self.all[index];
        step.is_current |= is_current;
        *step.tasks.entry((node, status)).or_default() += 1;
    }

    fn fold(&self) -> Vec<Stretch> {
        let (mut rest, mut path) = (&self.all[..], Vec::new());
        while let Some(first) = rest.first() {
            let rounds = |length| {
                let repeated = rest.iter().zip(rest.iter().skip(length)).take_while(|(a, b)| a.tasks == b.tasks);
                (length, 1 + repeated.count() / length)
            };
            // Of rounds that cover as much, the shortest comes last, and so wins.
            let folds = (1..=LONGEST_ROUND).rev().map(rounds).filter(|&(_, times)| times > 1);
            let (length, times) = folds.max_by_key(|(length, times)| length * times).unwrap_or((1, 1));
            let (covered, after) = rest.split_at(length * times);
            let visits = |step: &Step| {
                step.tasks.iter().map(|(&(node, status), &tasks)| Visit { node, status, tasks }).collect()
            };
            path.push(Stretch {
                steps: covered.iter().take(length).map(visits).collect(),
                times,
                first_step: first.number,
                last_step: covered.last().unwrap_or(first).number,
                position: first.position,
                current_step: covered.iter().find(|step| step.is_current).map(|step| step.number),
            });
            rest = after;
        }
        path
    }
}
