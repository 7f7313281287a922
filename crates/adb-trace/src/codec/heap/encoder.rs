//! Writing heap records.

use std::ops::Range;

use super::recent::IndexedInts;
use super::{Body, Record, record, tag};
use crate::codec::numbers::{IdCodec, put_all, put_unsigned, room_like, zigzag};
use crate::{ClassId, ObjectId, Position, TextKind, Value};

/// Takes the values of a heap record. Exactly as many must be given as the record announced.
#[derive(Default)]
pub struct Values {
    structure: Vec<u8>,
    data: Vec<u8>,
    references: IdCodec,
    ints: IndexedInts,
    has_text: bool,
}

impl Values {
    /// Adds a value.
    #[inline(always)]
    pub fn push(&mut self, value: &Value) {
        match *value {
            Value::Unbound => self.structure.push(tag::UNBOUND),
            Value::None => self.structure.push(tag::NONE),
            Value::Bool(truth) => self.structure.push(if truth { tag::TRUE } else { tag::FALSE }),
            Value::Int(number) => self.push_int(number),
            Value::Float(number) => {
                self.structure.push(tag::FLOAT);
                self.data.extend(number.to_le_bytes());
            }
            Value::Short(kind, ref bytes) => self.push_short(kind, bytes),
            Value::Long(id) => self.push_reference(tag::LONG, id),
            Value::Object(id) => self.push_reference(tag::OBJECT, id),
            Value::Class(class) => {
                self.structure.push(tag::CLASS);
                self.number(class.0.into());
            }
            Value::Opaque { class, address } => {
                self.structure.push(tag::OPAQUE);
                self.number(class.0.into());
                put_unsigned(&mut self.data, address);
            }
        }
    }

    /// Adds a [`Value::Int`] without building one.
    #[inline]
    pub fn push_int(&mut self, number: i64) {
        let (tag, operand) = match self.ints.find(number) {
            Some((age, 0)) => return self.structure.push(tag::SAME_INT + age),
            Some((age, difference)) => (tag::NEAR_INT + age, difference),
            None => (tag::INT, number),
        };
        self.structure.push(tag);
        put_unsigned(&mut self.data, zigzag(operand));
        self.ints.remember(number);
    }

    /// Adds a [`Value::Short`] without building one.
    #[inline]
    pub fn push_short(&mut self, kind: TextKind, bytes: &[u8]) {
        self.structure.push(tag::SHORT + kind as u8);
        self.bytes(bytes);
    }

    #[inline]
    fn push_reference(&mut self, tag: u8, id: ObjectId) {
        put_all(&mut self.structure, [tag.into(), self.references.code(id)]);
    }

    #[inline]
    fn number(&mut self, number: u64) {
        put_unsigned(&mut self.structure, number);
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.data.extend_from_slice(bytes);
        self.has_text = true;
    }
}

/// Which object a record is about, and how many steps of the chunk came before it.
pub type Subject = (ObjectId, u32);

#[derive(Default)]
pub struct HeapEncoder {
    out: Values,
    subjects: IdCodec,
    step: u32,
}

impl HeapEncoder {
    /// An empty one, with room for as much as this one holds.
    pub fn successor(&self) -> Self {
        let [structure, data] = [&self.out.structure, &self.out.data].map(|stream| room_like(stream));
        Self { out: Values { structure, data, ..Values::default() }, ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.out.structure.len() + self.out.data.len()
    }

    pub fn has_text(&self) -> bool {
        self.out.has_text
    }

    #[inline(always)]
    fn record(&mut self, kind: u8, (object, step): Subject, numbers: &[u64]) -> &mut Values {
        let advance = step - std::mem::replace(&mut self.step, step);
        put_all(&mut self.out.structure, [kind.into(), advance.into(), self.subjects.code(object), numbers[0]]);
        numbers[1..].iter().for_each(|&number| self.out.number(number));
        &mut self.out
    }

    #[inline]
    pub fn snapshot(&mut self, subject: Subject, class: ClassId, count: usize) -> &mut Values {
        self.record(record::SNAPSHOT, subject, &[class.0.into(), count as u64])
    }

    pub fn derived(&mut self, subject: Subject, base: ObjectId, shared: usize, count: usize) -> &mut Values {
        self.record(record::DERIVED, subject, &[subject.0.0 - base.0, shared as u64, count as u64])
    }

    #[inline(always)]
    pub fn splice(&mut self, subject: Subject, replaced: Range<usize>, count: usize) -> &mut Values {
        match (replaced.start as u64, replaced.len() as u64, count as u64) {
            (index, 1, 1) => self.record(record::SET, subject, &[index]),
            (start, removed, count) => self.record(record::SPLICE, subject, &[start, removed, count]),
        }
    }

    pub fn text(&mut self, subject: Subject, kind: TextKind, base: Option<ObjectId>, tail: &[u8]) {
        let distance = base.map_or(0, |base| subject.0.0 - base.0);
        self.record(record::TEXT, subject, &[kind as u64, distance]).bytes(tail);
    }

    pub fn blob(&mut self, subject: Subject, kind: TextKind, hash: &[u8; 32], cut_from: Option<u64>) {
        self.record(record::BLOB, subject, &[kind as u64, cut_from.unwrap_or(0)]).data.extend(hash);
    }

    pub fn doubt(&mut self, subject: Subject, length: u64) {
        self.record(record::DOUBT, subject, &[length]);
    }

    /// Adds a record that was decoded, with its own values.
    pub(super) fn copy(&mut self, record: &Record, values: &[Value], first_position: Position) {
        let subject = (record.object, (record.position - first_position) as u32);
        let out = match record.body {
            Body::Snapshot { class, .. } => self.snapshot(subject, class, values.len()),
            Body::Derived { base, shared, .. } => self.derived(subject, base, shared as usize, values.len()),
            Body::Splice { start, removed, .. } => {
                self.splice(subject, start as usize..start as usize + removed as usize, values.len())
            }
            Body::Text { kind, base, ref tail } => return self.text(subject, kind, base, tail),
            Body::Blob { kind, ref hash, cut_from } => return self.blob(subject, kind, hash, cut_from),
            Body::Doubt { since } => return self.doubt(subject, record.position - since),
        };
        values.iter().for_each(|value| out.push(value));
    }

    pub fn finish(self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len() + 10);
        put_unsigned(&mut bytes, self.out.structure.len() as u64);
        bytes.extend(self.out.structure);
        bytes.extend(self.out.data);
        bytes
    }
}
