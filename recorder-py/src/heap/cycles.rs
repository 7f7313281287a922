//! Letting the cycle collector have garbage that the recorder holds.
//!
//! To the collector, the recorder's references make every tracked object look alive. So before a full
//! collection, and some young ones, the recorder does the collector's sum for itself, leaving its own references out.

use rustc_hash::FxHashMap;

use super::{Handle, Heap};
use crate::cpython::callables::Function;
use crate::cpython::{Obj, Owned};

struct Node {
    object: Owned,
    /// Its references that neither the recorder nor another node accounts for.
    outside: isize,
    children: std::ops::Range<usize>,
    handle: Option<Handle>,
}

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    edges: Vec<usize>,
    by_address: FxHashMap<usize, usize>,
}

impl Graph {
    fn node(&mut self, object: &Obj, handle: Option<Handle>) -> usize {
        *self.by_address.entry(object.address()).or_insert_with(|| {
            let outside = object.reference_count() as isize - isize::from(handle.is_some());
            self.nodes.push(Node { object: object.owned(), outside, children: 0..0, handle });
            self.nodes.len() - 1
        })
    }

    /// Adds an edge from the node that is being traversed.
    fn link(&mut self, child: &Obj) {
        let child = self.node(child, None);
        self.nodes[child].outside -= 1;
        self.edges.push(child);
    }

    /// The tracked objects that nothing outside reaches.
    fn garbage(self) -> Vec<Handle> {
        let mut alive: Vec<bool> = self.nodes.iter().map(|node| node.outside != 0).collect();
        let mut unvisited: Vec<usize> = (0..alive.len()).filter(|&index| alive[index]).collect();
        while let Some(index) = unvisited.pop() {
            for &child in &self.edges[self.nodes[index].children.clone()] {
                if !std::mem::replace(&mut alive[child], true) {
                    unvisited.push(child);
                }
            }
        }
        self.nodes.iter().zip(alive).filter(|(_, alive)| !alive).filter_map(|(node, _)| node.handle).collect()
    }
}

impl Heap {
    /// Pays for [`release_cycles`](Self::release_cycles) if the budget allows.
    pub fn can_afford_cycles(&mut self) -> bool {
        /// What a search costs, against a sweep.
        const SEARCH_COST: usize = 8;
        self.budget.spend_on_target(SEARCH_COST * self.sweep_cost)
    }

    pub fn release_cycles(&mut self) {
        self.classes.forget_dead();
        let garbage = loop {
            let (garbage, tracked) = (self.graph().garbage(), self.shadows.len());
            // A check after an expiry would take the expired object in again.
            garbage.iter().for_each(|&handle| self.check(handle));
            // Whatever the checks have just taken in may be garbage too.
            if self.shadows.len() == tracked {
                break garbage;
            }
        };
        garbage.iter().for_each(|&handle| self.expire(handle));
        self.release_orphans();
    }

    /// The tracked objects and whatever they reach, short of the modules and classes that reach everything.
    fn graph(&self) -> Graph {
        let mut graph = Graph::default();
        for (index, shadow) in &self.shadows {
            if let Some(object) = &shadow.object {
                graph.node(object, Some(Handle(index as u32)));
            }
        }
        let mut next = 0;
        while let Some(parent) = graph.nodes.get(next).map(|node| node.object.owned()) {
            let first = graph.edges.len();
            parent.each_referent(parent.ty(), |child| {
                if self.tracked(child).is_some() || self.is_worth_entering(&parent, child) {
                    graph.link(child);
                }
            });
            // 3.13 can show the collector an instance's attributes and not the dict that was made of them.
            let dict = graph.nodes[next].handle.and_then(|handle| self.instance_dict(handle));
            if let Some(dict) = dict.and_then(|dict| self.shadows[dict.index()].object.as_ref())
                && parent.instance_dict().is_some_and(|actual| actual.is(dict))
                && !graph.edges[first..].iter().any(|&child| graph.nodes[child].object.is(dict))
            {
                graph.link(dict);
            }
            graph.nodes[next].children = first..graph.edges.len();
            next += 1;
        }
        graph
    }

    fn is_worth_entering(&self, parent: &Obj, child: &Obj) -> bool {
        if let Some(ty) = child.as_type() {
            return ty.namespace().is_some_and(|namespace| self.tracked(&namespace).is_some());
        }
        let is_globals = matches!(parent.as_function(), Some(Function::Python { globals, .. }) if globals.is(child));
        child.is_collectable() && !is_globals && child.module_globals().is_none() && !child.is(&self.builtins)
    }
}
