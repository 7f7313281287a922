//! Attributes that the standard types compute from what was recorded.

use adb_trace::{Class, Kind};

use super::Operand;
use crate::types::dtype::DType;
use crate::types::number::Number;
use crate::types::numpy::NdArray;
use crate::types::path::Path;
use crate::types::uuid::Uuid;
use crate::view::View;
use crate::{Datum, Heap, Result};

/// The natural attributes of a kind, as far as they are worth suggesting.
pub(super) fn names(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Path => Path::ATTRIBUTES,
        Kind::Uuid => &["hex", "urn", "version"],
        Kind::NdArray => &["shape", "dtype", "ndim", "size", "itemsize", "nbytes"],
        _ => &[],
    }
}

impl Heap<'_> {
    pub(super) fn natural(&self, owner: &Datum, name: &str) -> Result<Option<Datum>> {
        match *owner {
            _ if name == "__class__" => return self.class_datum(owner).map(Some),
            _ if let Some(class) = self.as_class(owner)? => return Ok(naming(class, name)),
            Datum::Opaque { class, .. } => {
                let class = self.trace.class(class)?;
                return Ok(naming(class, name).filter(|_| matches!(class.kind, Kind::Function | Kind::Module)));
            }
            Datum::DType(ref notation) => {
                return Ok(match name {
                    "str" => Some(Datum::str(notation)),
                    "name" => DType::parse(notation).name().as_deref().map(Datum::str),
                    _ => None,
                });
            }
            _ => {}
        }
        // The answer does not rest on a text's contents.
        match self.aside(|| self.operand(owner))? {
            Operand::Number(number) => Ok(of_number(number, name)),
            Operand::Object(view) => of_object(&view, name),
            _ => Ok(None),
        }
    }
}

fn naming(class: &Class, name: &str) -> Option<Datum> {
    match name {
        "__name__" => Some(Datum::str(class.short_name())),
        "__qualname__" if class.kind != Kind::Module => Some(Datum::str(&class.name)),
        "__module__" if !class.module.is_empty() => Some(Datum::str(&class.module)),
        _ => None,
    }
}

fn of_number(number: Number, name: &str) -> Option<Datum> {
    match (name, &number) {
        ("real", Number::Complex(_)) => None,
        ("real", _) | ("numerator", Number::Int(_) | Number::Big(_)) => Some(number.into()),
        ("imag", Number::Float(_)) => Some(Datum::Float(0.0)),
        ("imag", Number::Int(_) | Number::Big(_)) => Some(Datum::Int(0)),
        ("denominator", Number::Int(_) | Number::Big(_)) => Some(Datum::Int(1)),
        _ => None,
    }
}

fn of_object(view: &View, name: &str) -> Result<Option<Datum>> {
    Ok(match (view.kind(), name) {
        (Kind::Path, _) if Path::ATTRIBUTES.contains(&name) => Path::attribute(view, name)?,
        (Kind::NdArray, _) => NdArray::of(view)?.attribute(name),
        (Kind::Uuid, _) => Uuid::of(view)?.attribute(name),
        (Kind::Tuple, "_fields") if !view.class.declared.is_empty() => {
            Some(Datum::tuple(view.class.declared.iter().map(|name| Datum::str(name)).collect()))
        }
        _ => None,
    })
}
