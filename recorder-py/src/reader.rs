//! A trace as plain Python data, for reruns. Nothing here looks a class up. It is documented in `_native.pyi`.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use adb_trace::{ClassId, EventKind, ObjectId, Position, TextKind, Trace, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyString};

use crate::api::control::refusal;

#[pyfunction]
pub fn visible(text: &Bound<'_, PyString>) -> String {
    adb_trace::visible(&text.to_string_lossy()).into_owned()
}

#[pyclass(frozen, module = "adb._native")]
pub struct Reader(Mutex<Trace>);

#[derive(IntoPyObject)]
struct About {
    id: String,
    has_messages: bool,
}

#[derive(IntoPyObject)]
struct Span {
    parent: Option<u32>,
    kind: &'static str,
    name: String,
    path: Option<String>,
    start: Position,
    end: Option<Position>,
    outcome: Option<&'static str>,
    micros: u64,
}

#[derive(IntoPyObject)]
struct Class {
    module: String,
    name: String,
    kind: String,
    bases: Vec<String>,
    fields: Vec<String>,
    is_whole: bool,
}

type Values<'py> = Vec<Bound<'py, PyAny>>;

#[pymethods]
impl Reader {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        Trace::open(&path).map(|trace| Self(trace.into())).map_err(refusal)
    }

    fn about(&self) -> About {
        let metadata = self.trace().metadata().clone();
        About { id: metadata.id, has_messages: !metadata.dropped.messages }
    }

    fn spans(&self) -> Vec<Span> {
        let describe = |span: &adb_trace::Span| Span {
            parent: span.parent.map(|parent| parent.0),
            kind: span.kind.into(),
            name: span.name.clone(),
            path: span.path.clone(),
            start: span.start,
            end: span.end,
            outcome: span.outcome.map(Into::into),
            micros: span.end_micros.unwrap_or(0).saturating_sub(span.start_micros),
        };
        self.trace().spans().iter().map(describe).collect()
    }

    fn events(&self, kinds: Vec<String>) -> PyResult<Vec<(Position, u32, &'static str)>> {
        let (trace, mut found) = (self.trace(), Vec::new());
        let is_wanted = |kind: EventKind| kinds.iter().any(|wanted| wanted == <&str>::from(kind));
        for chunk in trace.chunks(0..trace.end()).filter(|it| it.summary().events.iter().any(|it| is_wanted(it.0))) {
            trace.renew_allowance();
            let events = chunk.events().map_err(refusal)?;
            let wanted = events.iter().filter(|event| is_wanted(event.kind));
            found.extend(wanted.map(|event| (event.position, event.span.0, event.kind.into())));
        }
        Ok(found)
    }

    fn event<'py>(&self, py: Python<'py>, position: Position) -> PyResult<(String, Vec<String>, Values<'py>)> {
        self.trace().renew_allowance();
        let Some(event) = self.trace().event(position).map_err(refusal)? else { return Ok(Default::default()) };
        let (names, values): (_, Vec<_>) = event.fields.into_iter().unzip();
        Ok((event.name, names, self.values(py, &values)?))
    }

    fn object<'py>(
        &self,
        py: Python<'py>,
        id: u64,
        position: Position,
    ) -> PyResult<(u32, Values<'py>, bool, Position)> {
        let read = |trace: &Trace, id| -> adb_trace::Result<_> {
            let object = trace.object(id, position)?;
            Ok((trace.is_certain(id, object.class, position)?, trace.steady_until(id, position)?, object))
        };
        let (is_certain, steady_until, object) = read(&self.trace(), ObjectId(id)).map_err(refusal)?;
        Ok((object.class.0, self.values(py, &object.values)?, is_certain, steady_until))
    }

    fn class_of(&self, id: u32) -> PyResult<Class> {
        let class = self.trace().class(ClassId(id)).map_err(refusal)?.clone();
        let (kind, is_whole) = (format!("{:?}", class.kind), !class.incomplete && !class.cut);
        Ok(Class { module: class.module, name: class.name, kind, bases: class.bases, fields: class.fields, is_whole })
    }
}

impl Reader {
    /// It is never held while a Python object is made, since a collection could let another thread in.
    fn trace(&self) -> MutexGuard<'_, Trace> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn values<'py>(&self, py: Python<'py>, values: &[Value]) -> PyResult<Values<'py>> {
        values.iter().map(|value| self.value(py, value)).collect()
    }

    fn value<'py>(&self, py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
        match *value {
            Value::None => Ok(py.None().into_bound(py)),
            Value::Bool(truth) => truth.into_bound_py_any(py),
            Value::Int(number) => number.into_bound_py_any(py),
            Value::Float(number) => number.into_bound_py_any(py),
            Value::Short(kind, ref bytes) => text(py, kind, bytes),
            Value::Long(id) => {
                let long = self.trace().text(id).map_err(refusal)?;
                let text = text(py, long.kind, &long.bytes)?;
                if long.cut_from.is_some() { ("cut", text).into_bound_py_any(py) } else { Ok(text) }
            }
            Value::Object(id) => ("object", id.0).into_bound_py_any(py),
            Value::Class(class) => ("class", class.0).into_bound_py_any(py),
            Value::Opaque { class, .. } => ("opaque", class.0).into_bound_py_any(py),
            Value::Unbound => ("unbound", 0).into_bound_py_any(py),
        }
    }
}

fn text<'py>(py: Python<'py>, kind: TextKind, bytes: &[u8]) -> PyResult<Bound<'py, PyAny>> {
    match (kind, str::from_utf8(bytes)) {
        (TextKind::Str, Ok(text)) => text.into_bound_py_any(py),
        (TextKind::Str, Err(_)) => PyBytes::new(py, bytes).call_method1("decode", ("utf-8", "surrogatepass")),
        (TextKind::Bytes, _) => Ok(PyBytes::new(py, bytes).into_any()),
        (TextKind::Int, _) => py.get_type::<PyInt>().call1((PyBytes::new(py, bytes), 16)),
    }
}
