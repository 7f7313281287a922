//! A fuzzer's bytes, read as edits of a sound trace. A short input so gives a trace that is nearly sound.

use rmpv::Value;

/// Numbers at which arithmetic goes wrong.
const EXTREMES: [u64; 8] = [0, 8193, 1 << 16, (1 << 31) - 1, (1 << 32) - 1, (1 << 63) - 1, 1 << 63, u64::MAX];

#[derive(Clone, Copy)]
pub struct Edit {
    part: usize,
    how: u8,
    place: usize,
    operand: [u8; 2],
}

impl Edit {
    pub fn all(input: &[u8]) -> impl Iterator<Item = Self> {
        input.as_chunks().0.iter().map(|&[part, how, low, high, first, second]| Self {
            part: part.into(),
            how,
            place: u16::from_le_bytes([low, high]).into(),
            operand: [first, second],
        })
    }

    pub fn apply_to_one_of(self, mut parts: Vec<&mut Value>) {
        let part = parts.swap_remove(self.part % parts.len());
        if let Value::Binary(bytes) = part {
            return self.apply_to_bytes(bytes);
        }
        let count = size(part);
        let other = node(part, self.number() % count).clone();
        let small = self.operand[0];
        match (node(part, self.place % count), self.how % 8) {
            (target, 0) => *target = other,
            (Value::Array(items), 1) => items.truncate(small.into()),
            (Value::Array(items), 2) => items.extend(items.get(usize::from(small)).cloned()),
            (Value::Array(items), _) => items.reverse(),
            (Value::Binary(bytes), _) => Self { place: self.part, ..self }.apply_to_bytes(bytes),
            (target, 1) => *target = Value::Nil,
            (target @ Value::String(_), 2) => *target = String::from_utf8_lossy(&self.operand).into(),
            // Another word of the same part is the likeliest to be a valid kind or name.
            (target @ Value::String(_), _) if other.is_str() => *target = other,
            (target, 2) => *target = self.extreme().into(),
            (target, 3) => *target = self.extreme().cast_signed().into(),
            (target, 4) => *target = small.into(),
            (target, _) => {
                let nudged = |number: u64| number.wrapping_add(u64::from(small % 8)).wrapping_sub(4);
                *target = target.as_u64().map_or_else(|| target.clone(), |number| nudged(number).into());
            }
        }
    }

    pub fn apply_to_bytes(self, bytes: &mut Vec<u8>) {
        let Some(at) = self.place.checked_rem(bytes.len()) else { return bytes.push(self.operand[0]) };
        match self.how % 16 {
            0 => bytes.truncate(at),
            1 => _ = bytes.remove(at),
            2 => bytes.insert(at, self.operand[0]),
            3 => _ = bytes.splice(at..=at, leb128(self.extreme())),
            4 => {
                let from = self.number() % bytes.len();
                let length = (8 * self.part).min(bytes.len() - from.max(at));
                bytes.copy_within(from..from + length, at);
            }
            5..8 => bytes[at] ^= 1 << (self.operand[0] % 8),
            8..12 => bytes[at] = bytes[at].wrapping_add(self.operand[0] % 16).wrapping_sub(8),
            _ => bytes[at] = self.operand[0],
        }
    }

    fn number(self) -> usize {
        u16::from_le_bytes(self.operand).into()
    }

    fn extreme(self) -> u64 {
        EXTREMES[self.number() % EXTREMES.len()]
    }
}

/// A number as the steps and the heap hold it.
pub fn leb128(number: u64) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], leb128(number >> 7)].concat(),
    }
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Map(entries) => entries.iter_mut().map(|(_, value)| value).collect(),
        _ => Vec::new(),
    }
}

fn size(value: &mut Value) -> usize {
    1 + children(value).into_iter().map(size).sum::<usize>()
}

/// A value's part by its index in a walk that has the value itself at 0.
fn node(value: &mut Value, index: usize) -> &mut Value {
    let Some(mut rest) = index.checked_sub(1) else { return value };
    for child in children(value) {
        match rest.checked_sub(size(child)) {
            Some(later) => rest = later,
            None => return node(child, rest),
        }
    }
    unreachable!("the index is below the value's size")
}
