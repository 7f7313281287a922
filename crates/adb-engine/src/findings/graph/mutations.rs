//! Changes in place to a run's state, and to the copies of it that nodes and routers are given.

use std::ops::Range;

use adb_expr::Datum;
use adb_trace::{ObjectId, Position, SpanId, Value};
use rustc_hash::FxHashSet;

use super::case::Case;
use super::reading::{chooser, routers};
use super::writes::{entries, entry, holds};
use crate::Result;
use crate::changes::{Edit, How, same};
use crate::routes::{START, Turn, Way};

/// How many of the assignments to one input are looked at. A loop may make any number.
const ASSIGNMENTS: usize = 32;

pub struct Mutation {
    pub run: SpanId,
    pub key: String,
    pub edit: Edit,
    /// The task or the router whose input it changed; none for the state itself.
    given_to: Option<SpanId>,
    pub fate: Fate,
}

/// What becomes of a change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It was made to an object that others have too.
    Shared,
    /// It was made to a copy that nothing takes up.
    Lost,
    /// It was made to a copy, and the node also returned the key.
    Returned,
}

/// The changes to a run's own state. A line that makes many in one task counts once.
pub fn in_shared_state(case: &Case<'_>, run: SpanId) -> Result<Vec<Mutation>> {
    let (timeline, mut seen, mut mutations) = (&case.session.timeline, FxHashSet::default(), Vec::new());
    for change in timeline.state_changes(run)? {
        let How::InPlace(edit) = change.how else { continue };
        let step = timeline.trace.step(edit.position.saturating_sub(1))?;
        let line = step.and_then(|step| Some((timeline.strands.task(step.span)?, step.place?)));
        if line.is_none_or(|(task, place)| seen.insert((change.key.clone(), task, place.code, place.line))) {
            mutations.push(Mutation { run, key: change.key, edit, given_to: None, fate: Fate::Shared });
        }
    }
    Ok(mutations)
}

/// The changes to what a node and its routers have of their own: the dict or object around the values, the containers
/// that pydantic copies or a `Send` brings, and for a router the values that the node has just written.
pub fn in_own_copies<'a>(case: &Case<'a>, turn: &'a Turn) -> Result<Vec<Mutation>> {
    let Some(task) = turn.task.filter(|_| turn.written_at.is_some()) else { return Ok(Vec::new()) };
    // A `Send` may take a changed copy on.
    let sends = turn.departures.iter().filter(|departure| matches!(departure.way, Way::Send(_)));
    let senders: FxHashSet<_> = sends.filter_map(|departure| chooser(turn, departure)).collect();
    let mut mutations = Vec::new();
    for span in routers(turn).chain((turn.node != START).then_some(task)).filter(|span| !senders.contains(span)) {
        let details = case.session.timeline.trace.span(span)?;
        let within = details.start.saturating_add(1)..details.end.unwrap_or(0);
        if let Some(input) = case.input(Some(span))?.and_then(|input| input.identity()) {
            let given = Given { case, turn, span, input, within };
            mutations.extend(if span == task { given.of_a_node()? } else { given.of_a_router()? });
        }
    }
    Ok(mutations)
}

/// The input of a task or of a router.
struct Given<'c, 'a> {
    case: &'c Case<'a>,
    turn: &'a Turn,
    span: SpanId,
    input: ObjectId,
    within: Range<Position>,
}

impl Given<'_, '_> {
    fn of_a_node(&self) -> Result<Vec<Mutation>> {
        if self.is_payload() {
            return self.changes_to_values();
        }
        let (case, mut mutations) = (self.case, self.assignments()?);
        // Pydantic has copied the containers, so nothing else sees changes to them.
        if case.heap.is_instance(&self.as_given(), "BaseModel")? {
            mutations.extend(self.changes_to_values()?);
        }
        let writes = if mutations.is_empty() { Vec::new() } else { case.writes(self.turn)? };
        let written: FxHashSet<_> = writes.into_iter().map(|write| write.key).collect();
        for mutation in &mut mutations {
            mutation.fate = if written.contains(&mutation.key) { Fate::Returned } else { Fate::Lost };
        }
        Ok(mutations)
    }

    fn of_a_router(&self) -> Result<Vec<Mutation>> {
        let mut mutations = self.assignments()?;
        mutations.extend(self.changes_to_values()?);
        for (key, value) in self.keys(&self.as_given())? {
            // To follow every item at every step would cost the square of a conversation's length.
            if let Some(newest) = self.case.last_item(&value)? {
                let edits = self.case.session.timeline.edits(&newest, self.within.start - 1..self.within.end)?;
                mutations.extend(edits.into_iter().next().map(|edit| self.mutation(key, edit, Fate::Shared)));
            }
        }
        Ok(mutations)
    }

    /// Whether it is what a `Send` brought, which need not be a part of the state.
    fn is_payload(&self) -> bool {
        Some(self.span) == self.turn.task && self.turn.arrivals.iter().any(|it| matches!(it.way, Way::Send(_)))
    }

    fn as_given(&self) -> Datum {
        Datum::object(self.input, self.within.start - 1)
    }

    fn mutation(&self, key: String, edit: Edit, fate: Fate) -> Mutation {
        Mutation { run: self.turn.run, key, edit, given_to: Some(self.span), fate }
    }

    /// All those of a payload, or else those that the state declares.
    fn keys(&self, input: &Datum) -> Result<Vec<(String, Datum)>> {
        if self.is_payload() {
            return entries(&self.case.heap, input);
        }
        let mut keys = Vec::new();
        for (key, value) in entries(&self.case.heap, input)? {
            keys.extend(self.case.channel(self.turn.run, &key)?.map(|_| (key, value)));
        }
        Ok(keys)
    }

    fn next_edit(&self, object: ObjectId, from: Position) -> Result<Option<Edit>> {
        let position = self.case.session.timeline.trace.next_splice(object, from..self.within.end, |_| true)?;
        Ok(position.map(|position| Edit { position, objects: vec![object] }))
    }

    /// Where a key was given another value, or removed.
    fn assignments(&self) -> Result<Vec<Mutation>> {
        let (heap, trace) = (&self.case.heap, &self.case.session.timeline.trace);
        let object = trace.object(self.input, self.within.start - 1)?;
        let mut fields = trace.class(object.class)?.fields.iter().zip(object.values.iter());
        let holder = match fields.find(|(name, _)| *name == "__dict__") {
            Some((_, &Value::Object(dict))) => dict,
            _ => self.input,
        };
        let (mut mutations, mut from) = (Vec::new(), self.within.start);
        for _ in 0..ASSIGNMENTS {
            let Some(edit) = self.next_edit(holder, from)? else { break };
            let [before, after] = [edit.position - 1, edit.position].map(|at| Datum::object(self.input, at));
            for (key, value) in self.keys(&after)? {
                if !holds(heap, Some(&before), &key, &value)? {
                    mutations.push(self.mutation(key, edit.clone(), Fate::Lost));
                }
            }
            for (key, _) in self.keys(&before)? {
                if entry(heap, Some(&after), &key)?.is_none() {
                    mutations.push(self.mutation(key, edit.clone(), Fate::Lost));
                }
            }
            from = edit.position + 1;
        }
        Ok(mutations)
    }

    /// The first change of each key's own list, dict or set.
    fn changes_to_values(&self) -> Result<Vec<Mutation>> {
        let mut mutations = Vec::new();
        for (key, value) in self.keys(&self.as_given())? {
            if let Some(object) = value.identity()
                && let Some(edit) = self.next_edit(object, self.within.start)?
                && !same(&self.case.heap, &value, &Datum::object(object, edit.position))?
            {
                mutations.push(self.mutation(key, edit, Fate::Shared));
            }
        }
        Ok(mutations)
    }
}

impl Mutation {
    /// The first object that it changed, before and after.
    fn part(&self) -> Option<[Datum; 2]> {
        let (&object, position) = (self.edit.objects.first()?, self.edit.position);
        Some([position.saturating_sub(1), position].map(|position| Datum::object(object, position)))
    }

    /// Whether all that it did was to give messages their ids, as `add_messages` does for whoever calls it.
    pub fn is_stamp(&self, case: &Case<'_>) -> Result<bool> {
        let (heap, position) = (&case.heap, self.edit.position);
        for &object in &self.edit.objects {
            let (before, after) = (Datum::object(object, position.saturating_sub(1)), Datum::object(object, position));
            // Pydantic keeps a set of the names of the fields that were assigned.
            let is_bookkeeping = self.edit.objects.len() > 1 && heap.is_instance(&after, "set")?;
            let is_message = heap.get(&after, "response_metadata")?.is_some();
            let has_id = |message| Ok::<_, crate::Error>(heap.get(message, "id")?.is_some_and(|id| !id.is_none()));
            let is_stamped = is_message && !has_id(&before)? && has_id(&after)?;
            if !is_bookkeeping && !is_stamped {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the key holds a model, a tool or a chain, which keeps caches and counts of its own as it is called.
    pub fn is_in_a_runnable(&self, case: &Case<'_>) -> Result<bool> {
        let [value, _] = self.values(case)?;
        Ok(case.heap.is_instance(&value.unwrap_or(Datum::None), "Runnable")?)
    }

    /// The key's value before and after.
    fn values(&self, case: &Case<'_>) -> Result<[Option<Datum>; 2]> {
        let position = self.edit.position;
        let state = match self.given_to {
            Some(span) => case.input(Some(span))?,
            None => case.state_before(self.run, position)?,
        };
        let state = state.and_then(|state| state.identity());
        let value = |position| entry(&case.heap, state.map(|state| Datum::object(state, position)).as_ref(), &self.key);
        Ok([value(position.saturating_sub(1))?, value(position)?])
    }

    /// What became of the key's value, or of the part that changed if the whole is too long to show that.
    pub fn tell(&self, case: &Case<'_>) -> Result<String> {
        Ok(match (self.values(case)?, self.part()) {
            ([Some(old), Some(new)], part)
                if part.as_ref().is_none_or(|[it, _]| it.identity() == old.identity())
                    || case.show(&old)? != case.show(&new)? =>
            {
                format!("it {}", case.change(&old, &new)?)
            }
            ([None, Some(new)], _) => format!("it was set to {}", case.show(&new)?),
            ([Some(_), None], _) => "it was removed".into(),
            (_, Some([old, new])) => format!("a part of it {}", case.change(&old, &new)?),
            _ => "it was removed".into(),
        })
    }
}
