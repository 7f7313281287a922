//! `graph`.

mod layout;
mod picture;
#[cfg(test)]
mod tests;
mod tracks;

use std::collections::BTreeSet;

use adb_engine::{Drawing, EdgeKind, GraphEdge, GraphNode, Stretch, Visit};

use self::picture::Picture;
use super::node::reason;
use super::page::*;
use super::units::count;
use super::values::brief;
use super::work::status;

const START: &str = "__start__";
const END: &str = "__end__";

pub fn show(page: &mut Page, drawing: &Drawing) {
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
    if !drawing.others.is_empty() {
        page.end().wrap(FAINT, &format!("`graph NAME` draws another: {}.", drawing.others.join(", ")));
    }
}

fn heading(page: &mut Page, Drawing { runs, which, parent, complete, .. }: &Drawing) {
    let Some(first) = runs.first() else { return };
    page.put(GRAPH.bold(), &first.name);
    parent.iter().for_each(|parent| _ = page.put(PLAIN, " in ").put(GRAPH, parent));
    if which.of > runs.len() {
        page.put(FAINT, format!("  its run {} of {}{}", which.number, which.of, reason(which.choice)));
    }
    let resumed = (runs.len() > 1).then(|| format!("  resumed {}", count(runs.len() - 1, "time")));
    page.put(FAINT, resumed.unwrap_or_default()).end();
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

fn name(node: &GraphNode) -> &str {
    match node.name.as_str() {
        START => "START",
        END => "END",
        name => name,
    }
}

fn times(number: usize) -> String {
    if number > 1 { format!(" ×{number}") } else { String::new() }
}

fn label(node: &GraphNode) -> String {
    let failed = match node.failed {
        0 => String::new(),
        1 if node.tasks == 1 => " failed".into(),
        failed => format!(", {failed} failed"),
    };
    format!("{}{}{}{failed}", name(node), if node.subgraph { " ⊞" } else { "" }, times(node.tasks))
}

/// The sign at an edge's source, and what it means.
fn marker(edge: &GraphEdge) -> (char, &'static str) {
    match edge.kind {
        _ if edge.sends > 0 => ('*', "Send"),
        EdgeKind::Edge => ('│', "edge"),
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
        (('↺', "leads to itself"), edges.iter().any(|edge| edge.from == edge.to)),
    ];
    let marked = edges.iter().filter(|edge| edge.kind != EdgeKind::Edge && edge.from != edge.to);
    let signs = general.into_iter().filter(|(_, is_used)| *is_used).map(|(sign, _)| sign);
    let signs = signs.chain(marked.map(marker).collect::<BTreeSet<_>>());
    page.tab(2).flow(FAINT, &signs.map(|(sign, meaning)| format!("{sign} {meaning}   ")).collect::<String>()).end();
}

/// Lists the edges by source. Beside a picture, plain ones need no words.
fn edges(page: &mut Page, Drawing { nodes, edges, .. }: &Drawing, is_drawn: bool) {
    let mut listed: Vec<_> = edges.iter().filter(|edge| !is_drawn || edge.kind != EdgeKind::Edge).collect();
    listed.sort_by_key(|edge| (edge.from, edge.kind, &edge.router));
    if !listed.is_empty() {
        page.end().put(STRONG, if is_drawn { "Branches" } else { "Edges" }).end();
    }
    for group in listed.chunk_by(|a, b| (a.from, a.kind, &a.router) == (b.from, b.kind, &b.router)) {
        let (first, source) = (group[0], &nodes[group[0].from]);
        let way = marker(&GraphEdge { sends: 0, ..first.clone() }).1;
        let router = first.router.as_ref().map(|router| format!(" {router}")).unwrap_or_default();
        page.put(STRONG, if source.current { "> " } else { "  " }).put(GRAPH, name(source));
        page.put(FAINT, format!(", {way}{router}:")).end();

        let (taken, others): (Vec<&GraphEdge>, Vec<_>) = group.iter().partition(|edge| edge.taken > 0);
        let target = |edge: &&GraphEdge| {
            format!("{}{}{}", name(&nodes[edge.to]), times(edge.taken), if edge.sends > 0 { " by Send" } else { "" })
        };
        let mut others: Vec<_> = others.iter().map(target).collect();
        let is_open = first.router.as_ref().is_some_and(|router| source.open_routers.contains(router));
        others.extend(is_open.then(|| "any other, as it declares no targets".into()));
        for (style, label, targets) in
            [(PLAIN, "taken", taken.iter().map(target).collect()), (FAINT, "not taken", others)]
        {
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
            text += &format!(", {} times", stretch.times);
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
