//! The heap of a copy.
//!
//! An object enters it when something that is kept first refers to it, as it is then, and without its past. Its changes
//! at dropped positions are merged into one at the next kept position, until which it is uncertain.

use std::collections::{BTreeMap, VecDeque};
use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Copier;
use crate::codec::heap::{Body, Record};
use crate::*;

/// A list that repeats this much of an earlier one is stored as derived from it, so many times in a row at most.
const LEAST_SHARED: usize = 4;
const MOST_DERIVATIONS: u8 = 32;

/// All keys are the original's ids.
#[derive(Default)]
pub struct Objects {
    copies: FxHashMap<ObjectId, Twin>,
    /// Those that have an id in the copy, and no record yet.
    awaited: VecDeque<ObjectId>,
    stale: BTreeMap<ObjectId, Stale>,
    /// The variables of modules and classes, if some are to be left out.
    scopes: FxHashSet<ObjectId>,
    /// The latest list that begins with a value, by the value's hash.
    lists: FxHashMap<u64, ObjectId>,
}

#[derive(Clone, Copy)]
struct Twin {
    id: ObjectId,
    /// Its first position, whose changes its first record includes.
    birth: Position,
    length: usize,
    derivations: u8,
}

/// How an object of the copy lags behind the original.
struct Stale {
    /// The position of the first change that it lacks.
    since: Option<Position>,
    /// How many values at each end no change has touched.
    head: usize,
    tail: usize,
    /// How many values the original has by now.
    length: usize,
    needs_keyframe: bool,
}

impl Objects {
    pub fn id(&self, original: ObjectId) -> Option<ObjectId> {
        self.copies.get(&original).map(|copy| copy.id)
    }

    fn stale(&mut self, original: ObjectId, length: usize) -> &mut Stale {
        let fresh = Stale { since: None, head: length, tail: length, length, needs_keyframe: false };
        self.stale.entry(original).or_insert(fresh)
    }

    fn update(&mut self, original: ObjectId, change: impl FnOnce(&mut Twin)) {
        self.copies.get_mut(&original).map(change);
    }
}

impl Copier<'_> {
    /// The object is written by the next [`catch_up`](Self::catch_up).
    pub fn object(&mut self, original: ObjectId) -> ObjectId {
        let Objects { copies, awaited, .. } = &mut self.objects;
        let copy = copies.entry(original).or_insert_with(|| {
            awaited.push_back(original);
            Twin { id: self.log.new_object(), birth: self.log.position(), length: 0, derivations: 0 }
        });
        copy.id
    }

    /// The same for the variables of a module or a class.
    pub fn scope(&mut self, original: ObjectId) -> ObjectId {
        self.objects.scopes.extend((!self.selection.is_whole()).then_some(original));
        self.object(original)
    }

    /// Takes in a record of the original that holds from the next position on, which may or may not be kept.
    pub fn follow(&mut self, record: &Record, values: &[Value], is_kept: bool) -> Result<()> {
        let (original, position) = (record.object, self.log.position());
        let Some(&copy) = self.objects.copies.get(&original) else {
            let is_new = matches!(record.body, Body::Snapshot { .. } | Body::Derived { .. });
            if is_new && is_kept && self.selection.is_whole() {
                self.object(original);
            }
            return Ok(());
        };
        match record.body {
            Body::Doubt { since } => self.log.doubt(copy.id, since),
            _ if copy.birth == position => {}
            Body::Splice { start, removed, .. } => {
                let replaced = start as usize..start as usize + removed as usize;
                let Objects { stale, scopes, .. } = &self.objects;
                if is_kept && !stale.contains_key(&original) && !scopes.contains(&original) {
                    let values = values.iter().map(|value| self.value_in(original, value));
                    let values = values.collect::<Result<Vec<_>>>()?;
                    self.splice(original, copy, replaced, &values);
                } else {
                    let stale = self.objects.stale(original, copy.length);
                    let after = stale.length.saturating_sub(replaced.end);
                    (stale.head, stale.tail) = (stale.head.min(replaced.start), stale.tail.min(after));
                    stale.length = replaced.start + values.len() + after;
                    stale.since.get_or_insert(position);
                }
            }
            Body::Snapshot { .. } => self.objects.stale(original, copy.length).needs_keyframe = true,
            Body::Derived { .. } | Body::Text { .. } | Body::Blob { .. } => {}
        }
        Ok(())
    }

    /// Makes every object of the copy what the original's is at the next position.
    pub fn catch_up(&mut self) -> Result<()> {
        while let Some((original, stale)) = self.objects.stale.pop_first() {
            self.refresh(original, &stale)?;
        }
        while let Some(original) = self.objects.awaited.pop_front() {
            self.introduce(original)?;
        }
        Ok(())
    }

    /// No kept position follows, so what lags stays uncertain.
    pub fn abandon_stale_objects(&mut self) {
        for (original, stale) in &self.objects.stale {
            stale.since.into_iter().for_each(|since| self.log.doubt_for_good(self.objects.copies[original].id, since));
        }
    }

    fn refresh(&mut self, original: ObjectId, stale: &Stale) -> Result<()> {
        let (copy, object) = (self.objects.copies[&original], self.trace.object(original, self.log.position())?);
        if let Some(since) = stale.since {
            let changed = |length: usize| stale.head..length.saturating_sub(stale.tail).max(stale.head);
            let values = self.values(original, &object, changed(object.values.len()))?;
            self.splice(original, copy, changed(copy.length), &values);
            self.log.doubt(copy.id, since);
        }
        if stale.needs_keyframe { self.snapshot(original, &object) } else { Ok(()) }
    }

    fn introduce(&mut self, original: ObjectId) -> Result<()> {
        let (id, object) = (self.objects.copies[&original].id, self.trace.object(original, self.log.position())?);
        self.trace.long_doubts(original).for_each(|interval| self.log.doubt_during(id, interval));
        let Some((base, shared)) = self.earlier_list(original, &object)? else {
            return self.snapshot(original, &object);
        };
        let values = self.values(original, &object, shared..object.values.len())?;
        write(self.log.derived(id, base.id, shared, values.len()), &values);
        self.objects.update(original, |it| (it.length, it.derivations) = (object.values.len(), base.derivations + 1));
        Ok(())
    }

    /// A list of the copy that this one begins with, and how many values they share. The original's own base may be
    /// one that is dropped.
    fn earlier_list(&mut self, original: ObjectId, list: &Object) -> Result<Option<(Twin, usize)>> {
        if list.values.len() < LEAST_SHARED || self.trace.class(list.class)?.kind != Kind::List {
            return Ok(None);
        }
        let key = match list.values[0] {
            Value::Object(id) | Value::Long(id) => FxBuildHasher.hash_one(id),
            Value::Short(_, ref text) => FxBuildHasher.hash_one(text),
            Value::Int(number) => FxBuildHasher.hash_one(number),
            Value::Float(number) => FxBuildHasher.hash_one(number.to_bits()),
            _ => 0,
        };
        let Some(earlier) = self.objects.lists.insert(key, original) else { return Ok(None) };
        let (copy, base) = (self.objects.copies[&earlier], self.trace.object(earlier, self.log.position())?);
        let shared = base.values.iter().zip(list.values.iter()).take_while(|(old, new)| is_same(old, new)).count();
        let is_of_use = shared >= LEAST_SHARED && base.class == list.class && copy.derivations < MOST_DERIVATIONS;
        let has_secrets = self.secrets.are_in(earlier) || self.secrets.are_in(original);
        Ok((is_of_use && !has_secrets).then_some((copy, shared)))
    }

    fn snapshot(&mut self, original: ObjectId, object: &Object) -> Result<()> {
        let (class, values) = (self.class(object.class)?, self.values(original, object, 0..object.values.len())?);
        write(self.log.snapshot(self.objects.copies[&original].id, class, values.len()), &values);
        self.objects.update(original, |copy| copy.length = values.len());
        Ok(())
    }

    fn splice(&mut self, original: ObjectId, copy: Twin, replaced: Range<usize>, values: &[Value]) {
        let length = (copy.length + values.len()).saturating_sub(replaced.len());
        write(self.log.splice(copy.id, replaced, values.len()), values);
        self.objects.update(original, |copy| copy.length = length);
    }

    /// Some of an object's values, as the copy has them.
    fn values(&mut self, owner: ObjectId, object: &Object, range: Range<usize>) -> Result<Vec<Value>> {
        let (all, is_frame) = (&object.values, object.class == ClassId::FRAME);
        let values = all.get(range.clone()).ok_or_else(|| self.trace.damaged("a change lies outside its object"))?;
        let (fields, is_scope) = (self.trace.class(object.class)?.fields.len(), self.objects.scopes.contains(&owner));
        let is_global = |index: usize| is_scope && index > fields && (index - fields) % 2 == 1;
        let copy = |(index, value): (usize, &Value)| match *value {
            Value::Int(code) if is_frame && index == 0 => Ok(Value::Int(self.code(CodeId(code as u32))?.0.into())),
            Value::Object(id) if is_frame && Frame::SCOPES.contains(&index) => Ok(Value::Object(self.scope(id))),
            _ if is_global(index) && !self.selection.keeps_global(&all[index - 1], value) => Ok(self.dropped_value()),
            _ => self.value_in(owner, value),
        };
        range.zip(values).map(copy).collect()
    }

    fn value_in(&mut self, owner: ObjectId, value: &Value) -> Result<Value> {
        self.secrets.stand_in(owner, value, &mut self.log).map_or_else(|| self.value(value), Ok)
    }
}

fn write(record: &mut Values, values: &[Value]) {
    values.iter().for_each(|value| record.push(value));
}

/// Unlike `==`, this tells `0.0` from `-0.0`.
fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Float(left), Value::Float(right)) => left.to_bits() == right.to_bits(),
        _ => left == right,
    }
}
