//! Painting a graph's boxes and lines.

use std::ops::Range;

use adb_engine::{EdgeKind, GraphEdge, GraphNode};
use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::layout::{Layout, Point, lay_out};
use super::{END, label, marker};
use crate::page::*;

/// The characters for a line across, a line down, and the corners in reading order.
pub type Pen = [char; 6];
/// For what ran.
pub const SOLID: Pen = ['─', '│', '┌', '┐', '└', '┘'];
/// For what is running at the position.
pub const DOUBLE: Pen = ['═', '║', '╔', '╗', '╚', '╝'];
/// For what did not run.
pub const DOTTED: Pen = ['┄', '┆', '╭', '╮', '╰', '╯'];
const HEAVY: Pen = ['━', '┃', '┏', '┓', '┗', '┛'];

/// The columns left of a picture.
const MARGIN: usize = 2;

/// Where a graph's boxes and lines go. One plan serves any number of pictures.
pub struct Plan(Layout);

/// How a node is drawn.
pub struct Look {
    /// For its box.
    pub pen: Pen,
    /// For its box and its label.
    pub style: Style,
    /// No wider than was planned for.
    pub label: String,
    /// A sign in the left side of its box.
    pub badge: Option<(Style, char)>,
}

impl Plan {
    /// Leaves room for labels of these widths, unless the graph is too large. The edges have indexes into `nodes`.
    pub fn new(nodes: &[GraphNode], widths: &[usize], edges: &[GraphEdge]) -> Option<Self> {
        let ends: Vec<_> = edges.iter().map(|edge| (edge.from, edge.to)).collect();
        lay_out(widths, &ends, nodes.iter().position(|node| node.name == END)).map(Self)
    }

    /// How many columns a picture takes.
    pub fn width(&self) -> usize {
        self.0.width
    }

    /// How many rows it takes.
    pub fn height(&self) -> usize {
        self.0.height
    }

    /// The column and row of each corner of an edge, from its source's border to its target's. A loop has none.
    pub fn corners(&self, edge: usize) -> &[(usize, usize)] {
        &self.0.lines[edge]
    }

    /// The row of a node's label, and the columns inside its box.
    pub fn place(&self, node: usize) -> (usize, Range<usize>) {
        let ((left, top), width) = self.0.boxes[node];
        (top + 1, left + 1..left + width - 1)
    }

    /// Draws each node with its look, and each edge in the style for its index.
    pub fn paint(&self, looks: Vec<Look>, edges: &[GraphEdge], style: impl Fn(usize) -> Style) -> Picture {
        let Layout { boxes, lines, width, height } = &self.0;
        let mut picture = Picture(vec![vec![(PLAIN, Cell::Sign(' ')); *width]; *height]);
        boxes.iter().zip(looks).for_each(|(&place, look)| picture.frame(place, look));
        // Where two lines cross, the one that goes down is on top.
        for is_down in [false, true] {
            for (index, (edge, line)) in edges.iter().zip(lines).enumerate() {
                picture.line(edge, style(index), line, is_down);
            }
        }
        picture
    }
}

/// A grid of styled characters.
pub struct Picture(Vec<Vec<(Style, Cell)>>);

#[derive(Clone)]
enum Cell {
    Sign(char),
    /// A label lies in one cell, and leaves empty those that it covers.
    Label(String),
}

impl Picture {
    /// A whole run's picture, unless it would not fit in a width.
    pub(super) fn of(nodes: &[GraphNode], edges: &[GraphEdge], width: usize) -> Option<Self> {
        let mut labels: Vec<_> = nodes.iter().map(|node| on_one_line(&label(node)).into_owned()).collect();
        for edge in edges.iter().filter(|edge| edge.from == edge.to) {
            *labels.get_mut(edge.from)? += " ↺";
        }
        let widths: Vec<_> = labels.iter().map(|label| label.width()).collect();
        let plan = Plan::new(nodes, &widths, edges).filter(|plan| MARGIN + plan.width() <= width)?;
        let reached = |index| edges.iter().any(|edge| edge.taken > 0 && (edge.from == index || edge.to == index));
        let looks = nodes.iter().zip(labels).enumerate().map(|(index, (node, label))| {
            let (pen, style) = match node {
                GraphNode { current: true, .. } => (DOUBLE, GRAPH.bold()),
                GraphNode { failed: 1.., .. } => (SOLID, BAD),
                GraphNode { tasks: 1.., .. } => (SOLID, PLAIN),
                _ if node.name.starts_with("__") && reached(index) => (SOLID, PLAIN),
                _ => (DOTTED, FAINT),
            };
            Look { pen, style, label, badge: None }
        });
        Some(plan.paint(looks.collect(), edges, |index| if edges[index].taken > 0 { GOOD } else { FAINT }))
    }

    /// How many rows it has.
    pub fn height(&self) -> usize {
        self.0.len()
    }

    /// Adds one row to the current line.
    pub fn write_row(&self, page: &mut Page, row: usize) {
        for (style, cell) in &self.0[row] {
            match cell {
                Cell::Sign(sign) => page.put(*style, sign.encode_utf8(&mut [0; 4])),
                Cell::Label(label) => page.put(*style, label),
            };
        }
    }

    pub(super) fn write(&self, page: &mut Page) {
        for row in 0..self.height() {
            self.write_row(page.tab(MARGIN), row);
            page.end();
        }
    }

    fn set(&mut self, (column, row): Point, style: Style, sign: char) {
        self.0[row][column] = (style, Cell::Sign(sign));
    }

    fn frame(&mut self, ((left, top), width): (Point, usize), Look { pen, style, label, badge }: Look) {
        let right = left + width - 1;
        for (row, [first, between, last]) in
            (top..).zip([[pen[2], pen[0], pen[3]], [pen[1], ' ', pen[1]], [pen[4], pen[0], pen[5]]])
        {
            (left..right).for_each(|column| self.set((column, row), style, between));
            self.set((left, row), style, first);
            self.set((right, row), style, last);
        }
        badge.into_iter().for_each(|(style, sign)| self.set((left, top + 1), style, sign));
        let start = left + width.saturating_sub(label.width()) / 2;
        let covered = &mut self.0[top + 1][start..right.min(start + label.width())];
        covered.fill((style, Cell::Label(String::new())));
        if let Some((_, first)) = covered.first_mut() {
            *first = Cell::Label(label);
        }
    }

    /// Paints the parts of a line that go across, or else the rest of it.
    fn line(&mut self, edge: &GraphEdge, style: Style, points: &[Point], is_down: bool) {
        let (pen, heads) = if edge.taken > 0 { (HEAVY, ['▼', '▲']) } else { (DOTTED, ['▽', '△']) };
        for &[(x1, y1), (x2, y2)] in points.array_windows() {
            match (is_down, x1 == x2) {
                (false, false) => (x1.min(x2)..x1.max(x2)).for_each(|x| self.set((x, y1), style, pen[0])),
                (true, true) => (y1.min(y2)..y1.max(y2)).for_each(|y| self.set((x1, y), style, pen[1])),
                _ => {}
            }
        }
        let (&[first, .., last], true) = (points, is_down) else { return };
        for &[before, corner, after] in points.array_windows().filter(|[before, _, after]| before.0 != after.0) {
            let (ends_above, ends_left) = (before.1.min(after.1) < corner.1, before.0.min(after.0) < corner.0);
            self.set(corner, style, pen[2 + 2 * usize::from(ends_above) + usize::from(ends_left)]);
        }
        let is_upward = usize::from(last.1 < first.1);
        let plain = if edge.taken > 0 { ['┰', '┸'] } else { ['┬', '┴'] }[is_upward];
        self.set(first, style, if edge.kind == EdgeKind::Edge { plain } else { marker(edge).0 });
        self.set(last, style, heads[is_upward]);
    }
}
