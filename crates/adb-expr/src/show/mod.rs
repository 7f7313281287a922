//! Values as text: `repr`, `str`, `format` and `%`.

mod arrays;
mod containers;
mod objects;
mod percent;
mod printer;
mod quote;
mod spec;

use adb_trace::Kind;

use self::printer::{Printer, Repr};
use crate::class::ClassExt;
use crate::ops::base_scalar;
use crate::syntax::Conversion;
use crate::types::numpy::NdArray;
use crate::types::uuid::Uuid;
use crate::types::{datetime, float};
use crate::view::View;
use crate::{Datum, Doubt, Heap, Result, text};

/// The most characters in a `repr`. That of the longest `bytes` that is recorded whole fits.
const LENGTH_LIMIT: usize = 300_000_000;

impl Heap<'_> {
    /// What `repr` gives. One that is past a limit has `…` for the rest, and notes [`Doubt::Cut`].
    pub fn repr(&self, datum: &Datum) -> Result<String> {
        self.whole_repr(datum).map(|repr| repr.text)
    }

    fn whole_repr(&self, datum: &Datum) -> Result<Repr> {
        let repr = Printer::print(self, datum, LENGTH_LIMIT)?;
        if !repr.is_whole {
            self.note(Doubt::Cut);
        }
        Ok(repr)
    }

    /// A `repr` that stands for text the program would have made, and so is in doubt if adb
    /// spells any of it in its own way.
    fn programs_repr(&self, datum: &Datum) -> Result<String> {
        let repr = self.whole_repr(datum)?;
        if !repr.is_pythons {
            self.note(Doubt::Opaque);
        }
        self.spend(repr.text.len()).map(|()| repr.text)
    }

    /// The beginning of a `repr`, which ends in `…` if there is more. It reads only what it shows.
    pub fn preview(&self, datum: &Datum, max_chars: usize) -> Result<String> {
        Printer::print(self, datum, max_chars).map(|repr| repr.text)
    }

    /// What `str` gives, with any surrogates escaped.
    pub fn str(&self, datum: &Datum) -> Result<String> {
        self.budgeted(|| self.str_bytes(datum)).map(|bytes| text::to_string(&bytes))
    }

    /// `template % arguments`, with any surrogates escaped. As in a log record, a template that is
    /// no `str` is first made one.
    pub fn percent_format(&self, template: &Datum, arguments: &Datum) -> Result<String> {
        let formatted = self.budgeted(|| self.interpolate(&self.str_bytes(template)?, arguments))?;
        Ok(text::to_string(&formatted))
    }

    /// What `str`, `repr` or `ascii` would have given the program.
    pub(crate) fn convert(&self, datum: &Datum, conversion: Conversion) -> Result<Vec<u8>> {
        match conversion {
            Conversion::Str => self.str_bytes(datum),
            Conversion::Repr => self.programs_repr(datum).map(Vec::from),
            Conversion::Ascii => {
                let repr = self.programs_repr(datum)?;
                self.spend(2 * repr.len())?;
                let ascii = |it: char| if it.is_ascii() { it.into() } else { text::escape(it.into()) };
                Ok(repr.chars().map(ascii).collect::<String>().into())
            }
        }
    }

    /// A value in a message to the user: its `str` where that is known, or else adb's own `repr`.
    pub(crate) fn mention(&self, datum: &Datum) -> Result<Vec<u8>> {
        match self.view(datum)? {
            None if matches!(datum, Datum::Str(_)) => self.str_bytes(datum),
            Some(view) if let Some(text) = self.own_str(&view)? => self.dispatch([(datum, "__str__")], || Ok(text)),
            _ => self.repr(datum).map(Vec::from),
        }
    }

    fn str_bytes(&self, datum: &Datum) -> Result<Vec<u8>> {
        let shown: Vec<u8> = self.dispatch([(datum, "__str__")], || {
            if let Datum::Str(text) = datum {
                return Ok(self.read(text).into());
            }
            let own = self.view(datum)?.map(|view| self.descend(|| self.own_str(&view)));
            own.transpose()?.flatten().map_or_else(|| Ok(self.programs_repr(datum)?.into()), Ok)
        })?;
        self.spend(shown.len()).map(|()| shown)
    }

    /// What `str` gives for an object, if that is not its `repr`.
    fn own_str(&self, view: &View) -> Result<Option<Vec<u8>>> {
        let class = view.class;
        Ok(Some(match view.kind() {
            Kind::Scalar => self.str_bytes(&view.required("__value__")?)?,
            Kind::Decimal | Kind::Path => self.read(&view.text("__value__")?).into(),
            Kind::Date | Kind::Time | Kind::DateTime | Kind::TimeDelta => datetime::str(view)?.into(),
            Kind::Uuid => Uuid::of(view)?.to_string().into(),
            Kind::Enum => match base_scalar(view)?.filter(|_| class.inherits("enum.ReprEnum")) {
                Some(value) => self.str_bytes(&value)?,
                None if view.required("name")?.is_none() => {
                    format!("{}({})", class.short_name(), self.programs_repr(&view.required("value")?)?).into()
                }
                None => format!("{}.{}", class.short_name(), view.string("name")?).into(),
            },
            Kind::Exception => self.exception_str(view)?,
            Kind::NdArray => match NdArray::of(view)? {
                array if array.is_scalar && array.data.is_some() => match array.element(0)? {
                    Datum::Float(value) if array.dtype.size < 8 => float::repr(value as f32).into(),
                    value => self.str_bytes(&value)?,
                },
                _ => return Ok(None),
            },
            Kind::TimeZone => {
                self.note(Doubt::Opaque);
                return Ok(None);
            }
            _ => return Ok(None),
        }))
    }

    fn exception_str(&self, view: &View) -> Result<Vec<u8>> {
        // These build their message in C from more than their arguments.
        const ELABORATE: [&str; 4] =
            ["builtins.SyntaxError", "builtins.UnicodeError", "builtins.BaseExceptionGroup", "builtins.OSError"];
        let arguments = view.required("args")?;
        let inherits = |base| view.class.inherits(base);
        let detail = |name| view.field(name).map(|value| value.filter(|it| !it.is_none()));
        if inherits("builtins.OSError")
            && let Some((number, reason)) = detail("errno")?.zip(detail("strerror")?)
        {
            let str = |datum| self.str_bytes(datum).map(|bytes| text::to_string(&bytes));
            let mut message = format!("[Errno {}] {}", str(&number)?, str(&reason)?);
            for (field, separator) in [("filename", ": "), ("filename2", " -> ")] {
                if let Some(file) = detail(field)? {
                    message = [message, self.programs_repr(&file)?].join(separator);
                }
            }
            return Ok(message.into());
        }
        match &self.items(&arguments)?.unwrap_or_default()[..] {
            [] => Ok(Vec::new()),
            [key] if inherits("builtins.KeyError") => Ok(self.programs_repr(key)?.into()),
            [message] => self.str_bytes(message),
            _ => {
                if ELABORATE.into_iter().any(inherits) {
                    self.note(Doubt::Opaque);
                }
                Ok(self.programs_repr(&arguments)?.into())
            }
        }
    }
}
