//! F-strings, as rows of text and fields.

use ruff_python_ast::{self as ast, InterpolatedStringElement as Element};

use super::lower::Lowering;
use super::{Conversion, Field, Piece, literal};
use crate::Result;

impl Lowering<'_> {
    pub(super) fn f_string(&mut self, string: &ast::FStringValue) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for part in string {
            match part {
                ast::FStringPart::Literal(part) => pieces.push(Piece::Text(literal::part(self.source.text, part))),
                ast::FStringPart::FString(part) => {
                    pieces.extend(self.pieces(&part.elements, part.flags.prefix().is_raw())?);
                }
            }
        }
        Ok(pieces)
    }

    fn pieces(&mut self, elements: &[Element], is_raw: bool) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for element in elements {
            match element {
                Element::Literal(text) => {
                    let written = if is_raw { "" } else { &self.source.text[text.range] };
                    pieces.push(Piece::Text(literal::text(written, &text.value)));
                }
                Element::Interpolation(field) => {
                    pieces.extend(self.label(field));
                    pieces.push(Piece::Field(self.field(field, is_raw)?));
                }
            }
        }
        Ok(pieces)
    }

    /// The `x=` of `{x=}`. It is read from the source, since the parser's copy has lost its dollars.
    fn label(&self, field: &ast::InterpolatedElement) -> Option<Piece> {
        let inside = self.source.text.get(usize::from(field.range.start()) + 1..)?;
        Some(Piece::Text(inside.get(..field.debug_text.as_ref()?.as_str().len())?.into()))
    }

    fn field(&mut self, field: &ast::InterpolatedElement, is_raw: bool) -> Result<Field> {
        let shows_repr = field.debug_text.is_some() && field.format_spec.is_none();
        let letter = field.conversion.to_byte().or(shows_repr.then_some(b'r'));
        Ok(Field {
            value: self.node(&field.expression)?,
            conversion: letter.and_then(Conversion::from_letter),
            spec: field.format_spec.as_ref().map_or(Ok(Vec::new()), |spec| self.pieces(&spec.elements, is_raw))?,
        })
    }
}
