//! Which texts and objects of the heap have a match, as far as the records read so far tell.

use adb_trace::{Addition, Bytes, ClassId, Frame, Kind, ObjectId, Position, Trace, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Pattern;
use crate::Result;

/// Tells one matching value from another.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Identity {
    Number,
    Short(Bytes),
    /// A text that has grown is still the text in which the match was completed.
    Long(ObjectId),
}

/// A matching value that an object has just taken in.
pub struct Hit {
    pub owner: ObjectId,
    pub value: Value,
    /// Whether nothing had that value before.
    pub is_new: bool,
}

pub struct Matches<'a> {
    trace: &'a Trace,
    pub pattern: &'a Pattern,
    /// Each long text that matches, with the first of those that it goes on from to do so.
    texts: FxHashMap<ObjectId, ObjectId>,
    /// The end of each text that has been continued, until it is continued again.
    ends: FxHashMap<ObjectId, Vec<u8>>,
    /// The matching values so far, and the same by owner, which a keyframe lists again.
    seen: FxHashSet<Identity>,
    owned: FxHashSet<(ObjectId, Identity)>,
    /// The objects that may lead to a match. One that took a match in after it was itself taken in is missed.
    carriers: FxHashSet<ObjectId>,
    /// The carriers that are new at this position, and each object that was taken in at it, with its owner.
    fresh: Vec<ObjectId>,
    taken_in: Vec<(ObjectId, ObjectId)>,
    /// The matching values that were taken in at this position, each with its owner and its index there.
    candidates: Vec<(ObjectId, usize, Value)>,
    /// The dicts that hold variables or attributes.
    namespaces: FxHashSet<ObjectId>,
    /// Whether only the beginning of some text could be searched.
    pub has_cut_texts: bool,
}

impl<'a> Matches<'a> {
    pub fn new(trace: &'a Trace, pattern: &'a Pattern) -> Self {
        let (texts, ends, seen, owned, carriers, fresh, taken_in, candidates, namespaces, has_cut_texts) =
            Default::default();
        Self {
            trace,
            pattern,
            texts,
            ends,
            seen,
            owned,
            carriers,
            fresh,
            taken_in,
            candidates,
            namespaces,
            has_cut_texts,
        }
    }

    pub fn is_match(&self, value: &Value) -> bool {
        self.identity(value).is_some()
    }

    pub fn is_carrier(&self, object: ObjectId) -> bool {
        self.carriers.contains(&object)
    }

    /// Whether a value matches, and has not been met before.
    pub fn is_new(&mut self, value: &Value) -> bool {
        self.identity(value).is_some_and(|identity| self.seen.insert(identity))
    }

    fn identity(&self, value: &Value) -> Option<Identity> {
        match value {
            Value::Long(id) => self.texts.get(id).copied().map(Identity::Long),
            _ if !self.pattern.is_in(value) => None,
            Value::Short(_, bytes) => Some(Identity::Short(bytes.clone())),
            _ => Some(Identity::Number),
        }
    }

    pub fn add(&mut self, object: ObjectId, addition: Addition<'_>) -> Result<()> {
        match addition {
            Addition::Text(text) => {
                self.has_cut_texts |= text.cut_from.is_some();
                self.texts.extend(self.pattern.is_in_text(text.kind, &text.bytes).then_some((object, object)));
            }
            Addition::Continuation { base, tail } => self.add_continuation(object, base, tail)?,
            Addition::Values { class, base, start, values } => {
                class.map(|class| self.note_namespaces(object, class, values)).transpose()?;
                base.into_iter().for_each(|base| self.take_in(base, object));
                for (index, value) in (start..).zip(values) {
                    match value {
                        Value::Object(item) => self.take_in(*item, object),
                        _ if self.is_match(value) => self.candidates.push((object, index, value.clone())),
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    fn note_namespaces(&mut self, object: ObjectId, class: ClassId, values: &[Value]) -> Result<()> {
        let class = self.trace.class(class)?;
        self.namespaces.extend((class.kind == Kind::Namespace).then_some(object));
        for (field, value) in class.fields.iter().zip(values) {
            let is_scope = class.kind == Kind::Frame && ["globals", "namespace"].contains(&field.as_str());
            if let Value::Object(dict) = value
                && (is_scope || field == "__dict__")
            {
                self.namespaces.insert(*dict);
            }
        }
        Ok(())
    }

    fn add_continuation(&mut self, text: ObjectId, base: ObjectId, tail: &[u8]) -> Result<()> {
        if let Some(&first) = self.texts.get(&base) {
            self.texts.insert(text, first);
            return Ok(());
        }
        let mut end = match self.ends.remove(&base) {
            Some(end) => end,
            None => self.pattern.end_of(&self.trace.text(base)?.bytes),
        };
        self.trace.spend(end.len())?;
        match self.pattern.extend(&mut end, tail) {
            Some(_) => _ = self.texts.insert(text, text),
            None => _ = self.ends.insert(text, end),
        }
        Ok(())
    }

    /// Whether an object's value at an index is none of the program's data: the name of a variable or an attribute,
    /// what Python notes of a module, or one of the numbers that a frame begins with.
    fn is_bookkeeping(&self, position: Position, owner: ObjectId, index: usize, value: &Value) -> Result<bool> {
        const NOTES: [&[u8]; 6] = [b"__doc__", b"__file__", b"__cached__", b"__name__", b"__module__", b"__qualname__"];
        let object = || self.trace.object(owner, position);
        if !self.namespaces.contains(&owner) {
            return Ok(index < Frame::RESULT && matches!(value, Value::Int(_)) && object()?.class == ClassId::FRAME);
        }
        let object = object()?;
        let is_name = index.saturating_sub(self.trace.class(object.class)?.fields.len()).is_multiple_of(2);
        Ok(is_name || matches!(object.values.get(index - 1), Some(Value::Short(_, name)) if NOTES.contains(&&**name)))
    }

    fn take_in(&mut self, item: ObjectId, owner: ObjectId) {
        if self.is_carrier(item) { self.carry(owner) } else { self.taken_in.push((item, owner)) }
    }

    fn carry(&mut self, object: ObjectId) {
        self.fresh.extend(self.carriers.insert(object).then_some(object));
    }

    /// Ends a position, whose records may have come in any order, and gives its first hit, or its first new one.
    pub fn settle(&mut self, position: Position) -> Result<Option<Hit>> {
        let mut best: Option<Hit> = None;
        for (owner, index, value) in std::mem::take(&mut self.candidates) {
            self.trace.spend(size_of::<Hit>())?;
            if self.is_bookkeeping(position, owner, index, &value)? {
                continue;
            }
            self.carry(owner);
            if self.identity(&value).is_some_and(|identity| self.owned.insert((owner, identity))) {
                let hit = Hit { owner, is_new: self.is_new(&value), value };
                best = Some(best.filter(|best| best.is_new || !hit.is_new).unwrap_or(hit));
            }
        }
        if !self.fresh.is_empty() {
            self.taken_in.sort_unstable();
        }
        while let Some(carrier) = self.fresh.pop() {
            let owners = self.taken_in.iter().skip(self.taken_in.partition_point(|&(item, _)| item < carrier));
            let owners = owners.take_while(|&&(item, _)| item == carrier).map(|&(_, owner)| owner);
            self.fresh.extend(owners.filter(|&owner| self.carriers.insert(owner)));
        }
        self.taken_in.clear();
        Ok(best)
    }
}
