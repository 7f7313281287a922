//! `graph`: a topology, and the path that a run took through it.

use std::collections::{BTreeMap, BTreeSet};

use adb_trace::{Position, SpanId};
use rustc_hash::FxHashMap;

use super::course::Course;
use super::node::nearest;
use super::tasks::{Lineage, lineage, work};
use crate::routes::{START, Topology, Turn, UNNAMED};
use crate::suggest::{nearest_or, some_of};
use crate::*;

/// The longest round of steps that is folded when it repeats.
const LONGEST_ROUND: usize = 12;

pub fn graph(session: &mut Session, name: &str) -> Result<Reply> {
    let (routes, lineage) = (session.routes()?, lineage(session));
    let runs =
        routes.runs.iter().map(|(&span, run)| Names::of(session, span, &run.topology)).collect::<Result<Vec<_>>>()?;
    let chosen = choose(session, &runs, name, &lineage)?;
    let peers: Vec<_> = runs.iter().filter(|run| run.is_like(chosen)).map(|run| run.span).collect();
    let which = nearest(session, &peers)?.ok_or_else(no_graph)?.1;
    let Course { runs: spans, mut nodes, edges, turns, is_complete, .. } = Course::of(session, chosen.span)?;

    let mut visits =
        Vec::from_iter(turns.iter().enumerate().flat_map(|(node, all)| all.iter().map(move |it| (node, it))));
    visits.sort_by_key(|(_, visit)| visit.turn);
    let mut steps = Steps::default();
    for (node, visit) in visits {
        let status = visit.task.map_or("cached", |_| visit.end.map_or("unfinished", |(_, outcome)| outcome.into()));
        let is_current = visit.task.is_some_and(|task| lineage.contains(&task));
        nodes[node].current |= is_current;
        if nodes[node].name != START {
            steps.add(&routes.turns()[visit.turn], node, status, is_current);
        }
    }
    let others: BTreeSet<_> = runs.iter().filter(|run| !run.is_like(chosen)).map(Names::handle).collect();
    let outermost = runs.iter().filter(|run| run.caller.is_none());
    let drawing = Drawing {
        runs: spans.keys().map(|&run| work(session, run, &lineage)).collect::<Result<_>>()?,
        forked_at: spans.values().rev().find_map(|&left| left),
        which,
        parent: chosen.node.map(Into::into),
        complete: is_complete,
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
        let (is_call, new) = (turn.is_call(), self.all.len());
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
