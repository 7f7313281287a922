//! Graph: a picture of the run's graph, and under it those of its subgraphs.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use adb_engine::browse::{GraphView, NodeView, Standing};
use adb_engine::{BreakpointKind, GraphNode, Result, Session};
use adb_text::drawing::{DOTTED, DOUBLE, Look, Picture, Plan, SOLID, name, times};
use adb_text::{BAD, FAINT, GOOD, PLAIN, Page, STRONG, WARNING, on_one_line};
use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{Content, Context, Item, Listing, Subject, named_place, signs};

/// A longer name is cut, so that it does not push the other nodes out of sight.
const NAME_LENGTH: usize = 28;

#[derive(Default)]
pub struct Graph {
    /// By the id of a graph. One that is too large to draw has none.
    plans: HashMap<u32, Option<Plan>>,
    drawn: Vec<(GraphView, Option<Picture>)>,
    /// Each with the index of its graph.
    rows: Vec<(usize, Row)>,
}

enum Row {
    Heading,
    /// With the nodes whose labels are in it, from left to right.
    Picture(usize, Vec<usize>),
    /// A node of a graph that has no picture.
    Node(usize),
    Legend(Vec<Standing>),
}

impl Content for Graph {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        let mut listing = Listing { is_sparse: true, margin: 3, ..Listing::of(0, "No graph ran in this trace.") };
        let (mut standings, mut best) = (BTreeSet::new(), None);
        (self.drawn, self.rows) = Default::default();
        for (index, view) in context.session.graphs()?.into_iter().enumerate() {
            standings.extend(view.nodes.iter().map(|node| node.standing));
            let plan = self.plans.entry(view.id).or_insert_with(|| plan(&view));
            let picture = plan.as_ref().map(|plan| paint(context.session, plan, &view));
            self.rows.extend((index > 0 || !view.complete).then_some((index, Row::Heading)));
            let top = self.rows.len();
            let mut rows = Vec::from_iter((0..picture.as_ref().map_or(0, Picture::height)).map(|_| Vec::new()));
            let mut order = Vec::from_iter(0..view.nodes.len());
            order.sort_by_key(|&node| plan.as_ref().map(|plan| plan.place(node).1.start));
            for node in order {
                let row = plan.as_ref().map_or(node, |plan| plan.place(node).0);
                let subject = rows.get(row).map_or(0, Vec::len);
                rows.get_mut(row).into_iter().for_each(|nodes| nodes.push(node));
                best = best.max(Some((interest(&view.nodes[node], index), Reverse(top + row), subject)));
            }
            match picture {
                Some(_) => {
                    self.rows.extend(rows.into_iter().enumerate().map(|(row, it)| (index, Row::Picture(row, it))))
                }
                None => self.rows.extend((0..view.nodes.len()).map(|node| (index, Row::Node(node)))),
            }
            self.drawn.push((view, picture));
        }
        if let Some((_, Reverse(row), _)) = best {
            let (view, _) = &self.drawn[self.rows[row].0];
            listing.title = [&view.within[..], std::slice::from_ref(&view.name)].concat().join(" › ");
            self.rows.push((0, Row::Legend(standings.into_iter().rev().collect())));
        }
        let (current, subject) = best.map(|(_, Reverse(row), subject)| (row, subject)).unzip();
        Ok(Listing { count: self.rows.len(), current, subject: subject.unwrap_or(0), ..listing })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let ((graph, row), mut page) = (&self.rows[index], context.page());
        let (view, picture) = &self.drawn[*graph];
        let mut subjects = Vec::new();
        match row {
            Row::Heading => heading(&mut page, view),
            Row::Legend(standings) => {
                legend(&mut page, standings);
                return Ok(Item::cut(page));
            }
            Row::Node(node) => {
                listed(&mut page, context.session, view, *node);
                subjects.push(subject(&view.nodes[*node]));
            }
            Row::Picture(row, nodes) => {
                if let (Some(picture), Some(Some(plan))) = (picture, self.plans.get(&view.id)) {
                    let margin = context.width.saturating_sub(plan.width()) / 2;
                    picture.write_row(page.tab(margin), *row);
                    let columns = |node| Some(plan.place(node).1).map(|it| margin + it.start..margin + it.end);
                    subjects
                        .extend(nodes.iter().map(|&it| Subject { columns: columns(it), ..subject(&view.nodes[it]) }));
                }
            }
        }
        page.end();
        Ok(Item { subjects, ..Item::cut(page) })
    }
}

/// How well a node stands for the cursor: the innermost that it is in, or else one that is next, or the latest.
fn interest(view: &NodeView, graph: usize) -> (Option<usize>, bool, Option<u64>) {
    let latest = view.position.filter(|_| view.begun > 0);
    (view.node.current.then_some(graph), view.standing == Standing::Next, latest)
}

fn subject(view: &NodeView) -> Subject {
    let place = (name(&view.node) == view.node.name).then(|| named_place(BreakpointKind::Node, &view.node.name));
    Subject { position: view.position, place, ..Subject::default() }
}

/// The labels have room for their final counts and a breakpoint, so that nothing shifts from step to step.
fn plan(view: &GraphView) -> Option<Plan> {
    let nodes = Vec::from_iter(view.nodes.iter().map(|view| view.node.clone()));
    let width = |index: usize| label(view, index, nodes[index].tasks).width();
    Plan::new(&nodes, &Vec::from_iter((0..nodes.len()).map(width)), &view.edges)
}

fn label(view: &GraphView, index: usize, tasks: usize) -> String {
    let NodeView { node: node @ GraphNode { subgraph, missing, .. }, standing, .. } = &view.nodes[index];
    let whole = on_one_line(name(node));
    let name = match whole.char_indices().nth(NAME_LENGTH) {
        Some((end, _)) => format!("{}…", &whole[..end]),
        None => whole.into(),
    };
    let has_loop = view.edges.iter().any(|edge| (edge.from, edge.to) == (index, index));
    let notes = [(*subgraph, " ⊞"), (has_loop, " ↺"), (*missing, ": no such node")];
    let notes: String = notes.iter().filter(|(holds, _)| *holds).map(|(_, note)| *note).collect();
    format!("{} {name}{}{notes}", signs::standing(*standing).1, times(tasks))
}

fn has_breakpoint(session: &Session, node: &GraphNode) -> bool {
    let mut enabled = session.triggers().filter(|&(_, it, is_enabled)| is_enabled && it.kind == BreakpointKind::Node);
    name(node) == node.name && enabled.any(|(_, it, _)| it.name.as_ref().is_none_or(|name| *name == node.name))
}

fn style(view: &NodeView) -> Style {
    match view.standing {
        Standing::Done | Standing::Cached => PLAIN,
        standing if view.node.current => signs::standing(standing).0.bold(),
        standing => signs::standing(standing).0,
    }
}

fn paint(session: &Session, plan: &Plan, view: &GraphView) -> Picture {
    let looks = view.nodes.iter().enumerate().map(|(index, node)| Look {
        pen: match node.standing {
            _ if node.node.current => DOUBLE,
            Standing::Pending | Standing::Skipped => DOTTED,
            _ => SOLID,
        },
        style: style(node),
        label: label(view, index, node.begun),
        badge: has_breakpoint(session, &node.node).then_some((BAD, '●')),
    });
    plan.paint(looks.collect(), &view.edges, |edge| match view.edges[edge].taken {
        0 => FAINT,
        _ if view.latest.contains(&edge) => signs::standing(Standing::Running).0.bold(),
        _ => GOOD,
    })
}

fn heading(page: &mut Page, view: &GraphView) {
    if !view.within.is_empty() {
        let (style, sign) = signs::standing(view.standing);
        page.put(style, sign)
            .put(STRONG, format!(" ⊞ {}", view.within.join(" › ")))
            .put(FAINT, format!(" {} ", view.name));
    }
    page.put(WARNING, if view.complete { "" } else { "Only what ran was recorded." });
}

fn legend(page: &mut Page, standings: &[Standing]) {
    page.end();
    for &standing in standings {
        let ((style, sign), word) = (signs::standing(standing), <&str>::from(standing));
        if page.column() + word.len() + 2 > page.width() {
            page.end();
        }
        page.put(style, sign).put(FAINT, format!(" {word}  "));
    }
}

fn listed(page: &mut Page, session: &Session, view: &GraphView, index: usize) {
    let node = &view.nodes[index];
    page.put(BAD, if has_breakpoint(session, &node.node) { signs::BREAKPOINT } else { " " });
    page.put(style(node), label(view, index, node.begun)).put(FAINT, " →");
    for edge in view.edges.iter().filter(|edge| edge.from == index) {
        page.put(
            if edge.taken > 0 { GOOD } else { FAINT },
            format!(" {}{}", name(&view.nodes[edge.to].node), times(edge.taken)),
        );
    }
}
