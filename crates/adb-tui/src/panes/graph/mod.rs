//! Graph: the run's graph and its subgraphs, side by side as far as there is room.

mod sketch;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use adb_engine::browse::{GraphView, NodeView, Standing};
use adb_engine::{BreakpointKind, Result};
use adb_text::drawing::{Picture, name};
use adb_text::{FAINT, Page, STRONG, WARNING};

use self::sketch::Draft;
use super::{Content, Context, Item, Listing, Subject, named_place, signs};

/// The columns between two pictures.
const GAP: usize = 4;

#[derive(Default)]
pub struct Graph {
    /// By the id of a graph and the width of the pane. A graph that is listed has none.
    drafts: HashMap<(u32, usize), Option<Draft>>,
    figures: Vec<Figure>,
    /// How many rows they take. The legend comes after them.
    height: usize,
    /// The width that they were arranged for.
    width: usize,
    standings: BTreeSet<Standing>,
}

/// A graph in its place.
struct Figure {
    view: GraphView,
    picture: Option<Picture>,
    left: usize,
    /// Its rows, of which the first is its heading if it has one.
    rows: Range<usize>,
    has_heading: bool,
    /// For each node, its row and, in a picture, its columns from `left`.
    places: Vec<(usize, Option<Range<usize>>)>,
}

impl Graph {
    fn arrange(&mut self, context: Context<'_>, views: Vec<GraphView>) {
        // For the figures that stand side by side: their first row, and the column at which they end.
        let mut bands = Vec::<(usize, usize)>::new();
        (self.figures, self.height) = Default::default();
        for view in views {
            let draft = self.drafts.entry((view.id, context.width)).or_insert_with(|| Draft::new(&view, context.width));
            let (picture, mut heading) = (draft.as_ref().map(|it| it.paint(context.session, &view)), context.page());
            let heading = self::heading(&mut heading, &view).column();
            let width = draft.as_ref().map_or(context.width, |draft| draft.plan.width().max(heading));
            let beside = bands.pop_if(|(_, right)| *right + GAP + width <= context.width);
            let (top, left) = beside.map_or((self.height, 0), |(top, right)| (top, right + GAP));
            let start = top + usize::from(heading > 0);
            let place = |node| match draft.as_ref().map(|draft| draft.plan.place(node)) {
                Some((row, columns)) => (start + row, Some(columns)),
                None => (start + node, None),
            };
            let rows = top..start + picture.as_ref().map_or(view.nodes.len(), Picture::height);
            let places = (0..view.nodes.len()).map(place).collect();
            self.height = self.height.max(rows.end);
            self.figures.push(Figure { view, picture, left, rows, has_heading: heading > 0, places });
            bands.push((top, left + width));
        }
        for figure in &mut self.figures {
            let (_, right) = bands[bands.partition_point(|&(top, _)| top <= figure.rows.start) - 1];
            figure.left += context.width.saturating_sub(right) / 2;
        }
    }

    /// The nodes in a row from left to right, each with the index of its figure.
    fn nodes_in(&self, row: usize) -> Vec<(usize, usize)> {
        let figures = self.figures.iter().enumerate().filter(|(_, figure)| figure.rows.contains(&row));
        let nodes = figures.flat_map(|(index, figure)| (0..figure.places.len()).map(move |node| (index, node)));
        let mut nodes = Vec::from_iter(nodes.filter(|&(index, node)| self.figures[index].places[node].0 == row));
        nodes.sort_by_key(|&(index, node)| (index, self.figures[index].places[node].1.as_ref().map(|it| it.start)));
        nodes
    }
}

impl Content for Graph {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        self.arrange(context, context.session.graphs()?);
        let nodes =
            self.figures.iter().enumerate().flat_map(|(index, it)| (0..it.places.len()).map(move |node| (index, node)));
        let view = |(index, node): (usize, usize)| &self.figures[index].view.nodes[node];
        self.standings = nodes.clone().map(|node| view(node).standing).collect();
        let Some(best @ (index, node)) = nodes.max_by_key(|&node| interest(&self.figures, node)) else {
            let is_early = context.session.is_growing();
            return Ok(Listing::of(0, if is_early { "No graph has run yet." } else { "No graph ran in this trace." }));
        };
        let Figure { view, places, .. } = &self.figures[index];
        Ok(Listing {
            current: Some(places[node].0),
            // At another width, rows mean other nodes.
            kept: (std::mem::replace(&mut self.width, context.width) != context.width).then_some(places[node].0),
            subject: self.nodes_in(places[node].0).iter().position(|&other| other == best).unwrap_or(0),
            title: [&view.within[..], std::slice::from_ref(&view.name)].concat().join(" › "),
            is_sparse: true,
            margin: 3,
            ..Listing::of(self.height + 1, "")
        })
    }

    fn forget(&mut self) {
        self.drafts.clear();
    }

    fn item(&self, context: Context<'_>, row: usize) -> Result<Item> {
        let mut page = context.page();
        if row == self.height {
            legend(&mut page, &self.standings);
        }
        for figure in self.figures.iter().filter(|figure| figure.rows.contains(&row)) {
            page.tab(figure.left);
            match ((row - figure.rows.start).checked_sub(figure.has_heading.into()), &figure.picture) {
                (None, _) => _ = heading(&mut page, &figure.view),
                (Some(row), Some(picture)) => picture.write_row(&mut page, row),
                (Some(node), None) => sketch::list(&mut page, context.session, &figure.view, node),
            }
        }
        let subjects = self.nodes_in(row).into_iter().map(|(index, node)| {
            let Figure { view, left, places, .. } = &self.figures[index];
            let NodeView { node: details, position, .. } = &view.nodes[node];
            Subject {
                columns: places[node].1.as_ref().map(|columns| left + columns.start..left + columns.end),
                position: *position,
                place: (name(details) == details.name).then(|| named_place(BreakpointKind::Node, &details.name)),
                ..Subject::default()
            }
        });
        page.end();
        Ok(Item { subjects: subjects.collect(), ..Item::cut(page) })
    }
}

/// How well a node stands for the cursor. Its graph is the innermost that the cursor is in, or else the outermost.
fn interest(figures: &[Figure], (graph, node): (usize, usize)) -> impl Ord + use<> {
    let (view, is_current) = (&figures[graph].view.nodes[node], figures[graph].view.is_current);
    let latest = view.position.filter(|_| view.begun > 0);
    (is_current.then_some(graph), graph == 0, view.node.current, view.standing == Standing::Next, latest, Reverse(node))
}

fn heading<'a>(page: &'a mut Page, view: &GraphView) -> &'a mut Page {
    if !view.within.is_empty() {
        let (style, sign) = signs::standing(view.standing);
        page.put(style, sign).put(STRONG, format!(" ⊞ {}", view.within.join(" › ")));
        page.put(FAINT, format!(" {} ", view.name));
    }
    page.put(WARNING, if view.complete { "" } else { "Only what ran was recorded." })
}

fn legend(page: &mut Page, standings: &BTreeSet<Standing>) {
    page.end();
    for &standing in standings.iter().rev() {
        let ((style, sign), word) = (signs::standing(standing), <&str>::from(standing));
        if page.column() + word.len() + 2 > page.width() {
            page.end();
        }
        page.put(style, sign).put(FAINT, format!(" {word}  "));
    }
}
