//! What holds a match at a position: the shortest way to it from a name or from a field of the event.

use std::collections::VecDeque;

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{Event, EventKind, Kind, ObjectId, Position, StepKind, Text, Value};
use rustc_hash::FxHashSet;

use super::matches::Hit;
use super::scan::{Clue, Search};
use crate::routes::START;
use crate::scope::View;
use crate::{Appearance, Excerpt, Holder, Reason, Result, Session};

/// How many objects are opened for one appearance.
const MOST_OBJECTS: usize = 20_000;

/// How much of a key an expression has.
const KEY_LENGTH: usize = 80;

/// The fields of an event, without the numbers by which adb and LangGraph keep their books.
pub fn payload(event: &Event) -> impl Iterator<Item = &(String, Value)> {
    const COUNTERS: [&str; 6] = ["step", "graph", "store", "attempt", "recursion_limit", "level"];
    event.fields.iter().filter(|(name, _)| !COUNTERS.contains(&name.as_str()))
}

/// What a field of an event is to a user, and the `$` name that gives it, if it has one of its own.
pub fn holder_of(event: &Event, field: &str) -> (Holder, Option<&'static str>) {
    use EventKind::*;
    match (event.kind, field) {
        (Checkpoint, "state") => (Holder::State, Some("$state")),
        (RunStart, "input") => (Holder::Input, None),
        (NodeReturn, "output") if event.name != START => (Holder::NodeReturn, Some("$output")),
        (LlmStart, "messages" | "prompts") => (Holder::Prompt, Some("$args")),
        (LlmEnd, "output") => (Holder::Reply, Some("$result")),
        (LlmToken, _) => (Holder::Reply, None),
        (ToolStart, "args") | (RetrieverStart, "query") => (Holder::ToolArguments, Some("$args")),
        (ToolEnd | RetrieverEnd, "output") => (Holder::ToolResult, Some("$result")),
        (LlmError | ToolError | RetrieverError | NodeRetry | NodeEnd | RunEnd, "error") => (Holder::Error, None),
        (Output, _) => (Holder::Output, None),
        (Log, _) => (Holder::Log, None),
        _ => (Holder::Event, None),
    }
}

/// A value, and how it was reached.
#[derive(Clone)]
struct Way {
    holder: Holder,
    /// None if it began at something that has no name.
    expression: Option<String>,
    owner: Option<ObjectId>,
    value: Value,
    /// Whether the value is a dict whose keys are written as names.
    has_names: bool,
    /// Whether the expression stops at a dict or a set that has the value in a key.
    is_key: bool,
}

impl Way {
    fn root(holder: Holder, expression: Option<String>, owner: Option<ObjectId>, value: &Value) -> Self {
        Self { holder, expression, owner, value: value.clone(), has_names: false, is_key: false }
    }
}

impl Search<'_> {
    /// The appearance with an index.
    pub fn appearance(&self, session: &Session, index: usize) -> Result<Option<Appearance>> {
        let Some(sighting) = self.sightings.get(index) else { return Ok(None) };
        let (position, stop) = (sighting.position, session.stop(sighting.position, Reason::Found)?);
        let event = self.timeline.trace.event(position)?;
        let (holder, expression, is_key, (excerpt, doubt)) = match &sighting.clue {
            Clue::Written(written) => {
                (event.as_ref().map_or(Holder::Event, |it| holder_of(it, "").0), None, false, (**written).clone())
            }
            Clue::InEvent | Clue::Owned(_) => {
                let hit = if let Clue::Owned(hit) = &sighting.clue { Some(hit) } else { None };
                let Some(way) = self.way_to(position, event.as_ref(), hit)? else { return Ok(None) };
                (way.holder, way.expression.clone(), way.is_key, self.excerpt(&way, position)?)
            }
        };
        let subject = match holder {
            Holder::Variable | Holder::Global | Holder::Result | Holder::Exception | Holder::Object => {
                stop.location.function.clone()
            }
            Holder::Event => Some(format!("{} {}", stop.kind.unwrap_or_default(), stop.name.unwrap_or_default())),
            _ => event.map(|event| self.name_of(event)).transpose()?,
        };
        Ok(Some(Appearance {
            number: index + 1,
            position,
            holder,
            subject: subject.unwrap_or_default().trim_end().into(),
            expression,
            is_key,
            excerpt,
            location: stop.location,
            node: stop.node,
            certainty: doubt.into(),
        }))
    }

    /// A token has no name, but its call does.
    fn name_of(&self, event: Event) -> Result<String> {
        Ok(if event.name.is_empty() { self.timeline.trace.span(event.span)?.name.clone() } else { event.name })
    }

    /// Whether a match really is in a field that says something, and not only was in one of its objects.
    pub(super) fn is_in_event(&self, event: &Event) -> Result<bool> {
        let roots = roots_in(event).filter(|root| root.holder != Holder::Event);
        Ok(self.descend(event.position, roots.collect(), None, true)?.is_some())
    }

    fn way_to(&self, position: Position, event: Option<&Event>, hit: Option<&Hit>) -> Result<Option<Way>> {
        let (others, telling): (Vec<_>, _) =
            event.into_iter().flat_map(roots_in).partition(|it| it.holder == Holder::Event);
        let groups = [telling, others, self.roots_in_scope(position)?];
        for is_guided in [true, false] {
            for roots in &groups {
                if let Some(way) = self.descend(position, roots.clone(), hit, is_guided)? {
                    return Ok(Some(way));
                }
            }
        }
        Ok(hit.map(|hit| Way::root(Holder::Object, None, Some(hit.owner), &hit.value)))
    }

    /// The variables, the result and the globals of the frame in scope.
    fn roots_in_scope(&self, position: Position) -> Result<Vec<Way>> {
        let view = View::new(self.timeline, position, self.timeline.innermost(position)?);
        let (Some(place), Some((frame, code))) = (view.place()?, view.frame()?) else { return Ok(Vec::new()) };
        let variable =
            |(name, value): (&String, _)| Way::root(Holder::Variable, Some(name.clone()), Some(place.frame), value);
        let mut roots: Vec<_> = code.variables.iter().zip(frame.variables()).map(variable).collect();
        let ending = match self.timeline.trace.step(position)?.map(|step| step.kind) {
            Some(StepKind::Return | StepKind::Yield) => Some(Holder::Result),
            Some(StepKind::Raise | StepKind::Unwind) => Some(Holder::Exception),
            _ => None,
        };
        roots.extend(ending.map(|holder| Way::root(holder, None, Some(place.frame), frame.result())));
        let holder = |names| if names == frame.globals { Holder::Global } else { Holder::Variable };
        roots.extend(frame.namespace.into_iter().chain([frame.globals]).map(|names| Way {
            has_names: true,
            ..Way::root(holder(names), Some(String::new()), None, &Value::Object(names))
        }));
        Ok(roots)
    }

    /// Looks breadth first for a hit, or without one for any match. A guided look opens only the carriers.
    fn descend(&self, position: Position, roots: Vec<Way>, hit: Option<&Hit>, is_guided: bool) -> Result<Option<Way>> {
        let is_goal = |owner, value: &Value| match hit {
            Some(hit) => owner == Some(hit.owner) && *value == hit.value,
            None => self.matches.is_match(value),
        };
        let is_promising = |owner, value: &Value| match value {
            Value::Object(id) => !is_guided || self.matches.is_carrier(*id),
            _ => is_goal(owner, value),
        };
        let (mut queue, mut opened) = (VecDeque::from(roots), FxHashSet::default());
        while let Some(way) = queue.pop_front() {
            self.timeline.check_interrupt()?;
            match way.value {
                _ if !is_promising(way.owner, &way.value) => {}
                Value::Object(id) if opened.len() < MOST_OBJECTS && opened.insert(id) => {
                    let room = MOST_OBJECTS.saturating_sub(queue.len());
                    queue.extend(self.parts(&way, id, position, |value| is_promising(Some(id), value), room)?);
                }
                Value::Object(_) => {}
                _ => return Ok(Some(way)),
            }
        }
        Ok(None)
    }

    /// The ways to some of an object's own values.
    fn parts(
        &self,
        way: &Way,
        id: ObjectId,
        position: Position,
        wanted: impl Fn(&Value) -> bool,
        room: usize,
    ) -> Result<Vec<Way>> {
        let (trace, heap) = (&self.timeline.trace, Heap::new(&self.timeline.trace));
        let object = trace.object(id, position)?;
        let (class, values) = (trace.class(object.class)?, &object.values[..]);
        trace.spend(size_of_val(values))?;
        let (is_set, mut parts) = (matches!(class.kind, Kind::Set | Kind::FrozenSet), Vec::new());
        for (index, value) in values.iter().enumerate().filter(|(_, value)| wanted(value)).take(room + 1) {
            let (field, item) = (class.fields.get(index).map(String::as_str), index.saturating_sub(class.fields.len()));
            let has_names = matches!(field, Some("__dict__" | "__pydantic_extra__" | "__pydantic_private__"));
            let key = values.get(index.wrapping_sub(1)).filter(|_| class.kind.is_mapping() && item % 2 == 1);
            // A key or a member of a set has no syntax, so its container stands for it.
            let is_key = field.is_none() && key.is_none() && (class.kind.is_mapping() || is_set);
            let step = match (field, key) {
                _ if way.is_key || is_key || has_names => String::new(),
                (Some("cell_contents" | "__value__"), _) => String::new(),
                (Some(name), _) => format!(".{name}"),
                (None, Some(key)) => subscript(&heap, &heap.load(key, position)?, way.has_names)?,
                (None, None) => format!("[{item}]"),
            };
            let expression =
                way.expression.as_ref().map(|whole| format!("{whole}{step}").trim_start_matches('.').to_owned());
            trace.spend(expression.as_ref().map_or(0, String::len))?;
            parts.push(Way {
                holder: way.holder,
                expression,
                owner: Some(id),
                value: value.clone(),
                has_names,
                is_key: way.is_key || is_key,
            });
        }
        Ok(parts)
    }

    fn excerpt(&self, way: &Way, position: Position) -> Result<(Excerpt, Option<Doubt>)> {
        let (trace, heap) = (&self.timeline.trace, Heap::new(&self.timeline.trace));
        // An object that was in doubt until now may have had it for a while.
        if let Some(owner) = way.owner
            && !trace.is_certain(owner, trace.object(owner, position)?.class, position.saturating_sub(1))?
        {
            heap.note(Doubt::Interval);
        }
        let Text { kind, bytes, .. } = match way.value.clone() {
            Value::Long(id) => trace.text(id)?,
            Value::Short(kind, bytes) => Text { kind, bytes, cut_from: None },
            number => {
                let matched = heap.repr(&heap.load(&number, position)?)?;
                return Ok((Excerpt { matched, ..Excerpt::default() }, heap.doubt()));
            }
        };
        let doubt = heap.doubt().or(trace.metadata().is_redacted(&bytes).then_some(Doubt::Redacted));
        Ok((self.matches.pattern.excerpt(kind, &bytes), doubt))
    }
}

fn roots_in(event: &Event) -> impl Iterator<Item = Way> {
    payload(event).map(|(field, value)| {
        let (holder, name) = holder_of(event, field);
        Way::root(holder, Some(name.map_or_else(|| format!("$event['{field}']"), Into::into)), None, value)
    })
}

fn subscript(heap: &Heap<'_>, key: &Datum, is_name: bool) -> Result<String> {
    Ok(match heap.as_text(key)?.filter(|_| is_name) {
        Some(name) => format!(".{name}"),
        None => format!("[{}]", heap.preview(key, KEY_LENGTH)?),
    })
}
