//! `format(value, spec)`, which f-strings and `str.format` come down to.

use adb_trace::Kind;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use crate::class::ClassExt;
use crate::error::raise;
use crate::ops::Operand;
use crate::syntax::Conversion;
use crate::types::number::Number;
use crate::types::numpy::NdArray;
use crate::types::{float, int};
use crate::{Datum, Doubt, Error, Heap, Result, text};

/// `[[fill]align][sign][z][#][0][width][grouping][.precision][style]`.
#[derive(Default)]
struct Spec<'a> {
    fill: Option<&'a [u8]>,
    align: Option<u8>,
    sign: Option<u8>,
    drops_negative_zero: bool,
    alternate: bool,
    zero_padded: bool,
    width: usize,
    grouping: Option<u8>,
    precision: Option<usize>,
    style: Option<u8>,
}

impl Heap<'_> {
    /// `{datum!conversion:spec}`.
    pub(crate) fn format_field(&self, datum: &Datum, conversion: Option<Conversion>, spec: &[u8]) -> Result<Vec<u8>> {
        match conversion {
            Some(conversion) => self.format(&Datum::text(self.convert(datum, conversion)?), spec),
            None => self.format(datum, spec),
        }
    }

    pub(crate) fn format(&self, datum: &Datum, spec: &[u8]) -> Result<Vec<u8>> {
        let class = self.class_of(datum)?;
        if spec.is_empty() {
            return self.dispatch([(datum, "__format__")], || self.str_bytes(datum));
        }
        self.allow_for_any_method(datum)?;
        let goes_by_name = class.is_some_and(|it| it.kind == Kind::Enum && !it.inherits("enum.ReprEnum"));
        match self.operand(datum)? {
            _ if goes_by_name => Spec::parse(self, spec)?.text(self, &self.str_bytes(datum)?),
            Operand::Str(text) => Spec::parse(self, spec)?.text(self, &text),
            Operand::Number(number) if number.imaginary().is_none() => Spec::parse(self, spec)?.number(self, &number),
            Operand::Object(view) if view.kind() == Kind::NdArray && view.item_count() == 0 => {
                self.format(&NdArray::of(&view)?.element(0)?, spec)
            }
            _ => match class.map(|class| (class, class.kind)) {
                Some((class, Kind::Complex | Kind::Decimal | Kind::Date | Kind::Time | Kind::DateTime)) => {
                    Err(Error::not_computed(format_args!("a format spec on a '{}' object", class.short_name())))
                }
                Some((class, _)) if !class.is_standard() => Err(class.cannot_run("__format__")),
                _ => raise!(Type, "unsupported format string passed to {}.__format__", self.type_name(datum)?),
            },
        }
    }
}

impl<'a> Spec<'a> {
    fn parse(heap: &Heap, whole: &'a [u8]) -> Result<Self> {
        const ALIGNS: &[u8] = b"<>=^";
        let (mut spec, mut rest) = (Self::default(), whole);
        let first = text::characters(rest).next().unwrap_or_default();
        if rest.get(first.len()).is_some_and(|second| ALIGNS.contains(second)) {
            (spec.fill, rest) = (Some(first), &rest[first.len()..]);
        }
        let rest = &mut rest;
        spec.align = text::take(rest, ALIGNS);
        spec.sign = text::take(rest, b"+- ");
        spec.drops_negative_zero = text::take(rest, b"z").is_some();
        spec.alternate = text::take(rest, b"#").is_some();
        spec.zero_padded = spec.fill.is_none() && text::take(rest, b"0").is_some();
        spec.width = text::take_count(rest).unwrap_or(0);
        spec.grouping = text::take(rest, b",_");
        if text::take(rest, b".").is_some() {
            let Some(precision) = text::take_count(rest) else { raise!(Value, "Format specifier missing precision") };
            spec.precision = Some(precision);
        }
        spec.style = text::take(rest, b"sbcdoxXneEfFgG%");
        if !rest.is_empty() {
            raise!(Value, "Invalid format specifier '{}'", text::to_string(whole));
        }
        match (spec.grouping, spec.style) {
            (Some(mark @ b','), Some(style @ (b'b' | b'o' | b'x' | b'X')))
            | (Some(mark), Some(style @ (b's' | b'c' | b'n'))) => {
                raise!(Value, "Cannot specify '{}' with '{}'.", char::from(mark), char::from(style))
            }
            // The program's locale is not recorded.
            (_, Some(b'n')) => heap.note(Doubt::Opaque),
            _ => {}
        }
        heap.spend(spec.width.saturating_mul(spec.fill().len())).map(|()| spec)
    }

    fn fill(&self) -> &[u8] {
        self.fill.unwrap_or(if self.zero_padded { b"0" } else { b" " })
    }

    fn unknown_style<T>(&self, type_name: &str) -> Result<T> {
        let style = char::from(self.style.unwrap_or(b' '));
        raise!(Value, "Unknown format code '{style}' for object of type '{type_name}'")
    }

    fn text(&self, heap: &Heap, whole: &[u8]) -> Result<Vec<u8>> {
        if self.style.is_some_and(|style| style != b's') {
            return self.unknown_style("str");
        } else if self.sign.or(self.grouping).is_some()
            || (self.alternate || self.drops_negative_zero || self.align == Some(b'='))
        {
            raise!(Value, "a sign, 'z', '#', '=' and grouping are not allowed in a string's format specifier");
        }
        let kept = self.precision.map_or(whole, |count| text::first(whole, count));
        heap.spend(kept.len()).map(|()| self.pad(self.align.unwrap_or(b'<'), "", kept))
    }

    fn number(&self, heap: &Heap, number: &Number) -> Result<Vec<u8>> {
        match (number.to_big(), self.style) {
            (Some(value), None | Some(b'b' | b'c' | b'd' | b'o' | b'x' | b'X' | b'n')) => self.integer(heap, &value),
            (_, None | Some(b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'n' | b'%')) => {
                heap.spend(self.precision.unwrap_or(0))?;
                Ok(self.float(number.to_float()?))
            }
            (value, _) => self.unknown_style(if value.is_some() { "int" } else { "float" }),
        }
    }

    fn integer(&self, heap: &Heap, value: &BigInt) -> Result<Vec<u8>> {
        if self.precision.is_some() || self.drops_negative_zero {
            raise!(Value, "a precision and 'z' are not allowed in an integer's format specifier");
        }
        heap.spend(int::repr_work(value))?;
        if self.style == Some(b'c') {
            return self.character(value);
        }
        let (radix, digits) = int::digits(value, self.style.unwrap_or(b'd'));
        let group = if radix.is_empty() { 3 } else { 4 };
        let prefix = [self.sign(value.is_negative()), if self.alternate { radix } else { "" }].concat();
        Ok(self.lay_out(&prefix, &digits, group, ""))
    }

    fn character(&self, code: &BigInt) -> Result<Vec<u8>> {
        if self.sign.is_some() || self.alternate {
            raise!(Value, "a sign and '#' are not allowed with the format code 'c'");
        }
        let Some(code @ ..0x11_0000) = code.to_u32() else { raise!(Overflow, "%c arg not in range(0x110000)") };
        let mut character = Vec::new();
        text::encode(code, &mut character);
        Ok(self.pad(self.number_align(), "", &character))
    }

    fn float(&self, value: f64) -> Vec<u8> {
        let digits = |value: f64, style| float::digits(value.abs(), style, self.precision.unwrap_or(6), self.alternate);
        let body = match self.style {
            None if self.precision.is_some() => digits(value, b'r'),
            None => match float::repr(value.abs()) {
                repr if self.alternate && !repr.contains('.') => repr.replace('e', ".e"),
                repr => repr,
            },
            Some(b'%') => digits(value * 100.0, b'f') + "%",
            Some(b'n') => digits(value, b'g'),
            Some(style) => digits(value, style),
        };
        let is_zero = value.is_finite() && !body.contains(|digit| matches!(digit, '1'..='9' | 'i'));
        let is_negative = value.is_sign_negative() && !value.is_nan() && !(is_zero && self.drops_negative_zero);
        let (whole, rest) = body.split_at(body.bytes().take_while(u8::is_ascii_digit).count());
        self.lay_out(self.sign(is_negative), whole, 3, rest)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match (is_negative, self.sign) {
            (true, _) => "-",
            (_, Some(b'+')) => "+",
            (_, Some(b' ')) => " ",
            _ => "",
        }
    }

    fn number_align(&self) -> u8 {
        self.align.unwrap_or(if self.zero_padded { b'=' } else { b'>' })
    }

    /// A number whose whole `digits` are grouped by so many. Zeros that pad it are grouped too.
    fn lay_out(&self, prefix: &str, digits: &str, group: usize, rest: &str) -> Vec<u8> {
        let (align, mut digits) = (self.number_align(), digits.as_bytes().to_vec());
        if let Some(mark) = self.grouping.filter(|_| !digits.is_empty()) {
            if (align, self.fill()) == (b'=', b"0") {
                let room = self.width.saturating_sub(prefix.len() + rest.len());
                let wanted = room - room.saturating_sub(1) / (group + 1);
                digits.splice(..0, vec![b'0'; wanted.saturating_sub(digits.len())]);
            }
            let groups = digits.rchunks(group).rev();
            digits = groups.flat_map(|group| [&mark].into_iter().chain(group)).skip(1).copied().collect();
        }
        digits.extend(rest.as_bytes());
        self.pad(align, prefix, &digits)
    }

    fn pad(&self, align: u8, prefix: &str, body: &[u8]) -> Vec<u8> {
        let missing = self.width.saturating_sub(prefix.len() + text::length(body));
        let [before, between, after] = match align {
            b'<' => [0, 0, missing],
            b'^' => [missing / 2, 0, missing - missing / 2],
            b'=' => [0, missing, 0],
            _ => [missing, 0, 0],
        }
        .map(|count| self.fill().repeat(count));
        [&before, prefix.as_bytes(), &between, body, &after].concat()
    }
}
