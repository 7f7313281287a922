//! Calls of builtins, of the methods of built-in types, and of lambdas. Nothing else is ever called.

use std::sync::Arc;

use adb_trace::Kind;

use super::closures::{Closure, Frame};
use super::{Arguments, Evaluator};
use crate::builtins::{self, Builtin};
use crate::class::ClassExt;
use crate::error::raise;
use crate::methods::Method;
use crate::ops::table::Table;
use crate::syntax::{Call, Node};
use crate::{Datum, Error, Result, text};

/// What a call costs, in bytes copied.
const CALL_WORK: usize = 128;

/// A function that an expression can call.
#[derive(Debug)]
pub struct Callable(pub(crate) Function);

#[derive(Debug)]
pub(crate) enum Function {
    Builtin(Builtin),
    /// A method, with its receiver unless it was taken from the class.
    Method(Method, Option<Datum>),
    Lambda(Closure),
}

impl From<Function> for Datum {
    fn from(function: Function) -> Self {
        Self::Callable(Arc::new(Callable(function)))
    }
}

impl Evaluator<'_> {
    pub(super) fn call_site(&self, call: &Call, frame: &Frame) -> Result<Datum> {
        let function = self.value(&call.function, frame)?;
        if let Node::Free(index) = call.function
            && let name = &self.names[index]
            && !name.is_variable
            && !matches!(function, Datum::Callable(_) | Datum::Type(_))
        {
            let name = &name.text;
            return Err(Error::never_runs(format_args!("the program has its own `{name}` here"), "use other builtins"));
        }
        let mut arguments = Arguments::of(self.elements(&call.positional, frame, Self::collect)?);
        for (name, value) in &call.keywords {
            match (name, self.value(value, frame)?) {
                (Some(name), value) => arguments.keywords.push((name.clone().into(), value)),
                (None, mapping) => arguments.keywords.extend(self.keywords(&mapping)?),
            }
        }
        let mut names: Vec<_> = arguments.keywords.iter().map(|(name, _)| name).collect();
        names.sort_unstable();
        if let Some([name, _]) = names.array_windows().find(|[name, next]| name == next) {
            raise!(Type, "got multiple values for keyword argument '{}'", text::to_string(name));
        }
        self.call(&function, arguments)
    }

    /// `**mapping`.
    fn keywords(&self, mapping: &Datum) -> Result<Vec<(Vec<u8>, Datum)>> {
        let mut table = Table::new(self.heap);
        table.update(mapping)?;
        let named = |(key, value)| self.heap.str_argument(&key).map(|name| (name.to_vec(), value));
        table.into_entries().into_iter().map(named).collect()
    }

    /// `function(*arguments)`.
    pub fn apply(&self, function: &Datum, arguments: Vec<Datum>) -> Result<Datum> {
        let result = self.heap.keeping_result(|| self.call(function, Arguments::of(arguments)).map(Some))?;
        Ok(result.unwrap_or(Datum::None))
    }

    fn call(&self, function: &Datum, arguments: Arguments) -> Result<Datum> {
        self.nested(CALL_WORK, || match function {
            Datum::Callable(callable) => match &callable.0 {
                Function::Builtin(builtin) => builtin.call(self, arguments),
                Function::Method(method, receiver) => method.call(self, receiver.as_ref(), arguments),
                Function::Lambda(closure) => closure.call(self, arguments),
            },
            _ => match self.heap.as_class(function)?.and_then(builtins::constructor) {
                Some(constructor) => constructor.call(self, arguments),
                None => self.refuse(function),
            },
        })
    }

    fn refuse(&self, function: &Datum) -> Result<Datum> {
        let name = match (self.heap.as_class(function)?, self.heap.class_of(function)?) {
            (Some(class), _) => class.short_name(),
            (_, Some(class)) if class.kind == Kind::Function || class.may_define_any() => class.short_name(),
            _ => raise!(Type, "'{}' object is not callable", self.heap.type_name(function)?),
        };
        Err(Error::cannot_call(name))
    }
}
