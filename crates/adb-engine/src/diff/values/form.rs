//! What there is to compare in a value.

use adb_expr::Doubt;
use adb_trace::{Bytes, Class, Kind, ObjectId, Position, TextKind, Value};

use super::clock::Written;
use super::{Reader, hash};
use crate::Result;

/// What a provider says about a message, as opposed to what the message says. Only why it ended counts.
const ABOUT_A_MESSAGE: [&[u8]; 3] = [b"response_metadata", b"generation_info", b"llm_output"];
const ENDINGS: [&[u8]; 3] = [b"finish_reason", b"stop_reason", b"done_reason"];

/// Keys under which LangGraph's `config` counts steps, which an inserted node shifts for all that follow.
const STEP_KEYS: [&[u8]; 3] = [b"langgraph_step", b"langgraph_triggers", b"langgraph_path"];

const LOOPBACK: [&[u8]; 4] = [b"127.0.0.1", b"localhost", b"::1", b"0.0.0.0"];

/// The modules whose plain classes hold data. Those of other libraries hold clients, locks and callbacks.
const DATA_MODULES: [&str; 6] =
    ["types", "collections", "argparse", "fractions", "langgraph.types", "langgraph.store.base"];

pub enum Form<'t> {
    /// Something without parts, by its hash.
    Atom(u64),
    /// A `str`, by the hash of what is no noise in it.
    Text(u64),
    Noise,
    Doubtful(Doubt),
    Whole(Whole<'t>),
}

/// An object with its parts.
pub struct Whole<'t> {
    pub class: &'t Class,
    pub named: Vec<(Key<'t>, Value)>,
    pub items: Vec<Value>,
    /// The objects that were read for it.
    pub read: Vec<ObjectId>,
}

#[derive(Clone)]
pub enum Key<'t> {
    Field(&'t str),
    Attribute(Bytes),
    Entry(Value),
}

impl Key<'_> {
    /// Empty unless it is a short text.
    pub fn name(&self) -> &[u8] {
        match self {
            Self::Field(name) => name.as_bytes(),
            Self::Attribute(name) | Self::Entry(Value::Short(_, name)) => name,
            Self::Entry(_) => b"",
        }
    }
}

impl Whole<'_> {
    pub fn is_set(&self) -> bool {
        matches!(self.class.kind, Kind::Set | Kind::FrozenSet)
    }

    /// Whether a reader would look at its parts, and not at it as one thing, such as a date.
    pub fn is_container(&self) -> bool {
        use Kind::*;
        let kind = self.class.kind;
        kind.is_mapping() || self.is_set() || matches!(kind, List | Tuple | Deque | Instance | Dataclass | Model)
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|(key, _)| key.name() == name.as_bytes()).map(|(_, value)| value)
    }

    fn number(&self, name: &str) -> Option<i64> {
        if let Some(&Value::Int(number)) = self.get(name) { Some(number) } else { None }
    }

    /// Whether it is a message or a tool call, as an object or a dict.
    fn has_made_up_id(&self) -> bool {
        let has = |name| self.get(name).is_some();
        inherits(self.class, "BaseMessage")
            || self.class.name == "Interrupt"
            || self.named.len() <= 16
                && ((has("content") && (has("role") || has("tool_calls") || has("additional_kwargs")))
                    || (has("name") && (has("args") || has("type") && (has("arguments") || has("input"))))
                    || (has("function") && has("type")))
    }
}

impl<'t> Reader<'t> {
    /// `name` is that of the variable, the key or the attribute that has the value.
    pub fn form(&mut self, value: &Value, position: Position, name: &[u8]) -> Result<Form<'t>> {
        let trace = self.trace;
        Ok(match *value {
            _ if self.noise.has_number(&self.measured, name, value) => Form::Noise,
            Value::Int(number) => Form::Atom(hash(number)),
            Value::Float(number) => Form::Atom(hash((0_u8, if number.is_nan() { 0 } else { number.to_bits() }))),
            Value::Bool(truth) => Form::Atom(hash(truth)),
            Value::None => Form::Atom(hash(())),
            Value::Short(kind, ref bytes) => self.text(kind, bytes),
            Value::Long(id) => match trace.text(id)? {
                text if text.cut_from.is_some() => Form::Doubtful(Doubt::Cut),
                text => self.text(text.kind, &text.bytes),
            },
            Value::Class(class) => Form::Atom(hash(("class", trace.class(class)?.short_name()))),
            Value::Opaque { class, .. } => match trace.class(class)? {
                class if class.cut => Form::Doubtful(Doubt::Cut),
                class if class.kind == Kind::Opaque => Form::Doubtful(Doubt::Opaque),
                class => Form::Atom(hash(class.short_name())),
            },
            Value::Object(id) => self.object(id, position, name)?,
            Value::Unbound => Form::Doubtful(Doubt::Opaque),
        })
    }

    fn text(&self, kind: TextKind, bytes: &[u8]) -> Form<'t> {
        match kind {
            _ if self.trace.metadata().is_redacted(bytes) => Form::Doubtful(Doubt::Redacted),
            TextKind::Str => Form::Text(hash(self.noise.mask(&self.measured, bytes))),
            TextKind::Bytes => Form::Atom(hash((kind, self.noise.mask(&self.measured, bytes)))),
            TextKind::Int => Form::Atom(hash((kind, bytes))),
        }
    }

    fn object(&mut self, id: ObjectId, position: Position, name: &[u8]) -> Result<Form<'t>> {
        let (trace, object) = (self.trace, self.trace.object(id, position)?);
        let class = trace.class(object.class)?;
        if is_machinery(class) {
            return Ok(Form::Atom(hash(class.short_name())));
        } else if !trace.is_certain(id, object.class, position)? {
            return Ok(Form::Doubtful(Doubt::Interval));
        }
        let items = object.values.get(class.fields.len()..).unwrap_or_default();
        let mut whole = Whole { class, named: Vec::new(), items: Vec::new(), read: vec![id] };
        for (field, value) in class.fields.iter().zip(object.values.iter()) {
            match (field.as_str(), value) {
                ("__dict__" | "__pydantic_extra__", &Value::Object(id)) => {
                    let dict = trace.object(id, position)?;
                    if !trace.is_certain(id, dict.class, position)? {
                        return Ok(Form::Doubtful(Doubt::Interval));
                    }
                    whole.read.push(id);
                    whole.named.extend(dict.values.as_chunks().0.iter().filter_map(|[key, value]| match key {
                        Value::Short(_, name) => Some((Key::Attribute(name.clone()), value.clone())),
                        _ => None,
                    }));
                }
                ("__value__", _) => whole.named.push((Key::Field(field), value.clone())),
                // A `ValidationError` has `errors` only if something asked for them.
                (_, Value::Unbound) | ("errors", _) if class.kind == Kind::Exception => {}
                (_, Value::Unbound) => {}
                _ if field.starts_with("__") => {}
                _ => whole.named.push((Key::Field(field), value.clone())),
            }
        }
        match class.kind.is_mapping() {
            true => whole.named.extend(items.as_chunks().0.iter().cloned().map(|[key, it]| (Key::Entry(key), it))),
            false => whole.items = items.to_vec(),
        }
        whole.named.retain(|(key, _)| !self.noise.ignores(key.name()) && !key.name().starts_with(b"__pregel_"));
        Ok(if self.noise.is_strict { Form::Whole(whole) } else { self.without_noise(whole, name) })
    }

    fn without_noise(&mut self, mut whole: Whole<'t>, name: &[u8]) -> Form<'t> {
        let has_fraction = whole.number("microsecond").or(whole.number("microseconds")).is_some_and(|it| it != 0);
        match whole.class.kind {
            // The address of a socket, which a checkpointer turns into a list.
            Kind::Tuple | Kind::List if matches!(&whole.items[..], [Value::Short(_, host), Value::Int(1024..), ..] if LOOPBACK.contains(&&**host)) =>
            {
                return Form::Noise;
            }
            Kind::Uuid => return Form::Noise,
            // Settings are in whole milliseconds.
            Kind::TimeDelta if whole.number("microseconds").is_some_and(|it| it % 1_000 != 0) => return Form::Noise,
            Kind::TimeDelta
                if has_fraction && whole.number("days") == Some(0) && whole.number("seconds") == Some(0) =>
            {
                return Form::Noise;
            }
            Kind::DateTime | Kind::Time => {
                let [year, month, day, minute, second] =
                    ["year", "month", "day", "minute", "second"].map(|it| whole.number(it));
                let date = year.zip(month).zip(day).map(|((year, month), day)| [year, month, day]);
                let written = Written { date, hour: None, minute: minute.unwrap_or(0), second, has_fraction };
                if self.noise.clock.has_read(written) {
                    return Form::Noise;
                }
            }
            _ => {}
        }
        let has_made_up_id = !whole.named.is_empty() && whole.has_made_up_id();
        let is_about_a_message = ABOUT_A_MESSAGE.contains(&name);
        whole.named.retain(|(key, value)| match (key.name(), value) {
            (key, _) if is_about_a_message => ENDINGS.contains(&key),
            (b"id", Value::Int(_)) => true,
            (b"id", _) if !has_made_up_id => true,
            (b"id" | b"tool_call_id" | b"tool_use_id", id) => {
                if let Value::Short(TextKind::Str, id) = id {
                    self.measured.learn_id(id);
                }
                false
            }
            (b"system_fingerprint" | b"usage_metadata", _) => false,
            (key, _) => !STEP_KEYS.contains(&key),
        });
        Form::Whole(whole)
    }
}

fn inherits(class: &Class, name: &str) -> bool {
    class.name == name || class.bases.iter().any(|base| base.rsplit('.').next() == Some(name))
}

/// Whether a class's instances do things, and hold what the scheduler left in them. Only their class is compared.
fn is_machinery(class: &Class) -> bool {
    match class.kind {
        Kind::Instance if class.namespaces.is_empty() => !DATA_MODULES.contains(&class.module.as_str()),
        Kind::Instance | Kind::Model => inherits(class, "Runnable") || inherits(class, "BaseCallbackHandler"),
        kind => kind == Kind::Frame,
    }
}
