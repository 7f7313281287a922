//! Every value that the heap ever holds, with the name that it is held under.

use rustc_hash::FxHashMap;

use crate::*;

/// A text or an object, as it enters a variable, a field or a container.
pub struct Slot<'a> {
    pub position: Position,
    pub owner: ObjectId,
    pub kind: Kind,
    pub naming: Naming,
    /// Its place among the owner's values.
    pub index: usize,
    pub name: Name<'a>,
    pub value: &'a Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Name<'a> {
    /// The value is an item of a sequence, or is under a key that is no short text.
    None,
    /// The value is itself a mapping's key.
    Itself,
    /// That of a variable or a field.
    Field(&'a [u8]),
    Key(&'a [u8]),
}

/// What it takes to name an object's values.
#[derive(Clone, Copy)]
struct Layout {
    class: ClassId,
    code: Option<CodeId>,
    naming: Naming,
}

impl Layout {
    fn new(class: ClassId, values: &[Value]) -> Self {
        let (code, naming) = match values.first() {
            Some(&Value::Int(code)) if class == ClassId::FRAME => (Some(CodeId(code as u32)), Naming::Variable),
            // The globals of a module and the body of a class begin with such a name.
            Some(Value::Short(_, name)) if name.starts_with(b"__") => (None, Naming::Variable),
            _ => (None, Naming::Key),
        };
        Self { class, code, naming }
    }
}

pub fn visit(trace: &Trace, mut visit: impl FnMut(Slot<'_>) -> Result<()>) -> Result<()> {
    trace.begin_pass();
    let mut layouts = FxHashMap::default();
    trace.visit_additions(|position, owner, addition| {
        let Addition::Values { class, base, start, values } = addition else { return Ok(()) };
        let known = || layouts.get(&base.unwrap_or(owner)).copied();
        let Some(layout) = class.map(|class| Layout::new(class, values)).or_else(known) else { return Ok(()) };
        if class.is_some() || base.is_some() {
            layouts.insert(owner, layout);
        }
        let class = trace.class(layout.class)?;
        for (offset, value) in values.iter().enumerate() {
            if !matches!(value, Value::Short(..) | Value::Long(_) | Value::Object(_)) {
                continue;
            }
            let index = start + offset;
            let key;
            let name = match (index.checked_sub(class.fields.len()), layout.code) {
                (None, _) => field(class.fields.get(index)),
                (Some(item), Some(code)) => field(trace.code(code)?.variables.get(item)),
                (Some(item), _) if class.kind == Kind::Tuple => field(class.declared.get(item)),
                _ if !class.kind.is_mapping() => Name::None,
                (Some(item), _) if item % 2 == 0 => Name::Itself,
                _ => {
                    key = match offset.checked_sub(1) {
                        Some(before) => Some(values[before].clone()),
                        None => key_of(trace.object(owner, position)?, index, value),
                    };
                    if let Some(Value::Short(_, key)) = &key { Name::Key(key) } else { Name::None }
                }
            };
            visit(Slot { position, owner, kind: class.kind, naming: layout.naming, index, name, value })?;
        }
        Ok(())
    })
}

fn field(name: Option<&String>) -> Name<'_> {
    name.map_or(Name::None, |name| Name::Field(name.as_bytes()))
}

/// The key of a value that was replaced alone. A later change at the same position may have moved both.
fn key_of(mapping: Object, index: usize, value: &Value) -> Option<Value> {
    let is_there = |&index: &usize| mapping.values.get(index) == Some(value);
    let index = [index].into_iter().chain((index % 2..mapping.values.len()).step_by(2)).find(is_there)?;
    Some(mapping.values[index.checked_sub(1)?].clone())
}
