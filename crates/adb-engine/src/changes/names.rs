//! Where the names of an expression live, so that it means the same at every position.

use adb_expr::flow::{Form, Statement};
use adb_expr::{Datum, Doubt, Expr, Heap, Scope};
use adb_trace::{Code, Frame, Kind, ObjectId, Position, Trace, Value};

use crate::scope::View;
use crate::{Error, Result};

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Home {
    /// The variable of one call, which has no value before it.
    Variable {
        frame: ObjectId,
        birth: Position,
    },
    /// A variable that closures share.
    Cell {
        cell: ObjectId,
        birth: Position,
    },
    /// An entry of a module's globals, or of a class body's names.
    Entry {
        dict: ObjectId,
        birth: Position,
    },
    /// One object, such as a task's input.
    Object {
        object: ObjectId,
        birth: Position,
    },
    Constant(Datum),
    /// `$state`.
    State,
    /// A key of the state, by its bare name.
    Key,
    /// `$store`.
    Store,
}

impl Home {
    /// Where it comes to be, if it is in the heap.
    pub fn birth(&self) -> Option<Position> {
        match *self {
            Self::Variable { birth, .. }
            | Self::Cell { birth, .. }
            | Self::Entry { birth, .. }
            | Self::Object { birth, .. } => Some(birth),
            Self::Constant(_) | Self::State | Self::Key | Self::Store => None,
        }
    }

    /// The value of a name that lives in the heap, if it has one at a position.
    pub fn read(&self, trace: &Trace, heap: &Heap<'_>, name: &str, position: Position) -> Result<Option<Datum>> {
        let value = match *self {
            _ if self.birth().is_none_or(|birth| position < birth) => None,
            Self::Variable { frame, .. } => {
                let frame = trace.frame(frame, position)?;
                match variable(trace, &frame, trace.code(frame.code)?, name, position)? {
                    Some((value, false)) => Some(value.clone()),
                    Some((&Value::Object(cell), true)) => content(trace, heap, cell, position)?,
                    _ => None,
                }
            }
            Self::Cell { cell, .. } => content(trace, heap, cell, position)?,
            Self::Entry { dict, .. } => return Ok(heap.get(&Datum::object(dict, position), name)?),
            Self::Object { object, .. } => Some(Value::Object(object)),
            _ => None,
        };
        Ok(value.filter(|value| *value != Value::Unbound).map(|value| heap.load(&value, position)).transpose()?)
    }
}

impl View<'_> {
    /// The homes of those names of an expression that have one here. The others may be builtins, or unknown.
    pub fn homes(&self, expression: &Expr) -> Result<Vec<(String, Home)>> {
        let mut homes = Vec::new();
        for name in expression.names() {
            let home = match name {
                "$state" => Some(Home::State),
                "$store" => Some(Home::Store),
                _ if name.starts_with('$') => self.fixed(name)?,
                _ => self.home(name)?,
            };
            homes.extend(home.map(|home| (name.into(), home)));
        }
        Ok(homes)
    }

    /// The program's functions and classes that an expression names, as they are here.
    pub fn callees(&self, text: &str, expression: &Expr) -> Result<Vec<(String, Home)>> {
        let (statement, mut callees) = (Statement::of_expression(text)?, Vec::new());
        for term in statement.all_terms() {
            if let Form::Name(name) = &term.form
                && !expression.names().contains(&name.as_str())
                && let Some(home) = self.home(name)?
                && let Some(value) =
                    home.read(&self.timeline.trace, &Heap::new(&self.timeline.trace), name, self.position)?
            {
                callees.push((name.clone(), Home::Constant(value)));
            }
        }
        Ok(callees)
    }

    /// A `$` name of the current task or call goes on meaning that task's or call's.
    fn fixed(&self, name: &str) -> Result<Option<Home>> {
        let trace = &self.timeline.trace;
        let value = self.look_up(&Heap::new(trace), name).map_err(Error::from)?;
        let home = value.map(|value| match value.identity() {
            Some(object) => Ok(Home::Object { object, birth: trace.birth(object)? }),
            None => Ok(Home::Constant(value)),
        });
        home.transpose()
    }

    /// Where a name of Python's is, unless it is not in scope.
    ///
    /// The view knows Python's rules: if its look-up never gets to the globals, an enclosing function has the name.
    pub fn home(&self, name: &str) -> Result<Option<Home>> {
        let (trace, position) = (&self.timeline.trace, self.position);
        let (Some(place), Some((frame, code))) = (self.place()?, self.frame()?) else { return Ok(None) };
        let heap = Heap::new(trace);
        let declares = |code: &Code| code.variables.iter().any(|variable| variable == name);
        let own = variable(trace, &frame, code, name, position)?;
        // A module's or a class's variables belong to its comprehensions, and hide nothing outside them.
        if own.is_some() || (declares(code) && frame.namespace.is_none()) {
            return self.variable_home(place.frame, name).map(Some);
        }
        let (found, reads) = trace.noting_reads(|| self.look_up(&Heap::new(trace), name).map_err(Error::from));
        if let Err(error) = found
            && !error.is_about_a_value()
        {
            return Err(error);
        }
        let entry = |dict| Ok(Some(Home::Entry { dict, birth: trace.birth(dict)? }));
        let has = |dict| Ok::<_, Error>(heap.get(&Datum::object(dict, position), name)?.is_some());
        if let Some(namespace) = frame.namespace.filter(|&namespace| namespace != frame.globals)
            && has(namespace)?
        {
            return entry(namespace);
        }
        if reads.contains(&frame.globals) {
            return if has(frame.globals)? { entry(frame.globals) } else { Ok(None) };
        }
        for level in self.timeline.stack(self.entry, position) {
            let Some(outer) = level?.place() else { continue };
            let outer_code = trace.code(outer.code)?;
            if declares(outer_code) && code.qualified_name.starts_with(&format!("{}.", outer_code.qualified_name)) {
                return self.variable_home(outer.frame, name).map(Some);
            }
        }
        Ok(None)
    }

    fn variable_home(&self, id: ObjectId, name: &str) -> Result<Home> {
        let trace = &self.timeline.trace;
        let frame = trace.frame(id, self.position)?;
        Ok(match variable(trace, &frame, trace.code(frame.code)?, name, self.position)? {
            Some((&Value::Object(cell), true)) => Home::Cell { cell, birth: trace.birth(cell)? },
            _ => Home::Variable { frame: id, birth: trace.birth(id)? },
        })
    }
}

/// What a frame has under a name, and whether that is the cell that has the value.
fn variable<'f>(
    trace: &Trace,
    frame: &'f Frame,
    code: &Code,
    name: &str,
    position: Position,
) -> Result<Option<(&'f Value, bool)>> {
    // An inlined comprehension's variable can share its name with a closure variable.
    let mut slots = (0..).zip(code.variables.iter().zip(frame.variables()));
    let Some((index, (_, value))) = slots.find(|(_, (other, value))| *other == name && **value != Value::Unbound)
    else {
        return Ok(None);
    };
    let is_cell = match *value {
        Value::Object(id) if code.cells.contains(&index) => {
            trace.class(trace.object(id, position)?.class)?.kind == Kind::Cell
        }
        _ => false,
    };
    Ok(Some((value, is_cell)))
}

fn content(trace: &Trace, heap: &Heap<'_>, id: ObjectId, position: Position) -> Result<Option<Value>> {
    let cell = trace.object(id, position)?;
    if !trace.is_certain(id, cell.class, position)? {
        heap.note(Doubt::Interval);
    }
    Ok(cell.values.first().cloned())
}
