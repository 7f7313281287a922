//! A chunk's heap records.
//!
//! Structure and data go to separate streams, because structure repeats and data does not.

use std::ops::Range;

use super::numbers::{IdCodec, Input, RecentInts, put_all, put_unsigned, room_like, unzigzag, zigzag};
use crate::error::Fault;
use crate::store::limits;
use crate::{Bytes, ClassId, ObjectId, Position, TextKind, Value};

mod record {
    pub const SNAPSHOT: u8 = 0;
    pub const DERIVED: u8 = 1;
    pub const SPLICE: u8 = 2;
    pub const TEXT: u8 = 3;
    pub const BLOB: u8 = 4;
    pub const DOUBT: u8 = 5;
    /// A splice of one value for one.
    pub const SET: u8 = 6;
}

mod tag {
    pub const UNBOUND: u8 = 0;
    pub const NONE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const INT: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const LONG: u8 = 6;
    pub const OBJECT: u8 = 7;
    pub const CLASS: u8 = 8;
    pub const OPAQUE: u8 = 9;
    /// Plus the kind of text.
    pub const SHORT: u8 = 10;
    /// These two are plus the age of a recent `int`.
    pub const SAME_INT: u8 = 16;
    pub const NEAR_INT: u8 = SAME_INT + super::RecentInts::COUNT;
    pub const END: u8 = NEAR_INT + super::RecentInts::COUNT;
}

/// Takes the values of a heap record. Exactly as many must be given as the record announced.
#[derive(Default)]
pub struct Values {
    structure: Vec<u8>,
    data: Vec<u8>,
    references: IdCodec,
    ints: RecentInts,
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
        put_all(&mut self.data, [zigzag(operand)]);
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

    pub fn finish(self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.len() + 10);
        put_unsigned(&mut bytes, self.out.structure.len() as u64);
        bytes.extend(self.out.structure);
        bytes.extend(self.out.data);
        bytes
    }
}

/// A fact about one object that holds from `position` on.
pub struct Record {
    pub object: ObjectId,
    pub position: Position,
    pub body: Body,
}

/// The ranges named `values` index [`Records::values`].
pub enum Body {
    Snapshot { class: ClassId, values: Range<u32> },
    Derived { base: ObjectId, shared: u32, values: Range<u32> },
    Splice { start: u32, removed: u32, values: Range<u32> },
    Text { kind: TextKind, base: Option<ObjectId>, tail: Bytes },
    Blob { kind: TextKind, hash: Box<[u8; 32]>, cut_from: Option<u64> },
    Doubt { since: Position },
}

pub struct Records {
    pub records: Vec<Record>,
    pub values: Vec<Value>,
}

pub fn decode(bytes: &[u8], first_position: Position) -> Result<Records, Fault> {
    let mut data = Input(bytes);
    let length = data.usize()?;
    let structure = Input(data.take(length)?);
    // What a hot loop needs. A forged length gets no more than a full chunk's room.
    let room = (length / 4).min(1 << 16);
    let ((references, ints), values) = (Default::default(), Vec::with_capacity(room + room / 2));
    let mut decoder = Decoder { structure, data, references, ints, values };
    let (mut records, mut subjects, mut position) = (Vec::with_capacity(room), IdCodec::default(), first_position);
    while let Ok(kind) = decoder.structure.byte() {
        limits::RECORDS.check(records.len() + 1)?;
        position = position.saturating_add(decoder.structure.unsigned()?);
        let object = subjects.get(&mut decoder.structure)?;
        records.push(Record { object, position, body: decoder.body(kind, object, position)? });
    }
    Ok(Records { records, values: decoder.values })
}

struct Decoder<'a> {
    structure: Input<'a>,
    data: Input<'a>,
    references: IdCodec,
    ints: RecentInts,
    values: Vec<Value>,
}

impl Decoder<'_> {
    #[inline]
    fn body(&mut self, kind: u8, object: ObjectId, position: Position) -> Result<Body, Fault> {
        Ok(match kind {
            record::SNAPSHOT => Body::Snapshot { class: ClassId(self.structure.u32()?), values: self.values()? },
            record::DERIVED => Body::Derived {
                base: self.base(object)?.ok_or_else(|| Fault::new("an object is derived from itself"))?,
                shared: self.structure.u32()?,
                values: self.values()?,
            },
            record::SPLICE => {
                Body::Splice { start: self.structure.u32()?, removed: self.structure.u32()?, values: self.values()? }
            }
            record::SET => Body::Splice { start: self.structure.u32()?, removed: 1, values: self.so_many_values(1)? },
            record::TEXT => {
                Body::Text { kind: text_kind(self.structure.byte()?)?, base: self.base(object)?, tail: self.bytes()? }
            }
            record::BLOB => Body::Blob {
                kind: text_kind(self.structure.byte()?)?,
                cut_from: Some(self.structure.unsigned()?).filter(|&length| length > 0),
                hash: Box::new(self.data.array()?),
            },
            record::DOUBT => Body::Doubt { since: position.saturating_sub(self.structure.unsigned()?) },
            _ => return Err(Fault::unknown("heap record")),
        })
    }

    /// A base always has a lower id, so a chain of them ends.
    fn base(&mut self, object: ObjectId) -> Result<Option<ObjectId>, Fault> {
        let distance = self.structure.unsigned()?;
        Ok((distance > 0).then(|| ObjectId(object.0.saturating_sub(distance))).filter(|&base| base < object))
    }

    fn bytes(&mut self) -> Result<Bytes, Fault> {
        Ok(self.data.take(self.structure.usize()?)?.into())
    }

    fn values(&mut self) -> Result<Range<u32>, Fault> {
        let count = self.structure.u32()?;
        self.so_many_values(count as usize)
    }

    #[inline(always)]
    fn so_many_values(&mut self, count: usize) -> Result<Range<u32>, Fault> {
        let start = self.values.len();
        limits::VALUES.check(start + count)?;
        // Each value takes a byte at least.
        self.values.reserve(count.min(self.structure.0.len()));
        for _ in 0..count {
            self.add_value()?;
        }
        Ok(start.try_into()?..self.values.len().try_into()?)
    }

    #[inline(always)]
    fn int_from(&mut self, base: i64) -> Result<i64, Fault> {
        let number = base.wrapping_add(unzigzag(self.data.unsigned()?));
        self.ints.remember(number);
        Ok(number)
    }

    /// Ints are built in their place, since moving a value that has just been written stalls the processor.
    #[inline(always)]
    fn add_value(&mut self) -> Result<(), Fault> {
        let number = match self.structure.byte()? {
            tag::INT => self.int_from(0)?,
            same @ tag::SAME_INT..tag::NEAR_INT => self.ints.get(same - tag::SAME_INT),
            near @ tag::NEAR_INT..tag::END => self.int_from(self.ints.get(near - tag::NEAR_INT))?,
            other => return self.add_other_value(other),
        };
        self.values.extend(std::iter::once_with(|| Value::Int(number)));
        Ok(())
    }

    fn add_other_value(&mut self, tag: u8) -> Result<(), Fault> {
        let value = match tag {
            tag::UNBOUND => Value::Unbound,
            tag::NONE => Value::None,
            tag::FALSE => Value::Bool(false),
            tag::TRUE => Value::Bool(true),
            tag::FLOAT => Value::Float(f64::from_le_bytes(self.data.array()?)),
            tag::LONG => Value::Long(self.references.get(&mut self.structure)?),
            tag::OBJECT => Value::Object(self.references.get(&mut self.structure)?),
            tag::CLASS => Value::Class(ClassId(self.structure.u32()?)),
            tag::OPAQUE => Value::Opaque { class: ClassId(self.structure.u32()?), address: self.data.unsigned()? },
            short => Value::Short(text_kind(short - tag::SHORT)?, self.bytes()?),
        };
        self.values.push(value);
        Ok(())
    }
}

fn text_kind(number: u8) -> Result<TextKind, Fault> {
    TextKind::from_repr(number).ok_or_else(|| Fault::unknown("value"))
}
