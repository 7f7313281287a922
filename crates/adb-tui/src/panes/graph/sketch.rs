//! One graph as rows: a picture if that fits, and otherwise a list of its nodes.

use adb_engine::browse::{GraphView, NodeView, Standing};
use adb_engine::{BreakpointKind, GraphNode, Session};
use adb_text::drawing::{DOTTED, DOUBLE, Look, Picture, Plan, SOLID, name, times};
use adb_text::{BAD, FAINT, GOOD, PLAIN, Page, on_one_line};
use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::panes::signs;

/// The lengths that names are cut to, of which the first that lets the picture fit is taken.
const NAME_LENGTHS: [usize; 4] = [60, 32, 22, 15];

/// Where a graph's boxes go in a pane of some width.
pub struct Draft {
    pub plan: Plan,
    name_length: usize,
}

impl Draft {
    /// Labels have room for their final counts, so that nothing shifts from step to step.
    pub fn new(view: &GraphView, width: usize) -> Option<Self> {
        let (nodes, mut draft) = (Vec::from_iter(view.nodes.iter().map(|view| view.node.clone())), None);
        let longest = nodes.iter().map(|node| name(node).len()).max().unwrap_or(0);
        for name_length in NAME_LENGTHS.into_iter().filter(|&length| length < longest || length == NAME_LENGTHS[0]) {
            let widths = (0..nodes.len()).map(|node| label(view, node, nodes[node].tasks, name_length).width());
            let plan = Plan::new(&nodes, &Vec::from_iter(widths), &view.edges)?;
            if draft.insert(Self { plan, name_length }).plan.width() <= width {
                break;
            }
        }
        // A picture that is a little too wide is scrolled.
        draft.filter(|draft| draft.plan.width() * 4 <= width * 5)
    }

    pub fn paint(&self, session: &Session, view: &GraphView) -> Picture {
        let looks = view.nodes.iter().enumerate().map(|(index, node)| Look {
            pen: match node.standing {
                _ if node.node.current => DOUBLE,
                Standing::Pending | Standing::Skipped => DOTTED,
                _ => SOLID,
            },
            style: style(node),
            label: label(view, index, node.begun, self.name_length),
            badge: has_breakpoint(session, &node.node).then_some((BAD, '●')),
        });
        self.plan.paint(looks.collect(), &view.edges, |edge| edge_style(view, edge))
    }
}

/// A node, with where it leads.
pub fn list(page: &mut Page, session: &Session, view: &GraphView, index: usize) {
    let node = &view.nodes[index];
    let style = if node.node.current { style(node).underline() } else { style(node) };
    page.put(BAD, if has_breakpoint(session, &node.node) { signs::BREAKPOINT } else { " " });
    page.put(style, label(view, index, node.begun, page.width().saturating_sub(8).max(8)));
    let first = view.edges.partition_point(|edge| edge.from < index);
    for (number, edge) in (first..).zip(&view.edges[first..]).take_while(|(_, edge)| edge.from == index) {
        let arrow = if edge.taken > 0 { "━▸" } else { "┄▹" };
        page.put(edge_style(view, number), format!(" {arrow}{}", name(&view.nodes[edge.to].node)));
    }
}

fn label(view: &GraphView, index: usize, tasks: usize, length: usize) -> String {
    let NodeView { node: node @ GraphNode { subgraph, missing, .. }, standing, .. } = &view.nodes[index];
    let mut letters = Vec::from_iter(on_one_line(name(node)).chars());
    // Both ends count in a name such as `SummarizationMiddleware.before_model`.
    if letters.len() > length {
        letters.splice(length / 2..letters.len() - (length - 1) / 2, ['…']);
    }
    let onward = &view.edges[view.edges.partition_point(|edge| edge.from < index)..];
    let has_loop = onward.iter().take_while(|edge| edge.from == index).any(|edge| edge.to == index);
    let notes = [(*subgraph, " ⊞"), (has_loop, " ↺"), (*missing, ": no such node")];
    let notes: String = notes.iter().filter(|(holds, _)| *holds).map(|(_, note)| *note).collect();
    format!("{} {}{}{notes}", signs::standing(*standing).1, String::from_iter(letters), times(tasks))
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

fn edge_style(view: &GraphView, edge: usize) -> Style {
    match view.edges[edge].taken {
        0 => FAINT,
        _ if view.latest.contains(&edge) => signs::standing(Standing::Running).0.bold(),
        _ => GOOD,
    }
}
