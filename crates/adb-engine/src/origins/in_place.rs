//! Changes in place: the line that put a part into an object that was already there.

use std::ops::Range;
use std::rc::Rc;

use adb_expr::Datum;
use adb_expr::flow::{Form, Term};
use adb_trace::{ObjectId, Position, Splice, Value};

use super::arguments::{arguments, calls};
use super::chain::Draft;
use super::execution::Execution;
use super::part::{Key, Part, children};
use super::{Next, Walker, end, evaluated, known, stop};
use crate::changes::{Edit, is_identical};
use crate::{LinkKind, Result, SourceKind};

/// The fields in which an instance keeps its attributes.
const DICTS: [&str; 2] = ["__dict__", "__pydantic_extra__"];

/// The methods that add an item elsewhere than at the end.
const INSERTERS: [&str; 5] = ["insert", "appendleft", "extendleft", "insort", "heappush"];

/// How many positions are first searched for a change. Each further stretch is twice as long.
const FIRST_STRETCH: u64 = 256;

/// What an edit put in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Put<'a> {
    /// The whole, as the value of a name.
    Variable(&'a str),
    /// What lies under a part's first key.
    Part,
    /// The same, but the whole container was asked about.
    LastItem,
}

/// `owner[…] = term` or `owner.method(terms)`.
struct Change {
    owner: Rc<Term>,
    method: Option<String>,
    terms: Vec<Rc<Term>>,
}

impl Walker<'_> {
    /// Turns to the latest change in place that made the part what it is, if there is one after a position.
    pub(super) fn altered(&mut self, part: &Part, mut since: Position) -> Result<Option<Next>> {
        let mut latest = None;
        for (index, step) in part.steps.iter().enumerate() {
            if step.holder.as_ref().map_or(Ok(false), |it| self.may_have_shifted(it, &step.key, since))? {
                self.chain.note_guess();
            }
            if let Some(edit) =
                step.holder.as_ref().map(|it| self.last_put(it, &step.key, since)).transpose()?.flatten()
            {
                since = edit.position;
                latest = Some((edit, part.after(index)));
            }
        }
        let added = part.value.as_ref().map(|value| self.last_addition(value, since)).transpose()?.flatten();
        let put = if added.is_some() { Put::LastItem } else { Put::Part };
        added.or(latest).map(|(edit, part)| self.changed(&edit, &part, put)).transpose()
    }

    /// Follows what an edit put in.
    pub(super) fn changed(&mut self, edit: &Edit, part: &Part, what: Put<'_>) -> Result<Next> {
        let (name, depth) = if let Put::Variable(name) = what { (name, 0) } else { ("", 1) };
        let (author, put) = (self.timeline.author(edit)?, part.after(depth));
        let Some(execution) = author.line.map(|line| self.execution_at(line)).transpose()?.flatten() else {
            let span = self.timeline.innermost(edit.position)?.span();
            if self.timeline.is_eval(edit.position)? {
                return Ok(evaluated(edit.position));
            }
            self.chain.note_guess();
            self.chain.push(Draft::new(LinkKind::Changed, edit.position, span, name, part));
            return Ok(match author.interval {
                Some(Range { start, end }) => stop(format!("it changed unseen between @{start} and @{end}")),
                None => end(SourceKind::Library, ""),
            });
        };
        let change = self.change_in(&execution, part.root().filter(|_| depth > 0))?;
        let mut link = execution.link(LinkKind::Changed, change.as_ref().map_or(name, |it| it.owner.text()), part);
        link.exact = author.by_user && author.interval.is_none();
        self.chain.push(link);
        let Some(Change { owner, method, terms }) = change else {
            let statement = &execution.statement;
            let stored: Vec<_> = statement.stores.iter().map(|(_, value)| value.clone()).collect();
            let terms = [stored, arguments(statement), statement.terms.clone()].into_iter().find(|it| !it.is_empty());
            return self.infer(&execution, &terms.unwrap_or_default(), put);
        };
        if what == Put::LastItem
            && let Some(before) = self.value(&execution, &owner)?
            && known(self.heap().truth(&before))? == Some(true)
        {
            self.fork_at(&execution, &owner, Part::whole(before))?;
        }
        let put = match (method.as_deref(), part.first_key()) {
            (Some("update"), Some(key)) => put.under(key.clone()),
            (Some("extend" | "extendleft"), _) => put.under(Key::Any),
            _ => put,
        };
        self.one_of(&execution, &terms, put)
    }

    /// The assignment or the call by which a statement changed an object.
    fn change_in(&self, execution: &Execution, object: Option<&Datum>) -> Result<Option<Change>> {
        let stores = execution.statement.stores.iter().filter_map(|(target, value)| {
            Some(Change { owner: (*target.children().first()?).clone(), method: None, terms: vec![value.clone()] })
        });
        let calls = execution.statement.all_terms().into_iter().filter_map(|term| {
            let Form::Call(callee, arguments) = &term.form else { return None };
            let Form::Attribute(owner, method) = &callee.form else { return None };
            let terms = arguments.iter().rev().map(|argument| argument.value.clone()).collect();
            Some(Change { owner: owner.clone(), method: Some(method.clone()), terms })
        });
        let mut found = None::<Change>;
        for change in stores.chain(calls.filter(|call| !call.terms.is_empty())) {
            if self.value(execution, &change.owner)?.zip(object).is_some_and(|(it, object)| is_identical(&it, object)) {
                match &mut found {
                    None => found = Some(change),
                    // `a.x, a.y = …` changes one object twice.
                    Some(first) if change.method.is_none() => first.terms.extend(change.terms),
                    Some(_) => {}
                }
            }
        }
        Ok(found)
    }

    /// The edit after a position that gave an object what it has under a key.
    pub(super) fn last_put(&self, holder: &Datum, key: &Key, since: Position) -> Result<Option<Edit>> {
        let Datum::Recorded(holder, at) = *holder else { return Ok(None) };
        let Some((id, mut slot)) = (at > since).then(|| self.slot(holder, at, key)).transpose()?.flatten() else {
            return Ok(None);
        };
        let value = self.trace.object(id, at)?.values.get(slot).cloned();
        let position = self.last_splice(id, since, at, |position, splices| {
            let mut is_written = false;
            for Splice { replaced, values } in splices.iter().rev() {
                is_written |= (replaced.start..replaced.start + values.len()).contains(&slot);
                if slot >= replaced.start + values.len() {
                    slot = slot - values.len() + replaced.len();
                }
            }
            let earlier = is_written.then(|| self.earlier_slot(id, position, key, value.as_ref())).transpose()?;
            slot = earlier.flatten().unwrap_or(slot);
            Ok(earlier == Some(None))
        })?;
        // An instance may get its dict only with its first attribute.
        let birth = self.trace.birth(id)?;
        let position = position.or((birth > since.max(self.trace.birth(holder)?)).then_some(birth));
        Ok(position.map(|position| Edit { position, objects: vec![id] }))
    }

    /// Whether a sequence lost or gained the equal of an item, other than by appending. The trace does not say which
    /// of the two it was.
    fn may_have_shifted(&self, holder: &Datum, key: &Key, since: Position) -> Result<bool> {
        let (&Datum::Recorded(id, at), Some(index)) = (holder, key.as_index()) else { return Ok(false) };
        let object = self.trace.object(id, at)?;
        let class = self.trace.class(object.class)?;
        let value = object.values.get(class.fields.len() + index).filter(|_| !class.kind.is_mapping());
        let Some(value) = value else { return Ok(false) };
        let found = self.last_splice(id, since, at, |position, splices| {
            let is_removal = splices.iter().any(|splice| splice.replaced.len() > splice.values.len());
            if !is_removal && !splices.iter().any(|splice| splice.values.contains(value)) {
                return Ok(false);
            }
            let (before, after) = (self.trace.object(id, position - 1)?, self.trace.object(id, position)?);
            self.trace.spend(before.values.len() + after.values.len())?;
            let [had, has] = [before, after].map(|it| it.values.iter().filter(|other| *other == value).count());
            Ok(had.min(has) > 0 && had != has && (is_removal || self.inserts(id, position)?))
        })?;
        Ok(found.is_some())
    }

    fn inserts(&self, id: ObjectId, position: Position) -> Result<bool> {
        let Some(execution) = self.editor(&Edit { position, objects: vec![id] })? else { return Ok(false) };
        Ok(calls(&execution.statement).any(|(callee, _)| callee.last_name().is_some_and(|it| INSERTERS.contains(&it))))
    }

    /// Where an object had a value before a splice that wrote it, if that only moved it, as sorting does.
    fn earlier_slot(
        &self,
        id: ObjectId,
        position: Position,
        key: &Key,
        value: Option<&Value>,
    ) -> Result<Option<usize>> {
        let (before, after) = (self.trace.object(id, position - 1)?, self.trace.object(id, position)?);
        self.trace.spend(before.values.len() + after.values.len())?;
        if key.as_index().is_none() || self.trace.class(before.class)?.kind.is_mapping() {
            let slot = self.slot(id, position - 1, key)?.map(|(_, slot)| slot);
            return Ok(slot.filter(|&slot| before.values.get(slot) == value));
        }
        let count = |values: &[Value]| values.iter().filter(|other| Some(*other) == value).count();
        let has_moved = count(&before.values) >= count(&after.values);
        Ok(before.values.iter().position(|other| Some(other) == value).filter(|_| has_moved))
    }

    /// The last edit after a position by which user code added to a container, and what it added.
    fn last_addition(&self, container: &Datum, since: Position) -> Result<Option<(Edit, Part)>> {
        let Datum::Recorded(holder, at) = *container else { return Ok(None) };
        let id = self.attribute_dicts(holder, at)?.first().copied().unwrap_or(holder);
        let (heap, mut added) = (self.heap(), None);
        self.last_splice(id, since, at, |position, splices| {
            let edit = Edit { position, objects: vec![id] };
            let Some(splice) = splices.iter().rfind(|splice| !splice.values.is_empty()) else { return Ok(false) };
            let author = self.timeline.author(&edit)?;
            // LangGraph stamps messages with ids, which is not where they come from.
            if !author.by_user && id != holder {
                return Ok(false);
            }
            let class = self.trace.class(self.trace.object(id, position)?.class)?;
            let Some(last) = (splice.replaced.start + splice.values.len() - 1).checked_sub(class.fields.len()) else {
                return Ok(false);
            };
            let index = if class.kind.is_mapping() { last / 2 } else { last };
            let Some((key, _)) = children(&heap, &Datum::object(id, position))?.into_iter().nth(index) else {
                return Ok(false);
            };
            added = Part::default().under(key).in_value(&heap, &Datum::object(holder, position))?.map(|it| (edit, it));
            Ok(true)
        })?;
        Ok(added)
    }

    /// Goes back through an object's changes in `since + 1..=at`, until one is wanted.
    fn last_splice(
        &self,
        id: ObjectId,
        since: Position,
        at: Position,
        mut is_wanted: impl FnMut(Position, &[Splice]) -> Result<bool>,
    ) -> Result<Option<Position>> {
        let (first, mut until, mut length) = (since.max(self.trace.birth(id)?) + 1, at + 1, FIRST_STRETCH);
        while first < until {
            let (from, mut positions) = (until.saturating_sub(length).max(first), Vec::new());
            let after = |positions: &[Position]| positions.last().map_or(from, |last| last + 1)..until;
            while let Some(position) = self.trace.next_splice(id, after(&positions), |_| true)? {
                self.timeline.check_interrupt()?;
                positions.push(position);
            }
            for position in positions.into_iter().rev() {
                if is_wanted(position, &self.trace.splices(id, position)?)? {
                    return Ok(Some(position));
                }
            }
            (until, length) = (from, length.saturating_mul(2));
        }
        Ok(None)
    }

    /// Which value of which object holds what a holder has under a key.
    fn slot(&self, holder: ObjectId, at: Position, key: &Key) -> Result<Option<(ObjectId, usize)>> {
        let heap = self.heap();
        let class = self.trace.class(self.trace.object(holder, at)?.class)?;
        let name = key.as_name(&heap)?.filter(|_| !class.kind.is_mapping());
        if let Some(index) = class.fields.iter().position(|field| Some(field) == name.as_ref()) {
            return Ok(Some((holder, index)));
        }
        if let Some(index) = key.as_index().filter(|_| !class.kind.is_mapping()) {
            return Ok(Some((holder, class.fields.len() + index)));
        }
        for id in if class.kind.is_mapping() { vec![holder] } else { self.attribute_dicts(holder, at)? } {
            let object = self.trace.object(id, at)?;
            let fields = self.trace.class(object.class)?.fields.len();
            self.trace.spend(size_of_val(&object.values[..]))?;
            for (index, other) in object.values.iter().enumerate().skip(fields).step_by(2) {
                if key.matches(&heap, &Key::Item(heap.load(other, at)?))? {
                    return Ok(Some((id, index + 1)));
                }
            }
        }
        Ok(None)
    }

    fn attribute_dicts(&self, id: ObjectId, at: Position) -> Result<Vec<ObjectId>> {
        let object = self.trace.object(id, at)?;
        let class = self.trace.class(object.class)?;
        let dicts = class.fields.iter().zip(object.values.iter()).filter_map(|(field, value)| match value {
            Value::Object(dict) if DICTS.contains(&field.as_str()) && !class.kind.is_mapping() => Some(*dict),
            _ => None,
        });
        Ok(dicts.collect())
    }
}
