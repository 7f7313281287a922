//! `graph`, and pictures of graphs.

mod layout;
mod picture;
#[cfg(test)]
mod tests;
mod tracks;

use std::collections::{BTreeMap, BTreeSet};

use adb_engine::{Drawing, EdgeKind, GraphEdge, GraphNode, Stretch, Visit};

pub use self::picture::{DOTTED, DOUBLE, Look, Pen, Picture, Plan, SOLID};
use super::node::reason;
use super::page::*;
use super::units::count;
use super::values::brief;
use super::work::status;

const START: &str = "__start__";
const END: &str = "__end__";

pub(crate) fn show(page: &mut Page, drawing: &Drawing) {
    heading(page, drawing);
    let whole = Picture::of(&drawing.nodes, &drawing.edges, page.width());
    if let Some(picture) = &whole {
        picture.write(page.end());
        legend(page.end(), &drawing.nodes, &drawing.edges);
    } else {
        let (nodes, edges) = travelled(drawing);
        match Picture::of(&nodes, &edges, page.width()) {
            Some(picture) => {
                picture.write(page.put(FAINT, "All of it does not fit here, so only the path is drawn.").end().end());
                legend(page.end(), &nodes, &edges);
            }
            None => _ = page.put(FAINT, "It is too large to draw here.").end(),
        }
    }
    edges(page, drawing, whole.is_some());
    path(page.end(), drawing);
    if !drawing.others.is_empty() || drawing.other_runs > 0 {
        page.end();
    }
    if !drawing.others.is_empty() {
        page.wrap(FAINT, &format!("`graph NAME` draws another: {}.", drawing.others.join(", ")));
    }
    if drawing.other_runs > 0 {
        let others = count(drawing.other_runs, "other run");
        page.wrap(FAINT, &format!("The trace has {others}: `runs` lists them, and `run N` goes to one."));
    }
}

fn heading(page: &mut Page, Drawing { runs, forked_at, which, parent, complete, .. }: &Drawing) {
    let Some(first) = runs.first() else { return };
    page.put(GRAPH.bold(), &first.name);
    parent.iter().for_each(|parent| _ = page.put(PLAIN, " in ").put(GRAPH, parent));
    if which.of > runs.len() {
        page.put(FAINT, format!("  its run {} of {}{}", which.number, which.of, reason(which.choice)));
    }
    let resumed = (runs.len() > 1).then(|| format!("  resumed {}", count(runs.len() - 1, "time")));
    let forked = forked_at.map(|checkpoint| format!(", forked at @{checkpoint}"));
    page.put(FAINT, resumed.unwrap_or_default() + &forked.unwrap_or_default()).end();
    if !complete {
        page.put(WARNING, "Its topology was not recorded, so only what ran is known.").end();
    }
}

/// The nodes that were reached, and the edges that were taken.
fn travelled(drawing: &Drawing) -> (Vec<GraphNode>, Vec<GraphEdge>) {
    let taken = drawing.edges.iter().filter(|edge| edge.taken > 0);
    let ran = (0..).zip(&drawing.nodes).filter(|(_, node)| node.tasks > 0).map(|(index, _)| index);
    let kept = Vec::from_iter(taken.clone().flat_map(|edge| [edge.from, edge.to]).chain(ran).collect::<BTreeSet<_>>());
    let index = |old| kept.partition_point(|&other| other < old);
    let edges = taken.map(|edge| GraphEdge { from: index(edge.from), to: index(edge.to), ..edge.clone() });
    (kept.iter().map(|&old| drawing.nodes[old].clone()).collect(), edges.collect())
}

/// A node's name, with `START` and `END` as programs write them.
pub fn name(node: &GraphNode) -> &str {
    match node.name.as_str() {
        START => "START",
        END => "END",
        name => name,
    }
}

/// What follows something that happened several times.
pub fn times(number: usize) -> String {
    if number > 1 { format!(" ×{number}") } else { String::new() }
}

fn label(node: &GraphNode) -> String {
    let failed = match node.failed {
        0 if node.missing => ": no such node".into(),
        0 => String::new(),
        1 if node.tasks == 1 => " failed".into(),
        failed => format!(", {failed} failed"),
    };
    format!("{}{}{}{failed}", name(node), if node.subgraph { " ⊞" } else { "" }, times(node.tasks))
}

/// The sign at an edge's source, and what it means.
fn marker(edge: &GraphEdge) -> (char, &'static str) {
    if edge.sends > 0 { ('*', "Send") } else { meaning(edge.kind) }
}

fn meaning(kind: EdgeKind) -> (char, &'static str) {
    match kind {
        EdgeKind::Edge => ('│', "plain"),
        EdgeKind::Join => ('&', "join"),
        EdgeKind::Router => ('◇', "router"),
        EdgeKind::Goto => ('○', "goto"),
        EdgeKind::Error => ('!', "on error"),
        EdgeKind::Call => ('@', "call"),
        EdgeKind::Unknown => ('?', "way not recorded"),
    }
}

fn legend(page: &mut Page, nodes: &[GraphNode], edges: &[GraphEdge]) {
    let general = [
        (('━', "taken"), edges.iter().any(|edge| edge.taken > 0)),
        (('┄', "not taken"), edges.iter().any(|edge| edge.taken == 0)),
        (('═', "you are here"), nodes.iter().any(|node| node.current)),
        (('⊞', "subgraph"), nodes.iter().any(|node| node.subgraph)),
        (('↺', "can lead to itself"), edges.iter().any(|edge| edge.from == edge.to)),
    ];
    let marked = edges.iter().filter(|edge| edge.kind != EdgeKind::Edge && edge.from != edge.to);
    let signs = general.into_iter().filter(|(_, is_used)| *is_used).map(|(sign, _)| sign);
    let signs = signs.chain(marked.map(marker).collect::<BTreeSet<_>>());
    page.tab(2).flow(FAINT, &signs.map(|(sign, meaning)| format!("{sign} {meaning}   ")).collect::<String>()).end();
}

/// Lists the edges among which a node chooses by source, and the others by kind unless they are drawn.
fn edges(page: &mut Page, Drawing { nodes, edges, .. }: &Drawing, is_drawn: bool) {
    let chooser = |edge: &GraphEdge| matches!(edge.kind, EdgeKind::Router | EdgeKind::Goto).then_some(edge.from);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for edge in edges.iter().filter(|edge| !is_drawn || chooser(edge).is_some()) {
        groups.entry((chooser(edge), edge.kind, edge.router.as_ref())).or_default().push(edge);
    }
    if !groups.is_empty() {
        page.end().put(STRONG, if is_drawn { "Branches" } else { "Edges" }).end();
    }
    for ((source, kind, router), group) in groups {
        let source = source.map(|source| &nodes[source]);
        page.put(STRONG, if source.is_some_and(|source| source.current) { "> " } else { "  " });
        source.iter().for_each(|source| _ = page.put(GRAPH, name(source)).put(FAINT, ", "));
        let way = [Some(meaning(kind).1), router.map(String::as_str)];
        page.put(FAINT, Vec::from_iter(way.into_iter().flatten()).join(" ") + ":").end();

        let describe = |is_taken| {
            let edges = group.iter().filter(|edge| (edge.taken > 0) == is_taken).map(|edge| {
                let from = if source.is_some() { String::new() } else { format!("{}→", name(&nodes[edge.from])) };
                let by = if edge.sends > 0 { " by Send" } else { "" };
                format!("{from}{}{}{by}", name(&nodes[edge.to]), times(edge.taken))
            });
            edges.collect::<Vec<_>>()
        };
        let (taken, mut others) = (describe(true), describe(false));
        let is_open = source.zip(router).is_some_and(|(source, router)| source.open_routers.contains(router));
        others.extend(is_open.then(|| "any other, as it declares no targets".into()));
        for (style, label, targets) in [(PLAIN, "taken", taken), (FAINT, "not taken", others)] {
            if !targets.is_empty() {
                page.tab(4).put(FAINT, label).tab(15).flow(style, &targets.join(", ")).end();
            }
        }
    }
}

fn path(page: &mut Page, Drawing { nodes, path, runs, .. }: &Drawing) {
    /// How many rows are shown at each end of a long path, and on each side of the position.
    const NEAR: usize = 15;
    let steps = |stretch: &Stretch| match stretch.first_step == stretch.last_step {
        true => format!("step {}", stretch.first_step),
        false => format!("steps {}-{}", stretch.first_step, stretch.last_step),
    };
    let at = 2 + widest(path.iter().map(steps)) + 2;
    let what = at + widest(path.iter().map(|stretch| format!("@{}", stretch.position))) + 2;
    let anchors = [Some(0), path.iter().position(|stretch| stretch.current_step.is_some()), Some(path.len())];
    let is_near = |index: usize| anchors.iter().flatten().any(|anchor| anchor.abs_diff(index) <= NEAR);

    page.put(STRONG, "Path").end();
    for rows in Vec::from_iter(path.iter().enumerate()).chunk_by(|a, b| !is_near(a.0) && !is_near(b.0)) {
        let [(_, stretch)] = rows else {
            page.tab(2).put(FAINT, format!("… {}; `tasks` lists them all", count(rows.len(), "more row"))).end();
            continue;
        };
        let round: Vec<_> = stretch.steps.iter().map(|visits| together(nodes, visits)).collect();
        let mut text = round.join(" → ");
        if stretch.times > 1 {
            text = format!("{} times: {text}", stretch.times);
            text.extend(stretch.current_step.map(|step| format!("; now in step {step}")));
        }
        let (sign, style) = if stretch.current_step.is_some() { ("> ", STRONG) } else { ("  ", PLAIN) };
        page.put(STRONG, sign).put(FAINT, steps(stretch)).tab(at).put(FAINT, format!("@{}", stretch.position));
        page.tab(what).flow(style, &text).end();
    }
    if let Some(run) = runs.last() {
        page.tab(2).put(FAINT, "end").tab(at).put(FAINT, run.end.map(|end| format!("@{end}")).unwrap_or_default());
        status(page.put(PLAIN, " ").tab(what), run).put(GOOD, if run.status == "done" { "done" } else { "" });
        match &run.error {
            Some(error) => brief(page, BAD, &error.exception),
            None => _ = page.end(),
        }
    }
}

/// The tasks of one step.
fn together(nodes: &[GraphNode], visits: &[Visit]) -> String {
    let visits = visits.iter().map(|&Visit { node, status, tasks }| {
        let status = if status == "done" { String::new() } else { format!(" ({status})") };
        format!("{}{}{status}", name(&nodes[node]), times(tasks))
    });
    visits.collect::<Vec<_>>().join(" + ")
}
