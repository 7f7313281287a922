use std::collections::BTreeMap;

use adb_trace::{
    Class, ClassId, Kind, Log, Metadata, ObjectId, Position, SpanId, Status, Step, StepKind, Trace, Value,
};
use tempfile::TempDir;

use crate::{Datum, Expr, Heap, Result, Scope};

/// A trace that is being written, and the names that expressions will see.
pub struct World {
    pub log: Log,
    names: BTreeMap<String, Value>,
    folder: TempDir,
}

pub struct Opened {
    pub trace: Trace,
    names: BTreeMap<String, Value>,
    _folder: TempDir,
}

pub fn strings(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

/// A class, from its `module.qualname`.
pub fn class(path: &str, kind: Kind, fields: &[&str]) -> Class {
    let (module, name) = path.rsplit_once('.').unwrap();
    Class { name: name.into(), module: module.into(), kind, fields: strings(fields), ..Class::default() }
}

impl World {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let python_version = "3.13.0".into();
        let metadata =
            Metadata { python_version, verified_until: Position::MAX, redactions: Some(1), ..Metadata::default() };
        let log = Log::create(&folder.path().join("trace.adb"), metadata, None).unwrap();
        Self { log, names: BTreeMap::new(), folder }
    }

    pub fn fill(&mut self, id: ObjectId, class: ClassId, values: &[Value]) -> Value {
        let written = self.log.snapshot(id, class, values.len());
        values.iter().for_each(|value| written.push(value));
        Value::Object(id)
    }

    pub fn instance(&mut self, class: ClassId, values: &[Value]) -> Value {
        let id = self.log.new_object();
        self.fill(id, class, values)
    }

    pub fn object(&mut self, class: Class, values: &[Value]) -> Value {
        let class = self.log.add_class(class);
        self.instance(class, values)
    }

    pub fn list_class(&mut self) -> ClassId {
        self.log.add_class(class("builtins.list", Kind::List, &[]))
    }

    pub fn list(&mut self, items: &[Value]) -> Value {
        let class = self.list_class();
        self.instance(class, items)
    }

    pub fn dict(&mut self, entries: &[(&str, Value)]) -> Value {
        let items = entries.iter().flat_map(|(key, value)| [Value::str(key), value.clone()]);
        self.object(class("builtins.dict", Kind::Dict, &[]), &items.collect::<Vec<_>>())
    }

    pub fn opaque(&mut self, path: &str, kind: Kind) -> Value {
        Value::Opaque { class: self.log.add_class(class(path, kind, &[])), address: 1 }
    }

    pub fn name(&mut self, name: &str, value: Value) {
        self.names.insert(name.into(), value);
    }

    pub fn step(&mut self) {
        self.log.step(Step { kind: StepKind::Line, span: SpanId::PROCESS, place: Some(Default::default()) });
    }

    pub fn open(mut self) -> Opened {
        self.step();
        self.log.finish(Status::Finished).unwrap();
        let trace = Trace::open(&self.folder.path().join("trace.adb")).unwrap();
        Opened { trace, names: self.names, _folder: self.folder }
    }
}

impl Scope for Opened {
    fn look_up(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>> {
        self.names.get(name).map(|value| heap.load(value, 1)).transpose()
    }
}

impl Opened {
    pub fn value(&self, input: &str) -> Datum {
        Expr::parse(input).unwrap().evaluate(&Heap::new(&self.trace), self).unwrap()
    }

    /// The `repr` or the error at the first position, and then any doubt in brackets.
    pub fn show(&self, input: &str) -> String {
        let heap = Heap::new(&self.trace);
        let shown = Expr::parse(input).and_then(|expr| heap.repr(&expr.evaluate(&heap, self)?));
        let doubt = heap.doubt().map(|doubt| format!(" [{}]", doubt.as_str()));
        shown.unwrap_or_else(|error| error.to_string()) + &doubt.unwrap_or_default()
    }

    /// In `expected`, ` .. ` stands for any text.
    #[track_caller]
    pub fn check(&self, input: &str, expected: &str) {
        let shown = self.show(input);
        let is_match = match expected.split_once(" .. ") {
            Some((head, tail)) => shown.starts_with(head) && shown.ends_with(tail),
            None => shown == expected,
        };
        assert!(is_match, "{input}\n    gave {shown:.500}\nexpected {expected}");
    }
}
