//! Variable-length integers, and object ids relative to recent ones.

use crate::ObjectId;
use crate::error::Fault;

#[inline(always)]
pub fn put_unsigned(out: &mut Vec<u8>, number: u64) {
    match number {
        ..0x80 => out.push(number as u8),
        0x80..0x1000_0000 => put_within_word(out, number as u32),
        _ => put_bytewise(out, number),
    }
}

/// Spreads 28 bits over four bytes at once, as a loop would branch on the data.
#[inline(always)]
fn put_within_word(out: &mut Vec<u8>, number: u32) {
    let halves = number & 0x3fff | (number & 0xfff_c000) << 2;
    let spread = halves & 0x007f_007f | (halves & 0x3f80_3f80) << 1;
    let unused = (spread | 1).leading_zeros() / 8;
    let end = out.len() + 4 - unused as usize;
    out.extend((spread | 0x0080_8080 >> (8 * unused)).to_le_bytes());
    out.truncate(end);
}

#[inline(never)]
fn put_bytewise(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Like [`put_unsigned`] for each, but in one store if all are small.
#[inline(always)]
pub fn put_all<const N: usize>(out: &mut Vec<u8>, numbers: [u64; N]) {
    if numbers.iter().fold(0, |all, number| all | number) < 0x80 {
        out.extend(numbers.map(|number| number as u8));
    } else {
        for number in numbers {
            put_unsigned(out, number);
        }
    }
}

/// Room for the stream that follows another. Growing it would copy it several times.
pub fn room_like(stream: &[u8]) -> Vec<u8> {
    Vec::with_capacity((stream.len() + stream.len() / 8).min(1 << 20))
}

#[inline]
pub fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
}

pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

/// Untrusted bytes, read from the front.
#[derive(Default)]
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    #[inline]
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

    #[inline(always)]
    pub fn unsigned(&mut self) -> Result<u64, Fault> {
        match *self.0 {
            [only @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Ok(only.into())
            }
            _ => self.long_unsigned(),
        }
    }

    fn long_unsigned(&mut self) -> Result<u64, Fault> {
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

    #[inline]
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

    /// The number that stands for an id.
    #[inline]
    pub fn code(&mut self, ObjectId(id): ObjectId) -> u64 {
        let (mode, number) = if id > self.highest {
            (Self::ABOVE_HIGHEST, id - self.highest)
        } else if self.highest - id < Self::NEAR {
            (Self::BELOW_HIGHEST, self.highest - id)
        } else if id.wrapping_sub(self.previous) < Self::NEAR {
            (Self::AFTER_PREVIOUS, id - self.previous)
        } else {
            (Self::ABSOLUTE, id)
        };
        self.remember(id);
        number << 2 | mode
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

    #[inline]
    fn remember(&mut self, id: u64) {
        self.highest = self.highest.max(id);
        self.previous = id;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_written_as_bytewise<const N: usize>(numbers: [u64; N]) {
        let (mut quick, mut bytewise) = (vec![7], vec![7]);
        put_all(&mut quick, numbers);
        numbers.iter().for_each(|&number| put_bytewise(&mut bytewise, number));
        assert_eq!(quick, bytewise, "{numbers:?}");
    }

    #[test]
    fn numbers_are_the_same_bytes_at_every_width() {
        let edges = || (0..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits]).chain([u64::MAX]);
        for (a, b) in edges().flat_map(|a| edges().map(move |b| (a, b))) {
            is_written_as_bytewise([a ^ b]);
            is_written_as_bytewise([a, b]);
            is_written_as_bytewise([a, b, a]);
            is_written_as_bytewise([a, a, b, b]);
        }
    }
}
