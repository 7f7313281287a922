//! Where the boxes and lines of a graph go on a grid of characters. Nothing here knows how they look.
//!
//! Nodes are put in layers from the top down, and an edge has a waypoint in each layer that it passes. Places across
//! are counted in slots of two columns, so that no two lines touch.

use std::cmp::Reverse;

use super::tracks::{Jog, assign_tracks};

/// A box has a row for each border, and one for its label.
pub const BOX_HEIGHT: usize = 3;

/// With more nodes and waypoints than this, a picture is no help.
const MOST_VERTICES: usize = 600;

/// How often the layers are gone through, down and up, to order and to place them.
const SWEEPS: usize = 8;

/// A column and a row.
pub type Point = (usize, usize);

pub struct Layout {
    /// Each node's top left corner, and its width.
    pub boxes: Vec<(Point, usize)>,
    /// Each edge's corners, from its source's border to its target's. A loop has none.
    pub lines: Vec<Vec<Point>>,
    pub width: usize,
    pub height: usize,
}

/// A node or a waypoint.
#[derive(Default)]
struct Vertex {
    layer: usize,
    slot: isize,
    size: isize,
    /// The hops to the layer above, and those to the layer below.
    hops: [Vec<usize>; 2],
}

/// The part of an edge between two layers. Both arrays have the upper end first.
struct Hop {
    ends: [usize; 2],
    ports: [isize; 2],
}

struct Layers {
    vertices: Vec<Vertex>,
    hops: Vec<Hop>,
    /// The vertices of each layer from left to right.
    rows: Vec<Vec<usize>>,
    /// The hops of each edge from the top down.
    chains: Vec<Vec<usize>>,
}

const ABOVE: usize = 0;
const BELOW: usize = 1;

/// Lays out nodes whose labels have these widths. The first node goes at the top, and `last` at the bottom.
pub fn lay_out(labels: &[usize], edges: &[(usize, usize)], last: Option<usize>) -> Option<Layout> {
    if labels.len() + edges.len() > MOST_VERTICES {
        return None;
    }
    let mut layers = Layers::new(labels, edges, &layer_of_each(labels.len(), edges, last))?;
    layers.order();
    layers.place();
    layers.straighten();
    layers.choose_ports();
    Some(layers.measure(labels.len(), edges))
}

/// Puts each node below all that lead to it, apart from the edges that close a cycle.
fn layer_of_each(count: usize, edges: &[(usize, usize)], last: Option<usize>) -> Vec<usize> {
    fn visit(node: usize, edges: &[(usize, usize)], seen: &mut [bool], finished: &mut Vec<usize>) {
        if !std::mem::replace(&mut seen[node], true) {
            edges.iter().filter(|edge| edge.0 == node).for_each(|edge| visit(edge.1, edges, seen, finished));
            finished.push(node);
        }
    }
    let (mut seen, mut order) = (vec![false; count], Vec::new());
    for root in 0..count {
        // What the first node does not reach goes after all that it does.
        let mut finished = Vec::new();
        visit(root, edges, &mut seen, &mut finished);
        order.extend(finished.into_iter().rev());
    }
    order.sort_by_key(|&node| Some(node) == last);
    let mut layers: Vec<Option<usize>> = vec![None; count];
    for node in order {
        let ends = edges.iter().flat_map(|&(from, to)| [(from, to), (to, from)]);
        let neighbours = ends.filter(|edge| edge.0 == node).filter_map(|edge| layers[edge.1]);
        let above = if Some(node) == last { layers.iter().flatten().copied().max() } else { neighbours.max() };
        layers[node] = Some(above.map_or(usize::from(node > 0), |layer| layer + 1));
    }
    layers.into_iter().flatten().collect()
}

impl Layers {
    fn new(labels: &[usize], edges: &[(usize, usize)], layers: &[usize]) -> Option<Self> {
        let vertex = |layer, size| Vertex { layer, size, ..Vertex::default() };
        let boxes = labels.iter().zip(layers).map(|(&label, &layer)| vertex(layer, label as isize / 2 + 2));
        let (mut vertices, mut hops, mut chains): (Vec<_>, _, _) = (boxes.collect(), Vec::new(), Vec::new());
        for &(from, to) in edges {
            let (mut upper, end) = if layers[from] < layers[to] { (from, to) } else { (to, from) };
            let mut chain = Vec::new();
            for layer in layers[upper] + 1..=layers[end] {
                let lower = if layer == layers[end] { end } else { vertices.len() };
                vertices.extend((lower != end).then(|| vertex(layer, 1)));
                vertices[upper].hops[BELOW].push(hops.len());
                vertices[lower].hops[ABOVE].push(hops.len());
                chain.push(hops.len());
                hops.push(Hop { ends: [upper, lower], ports: [0; 2] });
                upper = lower;
            }
            chains.push(chain);
            (vertices.len() <= MOST_VERTICES).then_some(())?;
        }
        let mut rows = vec![Vec::new(); layers.iter().max()? + 1];
        for (index, vertex) in vertices.iter_mut().enumerate() {
            // An odd size has a slot in its very middle.
            vertex.size = vertex.hops.iter().fold(vertex.size, |size, hops| size.max(hops.len() as isize)) | 1;
            rows[vertex.layer].push(index);
        }
        Some(Self { vertices, hops, rows, chains })
    }

    /// Each layer in turn, with the side that it is to be fitted to.
    fn sweeps(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let count = self.rows.len();
        let down = (0..count).map(|layer| (layer, ABOVE));
        std::iter::repeat_n(down.chain((0..count).rev().map(|layer| (layer, BELOW))), SWEEPS).flatten()
    }

    fn middle(&self, vertex: usize) -> f64 {
        self.vertices[vertex].slot as f64 + (self.vertices[vertex].size - 1) as f64 / 2.0
    }

    /// The middle of a vertex's neighbours on one side, or its own if it has none.
    fn pull(&self, vertex: usize, side: usize) -> f64 {
        match &self.vertices[vertex].hops[side][..] {
            [] => self.middle(vertex),
            hops => hops.iter().map(|&hop| self.middle(self.hops[hop].ends[side])).sum::<f64>() / hops.len() as f64,
        }
    }

    /// Sorts each layer by where its neighbours are, and keeps the order with the fewest crossings.
    fn order(&mut self) {
        (0..self.rows.len()).for_each(|layer| self.fit(layer, |_, _| 0.0));
        let mut best = (self.crossings(), self.rows.clone());
        for (layer, side) in self.sweeps() {
            let mut row = std::mem::take(&mut self.rows[layer]);
            row.sort_by(|&a, &b| self.pull(a, side).total_cmp(&self.pull(b, side)));
            self.rows[layer] = row;
            self.fit(layer, |layers, vertex| layers.pull(vertex, side));
            if (layer == 0 || layer + 1 == self.rows.len()) && self.crossings() < best.0 {
                best = (self.crossings(), self.rows.clone());
            }
        }
        self.rows = best.1;
    }

    fn crossings(&self) -> usize {
        let in_layer = |row: &Vec<usize>| {
            let hops = row.iter().flat_map(|&vertex| &self.vertices[vertex].hops[BELOW]);
            let ends: Vec<_> = hops.map(|&hop| self.hops[hop].ends.map(|end| self.vertices[end].slot)).collect();
            ends.iter().map(|a| ends.iter().filter(|b| a[0] < b[0] && a[1] > b[1]).count()).sum::<usize>()
        };
        self.rows.iter().map(in_layer).sum()
    }

    /// Draws each vertex toward the boxes that it is joined to, starting from centred layers.
    fn place(&mut self) {
        (0..self.rows.len()).for_each(|layer| self.fit(layer, |_, _| 0.0));
        for (layer, side) in self.sweeps().take(3 * self.rows.len()) {
            self.fit(layer, |layers, vertex| layers.pull(vertex, side));
        }
    }

    /// Puts the middles of a layer's vertices as near to where they are wanted as its order allows.
    fn fit(&mut self, layer: usize, wanted: impl Fn(&Self, usize) -> f64) {
        let row = &self.rows[layer];
        let items = row.iter().map(|&vertex| {
            let size = self.vertices[vertex].size;
            (wanted(self, vertex) - (size - 1) as f64 / 2.0, size + 1)
        });
        for (&vertex, slot) in row.iter().zip(spread(items)) {
            self.vertices[vertex].slot = slot;
        }
    }

    /// Lines up the waypoints of each edge where there is room. The longest edges lie outermost, and go first.
    fn straighten(&mut self) {
        let mut chains = self.chains.clone();
        chains.sort_by_key(|chain| Reverse(chain.len()));
        for chain in chains.iter().cycle().take(3 * chains.len()) {
            let waypoints: Vec<_> = chain.iter().skip(1).map(|&hop| self.hops[hop].ends[0]).collect();
            let (mut least, mut most) = (isize::MIN, isize::MAX);
            for &waypoint in &waypoints {
                let own = &self.vertices[waypoint];
                for other in self.rows[own.layer].iter().map(|&other| &self.vertices[other]) {
                    let gap = isize::from(other.size > 1);
                    least = if other.slot < own.slot { least.max(other.slot + other.size + gap) } else { least };
                    most = if other.slot > own.slot { most.min(other.slot - 1 - gap) } else { most };
                }
            }
            let Some(&first) = chain.first().filter(|_| least <= most) else { continue };
            let slot = (self.middle(self.hops[first].ends[0]) as isize).clamp(least, most);
            waypoints.iter().for_each(|&waypoint| self.vertices[waypoint].slot = slot);
        }
    }

    /// Gives each hop a slot of its own on each border that it meets, straight across from its other end if it can.
    fn choose_ports(&mut self) {
        for hop in 0..self.hops.len() {
            let narrower = self.hops[hop].ends.into_iter().min_by_key(|&end| self.vertices[end].size);
            self.hops[hop].ports = [narrower.map_or(0.0, |end| self.middle(end)) as isize; 2];
        }
        for side in [BELOW, ABOVE, BELOW] {
            for vertex in &self.vertices {
                let mut hops = vertex.hops[side].clone();
                hops.sort_by_key(|&hop| self.vertices[self.hops[hop].ends[side]].slot);
                let (first, last) = (vertex.slot, vertex.slot + vertex.size - 1);
                let slots = spread(hops.iter().map(|&hop| (self.hops[hop].ports[side].clamp(first, last) as f64, 1)));
                for ((index, &hop), slot) in (0..).zip(&hops).zip(slots) {
                    let after = hops.len() as isize - 1 - index;
                    self.hops[hop].ports[1 - side] = slot.clamp(first + index, last - after);
                }
            }
        }
    }

    fn measure(&self, nodes: usize, edges: &[(usize, usize)]) -> Layout {
        let left = self.vertices.iter().map(|vertex| vertex.slot).min().unwrap_or(0);
        let column = |slot: isize| 2 * slot.abs_diff(left) + 1;
        let (mut tops, mut paths, mut top) = (Vec::new(), vec![Vec::new(); self.hops.len()], 0);
        for row in &self.rows {
            let hops: Vec<_> = row.iter().flat_map(|&vertex| &self.vertices[vertex].hops[BELOW]).collect();
            let ends: Vec<_> = hops.iter().map(|&&hop| self.hops[hop].ports.map(column)).collect();
            let (jogs, below) = (assign_tracks(&ends), top + BOX_HEIGHT);
            let next = below + jogs.iter().flatten().map(|jog| jog.track + 1).max().unwrap_or(1);
            for ((&hop, [from, to]), jogs) in hops.into_iter().zip(ends).zip(jogs) {
                let corners = |jog: Jog| [(jog.from, below + jog.track), (jog.to, below + jog.track)];
                let corners = jogs.into_iter().flat_map(corners);
                paths[hop] = [(from, below - 1)].into_iter().chain(corners).chain([(to, next)]).collect();
            }
            tops.push(std::mem::replace(&mut top, next));
        }
        let line = |(chain, &(from, to)): (&Vec<usize>, &(usize, usize))| {
            let points = chain.iter().flat_map(|&hop| &paths[hop]).copied();
            let is_upward = self.vertices[from].layer > self.vertices[to].layer;
            if is_upward { points.rev().collect() } else { points.collect() }
        };
        let frame = |vertex: &Vertex| ((column(vertex.slot) - 1, tops[vertex.layer]), 2 * vertex.size as usize + 1);
        Layout {
            boxes: self.vertices[..nodes].iter().map(frame).collect(),
            lines: self.chains.iter().zip(edges).map(line).collect(),
            width: self.vertices.iter().map(|vertex| column(vertex.slot + vertex.size)).max().unwrap_or(0),
            height: top - 1,
        }
    }
}

/// Places things in their order, given where each would like to begin and the room that it takes. Those that would
/// overlap are pooled, and share the strain.
fn spread(items: impl Iterator<Item = (f64, isize)>) -> Vec<isize> {
    // Each pool has the sum of where its members would have the whole row begin, and their number.
    let (mut pools, mut offsets, mut offset) = (Vec::<(f64, usize)>::new(), Vec::new(), 0);
    let mean = |(sum, members): (f64, usize)| sum / members as f64;
    for (wanted, room) in items {
        let mut pool = (wanted - offset as f64, 1);
        while let Some(earlier) = pools.pop_if(|earlier| mean(*earlier) > mean(pool)) {
            pool = (pool.0 + earlier.0, pool.1 + earlier.1);
        }
        pools.push(pool);
        offsets.push(offset);
        offset += room;
    }
    let starts = pools.into_iter().flat_map(|pool| std::iter::repeat_n(mean(pool).floor() as isize, pool.1));
    starts.zip(offsets).map(|(start, offset)| start + offset).collect()
}
