//! `str.format` and `str.format_map`.

use crate::error::raise;
use crate::eval::Arguments;
use crate::syntax::Conversion;
use crate::{Datum, Heap, Result, text};

/// How deep fields may be: one in the spec of another.
const NESTING_LIMIT: usize = 2;

struct Formatter<'a> {
    heap: &'a Heap<'a>,
    /// None for `format_map`.
    positional: Option<Vec<Datum>>,
    mapping: Datum,
    /// How many `{}` there were.
    counted: usize,
    /// Whether there was a `{0}`.
    is_numbered: bool,
}

pub(super) fn format(heap: &Heap, template: &[u8], arguments: Arguments) -> Result<Datum> {
    let (positional, mapping) = match arguments {
        Arguments { function: "format", positional, keywords } => {
            (Some(positional), Datum::dict(keywords.into_iter().map(|(name, it)| (Datum::text(name), it)).collect()))
        }
        _ => arguments.exactly().map(|[mapping]| (None, mapping))?,
    };
    heap.spend(template.len())?;
    Formatter { heap, positional, mapping, counted: 0, is_numbered: false }.expand(template, 0).map(Datum::text)
}

/// Consumes the bytes before the first that is one of `ends`.
fn until<'t>(rest: &mut &'t [u8], ends: &[u8]) -> &'t [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| !ends.contains(byte)).count());
    taken
}

/// The number that all of a name is, if it is one.
fn number(mut name: &[u8]) -> Option<usize> {
    text::take_count(&mut name).filter(|_| name.is_empty())
}

impl Formatter<'_> {
    fn expand(&mut self, mut rest: &[u8], depth: usize) -> Result<Vec<u8>> {
        let mut expanded = Vec::new();
        loop {
            expanded.extend(until(&mut rest, b"{}"));
            match text::take(&mut rest, b"{}") {
                None => return Ok(expanded),
                Some(brace) if text::take(&mut rest, &[brace]).is_some() => expanded.push(brace),
                Some(b'}') => raise!(Value, "Single '}}' encountered in format string"),
                Some(_) => expanded.extend(self.field(&mut rest, depth)?),
            }
        }
    }

    /// Consumes and fills in a field whose opening brace is gone.
    fn field(&mut self, rest: &mut &[u8], depth: usize) -> Result<Vec<u8>> {
        self.heap.work(256)?;
        let whole = *rest;
        until(rest, b"[!:{}");
        while text::take(rest, b"[").is_some() {
            until(rest, b"]");
            until(rest, b"[!:{}");
        }
        let name = &whole[..whole.len() - rest.len()];
        let letter = text::take(rest, b"!").and_then(|_| rest.split_off_first());
        let mut open = 1;
        let end = rest.iter().position(|&byte| {
            open += i64::from(byte == b'{') - i64::from(byte == b'}');
            open == 0
        });
        let Some(spec @ ([] | [b':', ..])) = end.and_then(|end| rest.split_off(..end)) else {
            raise!(Value, "expected '}}' at the end of a field");
        };
        rest.split_off_first();
        let value = self.value(name)?;
        let conversion = letter.map(|&letter| Conversion::from_letter(letter));
        if let Some(None) = conversion {
            raise!(Value, "Unknown conversion specifier; use !s, !r or !a");
        } else if depth + 1 == NESTING_LIMIT && spec.contains(&b'{') {
            raise!(Value, "Max string recursion exceeded");
        }
        let spec = self.expand(spec.get(1..).unwrap_or_default(), depth + 1)?;
        self.heap.format_field(&value, conversion.flatten(), &spec)
    }

    /// What a name such as `0.items[2]` stands for.
    fn value(&mut self, mut rest: &[u8]) -> Result<Datum> {
        let (heap, mut value) = (self.heap, self.argument(until(&mut rest, b".["))?);
        while let Some(&mark) = rest.split_off_first() {
            let name = until(&mut rest, if mark == b'[' { b"]" } else { b".[" });
            heap.work(256)?;
            value = match mark {
                b'.' if !name.is_empty() => heap.dot(&value, &text::to_string(name))?,
                b'[' if !name.is_empty() && text::take(&mut rest, b"]").is_some() => {
                    heap.subscript(&value, &number(name).map_or_else(|| Datum::text(name.into()), Datum::count))?
                }
                _ => raise!(Value, "a field takes only .attribute and [key] after its name"),
            };
        }
        Ok(value)
    }

    fn argument(&mut self, name: &[u8]) -> Result<Datum> {
        let index = match number(name) {
            Some(index) => {
                self.is_numbered = true;
                index
            }
            None if name.is_empty() => {
                self.counted += 1;
                self.counted - 1
            }
            None => return self.heap.subscript(&self.mapping, &Datum::text(name.into())),
        };
        match &self.positional {
            _ if self.is_numbered && self.counted > 0 => raise!(Value, "cannot mix {{}} with numbered fields"),
            None => raise!(Value, "Format string contains positional fields"),
            Some(arguments) if let Some(argument) = arguments.get(index) => Ok(argument.clone()),
            Some(_) => raise!(Index, "Replacement index {index} out of range for positional args tuple"),
        }
    }
}
