//! A frame's variables as they are stored, which is quick enough to ask at every step.

use adb_trace::{Code, Frame, Kind, Position, Trace, Value};

use crate::Result;

#[derive(Default)]
pub struct Variables {
    /// One for each of the code's, with a cell's content in its place.
    slots: Vec<Value>,
    /// A module's or a class's names and values, alternating.
    namespace: Vec<Value>,
}

impl Variables {
    /// What is uncertain is read as unbound.
    pub fn read(&mut self, trace: &Trace, frame: &Frame, code: &Code, position: Position) -> Result<()> {
        let certain = |id| -> Result<_> {
            let object = trace.object(id, position)?;
            Ok((trace.is_certain(id, object.class, position)?, object))
        };
        self.slots.clear();
        self.slots.extend_from_slice(frame.variables());
        for &index in &code.cells {
            if let Some(slot) = self.slots.get_mut(index as usize)
                && let Value::Object(id) = *slot
                && let (is_certain, cell) = certain(id)?
                && trace.class(cell.class)?.kind == Kind::Cell
            {
                *slot = cell.values.first().filter(|_| is_certain).cloned().unwrap_or(Value::Unbound);
            }
        }
        self.namespace.clear();
        if let Some((true, names)) = frame.namespace.map(certain).transpose()? {
            self.namespace.extend_from_slice(&names.values);
        }
        Ok(())
    }

    /// Those that have values, and are the program's own.
    pub fn bound<'a>(&'a self, code: &'a Code) -> impl Iterator<Item = (&'a [u8], &'a Value)> {
        self.since(code, None)
    }

    /// Those that had another value earlier, or all if there is no earlier.
    pub fn since<'a>(
        &'a self,
        code: &'a Code,
        earlier: Option<&'a Self>,
    ) -> impl Iterator<Item = (&'a [u8], &'a Value)> {
        let slots = code.variables.iter().zip(&self.slots).enumerate().filter_map(move |(index, (name, value))| {
            earlier.is_none_or(|earlier| earlier.slots.get(index) != Some(value)).then_some((name.as_bytes(), value))
        });
        let names = self.namespace.as_chunks::<2>().0.iter().enumerate().filter_map(move |(index, entry)| {
            let is_new = earlier.is_none_or(|earlier| earlier.namespace.as_chunks().0.get(index) != Some(entry));
            match entry {
                [Value::Short(_, name), value] if is_new && !name.starts_with(b"__") => Some((&**name, value)),
                _ => None,
            }
        });
        slots
            .chain(names)
            .filter(|(name, value)| **value != Value::Unbound && !matches!(name.first(), Some(b'.' | b'@')))
    }
}
