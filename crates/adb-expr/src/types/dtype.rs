//! How the elements of a NumPy array or an `array.array` are packed.

use super::complex::Complex;
use crate::{Datum, Text, text};

/// A type in NumPy's notation, such as `<f8`.
#[derive(Clone)]
pub(crate) struct DType {
    pub notation: String,
    /// The letter for its family.
    pub family: u8,
    /// The bytes in one element, or 0 if its elements cannot be read.
    pub size: usize,
    big_endian: bool,
}

impl DType {
    pub fn parse(notation: &str) -> Self {
        let family = notation.as_bytes().get(1).copied().unwrap_or_default();
        let count = notation.get(2..).and_then(|count| count.parse::<u32>().ok());
        let size = match (family, count.unwrap_or(0) as usize) {
            (b'b', size @ 1)
            | (b'i' | b'u', size @ (1 | 2 | 4 | 8))
            | (b'f', size @ (2 | 4 | 8))
            | (b'c', size @ (8 | 16))
            | (b'S', size) => size,
            (b'U', characters) => characters * 4,
            _ => 0,
        };
        Self { notation: notation.into(), family, size, big_endian: notation.starts_with('>') }
    }

    /// Its name, such as `float64`, if it has one.
    pub fn name(&self) -> Option<String> {
        let family = match self.family {
            b'O' => return Some("object".into()),
            _ if self.size == 0 || self.big_endian => return None,
            b'b' => return Some("bool".into()),
            b'i' => "int",
            b'u' => "uint",
            b'f' => "float",
            b'c' => "complex",
            _ => return None,
        };
        Some(format!("{family}{}", self.size * 8))
    }

    /// The name of its scalars' class.
    pub fn scalar_name(&self) -> String {
        match self.family {
            b'U' => "str_".into(),
            b'S' => "bytes_".into(),
            _ => {
                let native = Self { big_endian: false, ..self.clone() };
                native.name().unwrap_or_else(|| "generic".into())
            }
        }
    }

    pub fn repr(&self) -> String {
        let name = self.name().filter(|_| self.family != b'O');
        format!("dtype('{}')", name.as_deref().unwrap_or(self.notation.trim_start_matches('|')))
    }

    /// The Python value of an element, whose bytes are [`size`](Self::size) many.
    pub fn decode(&self, element: &[u8]) -> Datum {
        match self.family {
            b'b' => Datum::Bool(self.word(element) != 0),
            b'u' => Datum::wide(self.word(element)),
            b'i' => {
                let spare = 64 - 8 * element.len();
                Datum::Int((self.word(element) << spare).cast_signed() >> spare)
            }
            b'f' => Datum::Float(self.float(element)),
            b'c' => {
                let (real, imag) = element.split_at(element.len() / 2);
                Complex { real: self.float(real), imag: self.float(imag) }.into()
            }
            b'U' => {
                let mut bytes = Vec::new();
                element.chunks(4).for_each(|code| text::encode(self.word(code) as u32, &mut bytes));
                Datum::Str(unpadded(&bytes))
            }
            _ => Datum::Bytes(unpadded(element)),
        }
    }

    pub fn word(&self, bytes: &[u8]) -> u64 {
        let append = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
        if self.big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) }
    }

    fn float(&self, bytes: &[u8]) -> f64 {
        let bits = self.word(bytes);
        match bytes.len() {
            2 => half(bits as u16),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

fn half(bits: u16) -> f64 {
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match i32::from(bits >> 10 & 0x1f) {
        0 => fraction * 2.0_f64.powi(-24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1024.0 + fraction) * 2.0_f64.powi(exponent - 25),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

fn unpadded(bytes: &[u8]) -> Text {
    Text::whole(&bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)])
}
