//! `template % arguments` for a `str`.

use adb_trace::Kind;
use num_traits::Signed;

use crate::class::ClassExt;
use crate::error::raise;
use crate::ops::Operand;
use crate::syntax::Conversion;
use crate::types::number::Number;
use crate::types::{float, int};
use crate::{Datum, Exception, Heap, Result, Text, text};

/// What stands between a `%` and its conversion letter.
#[derive(Default)]
struct Spec {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
}

impl Spec {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.has(b'+'), self.has(b' ')) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }
}

struct Formatter<'a> {
    heap: &'a Heap<'a>,
    rest: &'a [u8],
    arguments: &'a Datum,
    unused: std::vec::IntoIter<Datum>,
    formatted: Vec<u8>,
}

impl Heap<'_> {
    pub(crate) fn interpolate(&self, template: &[u8], arguments: &Datum) -> Result<Vec<u8>> {
        let unused = match self.view(arguments)? {
            Some(view) if view.kind() == Kind::Tuple => view.items().collect::<Result<_>>()?,
            _ => vec![arguments.clone()],
        };
        self.spend(template.len())?;
        let (unused, formatted) = (unused.into_iter(), Vec::new());
        Formatter { heap: self, rest: template, arguments, unused, formatted }.run()
    }
}

impl Formatter<'_> {
    fn run(mut self) -> Result<Vec<u8>> {
        while let Some(percent) = memchr::memchr(b'%', self.rest) {
            self.formatted.extend(&self.rest[..percent]);
            self.rest = &self.rest[percent + 1..];
            match self.take(b"%") {
                Some(percent) => self.formatted.push(percent),
                None => self.field()?,
            }
        }
        if self.unused.len() > 0 && !self.has_mapping()? {
            raise!(Type, "not all arguments converted during string formatting");
        }
        self.formatted.extend(self.rest);
        Ok(self.formatted)
    }

    /// Python takes anything with subscripts for a mapping, except for a tuple or a `str`.
    fn has_mapping(&self) -> Result<bool> {
        use Kind::{Array, ByteArray, List, NdArray, Range};
        let class = self.heap.class_of(self.arguments)?;
        Ok(matches!(self.arguments, Datum::Bytes(_))
            || class.is_some_and(|class| {
                matches!(class.kind, List | Range | ByteArray | Array | NdArray)
                    || class.kind.is_mapping()
                    || class.defines("__getitem__")
            }))
    }

    fn take(&mut self, wanted: &[u8]) -> Option<u8> {
        text::take(&mut self.rest, wanted)
    }

    fn argument(&mut self) -> Result<Datum> {
        self.unused.next().ok_or_else(|| Exception::Type.saying("not enough arguments for format string"))
    }

    fn field(&mut self) -> Result<()> {
        if self.take(b"(").is_some() {
            self.unused = vec![self.keyed_argument()?].into_iter();
        }
        let spec = self.spec()?;
        let Some(letter) = text::characters(self.rest).next() else { raise!(Value, "incomplete format") };
        self.rest = &self.rest[letter.len()..];
        let argument = self.argument()?;
        if let Some(conversion) = Conversion::from_letter(letter[0]) {
            return self.text(&spec, conversion, &argument);
        }
        match letter[0] {
            b'c' => self.character(&spec, &argument),
            letter @ (b'd' | b'i' | b'u' | b'x' | b'X' | b'o') => self.integer(&spec, letter, &argument),
            letter @ (b'e' | b'E' | b'f' | b'F' | b'g' | b'G') => self.float(&spec, letter, &argument),
            _ => raise!(Value, "unsupported format character '{}'", text::to_string(letter)),
        }
    }

    fn keyed_argument(&mut self) -> Result<Datum> {
        if !self.has_mapping()? {
            raise!(Type, "format requires a mapping");
        }
        let mut depth = 1;
        let end = self.rest.iter().position(|&byte| {
            depth += i64::from(byte == b'(') - i64::from(byte == b')');
            depth == 0
        });
        let Some(end) = end else { raise!(Value, "incomplete format key") };
        let key = Datum::Str(Text::whole(&self.rest[..end]));
        self.rest = &self.rest[end + 1..];
        self.heap.subscript(self.arguments, &key)
    }

    fn spec(&mut self) -> Result<Spec> {
        let mut spec = Spec::default();
        while let Some(flag) = self.take(b"-+ #0") {
            spec.flags.push(flag);
        }
        let width = self.count()?;
        spec.flags.extend((width < 0).then_some(b'-'));
        spec.width = width.unsigned_abs() as usize;
        if self.take(b".").is_some() {
            spec.precision = Some(self.count()?.max(0) as usize);
        }
        self.take(b"hlL");
        Ok(spec)
    }

    /// A width or a precision.
    fn count(&mut self) -> Result<i64> {
        if self.take(b"*").is_some() {
            let argument = self.argument()?;
            let Operand::Number(Number::Int(count)) = self.heap.operand(&argument)? else {
                raise!(Type, "* wants int");
            };
            return Ok(count);
        }
        Ok(text::take_count(&mut self.rest).map_or(0, |count| count.try_into().unwrap_or(i64::MAX)))
    }

    fn text(&mut self, spec: &Spec, conversion: Conversion, argument: &Datum) -> Result<()> {
        let whole = self.heap.convert(argument, conversion)?;
        self.pad(spec, "", spec.precision.map_or(&whole, |count| text::first(&whole, count)), false)
    }

    fn character(&mut self, spec: &Spec, argument: &Datum) -> Result<()> {
        let mut character = Vec::new();
        match (self.heap.operand(argument)?, self.heap.as_index(argument)?) {
            (Operand::Str(text), _) if text::length(&text) == 1 => character.extend(&*text),
            (_, Some(code @ 0..0x11_0000)) => text::encode(code as u32, &mut character),
            (_, Some(_)) => raise!(Overflow, "%c arg not in range(0x110000)"),
            _ => raise!(Type, "%c requires an int or a single character"),
        }
        self.pad(spec, "", &character, false)
    }

    fn integer(&mut self, spec: &Spec, letter: u8, argument: &Datum) -> Result<()> {
        let is_decimal = b"diu".contains(&letter);
        let value = match self.heap.real_number(argument)? {
            Some(Number::Float(value)) if is_decimal => Some(float::to_int(value)?),
            number => number.and_then(|number| number.to_big()),
        };
        let Some(value) = value else {
            let wanted = if is_decimal { "a real number" } else { "an integer" };
            let (letter, name) = (char::from(letter), self.heap.type_name(argument)?);
            raise!(Type, "%{letter} format: {wanted} is required, not {name}");
        };
        let (radix, digits) = int::digits(&value, letter);
        let zeros = spec.precision.unwrap_or(0).saturating_sub(digits.len());
        self.heap.spend(zeros)?;
        let prefix = [spec.sign(value.is_negative()), if spec.has(b'#') { radix } else { "" }];
        self.pad(spec, &prefix.concat(), ("0".repeat(zeros) + &digits).as_bytes(), true)
    }

    fn float(&mut self, spec: &Spec, letter: u8, argument: &Datum) -> Result<()> {
        let value = self.heap.float_argument(argument)?;
        let precision = spec.precision.unwrap_or(6);
        self.heap.spend(precision)?;
        let digits = float::digits(value.abs(), letter, precision, spec.has(b'#'));
        self.pad(spec, spec.sign(value.is_sign_negative() && !value.is_nan()), digits.as_bytes(), true)
    }

    fn pad(&mut self, spec: &Spec, prefix: &str, body: &[u8], is_number: bool) -> Result<()> {
        let missing = spec.width.saturating_sub(prefix.len() + text::length(body));
        self.heap.spend(missing.saturating_add(body.len()))?;
        let (prefix, spaces) = (prefix.as_bytes(), vec![b' '; missing]);
        self.formatted.extend(match (spec.has(b'-'), spec.has(b'0') && is_number) {
            (true, _) => [prefix, body, &spaces].concat(),
            (_, true) => [prefix, &vec![b'0'; missing], body].concat(),
            _ => [&spaces, prefix, body].concat(),
        });
        Ok(())
    }
}
