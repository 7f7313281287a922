//! What names mean at a position: Python's own here, and the graph's `$` names in [`graph`].

mod advice;
mod graph;
mod store;

use adb_expr::{Datum, Doubt, Heap, Scope};
use adb_trace::{Code, CodeId, Frame, Kind, ObjectId, Place, Position, Value};

pub use self::graph::{GRAPH_NAMES, field, field_text, step_of, unread_keys};
use crate::timeline::{Direction, Entry, Timeline};
use crate::{Error, Result};

/// One level of the stack at one position.
#[derive(Clone, Copy)]
pub struct View<'t> {
    pub timeline: &'t Timeline,
    pub position: Position,
    pub entry: Entry,
}

/// A name with its value, and the doubt about whether it had that value.
pub struct Binding {
    pub name: String,
    pub value: Datum,
    pub doubt: Option<Doubt>,
}

/// What a frame's own variables say about a name.
enum Variable {
    Bound(Datum),
    Unbound,
    Undeclared,
}

impl<'t> View<'t> {
    pub fn new(timeline: &'t Timeline, position: Position, entry: Entry) -> Self {
        Self { timeline, position, entry }
    }

    /// The innermost level at a position.
    pub fn at(timeline: &'t Timeline, position: Position) -> Result<Self> {
        Ok(Self::new(timeline, position, timeline.innermost(position)?))
    }

    /// The frame whose names are in scope: the nearest on the stack, or else the last module's.
    pub fn place(&self) -> Result<Option<Place>> {
        if let Some(place) = self.timeline.nearest_frame(self.entry, self.position)? {
            return Ok(Some(place));
        }
        let is_module = |code| self.timeline.trace.code(code).is_ok_and(|c| c.name == "<module>");
        // A recording that began inside a function has no module body.
        self.last_place(is_module)?.map_or_else(|| self.last_place(|_| true), |last| Ok(Some(last)))
    }

    fn last_place(&self, wanted: impl Fn(CodeId) -> bool) -> Result<Option<Place>> {
        let found = self.timeline.find_step(
            0..self.position,
            Direction::Backward,
            |chunk| chunk.summary().lines.iter().any(|&(code, ..)| wanted(code)),
            |_, step| step.place.is_some_and(|place| wanted(place.code)),
        )?;
        Ok(found.and_then(|(_, step)| step.place))
    }

    /// The frame's variables that have values; in a module or a class body, its names too.
    pub fn locals(&self, heap: &Heap<'_>) -> Result<Vec<Binding>> {
        let Some((frame, code)) = self.frame()? else { return Ok(Vec::new()) };
        let mut locals = Vec::new();
        for (index, name) in code.variables.iter().enumerate().filter(|(_, name)| !is_made_up(name)) {
            let value = self.slot(heap, &frame, code, index)?;
            let doubt = heap.take_doubt();
            locals.extend(value.map(|value| Binding { name: name.clone(), value, doubt }));
        }
        if let Some(namespace) = frame.namespace {
            locals.extend(self.bindings(heap, namespace)?);
        }
        Ok(locals)
    }

    /// The globals of the frame's module.
    pub fn globals(&self, heap: &Heap<'_>) -> Result<Vec<Binding>> {
        self.frame()?.map_or(Ok(Vec::new()), |(frame, _)| self.bindings(heap, frame.globals))
    }

    /// Every name that an expression can use here.
    pub fn names(&self) -> Result<Vec<String>> {
        let heap = Heap::new(&self.timeline.trace);
        let bindings = self.locals(&heap)?.into_iter().chain(self.globals(&heap)?);
        let mut names: Vec<_> = bindings.map(|binding| binding.name).collect();
        if let Some((frame, code)) = self.frame()? {
            for (_, outer) in self.enclosing(&frame, code)? {
                names.extend(outer.variables.iter().cloned());
            }
        }
        names.extend(GRAPH_NAMES.iter().map(|(name, _)| name.to_string()));
        Ok(names)
    }

    /// The frame whose names are in scope, with its code.
    pub fn frame(&self) -> Result<Option<(Frame, &'t Code)>> {
        let Some(place) = self.place()? else { return Ok(None) };
        let trace = &self.timeline.trace;
        Ok(Some((trace.frame(place.frame, self.position)?, trace.code(place.code)?)))
    }

    /// What a name without a dollar means here.
    pub fn python_name(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>> {
        let Some((frame, code)) = self.frame()? else { return Ok(None) };
        let unbound = |code: &Code| {
            Error::NotFound(format!(
                "`{name}` is a variable of {} and has no value here; move past the line that sets it",
                code.name
            ))
        };
        match self.variable(heap, &frame, code, name)? {
            Variable::Bound(value) => return Ok(Some(value)),
            // A module's or a class's variables belong to its comprehensions, and hide nothing outside them.
            Variable::Unbound if frame.namespace.is_none() => return Err(unbound(code)),
            _ => {}
        }
        if let Some(namespace) = frame.namespace.filter(|&namespace| namespace != frame.globals)
            && let Some(value) = heap.get(&self.object(heap, namespace)?, name)?
        {
            return Ok(Some(value));
        }
        let is_global = code.globals.iter().any(|global| global == name);
        for (outer, code) in if is_global { Vec::new() } else { self.enclosing(&frame, code)? } {
            match self.variable(heap, &outer, code, name)? {
                Variable::Bound(value) => return Ok(Some(value)),
                Variable::Unbound => return Err(unbound(code)),
                Variable::Undeclared => {}
            }
        }
        Ok(heap.get(&self.object(heap, frame.globals)?, name)?)
    }

    /// The frames on the stack of the functions that `inner` is written inside, innermost function first.
    fn enclosing(&self, frame: &Frame, inner: &Code) -> Result<Vec<(Frame, &'t Code)>> {
        const NESTED: &str = ".<locals>.";
        let (trace, mut frames) = (&self.timeline.trace, Vec::new());
        if !inner.qualified_name.contains(NESTED) {
            return Ok(frames);
        }
        for entry in self.timeline.stack(self.entry, self.position) {
            let Some(place) = entry?.place() else { continue };
            let code = trace.code(place.code)?;
            let rest = inner.qualified_name.strip_prefix(&code.qualified_name);
            if code.source == inner.source && rest.is_some_and(|rest| rest.starts_with(NESTED)) {
                let outer = trace.frame(place.frame, self.position)?;
                // A closure can be called from another call of its function than the one that made it.
                let is_maker = cells(frame, inner)
                    .all(|(name, cell)| cells(&outer, code).all(|(other, theirs)| other != name || theirs == cell));
                frames.extend(is_maker.then_some((outer, code)));
            }
        }
        frames.sort_by_key(|(_, code)| std::cmp::Reverse(code.qualified_name.len()));
        Ok(frames)
    }

    fn variable(&self, heap: &Heap<'_>, frame: &Frame, code: &Code, name: &str) -> Result<Variable> {
        let mut variable = Variable::Undeclared;
        // An inlined comprehension's variable can share its name with a closure variable.
        for (index, _) in code.variables.iter().enumerate().filter(|(_, other)| *other == name) {
            match self.slot(heap, frame, code, index)? {
                Some(value) => return Ok(Variable::Bound(value)),
                None => variable = Variable::Unbound,
            }
        }
        Ok(variable)
    }

    fn slot(&self, heap: &Heap<'_>, frame: &Frame, code: &Code, index: usize) -> Result<Option<Datum>> {
        let trace = &self.timeline.trace;
        let load = |value: Option<&Value>| {
            let value = value.filter(|value| **value != Value::Unbound);
            Ok(value.map(|value| heap.load(value, self.position)).transpose()?)
        };
        let value = frame.variables().get(index);
        if let Some(&Value::Object(id)) = value
            && code.cells.iter().any(|&cell| cell as usize == index)
            && let cell = trace.object(id, self.position)?
            && trace.class(cell.class)?.kind == Kind::Cell
        {
            if !trace.is_certain(id, cell.class, self.position)? {
                heap.note(Doubt::Interval);
            }
            return load(cell.values.first());
        }
        load(value)
    }

    fn object(&self, heap: &Heap<'_>, id: ObjectId) -> Result<Datum> {
        Ok(heap.load(&Value::Object(id), self.position)?)
    }

    fn bindings(&self, heap: &Heap<'_>, namespace: ObjectId) -> Result<Vec<Binding>> {
        let mut bindings = Vec::new();
        let entries = heap.entries(&self.object(heap, namespace)?)?.unwrap_or_default();
        let trace = &self.timeline.trace;
        // A value that was cut or dropped casts no doubt on those beside it.
        let shared = match heap.take_doubt() {
            Some(Doubt::Cut) => {
                let class = trace.object(namespace, self.position)?.class;
                (!trace.is_certain(namespace, class, self.position)?).then_some(Doubt::Interval)
            }
            doubt => doubt,
        };
        for (key, value) in entries {
            let is_cut = matches!(value, Datum::Opaque { class, .. } if trace.class(class)?.cut);
            let doubt = shared.or(is_cut.then_some(Doubt::Cut));
            let name = heap.as_text(&key)?;
            let name = name.filter(|name| !(is_made_up(name) || name.starts_with("__") && name.ends_with("__")));
            bindings.extend(name.map(|name| Binding { name, value, doubt }));
        }
        Ok(bindings)
    }
}

/// Whether a value is a function, a class or a module, and so no data.
pub fn is_definition(heap: &Heap<'_>, value: &Datum) -> Result<bool> {
    Ok(["function", "module", "type"].contains(&heap.type_name(value)?.as_str()))
}

/// Whether a name is one that pytest gives its own variables when it rewrites an assertion.
fn is_made_up(name: &str) -> bool {
    name.starts_with('@')
}

/// The variables that a frame shares with closures, each with its cell.
fn cells<'a>(frame: &'a Frame, code: &'a Code) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let indexes = code.cells.iter().map(|&index| index as usize);
    indexes.filter_map(|index| code.variables.get(index).zip(frame.variables().get(index)))
}

impl Scope for View<'_> {
    fn look_up(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>, adb_expr::Error> {
        match name.starts_with('$') {
            true => Ok(self.graph_name(heap, name)?),
            false => Ok(self.python_name(heap, name)?),
        }
    }
}
