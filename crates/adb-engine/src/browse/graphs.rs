//! A run's graph and its subgraphs, with where each node stands.

use std::rc::Rc;

use adb_trace::{Outcome, Position, SpanId};

use super::Standing;
use crate::commands::{Course, Lineage, Taking, lineage};
use crate::routes::{END, START};
use crate::{EdgeKind, GraphEdge, GraphNode, Result, Session};

/// How many graphs are shown at once.
const MOST_GRAPHS: usize = 24;

/// One invocation of a graph, with the runs that resume it.
pub struct GraphView {
    /// Tells it from the trace's others. For one id, the nodes and edges are always the same ones.
    pub id: u32,
    /// The graph's name.
    pub name: String,
    /// The nodes that lead down to it, if it is a subgraph.
    pub within: Vec<String>,
    /// Where it stands.
    pub standing: Standing,
    /// Whether the cursor is in it.
    pub is_current: bool,
    /// Whether its topology is in the trace. Without that, only what ran is known.
    pub complete: bool,
    /// Its nodes.
    pub nodes: Vec<NodeView>,
    /// Its edges, counting how often each has been taken so far.
    pub edges: Vec<GraphEdge>,
    /// The indexes of those that were taken last, or that led to what is running.
    pub latest: Vec<usize>,
}

/// One node at the cursor.
pub struct NodeView {
    /// The node, with the counts of the whole invocation.
    pub node: GraphNode,
    /// Where it stands.
    pub standing: Standing,
    /// How many of its tasks have begun.
    pub begun: usize,
    /// The start of its latest task, or else of its first.
    pub position: Option<Position>,
    /// The start of its first task in its latest step.
    since: Position,
}

impl Session {
    /// The outermost run at the cursor, or else the latest before it or the first, and then its subgraphs.
    pub fn graphs(&self) -> Result<Vec<GraphView>> {
        self.begin_query()?;
        let (strands, lineage) = (&self.timeline.strands, lineage(self));
        let is_outermost = |run: &SpanId| strands.parent(*run).and_then(|outer| strands.task(outer)).is_none();
        let outermost = self.run_to_show(self.routes()?.runs.keys().copied().filter(is_outermost), &lineage)?;
        let (mut views, mut stack) = (Vec::new(), Vec::from_iter(outermost.map(|run| (run, Vec::new()))));
        while let Some((run, within)) = stack.pop() {
            // The graphs around the cursor are never left out.
            if views.len() >= MOST_GRAPHS && !lineage.contains(&run) {
                continue;
            }
            let course = self.browsed.courses.get_or(run, || Course::of(self, run).map(Rc::new))?;
            for (node, runs) in course.subgraphs.iter().rev() {
                let within = [&within[..], &[course.nodes[*node].name.clone()]].concat();
                self.timeline.trace.spend(within.iter().map(|name| name.len() + size_of::<String>()).sum())?;
                stack.extend(self.run_to_show(runs.iter().copied(), &lineage)?.map(|run| (run, within)));
            }
            views.push(self.graph_view(run, &course, within, &lineage)?);
        }
        Ok(views)
    }

    fn run_to_show(&self, runs: impl Iterator<Item = SpanId>, lineage: &Lineage) -> Result<Option<SpanId>> {
        let mut chosen = None;
        for run in runs {
            if lineage.contains(&run) {
                return Ok(Some(run));
            } else if chosen.is_none() || self.timeline.trace.span(run)?.start <= self.cursor.position {
                chosen = Some(run);
            }
        }
        Ok(chosen)
    }

    fn graph_view(&self, run: SpanId, course: &Course, within: Vec<String>, lineage: &Lineage) -> Result<GraphView> {
        let (span, position) = (self.timeline.trace.span(run)?, self.cursor.position);
        let standing = Standing::of(span.start, span.end.zip(span.outcome), position);
        let mut nodes =
            (0..course.nodes.len()).map(|it| self.node_view(course, it, lineage)).collect::<Result<Vec<_>>>()?;
        let takings = course.takings.iter().map(|all| &all[..all.partition_point(|it| it.position <= position)]);
        let takings: Vec<_> = takings.collect();
        let edges = course.edges.iter().zip(&takings).map(|(edge, it)| GraphEdge { taken: it.len(), ..edge.clone() });
        let edges: Vec<_> = edges.collect();

        // What a run goes on without, as after `update_state`, is due no longer.
        let is_due = |taking: &Taking, kind| match taking.followed {
            Some(start) => start > position,
            None => kind == EdgeKind::Join || taking.position > span.start,
        };
        let due = takings.iter().zip(&edges).map(|(all, edge)| all.iter().rev().any(|it| is_due(it, edge.kind)));
        let due: Vec<_> = due.collect();
        let is_over = matches!(standing, Standing::Done | Standing::Failed | Standing::Cancelled);
        schedule(&mut nodes, &edges, &due, standing);
        if standing != Standing::Pending && course.is_complete {
            skip(&mut nodes, &edges, is_over);
        }
        let led_here = |index: usize| {
            let target = &nodes[edges[index].to];
            target.standing == Standing::Running
                && takings[index].iter().rev().any(|it| it.followed >= Some(target.since))
        };
        let latest = (0..edges.len()).filter(|&index| !is_over && (due[index] || led_here(index))).collect();
        let (id, name, complete) = (run.0, span.name.clone(), course.is_complete);
        Ok(GraphView { id, name, within, standing, is_current: lineage.contains(&run), complete, nodes, edges, latest })
    }

    fn node_view(&self, course: &Course, index: usize, lineage: &Lineage) -> Result<NodeView> {
        let (all, position) = (&course.turns[index], self.cursor.position);
        let begun = &all[..all.partition_point(|turn| turn.start <= position)];
        self.timeline.trace.spend(size_of_val(begun))?;
        let last_step = begun.iter().rev().enumerate().take_while(|&(number, turn)| {
            number == 0 || turn.step.is_some() && turn.step == begun[begun.len() - 1].step
        });
        let running = begun.iter().filter(|turn| turn.end.is_none_or(|(end, _)| end > position));
        let last_step = last_step.map(|(_, turn)| turn).chain(running);
        let since = last_step.clone().map(|turn| turn.start).min().unwrap_or(0);
        let standings = last_step.map(|turn| match (turn.task, turn.end) {
            (None, Some((_, Outcome::Done))) => Standing::Cached,
            _ => Standing::of(turn.start, turn.end, position),
        });
        let current = begun.iter().any(|turn| turn.task.is_some_and(|task| lineage.contains(&task)));
        Ok(NodeView {
            node: GraphNode { current, ..course.nodes[index].clone() },
            standing: standings.max().unwrap_or(Standing::Pending),
            begun: begun.len(),
            position: begun.last().or(all.first()).map(|turn| turn.start),
            since,
        })
    }
}

/// Marks the nodes that an edge has been taken to.
fn schedule(nodes: &mut [NodeView], edges: &[GraphEdge], due: &[bool], run: Standing) {
    #[derive(Clone, Copy, Default)]
    struct Inflow {
        is_sent_for: bool,
        has_joined: bool,
        is_awaited: bool,
    }
    let mut inflows = vec![Inflow::default(); nodes.len()];
    for (edge, &is_due) in edges.iter().zip(due) {
        let inflow = &mut inflows[edge.to];
        match (edge.kind, is_due) {
            (EdgeKind::Join, true) => inflow.has_joined = true,
            (EdgeKind::Join, false) => inflow.is_awaited = true,
            _ => inflow.is_sent_for |= is_due,
        }
    }
    for (view, inflow) in nodes.iter_mut().zip(inflows) {
        let is_ready = inflow.is_sent_for || inflow.has_joined && !inflow.is_awaited;
        view.standing = match (view.node.name.as_str(), run) {
            (START, _) if run != Standing::Pending && view.standing == Standing::Pending => Standing::Done,
            (END, Standing::Done) if is_ready => Standing::Done,
            _ if view.standing == Standing::Running => Standing::Running,
            (_, Standing::Running | Standing::Interrupted) if is_ready => Standing::Next,
            (_, Standing::Running | Standing::Interrupted) if inflow.has_joined => Standing::Waiting,
            _ => view.standing,
        };
    }
}

/// Marks the nodes that have not run, and that nothing still alive leads to.
fn skip(nodes: &mut [NodeView], edges: &[GraphEdge], is_over: bool) {
    let is_alive = |view: &NodeView| match view.standing {
        Standing::Running | Standing::Next | Standing::Interrupted | Standing::Failed => !is_over,
        // Until the first node is chosen, all is open.
        _ => !is_over && view.node.name == START && edges.iter().all(|edge| edge.taken == 0),
    };
    let mut reached = Vec::from_iter(nodes.iter().map(is_alive));
    let mut stack = Vec::from_iter((0..nodes.len()).filter(|&node| reached[node]));
    while let Some(node) = stack.pop() {
        if !nodes[node].node.open_routers.is_empty() {
            return;
        }
        // The edges are in order of their sources.
        for edge in edges[edges.partition_point(|edge| edge.from < node)..].iter().take_while(|it| it.from == node) {
            stack.extend((!std::mem::replace(&mut reached[edge.to], true)).then_some(edge.to));
        }
    }
    for (view, _) in nodes.iter_mut().zip(reached).filter(|(_, is_reached)| !is_reached) {
        // A resume can send a run to any node.
        if view.standing == Standing::Pending && view.node.tasks == 0 {
            view.standing = Standing::Skipped;
        }
    }
}
