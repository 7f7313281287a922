//! The standard library's `array.array`.

use super::dtype::DType;
use super::slice::Selection;
use crate::view::View;
use crate::{Datum, Result, Text, text};

pub(crate) struct Array {
    pub typecode: String,
    dtype: DType,
    bytes: Text,
}

impl Array {
    pub fn of(view: &View) -> Result<Self> {
        let typecode = view.string("typecode")?;
        let family = match typecode.as_str() {
            "b" | "h" | "i" | "l" | "q" => 'i',
            "f" | "d" => 'f',
            _ => 'u',
        };
        let dtype = DType::parse(&format!("<{family}{}", view.int("itemsize")?));
        let bytes = view.text("__value__")?;
        view.heap.read(&bytes);
        if dtype.size == 0 { Err(view.malformed()) } else { Ok(Self { typecode, dtype, bytes }) }
    }

    pub fn holds_characters(&self) -> bool {
        matches!(self.typecode.as_str(), "u" | "w")
    }

    pub fn len(&self) -> usize {
        self.bytes.bytes.len() / self.dtype.size
    }

    fn element(&self, index: usize) -> &[u8] {
        &self.bytes.bytes[index * self.dtype.size..][..self.dtype.size]
    }

    pub fn item(&self, index: usize) -> Datum {
        match self.holds_characters() {
            true => Datum::Str(Text::whole(self.characters(index..index + 1))),
            false => self.dtype.decode(self.element(index)),
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Datum> {
        (0..self.len()).map(|index| self.item(index))
    }

    pub fn characters(&self, indexes: std::ops::Range<usize>) -> Vec<u8> {
        let mut characters = Vec::new();
        for index in indexes {
            text::encode(self.dtype.word(self.element(index)) as u32, &mut characters);
        }
        characters
    }
}

pub(crate) fn subscript(view: &View, key: &Datum) -> Result<Datum> {
    let array = Array::of(view)?;
    match view.heap.select(key, array.len(), "array")? {
        Selection::One(index) => Ok(array.item(index)),
        Selection::Many(stride) => {
            view.heap.spend(stride.len() * array.dtype.size)?;
            let bytes: Vec<_> = stride.indexes().flat_map(|it| array.element(it)).copied().collect();
            view.rebuilt(&[("__value__", Datum::Bytes(Text::whole(bytes)))], Vec::new())
        }
    }
}
