//! Reading heap records, which may be forged.

use std::ops::Range;

use super::recent::RecentInts;
use super::{Body, Record, record, tag};
use crate::codec::numbers::{IdCodec, Input, unzigzag};
use crate::error::Fault;
use crate::store::limits;
use crate::{ClassId, ObjectId, Position, TextKind, Value};

#[derive(Default)]
pub struct Decoder<'a> {
    structure: Input<'a>,
    data: Input<'a>,
    subjects: IdCodec,
    references: IdCodec,
    ints: RecentInts,
    position: Position,
    /// How many have been read.
    pub records: usize,
    /// Those of the records that have been read, but for the first `dropped`.
    pub values: Vec<Value>,
    dropped: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8], first_position: Position) -> Result<Self, Fault> {
        let mut data = Input(bytes);
        let length = data.usize()?;
        let structure = Input(data.take(length)?);
        Ok(Self { structure, data, position: first_position, ..Self::default() })
    }

    pub fn structure_left(&self) -> usize {
        self.structure.0.len()
    }

    #[inline(always)]
    pub fn next_record(&mut self) -> Result<Option<Record>, Fault> {
        let Ok(kind) = self.structure.byte() else { return Ok(None) };
        self.records += 1;
        limits::RECORDS.check(self.records)?;
        self.position = self.position.saturating_add(self.structure.unsigned()?);
        let (object, position) = (self.subjects.get(&mut self.structure)?, self.position);
        Ok(Some(Record { object, position, body: self.body(kind, object, position)? }))
    }

    /// The ranges of later records still count them.
    #[inline]
    pub fn drop_values(&mut self) {
        self.dropped += self.values.len();
        self.values.clear();
    }

    #[inline(always)]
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
            record::TEXT => Body::Text {
                kind: text_kind(self.structure.byte()?)?,
                base: self.base(object)?,
                tail: self.bytes()?.into(),
            },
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

    #[inline]
    fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        self.data.take(self.structure.usize()?)
    }

    fn values(&mut self) -> Result<Range<u32>, Fault> {
        let count = self.structure.u32()?;
        self.so_many_values(count as usize)
    }

    #[inline(always)]
    fn so_many_values(&mut self, count: usize) -> Result<Range<u32>, Fault> {
        let start = self.dropped + self.values.len();
        limits::VALUES.check(start + count)?;
        // Each value takes a byte at least.
        self.values.reserve(count.min(self.structure.0.len()));
        for _ in 0..count {
            self.add_value()?;
        }
        Ok(start.try_into()?..(start + count).try_into()?)
    }

    #[inline(always)]
    fn int_from(&mut self, base: i64) -> Result<i64, Fault> {
        let number = base.wrapping_add(unzigzag(self.data.unsigned()?));
        self.ints.remember(number);
        Ok(number)
    }

    /// Ints and texts are built in their place, since moving a value that has just been written stalls the processor.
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
            short => {
                let (kind, bytes) = (text_kind(short - tag::SHORT)?, self.bytes()?);
                self.values.extend(std::iter::once_with(|| Value::Short(kind, bytes.into())));
                return Ok(());
            }
        };
        self.values.push(value);
        Ok(())
    }
}

fn text_kind(number: u8) -> Result<TextKind, Fault> {
    TextKind::from_repr(number).ok_or_else(|| Fault::unknown("value"))
}
