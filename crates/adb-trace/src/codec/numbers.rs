//! Variable-length integers, and object ids relative to recent ones.

use crate::ObjectId;
use crate::error::Fault;

#[inline]
pub fn put_unsigned(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

#[inline]
pub fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

/// Untrusted bytes, read from the front.
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Fault> {
        self.0.split_off(..count).ok_or_else(ended)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        self.take(N)?.try_into().map_err(Fault::new)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, Fault> {
        self.0.split_off_first().copied().ok_or_else(ended)
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64, Fault> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Fault::new("a number is too long"))
    }

    #[inline]
    pub fn u32(&mut self) -> Result<u32, Fault> {
        Ok(self.unsigned()?.try_into()?)
    }

    pub fn usize(&mut self) -> Result<usize, Fault> {
        Ok(self.unsigned()?.try_into()?)
    }
}

#[cold]
fn ended() -> Fault {
    Fault::new("a record ends early")
}

/// Writes an id so that a loop gives the same bytes on each turn, which is what compresses.
#[derive(Default)]
pub struct IdCodec {
    highest: u64,
    previous: u64,
}

impl IdCodec {
    const ABSOLUTE: u64 = 0;
    const ABOVE_HIGHEST: u64 = 1;
    const BELOW_HIGHEST: u64 = 2;
    const AFTER_PREVIOUS: u64 = 3;
    const NEAR: u64 = 16;

    #[inline]
    pub fn put(&mut self, out: &mut Vec<u8>, ObjectId(id): ObjectId) {
        let (mode, number) = if id > self.highest {
            (Self::ABOVE_HIGHEST, id - self.highest)
        } else if self.highest - id < Self::NEAR {
            (Self::BELOW_HIGHEST, self.highest - id)
        } else if id.wrapping_sub(self.previous) < Self::NEAR {
            (Self::AFTER_PREVIOUS, id - self.previous)
        } else {
            (Self::ABSOLUTE, id)
        };
        put_unsigned(out, number << 2 | mode);
        self.remember(id);
    }

    #[inline]
    pub fn get(&mut self, input: &mut Input<'_>) -> Result<ObjectId, Fault> {
        let coded = input.unsigned()?;
        let number = coded >> 2;
        let id = match coded & 3 {
            Self::ABSOLUTE => number,
            Self::ABOVE_HIGHEST => self.highest.wrapping_add(number),
            Self::BELOW_HIGHEST => self.highest.wrapping_sub(number),
            _ => self.previous.wrapping_add(number),
        };
        self.remember(id);
        Ok(ObjectId(id))
    }

    fn remember(&mut self, id: u64) {
        self.highest = self.highest.max(id);
        self.previous = id;
    }
}

/// The latest large ints. Most ints were passed or returned just before, or count on from one that was.
#[derive(Default)]
pub struct RecentInts {
    ring: [i64; Self::COUNT as usize],
    latest: u8,
}

impl RecentInts {
    pub const COUNT: u8 = 8;

    /// Up to this size an int, or a difference, takes two bytes at most.
    const SMALL: u64 = 127;

    /// The age of the latest one that is near to a large number, and what must be added to it.
    #[inline]
    pub fn find(&self, number: i64) -> Option<(u8, i64)> {
        if number.unsigned_abs() <= Self::SMALL {
            return None;
        }
        let mut differences = (0..Self::COUNT).map(|age| (age, number.wrapping_sub(self.get(age))));
        differences.find(|(_, difference)| difference.unsigned_abs() <= Self::SMALL)
    }

    #[inline]
    pub fn get(&self, age: u8) -> i64 {
        self.ring[usize::from(self.latest.wrapping_sub(age) % Self::COUNT)]
    }

    #[inline]
    pub fn remember(&mut self, number: i64) {
        if number.unsigned_abs() > Self::SMALL {
            self.latest = self.latest.wrapping_add(1);
            self.ring[usize::from(self.latest % Self::COUNT)] = number;
        }
    }
}
