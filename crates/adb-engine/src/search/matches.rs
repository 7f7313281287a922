//! Which texts and objects of the heap have a match, as far as the records read so far tell.

use adb_trace::{Addition, Bytes, ClassId, Frame, Object, ObjectId, Position, Trace, Value};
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
    seen: FxHashSet<Identity>,
    owned: FxHashSet<(ObjectId, Identity)>,
    /// The objects that may lead to a match. One that took a match in after it was itself taken in is missed.
    carriers: FxHashSet<ObjectId>,
    /// The carriers that are new at this position, and each object that was taken in at it, with its owner.
    fresh: Vec<ObjectId>,
    taken_in: Vec<(ObjectId, ObjectId)>,
    hit: Option<Hit>,
    /// Whether only the beginning of some text could be searched.
    pub has_cut_texts: bool,
}

impl<'a> Matches<'a> {
    pub fn new(trace: &'a Trace, pattern: &'a Pattern) -> Self {
        let (texts, ends, seen, owned, carriers, fresh, taken_in, hit, has_cut_texts) = Default::default();
        Self { trace, pattern, texts, ends, seen, owned, carriers, fresh, taken_in, hit, has_cut_texts }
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

    pub fn add(&mut self, position: Position, object: ObjectId, addition: Addition<'_>) -> Result<()> {
        match addition {
            Addition::Text(text) => {
                self.has_cut_texts |= text.cut_from.is_some();
                self.texts.extend(self.pattern.is_in_text(text.kind, &text.bytes).then_some((object, object)));
            }
            Addition::Continuation { base, tail } => self.add_continuation(object, base, tail)?,
            Addition::Values { base, start, values } => {
                base.into_iter().for_each(|base| self.take_in(base, object));
                for (offset, value) in values.iter().enumerate() {
                    let before = offset.checked_sub(1).and_then(|offset| values.get(offset));
                    if let Value::Object(item) = value {
                        self.take_in(*item, object);
                    } else if let Some(identity) = self.identity(value)
                        && !self.is_bookkeeping(position, object, start + offset, before)?
                    {
                        self.own(object, value, identity)?;
                    }
                }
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

    /// Whether an object's value at an index is none of the program's data: one of the numbers that a frame begins
    /// with, or what Python notes of a module. `before` is the value before it, if the record has that.
    fn is_bookkeeping(&self, position: Position, id: ObjectId, index: usize, before: Option<&Value>) -> Result<bool> {
        const NOTES: [&[u8]; 4] = [b"__doc__", b"__file__", b"__cached__", b"__name__"];
        let is_note = |key: Option<&Value>| matches!(key, Some(Value::Short(_, key)) if NOTES.contains(&&**key));
        if before.is_some() && index >= Frame::RESULT {
            return Ok(is_note(before));
        }
        let Object { class, values } = self.trace.object(id, position)?;
        Ok(if class == ClassId::FRAME { index < Frame::RESULT } else { is_note(values.get(index.wrapping_sub(1))) })
    }

    fn own(&mut self, owner: ObjectId, value: &Value, identity: Identity) -> Result<()> {
        self.trace.spend(size_of::<Hit>())?;
        self.carry(owner);
        if self.owned.insert((owner, identity)) {
            let hit = Hit { owner, value: value.clone(), is_new: self.is_new(value) };
            if self.hit.as_ref().is_none_or(|earlier| hit.is_new && !earlier.is_new) {
                self.hit = Some(hit);
            }
        }
        Ok(())
    }

    fn take_in(&mut self, item: ObjectId, owner: ObjectId) {
        if self.is_carrier(item) { self.carry(owner) } else { self.taken_in.push((item, owner)) }
    }

    fn carry(&mut self, object: ObjectId) {
        self.fresh.extend(self.carriers.insert(object).then_some(object));
    }

    /// Ends a position, at which an owner may have been recorded before its items, and gives its best hit.
    pub fn settle(&mut self) -> Option<Hit> {
        let mut taken_in = std::mem::take(&mut self.taken_in);
        if !self.fresh.is_empty() {
            taken_in.sort_unstable();
        }
        while let Some(carrier) = self.fresh.pop() {
            let owners = taken_in.iter().skip(taken_in.partition_point(|&(item, _)| item < carrier));
            owners.take_while(|&&(item, _)| item == carrier).for_each(|&(_, owner)| self.carry(owner));
        }
        self.hit.take()
    }
}
