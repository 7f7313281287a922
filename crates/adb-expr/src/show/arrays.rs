//! The `repr` of arrays. NumPy's own rounds and leaves elements out, so only its outline is kept.

use super::printer::{Printed, Printer};
use crate::class::ClassExt;
use crate::types::array::Array;
use crate::types::float;
use crate::types::numpy::NdArray;
use crate::view::View;
use crate::{Datum, Text};

impl Printer<'_> {
    pub(super) fn array(&mut self, view: &View) -> Printed {
        let array = Array::of(view)?;
        self.write(&format!("{}('{}'", view.class.short_name(), array.typecode))?;
        if array.len() > 0 && array.holds_characters() {
            self.write(", ")?;
            self.str_literal(&Text::whole(array.characters(0..array.len())))?;
        } else if array.len() > 0 {
            self.write(", [")?;
            self.values(array.items().map(Ok))?;
            self.write("]")?;
        }
        self.write(")")
    }

    pub(super) fn numpy(&mut self, view: &View) -> Printed {
        let array = NdArray::of(view)?;
        if array.is_scalar && array.data.is_some() {
            return self.numpy_scalar(&array);
        }
        let name = if view.class.is("numpy.ndarray") { "array" } else { view.class.short_name() };
        self.write(&format!("{name}("))?;
        let shows_elements = array.data.is_some() && array.size > 0;
        match array.size {
            0 => self.write("[]")?,
            _ if shows_elements => self.elements(&array, &array.shape, 0)?,
            _ => self.omit()?,
        }
        if !shows_elements && array.shape != [0] {
            self.write(", shape=")?;
            self.value(&array.attribute("shape").unwrap_or(Datum::None))?;
        }
        match array.dtype.name() {
            Some(name) if shows_elements && ["bool", "int64", "float64", "complex128"].contains(&&*name) => {}
            Some(name) => self.write(&format!(", dtype={name}"))?,
            None => self.write(&format!(", dtype='{}'", array.dtype.notation))?,
        }
        self.write(")")
    }

    /// The block with this shape that is `block`th in the array.
    fn elements(&mut self, array: &NdArray, shape: &[usize], block: usize) -> Printed {
        let Some((&extent, inner)) = shape.split_first() else { return self.element(array, block) };
        self.write("[")?;
        self.separated((0..extent).map(Ok), |printer, index| printer.elements(array, inner, block * extent + index))?;
        self.write("]")
    }

    fn element(&mut self, array: &NdArray, index: usize) -> Printed {
        match array.element(index)? {
            Datum::Float(value) if array.dtype.size < 8 => self.write(&float::repr(value as f32)),
            value => self.value(&value),
        }
    }

    fn numpy_scalar(&mut self, array: &NdArray) -> Printed {
        let version = self.heap.trace.metadata().packages.get("numpy");
        match array.element(0)? {
            _ if version.is_some_and(|version| version.starts_with("1.")) => self.element(array, 0),
            Datum::Bool(value) => self.write(if value { "np.True_" } else { "np.False_" }),
            value => {
                self.write(&format!("np.{}(", array.dtype.scalar_name()))?;
                match array.dtype.family {
                    b'c' => self.write(self.heap.repr(&value)?.trim_matches(['(', ')']))?,
                    _ => self.element(array, 0)?,
                }
                self.write(")")
            }
        }
    }
}
