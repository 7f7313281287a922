//! Finding a part again in another value, and how sure that find is.

use std::cmp::Ordering;

use adb_expr::{Datum, Heap};
use rustc_hash::FxHashSet;

use super::Walker;
use super::part::{Key, Part, Step, children, is_same};
use crate::Result;
use crate::changes::is_identical;

/// How many parts of a value are searched, nearest and last first.
const SEARCHED: usize = 20_000;

/// How many pieces of a value are looked for when it is not found whole.
const PIECES: usize = 64;

/// A shorter text or number than this turns up in other values by chance.
pub const TELLING_LENGTH: usize = 4;

/// How a value has a part, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They have so many bytes of text in common.
    Overlap(usize),
    /// It has an equal value, at the end of so many of the same keys.
    Equal(usize),
    /// It has the very object, or one that the part lies in.
    Identical,
}

pub struct Found {
    /// The part as it lies in the other value.
    pub part: Part,
    pub likeness: Likeness,
    /// Whether something else fits as well.
    pub is_tied: bool,
}

impl Found {
    pub fn is_whole(&self) -> bool {
        self.likeness >= Likeness::Equal(0)
    }

    pub fn is_telling(&self) -> bool {
        self.likeness >= Likeness::Overlap(TELLING_LENGTH)
    }
}

/// A part of a value, with the index of the one that holds it.
struct Node {
    value: Datum,
    parent: Option<(usize, Key)>,
}

impl Walker<'_> {
    /// The first of the candidates that have a part most surely.
    pub(super) fn best<T>(
        &self,
        part: &Part,
        candidates: impl IntoIterator<Item = (T, Datum)>,
    ) -> Result<Option<(T, Found)>> {
        let mut best: Option<(T, Found)> = None;
        for (candidate, value) in candidates {
            let Some(found) = self.find(part, &value)? else { continue };
            match &mut best {
                Some((_, known)) if known.likeness == found.likeness => known.is_tied = true,
                Some((_, known)) if known.likeness > found.likeness => {}
                _ if found.likeness == Likeness::Identical => return Ok(Some((candidate, found))),
                _ => best = Some((candidate, found)),
            }
        }
        Ok(best)
    }

    /// The part as it lies in the value that it was taken from. A library in between may have reshaped that.
    pub(super) fn settle(&mut self, part: Part, whole: &Datum) -> Result<Part> {
        if let Some(found) = self.at_same_keys(&part, whole)? {
            return Ok(found.part);
        }
        let found = self.find(&part, whole)?;
        if found.as_ref().is_none_or(|found| found.is_tied) {
            self.chain.note_guess();
        }
        Ok(match found {
            Some(found) => found.part,
            None => part.in_value(&self.heap(), whole)?.unwrap_or_else(|| Part::whole(whole.clone())),
        })
    }

    pub(super) fn find(&self, part: &Part, whole: &Datum) -> Result<Option<Found>> {
        self.timeline.check_interrupt()?;
        let mut direct = None;
        for skipped in 0..=part.steps.len() {
            direct = self.at_same_keys(&part.after(skipped), whole)?;
            if direct.is_some() {
                break;
            }
        }
        let Some(value) = &part.value else { return Ok(direct) };
        let has_objects = part.values().skip(1).flatten().any(|value| value.identity().is_some());
        if direct.as_ref().is_some_and(|found| found.likeness == Likeness::Identical || !has_objects) {
            return Ok(direct);
        }
        let is_on_the_way = |node: &Datum| part.values().flatten().position(|value| is_identical(value, node));
        let mut nodes = self.nodes(whole, |node| Ok(is_on_the_way(node).is_some()))?;
        if let Some(last) = nodes.last()
            && let Some(level) = part.values().position(|it| it.is_some_and(|it| is_identical(it, &last.value)))
        {
            if let Some(mut found) = self.at_same_keys(&part.after(level), &last.value)? {
                found.part.steps.splice(..0, way(&nodes, nodes.len() - 1).steps);
                return Ok(Some(found));
            }
            // It was reshaped in place, as a list is whose tuples LangGraph turns into messages.
            nodes = self.nodes(whole, |_| Ok(false))?;
        }
        match direct.map_or_else(|| self.equal(part, value, &nodes), |direct| Ok(Some(direct)))? {
            None => self.overlap(value, &nodes),
            found => Ok(found),
        }
    }

    /// The nearest part of a value that passes a test.
    pub(super) fn search(&self, whole: &Datum, test: impl Fn(&Datum) -> Result<bool>) -> Result<Option<Part>> {
        let nodes = self.nodes(whole, &test)?;
        let is_found = nodes.last().map(|last| test(&last.value)).transpose()?;
        Ok((is_found == Some(true)).then(|| way(&nodes, nodes.len() - 1)))
    }

    /// The part, if the same keys lead to the same value.
    pub(super) fn at_same_keys(&self, part: &Part, whole: &Datum) -> Result<Option<Found>> {
        let heap = self.heap();
        let Some(there) = part.in_value(&heap, whole)? else { return Ok(None) };
        if let Some((ours, theirs)) = part.value.as_ref().zip(there.value.as_ref())
            && !is_same(&heap, ours, theirs)?
        {
            return Ok(None);
        }
        let shares_an_object = part.values().zip(there.values()).any(|pair| match pair {
            (Some(ours), Some(theirs)) => is_identical(ours, theirs),
            _ => false,
        });
        let likeness = if shares_an_object { Likeness::Identical } else { Likeness::Equal(part.steps.len()) };
        Ok(Some(Found { part: there, likeness, is_tied: false }))
    }

    /// A value's parts, breadth first, up to the first that is wanted.
    fn nodes(&self, whole: &Datum, is_wanted: impl Fn(&Datum) -> Result<bool>) -> Result<Vec<Node>> {
        let (mut nodes, mut seen) = (vec![Node { value: whole.clone(), parent: None }], FxHashSet::default());
        let (mut next, mut is_done) = (0, is_wanted(whole)?);
        while let Some(node) = nodes.get(next).filter(|_| !is_done && nodes.len() < SEARCHED) {
            let is_new = node.value.identity().is_none_or(|id| seen.insert(id));
            let inner = if is_new { children(&self.heap(), &node.value)? } else { Vec::new() };
            self.trace.spend(size_of::<Node>() * (1 + inner.len()))?;
            for (key, value) in inner.into_iter().rev().take(SEARCHED) {
                is_done = is_wanted(&value)?;
                nodes.push(Node { value, parent: Some((next, key)) });
                if is_done {
                    break;
                }
            }
            next += 1;
        }
        Ok(nodes)
    }

    fn equal(&self, part: &Part, value: &Datum, nodes: &[Node]) -> Result<Option<Found>> {
        let (heap, mut best) = (self.heap(), None::<Found>);
        for (index, node) in nodes.iter().enumerate() {
            if !is_same(&heap, value, &node.value)? {
                continue;
            }
            let (there, mut keys) = (way(nodes, index), 0);
            self.trace.spend(size_of_val(&there.steps[..]))?;
            for (ours, theirs) in part.steps.iter().rev().zip(there.steps.iter().rev()) {
                if !ours.key.matches(&heap, &theirs.key)? {
                    break;
                }
                keys += 1;
            }
            let likeness = Likeness::Equal(keys);
            match best.as_ref().map_or(Ordering::Greater, |best| likeness.cmp(&best.likeness)) {
                Ordering::Greater => best = Some(Found { part: there, likeness, is_tied: false }),
                Ordering::Equal => best.iter_mut().for_each(|best| best.is_tied = true),
                Ordering::Less => {}
            }
        }
        Ok(best)
    }

    /// The text that a value was cut from, or else the least that holds all the pieces that it was put together from.
    fn overlap(&self, value: &Datum, nodes: &[Node]) -> Result<Option<Found>> {
        let (heap, pieces) = (self.heap(), self.pieces(value)?);
        let (mut shared, mut common, mut counted) = (0, None, FxHashSet::default());
        for (index, node) in nodes.iter().enumerate() {
            // The digits that two numbers share say nothing.
            let is_comparable = is_text(value) || is_text(&node.value) || value.identity().is_some();
            let Some(text) = spelling(&heap, &node.value)?.filter(|_| is_comparable) else { continue };
            self.trace.spend(pieces.iter().map(|piece| 1 + (piece.len() + text.len()) / 8).sum())?;
            // Deep in a value, a short piece is more likely a coincidence than a source.
            let counts = |piece: &str| piece.len() >= TELLING_LENGTH || index == 0;
            let in_common = |piece: &String| match piece.len().cmp(&text.len()) {
                Ordering::Less if counts(piece) && text.contains(piece) => piece.len(),
                Ordering::Greater if counts(&text) && piece.contains(&text) => text.len(),
                Ordering::Equal if *piece == text => text.len(),
                _ => 0,
            };
            let length = pieces.iter().map(in_common).max().unwrap_or(0);
            if length > 0 && counted.insert(text) {
                shared += length;
                common = Some(common.map_or(index, |common| common_holder(nodes, common, index)));
            }
        }
        Ok(common.map(|index| Found { part: way(nodes, index), likeness: Likeness::Overlap(shared), is_tied: false }))
    }

    /// The texts and numbers in a value. Of a message only what it says counts, since all have much the same fields.
    fn pieces(&self, value: &Datum) -> Result<Vec<String>> {
        let (heap, mut pending, mut pieces) = (self.heap(), vec![value.clone()], Vec::new());
        for _ in 0..SEARCHED {
            let Some(value) = pending.pop().filter(|_| pieces.len() < PIECES) else { break };
            pieces.extend(spelling(&heap, &value)?);
            let is_message = heap.is_instance(&value, "BaseMessage")?;
            let inner = children(&heap, &value)?;
            self.trace.spend(size_of_val(&inner[..]))?;
            let is_said = |key: &Key| matches!(key, Key::Attribute(name) if name == "content" || name == "tool_calls");
            pending.extend(inner.into_iter().filter(|(key, _)| !is_message || is_said(key)).map(|(_, value)| value));
        }
        Ok(pieces)
    }
}

/// A text or a number as it would stand in a longer text, whatever was stripped from it or whatever its case.
fn spelling(heap: &Heap<'_>, value: &Datum) -> Result<Option<String>> {
    let text = match value {
        Datum::Int(_) | Datum::Float(_) => Some(heap.str(value)?),
        _ => heap.as_text(value)?,
    };
    Ok(text.map(|text| text.trim().to_lowercase()).filter(|text| !text.is_empty()))
}

fn is_text(value: &Datum) -> bool {
    matches!(value, Datum::Str(_))
}

fn parent(nodes: &[Node], index: usize) -> Option<&(usize, Key)> {
    nodes.get(index)?.parent.as_ref()
}

fn way(nodes: &[Node], index: usize) -> Part {
    let value = |index: usize| nodes.get(index).map(|node| node.value.clone());
    let upward = std::iter::successors(parent(nodes, index), |&&(index, _)| parent(nodes, index));
    let mut steps: Vec<_> = upward.map(|(index, key)| Step { holder: value(*index), key: key.clone() }).collect();
    steps.reverse();
    Part { steps, value: value(index) }
}

/// A holder comes before all that it holds, so the later of two nodes is never the one that they share.
fn common_holder(nodes: &[Node], mut one: usize, mut other: usize) -> usize {
    while one != other {
        (one, other) = (one.min(other), parent(nodes, one.max(other)).map_or(0, |&(index, _)| index));
    }
    one
}
