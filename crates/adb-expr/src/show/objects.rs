//! The `repr` of each kind of object.

use adb_trace::{Class, Kind};

use super::printer::{Printed, Printer};
use crate::class::ClassExt;
use crate::eval::Function;
use crate::types::complex::Complex;
use crate::types::uuid::Uuid;
use crate::view::View;
use crate::{Datum, Doubt, Result};

impl Printer<'_> {
    pub(super) fn object(&mut self, view: &View) -> Printed {
        let (class, heap) = (view.class, self.heap);
        let name = class.short_name();
        let fields = |names: &'static [&str]| names.iter().map(|name| view.required(name));
        match view.kind() {
            Kind::List => self.enclosed("[", view, "]"),
            Kind::Tuple => self.tuple(view),
            Kind::Set | Kind::FrozenSet => self.set(view),
            Kind::Deque => self.deque(view),
            Kind::Dict | Kind::OrderedDict | Kind::DefaultDict | Kind::Counter | Kind::Namespace => self.mapping(view),
            Kind::Instance if class.is("types.SimpleNamespace") => {
                self.keywords("namespace", heap.own_attributes(view))
            }
            Kind::Instance | Kind::Model => self.keywords(name, heap.own_attributes(view)),
            Kind::Dataclass => self.dataclass(view),
            Kind::Exception if class.incomplete && view.field("errors")?.is_some() => {
                self.call(name, fields(&["errors"]))
            }
            Kind::Exception => match heap.view(&view.required("args")?)? {
                Some(arguments) => self.call(name, arguments.items()),
                None => Err(view.malformed().into()),
            },
            Kind::Traceback => {
                let (file, line) = (view.string("file")?, view.int("tb_lineno")?);
                self.write(&format!("<traceback at {file}:{line} in {}>", view.string("function")?))
            }
            Kind::Enum => self.member(view),
            Kind::Scalar => self.value(&view.required("__value__")?),
            Kind::Complex => self.write(&Complex::of(view)?.repr()),
            Kind::Range if matches!(view.required("step")?, Datum::Int(1)) => {
                self.call(name, fields(&["start", "stop"]))
            }
            Kind::Range | Kind::Slice => self.call(name, fields(&["start", "stop", "step"])),
            Kind::Date | Kind::Time | Kind::DateTime => self.moment(view),
            Kind::TimeDelta => self.duration(view),
            Kind::TimeZone | Kind::Regex => self.write(&view.string("__value__")?),
            Kind::Decimal => self.call("Decimal", fields(&["__value__"])),
            Kind::Path => self.path(view),
            Kind::Uuid => self.write(&format!("{name}('{}')", Uuid::of(view)?)),
            Kind::ByteArray => {
                self.write(&format!("{name}("))?;
                self.bytes_literal(&view.text("__value__")?, self.heap.python() < 15)?;
                self.write(")")
            }
            Kind::Array => self.array(view),
            Kind::NdArray => self.numpy(view),
            Kind::Cell => match view.field("cell_contents")? {
                Some(contents) => self.angled("cell", &contents),
                None => self.write("<cell: empty>"),
            },
            Kind::Frame | Kind::Function | Kind::Module | Kind::Opaque => self.opaque(class),
        }
    }

    pub(super) fn class(&mut self, class: &Class) -> Printed {
        self.write(&match class.module.as_str() {
            _ if class.inherits("enum.Flag") => format!("<flag '{}'>", class.short_name()),
            _ if class.kind == Kind::Enum => format!("<enum '{}'>", class.short_name()),
            "builtins" | "" => format!("<class '{}'>", class.name),
            module => format!("<class '{module}.{}'>", class.name),
        })
    }

    pub(super) fn opaque(&mut self, class: &Class) -> Printed {
        self.is_pythons = false;
        match class.kind {
            Kind::Function => self.write(&format!("<function {}>", class.name)),
            Kind::Module => self.write(&format!("<module '{}'>", class.name)),

            _ if class.is("builtins.NotImplementedType") => self.write("NotImplemented"),
            _ => {
                self.heap.note(Doubt::Opaque);
                self.write(&format!("<{} object>", class.short_name()))
            }
        }
    }

    pub(super) fn callable(&mut self, function: &Function) -> Printed {
        match function {
            Function::Builtin(builtin) => self.write(&format!("<built-in function {}>", builtin.name)),
            Function::Method(method, _) => {
                self.in_own_words(&format!("<method {}.{}>", method.class_name(), method.name))
            }
            Function::Lambda(_) => self.in_own_words("<function <lambda>>"),
        }
    }

    /// `name(a, b)`.
    fn call(&mut self, name: &str, arguments: impl IntoIterator<Item = Result<Datum>>) -> Printed {
        self.write(name)?;
        self.write("(")?;
        self.values(arguments)?;
        self.write(")")
    }

    /// `name(a=1, b=2)`. A value whose name is empty comes without one.
    pub(super) fn keywords(
        &mut self,
        name: &str,
        arguments: impl IntoIterator<Item = Result<(String, Datum)>>,
    ) -> Printed {
        self.write(name)?;
        self.write("(")?;
        self.separated(arguments, |printer, (keyword, value)| {
            if !keyword.is_empty() {
                printer.write(&keyword)?;
                printer.write("=")?;
            }
            printer.value(&value)
        })?;
        self.write(")")
    }

    /// `<label: value>`.
    fn angled(&mut self, label: &str, value: &Datum) -> Printed {
        self.write(&format!("<{label}: "))?;
        self.value(value)?;
        self.write(">")
    }

    /// Fields that `__init__` has yet to set are left out.
    fn dataclass(&mut self, view: &View) -> Printed {
        let heap = self.heap;
        let fields =
            view.class.declared.iter().filter_map(|name| {
                heap.held_or_inherited(view, name).transpose().map(|value| Ok((name.clone(), value?)))
            });
        self.keywords(&view.class.name, fields)
    }

    fn member(&mut self, view: &View) -> Printed {
        let class = view.class.short_name();
        let label = match self.heap.as_text(&view.field("name")?.unwrap_or(Datum::None))? {
            Some(name) => format!("{class}.{name}"),
            None => class.into(),
        };
        match view.field("value")? {
            Some(value) => self.angled(&label, &value),
            None => self.opaque(view.class),
        }
    }

    fn path(&mut self, view: &View) -> Printed {
        match view.field("__value__")? {
            Some(text) => self.call(view.class.short_name(), [Ok(text)]),
            None => self.opaque(view.class),
        }
    }

    fn moment(&mut self, view: &View) -> Printed {
        const DATE: &[&str] = &["year", "month", "day"];
        const CLOCK: &[&str] = &["hour", "minute", "second", "microsecond"];
        let (positional, keywords): (Vec<&str>, &[&str]) = match view.kind() {
            Kind::Date => (DATE.into(), &[]),
            Kind::Time => (CLOCK.into(), &["tzinfo", "fold"]),
            _ => ([DATE, CLOCK].concat(), &["fold", "tzinfo"]),
        };
        let mut shown = &positional[..];
        while let [rest @ .., last @ ("second" | "microsecond")] = shown
            && view.int(last)? == 0
        {
            shown = rest;
        }
        let positional = shown.iter().map(|field| Ok((String::new(), view.required(field)?)));
        self.keywords(&datetime_name(view.class), positional.chain(unless_default(view, keywords)))
    }

    fn duration(&mut self, view: &View) -> Printed {
        let name = datetime_name(view.class);
        let mut parts = unless_default(view, &["days", "seconds", "microseconds"]).peekable();
        match parts.peek() {
            Some(_) => self.keywords(&name, parts),
            None => self.write(&format!("{name}(0)")),
        }
    }
}

/// Those of some fields that are neither zero nor `None`.
fn unless_default(view: &View, names: &[&str]) -> impl Iterator<Item = Result<(String, Datum)>> {
    let fields = names.iter().map(|&name| Ok((name.into(), view.required(name)?)));
    fields.filter(|field| !matches!(field, Ok((_, Datum::None | Datum::Int(0)))))
}

fn datetime_name(class: &Class) -> String {
    let module = if class.module == "datetime" { "datetime." } else { "" };
    format!("{module}{}", class.short_name())
}
