//! Painting a graph's boxes and lines.

use adb_engine::{EdgeKind, GraphEdge, GraphNode};
use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::layout::{Layout, Point, lay_out};
use super::{END, label, marker};
use crate::text::page::*;

/// The characters for a line across, a line down, and the corners in reading order.
type Pen = [char; 6];
const SOLID: Pen = ['─', '│', '┌', '┐', '└', '┘'];
const DOUBLE: Pen = ['═', '║', '╔', '╗', '╚', '╝'];
const HEAVY: Pen = ['━', '┃', '┏', '┓', '┗', '┛'];
const DOTTED: Pen = ['┄', '┆', '╭', '╮', '╰', '╯'];

/// The columns left of a picture.
const MARGIN: usize = 2;

/// A grid of styled texts. A label lies in one cell, and leaves empty those that it covers.
pub struct Picture(Vec<Vec<(Style, String)>>);

impl Picture {
    /// None if it would not fit in a width. The edges have indexes into `nodes`.
    pub fn of(nodes: &[GraphNode], edges: &[GraphEdge], width: usize) -> Option<Self> {
        let mut labels: Vec<_> = nodes.iter().map(|node| on_one_line(&label(node)).into_owned()).collect();
        for edge in edges.iter().filter(|edge| edge.from == edge.to) {
            *labels.get_mut(edge.from)? += " ↺";
        }
        let widths: Vec<_> = labels.iter().map(|label| label.width()).collect();
        let ends: Vec<_> = edges.iter().map(|edge| (edge.from, edge.to)).collect();
        let layout = lay_out(&widths, &ends, nodes.iter().position(|node| node.name == END))?;
        let Layout { boxes, lines, width, height } = Some(layout).filter(|layout| MARGIN + layout.width <= width)?;

        let mut picture = Self(vec![vec![(PLAIN, " ".to_owned()); width]; height]);
        let reached = |index| edges.iter().any(|edge| edge.taken > 0 && (edge.from == index || edge.to == index));
        for (index, (node, label)) in nodes.iter().zip(labels).enumerate() {
            let look = match node {
                GraphNode { current: true, .. } => (DOUBLE, GRAPH.bold()),
                GraphNode { failed: 1.., .. } => (SOLID, BAD),
                GraphNode { tasks: 1.., .. } => (SOLID, PLAIN),
                _ if node.name.starts_with("__") && reached(index) => (SOLID, PLAIN),
                _ => (DOTTED, FAINT),
            };
            picture.frame(boxes[index], look, label);
        }
        // Where two lines cross, the one that goes down is on top.
        for is_down in [false, true] {
            edges.iter().zip(&lines).for_each(|(edge, line)| picture.line(edge, line, is_down));
        }
        Some(picture)
    }

    pub fn write(&self, page: &mut Page) {
        for row in &self.0 {
            page.tab(MARGIN);
            for cells in row.chunk_by(|a, b| a.0 == b.0) {
                page.put(cells[0].0, cells.iter().map(|(_, text)| text.as_str()).collect::<String>());
            }
            page.end();
        }
    }

    fn set(&mut self, (column, row): Point, style: Style, text: impl Into<String>) {
        self.0[row][column] = (style, text.into());
    }

    fn frame(&mut self, ((left, top), width): (Point, usize), (pen, style): (Pen, Style), label: String) {
        let right = left + width - 1;
        for (row, [first, between, last]) in
            (top..).zip([[pen[2], pen[0], pen[3]], [pen[1], ' ', pen[1]], [pen[4], pen[0], pen[5]]])
        {
            (left..right).for_each(|column| self.set((column, row), style, between));
            self.set((left, row), style, first);
            self.set((right, row), style, last);
        }
        let start = left + (width - label.width()) / 2;
        (start..start + label.width()).for_each(|column| self.set((column, top + 1), style, ""));
        if label.width() > 0 {
            self.set((start, top + 1), style, label);
        }
    }

    /// Paints the parts of a line that go across, or else the rest of it.
    fn line(&mut self, edge: &GraphEdge, points: &[Point], is_down: bool) {
        let (pen, style, heads) =
            if edge.taken > 0 { (HEAVY, GOOD, ['▼', '▲']) } else { (DOTTED, FAINT, ['▽', '△']) };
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
