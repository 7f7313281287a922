//! Values as trees whose unchanged branches are shared.

use adb_expr::{Datum, Doubt, Key};
use adb_trace::{Identity, ObjectId, Position};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Album, ByObject, Halt, Pool, Ref, Steady};
use crate::browse::TreeKind;
use crate::browse::tree::{Content, Node, part_label};
use crate::digest::digest;
use crate::scope::is_definition;
use crate::{Error, Result, Session};

/// How many characters of a `repr` stand in a value's row.
pub(super) const PREVIEW: usize = 160;

/// How many levels of a value can be unfolded.
const DEPTH: usize = 10;

/// How many numbers and texts are remembered. A text is kept alive meanwhile, so a long one counts as many.
const LEAVES: usize = 1 << 16;
const LONG_TEXT: usize = 256;

/// A value. Its parts are a list of [`Row`]s.
#[derive(Default, Serialize)]
struct Value {
    #[serde(skip_serializing_if = "Option::is_none")]
    repr: Option<String>,
    /// All of a `str`, or of another `repr` that has no parts, if the row does not show that.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Ref>,
    /// The gravest doubt about it or any of its parts.
    #[serde(skip_serializing_if = "Option::is_none")]
    doubt: Option<Doubt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<Ref>,
    /// The index of the first part that is left out, and how many are.
    #[serde(skip_serializing_if = "Option::is_none")]
    gap: Option<[usize; 2]>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    definition: bool,
}

/// A part of a value. An item of a sequence needs no label.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Row {
    Item(Ref),
    Named(String, Ref),
    /// With the doubt about whether the name had that value.
    Doubted(String, Ref, Doubt),
}

#[derive(Clone, Copy)]
struct Kept {
    value: Ref,
    doubt: Option<Doubt>,
    /// How many levels can be unfolded, unless that is all of them.
    depth: Option<usize>,
}

#[derive(Default)]
pub(super) struct Known {
    objects: ByObject<Kept>,
    leaves: FxHashMap<Leaf, (Datum, Kept)>,
    weight: usize,
}

/// What tells one number or text from another. A container that changes has most of them again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Leaf {
    Int(i64),
    Float(u64),
    Str(Identity),
    Bytes(Identity),
}

/// A value without its parts' own values.
#[derive(Default)]
struct Surface {
    value: Value,
    text: Option<String>,
    parts: Vec<(Option<String>, Datum)>,
}

/// The way down through one variable.
struct Walk<'a, P> {
    album: &'a mut Album,
    session: &'a Session,
    pool: &'a mut P,
    around: Vec<ObjectId>,
    parts_left: usize,
}

impl Album {
    /// A tree of values at the cursor, as a list of rows. None if there is no such tree here.
    pub fn tree(&mut self, session: &Session, pool: &mut impl Pool, kind: TreeKind) -> Result<Option<Ref>, Halt> {
        session.begin_query()?;
        match session.roots(kind) {
            Err(error) if error.is_about_a_value() => Ok(None),
            roots => self.rows(session, pool, &roots?).map(Some),
        }
    }

    fn rows(&mut self, session: &Session, pool: &mut impl Pool, nodes: &[Node]) -> Result<Ref, Halt> {
        let mut rows = Vec::new();
        for Node { label, content, doubt, .. } in nodes {
            match content {
                Content::Value(value) => rows.push(self.row(session, pool, label, value, *doubt)?),
                Content::Group(members) => {
                    let (length, parts) = (Some(members.len()), Some(self.rows(session, pool, members)?));
                    rows.push(Row::Named(label.clone(), pool.put(&Value { length, parts, ..Value::default() })?));
                }
                Content::Missing(_) => {}
            }
        }
        pool.put_list(&rows)
    }

    pub(super) fn row(
        &mut self,
        session: &Session,
        pool: &mut impl Pool,
        label: &str,
        value: &Datum,
        doubt: Option<Doubt>,
    ) -> Result<Row, Halt> {
        let mut walk = Walk { parts_left: self.grain.parts, album: self, session, pool, around: Vec::new() };
        let value = walk.value(value, DEPTH)?.0.value;
        Ok(doubt.map_or_else(|| Row::Named(label.into(), value), |doubt| Row::Doubted(label.into(), value, doubt)))
    }
}

impl<P: Pool> Walk<'_, P> {
    /// With the position until which it stays so.
    fn value(&mut self, datum: &Datum, depth: usize) -> Result<(Kept, Position), Halt> {
        match *datum {
            Datum::Recorded(id, at) => self.object(id, at, depth),
            Datum::Int(number) => self.leaf(datum, Leaf::Int(number)),
            Datum::Float(number) => self.leaf(datum, Leaf::Float(number.to_bits())),
            Datum::Str(ref text) => self.leaf(datum, Leaf::Str(text.identity())),
            Datum::Bytes(ref text) => self.leaf(datum, Leaf::Bytes(text.identity())),
            _ => self.read(self.surface(datum, depth)?, depth),
        }
    }

    fn object(&mut self, id: ObjectId, at: Position, depth: usize) -> Result<(Kept, Position), Halt> {
        let depth = if self.parts_left == 0 || self.around.contains(&id) { 0 } else { depth };
        let is_enough = |known: &&Steady<Kept>| known.holds_at(at) && known.it.depth.is_none_or(|it| it >= depth);
        if let Some(known) = self.album.values.objects.get(&id).filter(is_enough) {
            return Ok((known.it, known.until));
        }
        let datum = Datum::object(id, at);
        let surface = Steady::read(self.session, at, || self.surface(&datum, depth))?;
        self.around.push(id);
        let (kept, until) = self.read(surface.it, depth)?;
        self.around.pop();
        let until = until.min(surface.until);
        self.album.values.objects.insert(id, Steady { it: kept, from: at, until });
        Ok((kept, until))
    }

    fn leaf(&mut self, datum: &Datum, leaf: Leaf) -> Result<(Kept, Position), Halt> {
        if let Some(&(_, kept)) = self.album.values.leaves.get(&leaf) {
            return Ok((kept, Position::MAX));
        }
        let surface = self.surface(datum, 0)?;
        let weight = if surface.text.is_some() { LONG_TEXT } else { 1 };
        let (kept, until) = self.read(surface, 0)?;
        let known = &mut self.album.values;
        if known.weight >= LEAVES {
            (known.leaves, known.weight) = Default::default();
        }
        known.weight += weight;
        known.leaves.insert(leaf, (datum.clone(), kept));
        Ok((kept, until))
    }

    fn read(&mut self, surface: Surface, depth: usize) -> Result<(Kept, Position), Halt> {
        let Surface { mut value, text, parts } = surface;
        let (mut rows, mut until, mut is_whole) = (Vec::new(), Position::MAX, depth > 0 || value.gap.is_none());
        self.parts_left = self.parts_left.saturating_sub(parts.len());
        for (label, part) in parts {
            let (kept, part_until) = self.value(&part, depth - 1)?;
            value.doubt = value.doubt.into_iter().chain(kept.doubt).min();
            (until, is_whole) = (until.min(part_until), is_whole && kept.depth.is_none());
            rows.push(label.map_or(Row::Item(kept.value), |label| Row::Named(label, kept.value)));
        }
        value.parts = (!rows.is_empty()).then(|| self.pool.put_list(&rows)).transpose()?;
        value.text = text.map(|text| self.pool.put_text(&text)).transpose()?;
        Ok((Kept { value: self.pool.put(&value)?, doubt: value.doubt, depth: (!is_whole).then_some(depth) }, until))
    }

    /// A value that cannot be shown says why, and spoils no other.
    fn surface(&self, datum: &Datum, depth: usize) -> Result<Surface> {
        match self.try_surface(datum, depth) {
            Err(error) if error.is_about_a_value() => {
                let value = Value { repr: Some(format!("<{error}>")), doubt: Some(Doubt::Cut), ..Value::default() };
                Ok(Surface { value, ..Surface::default() })
            }
            surface => surface,
        }
    }

    fn try_surface(&self, datum: &Datum, depth: usize) -> Result<Surface> {
        let (heap, mut surface) = (self.session.heap(), Surface::default());
        let Surface { value, text, parts } = &mut surface;
        let is_object = matches!(datum, Datum::Recorded(..) | Datum::Computed(_));
        let repr = if is_object { digest(&heap, datum, PREVIEW)? } else { heap.preview(datum, PREVIEW)? };
        value.definition = is_definition(&heap, datum)?;
        let all = if is_object && !value.definition { heap.parts(datum)? } else { None };
        if let Some(all) = all.filter(|all| all.count() > 0) {
            let (count, (first, last)) = (all.count(), self.album.grain.ends());
            let gap = if depth == 0 { 0..count } else { first.min(count)..count.saturating_sub(last).max(first) };
            for index in (0..gap.start).chain(gap.end..count) {
                let (key, part) = all.get(&heap, index)?.ok_or_else(|| Error::NotFound("a part is gone".into()))?;
                let label = (!matches!(key, Key::Index(_))).then(|| part_label(&heap, &key, &part));
                parts.push((label.transpose()?, part));
            }
            value.length = all.are_contents().then_some(count);
            value.gap = (gap.end.min(count) > gap.start).then(|| [gap.start, gap.len()]);
            self.album.has_gaps.update(|has_gaps| has_gaps || value.gap.is_some());
        } else if repr.ends_with('…') || matches!(datum, Datum::Str(_)) && repr.contains("\\n") {
            let longest = self.album.grain.text + 1;
            let whole = text.insert(heap.as_text(datum)?.map_or_else(|| heap.preview(datum, longest), Ok)?);
            if self.album.cut(whole) {
                heap.note(Doubt::Cut);
            }
        }
        heap.note_whole_text(datum);
        (value.repr, value.doubt) = (Some(repr), heap.doubt());
        Ok(surface)
    }
}
