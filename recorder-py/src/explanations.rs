//! What pydantic's `ValidationError` says. It keeps that in Rust, where no field shows it.

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::active;
use crate::classes::VALIDATION_ERROR;
use crate::cpython::Obj;

/// How many objects to look through before taking it that one of them is the program's.
const LOOKS: usize = 10_000;

pub fn is_needed(exception: &Obj) -> bool {
    exception.ty().c_name() == VALIDATION_ERROR.as_bytes()
}

/// Gives the recorder an exception's list of errors, once, unless making it would run the program's code.
pub fn supply(exception: &Obj) -> Option<()> {
    active::with(|recorder| (!recorder.heap.is_explained(exception)).then_some(()))?;
    Python::try_attach(|py| {
        let count = exception.bind(py).call_method0("error_count").ok()?.extract().ok()?;
        has_plain_messages(exception, count).then_some(())?;
        let options = [("include_url", false), ("include_context", false)].into_py_dict(py).ok()?;
        let errors = exception.bind(py).call_method("errors", (), Some(&options)).ok()?;
        active::with(|recorder| recorder.heap.explain(exception, Obj::of(&errors)))
    })?
}

/// A message takes `str` of what a validator raised, or of the values in a custom error's context.
///
/// The collector is shown the exception's own fields, then each error's input, followed by that exception
/// or context if there is one, and last the title.
fn has_plain_messages(exception: &Obj, count: usize) -> bool {
    let mut parts = Vec::new();
    exception.each_referent(exception.ty(), |part| parts.push(part));
    let mut own_fields = 0;
    if let Some(base) = exception.ty().resolution_order().find(|base| base.c_name() == b"BaseException") {
        exception.each_referent(base, |_| own_fields += 1);
    }
    let is_class = |part: &&&Obj| part.as_type().is_some();
    let classes = parts.iter().take_while(is_class).count();
    // A version that shows the collector less gives no way to tell.
    let Some([parts @ .., _title]) = parts.get(classes + own_fields..).filter(|rest| rest.len() > count) else {
        return false;
    };
    if parts.len() == count {
        return true;
    }
    let raised: Vec<_> = parts.iter().filter(|part| part.is_exception()).collect();
    let has_contexts = parts.len() > count + raised.len();
    let mut contexts = parts.iter().filter(|part| has_contexts && part.as_dict().is_some());
    raised.iter().all(|error| has_plain_text(error)) && contexts.all(|context| is_plain(context))
}

fn has_plain_text(error: &Obj) -> bool {
    let definer = error.ty().resolution_order().find(|base| base.own_attribute("__str__").is_some());
    definer.is_some_and(|base| base.c_name() == b"BaseException")
        && error.native_attribute("args").is_some_and(|arguments| is_plain(&arguments))
}

/// Whether a value is made of built-in scalars and containers alone.
fn is_plain(value: &Obj) -> bool {
    let mut unseen = vec![value];
    for _ in 0..LOOKS {
        match unseen.pop() {
            None => return true,
            Some(next) if next.is_builtin_container() => next.each_referent(next.ty(), |item| unseen.push(item)),
            Some(next) if next.as_scalar().is_none() => return false,
            Some(_) => {}
        }
    }
    false
}
