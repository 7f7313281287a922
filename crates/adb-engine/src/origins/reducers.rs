//! Which of a step's writes a part of the state is from, whatever the reducer did with them.

use std::ops::Range;

use adb_expr::Datum;
use adb_trace::{Event, Position, SpanId};

use super::chain::{Draft, Other};
use super::likeness::Likeness;
use super::part::{Key, Part, is_same};
use super::results::Produced;
use super::{Next, Site, Walker, known};
use crate::changes::{ROOT, Write, Writer};
use crate::routes::send_index;
use crate::scope::field;
use crate::{LinkKind, Result};

/// The channels that keep the last value that they were given.
const REPLACING: [&str; 5] = ["LastValue", "LastValueAfterFinish", "EphemeralValue", "AnyValue", "UntrackedValue"];

/// What one step did to one key.
pub struct Merge {
    pub run: SpanId,
    /// The task whose own writes were merged, for its router to see. None for the step's commit.
    pub within: Option<SpanId>,
    pub key: String,
    /// From the last return of a node that wrote the key to where the result shows. Reducers run in between.
    pub positions: Range<Position>,
    /// The checkpoint before, and the key's value there.
    pub before: Option<(Position, Datum)>,
    /// In the order in which LangGraph applies them.
    pub writes: Vec<(Write, Datum)>,
}

impl Merge {
    fn newest_first(&self) -> impl Iterator<Item = (&Write, Datum)> {
        self.writes.iter().rev().map(|(write, value)| (write, value.clone()))
    }

    /// A part of the key's value, as seen from the state.
    fn in_state(&self, part: Part) -> Part {
        if self.key == ROOT { part } else { part.under(Key::text(&self.key)) }
    }
}

/// Where a reducer had a part of its result from.
enum Contribution<'m> {
    Write(&'m Write, Part),
    /// The value before, in the same place.
    Kept,
    Elsewhere(Site, Part),
}

impl Walker<'_> {
    pub(super) fn merge(
        &self,
        run: SpanId,
        key: &str,
        position: Position,
        earlier: Option<&Event>,
        all: &[Write],
    ) -> Result<Merge> {
        let (heap, mut ranked, mut since) = (self.heap(), Vec::new(), 0);
        for write in all.iter().filter(|write| write.key == key) {
            let span = write.task.map(|task| self.trace.span(task)).transpose()?;
            // Nodes come by name, and then `Send`s by index.
            let index = span.and_then(|span| send_index(span.path.as_ref()?));
            ranked.push(((index, span.map(|span| &span.name)), (write.clone(), self.timeline.written(&heap, write)?)));
            since = since.max(self.written_at(write)?);
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        let state = earlier.map(|it| field(&heap, it, "state", 0)).transpose()?.flatten();
        let before = if key == ROOT { state } else { state.map_or(Ok(None), |it| Key::text(key).of(&heap, &it))? };
        let (before, writes) = (earlier.map(|it| it.position).zip(before), ranked.into_iter().map(|it| it.1).collect());
        Ok(Merge { run, within: None, key: key.into(), positions: since..position, before, writes })
    }

    /// Follows the write that a part of the state is from; nothing if the part is older.
    pub(super) fn contribution(&mut self, merge: &Merge, in_state: &Part) -> Result<Option<Next>> {
        let Some((last, value)) = merge.writes.last() else { return Ok(None) };
        let part = in_state.after(usize::from(merge.key != ROOT));
        let mut channels = self.session.routes()?.runs.get(&merge.run).into_iter().flat_map(|it| &it.topology.channels);
        if channels.find(|(key, _)| *key == merge.key).is_none_or(|(_, class)| REPLACING.contains(&&class[..])) {
            let part = self.settle(part, value)?;
            return self.written(last, part).map(Some);
        }
        if let Some(next) = self.altered(&part, merge.positions.start)? {
            return Ok(Some(next));
        }
        let contribution = match part.steps.is_empty() {
            true => self.of_whole(merge, last, value, &part)?,
            false => {
                self.of_part(merge, &part)?.unwrap_or_else(|| Contribution::Write(last, Part::whole(value.clone())))
            }
        };
        match contribution {
            Contribution::Kept => Ok(None),
            Contribution::Elsewhere(site, part) => Ok(Some(Next::Follow(site, part))),
            Contribution::Write(write, written) => {
                if self.note_reducer(merge, in_state, &part, &written)? {
                    self.fork_at_the_rest(merge, in_state, write)?;
                }
                self.written(write, written).map(Some)
            }
        }
    }

    fn of_whole<'m>(
        &mut self,
        merge: &'m Merge,
        last: &'m Write,
        value: &Datum,
        part: &Part,
    ) -> Result<Contribution<'m>> {
        let (is_kept, written) = (self.kept(merge, part)?.is_some(), Part::whole(value.clone()));
        // An input that leaves a key as it began has still given it its value.
        if is_kept && !(last.writer == Writer::Input && self.at_same_keys(part, value)?.is_some()) {
            if self.chain.last_kind() != Some(LinkKind::Unchanged) && last.writer != Writer::Input {
                self.chain.push(self.write_link(LinkKind::Unchanged, merge.run, last, &written)?);
            }
            return Ok(Contribution::Kept);
        }
        let is_container = part.value.as_ref().is_some_and(|value| value.identity().is_some());
        Ok(match (self.best(part, merge.newest_first())?, self.reducer(merge, part)?) {
            (Some((write, found)), _) if found.is_whole() => Contribution::Write(write, self.accept(found)),
            (_, Some(reducer)) if !is_container => Contribution::Elsewhere(reducer.site, part.clone()),
            _ => Contribution::Write(last, written),
        })
    }

    fn of_part<'m>(&mut self, merge: &'m Merge, part: &Part) -> Result<Option<Contribution<'m>>> {
        if let Some(counted) = self.counted(merge, part)? {
            return Ok(Some(counted));
        }
        // Of equal items a list keeps the first, and of equal entries a dict keeps the last.
        let is_by_name = part.first_key().and_then(Key::as_index).is_none();
        let mut writes = Vec::from_iter(merge.newest_first());
        if !is_by_name {
            writes.reverse();
        }
        let best = self.best(part, writes)?;
        if let Some(kept) = self.kept(merge, part)? {
            // A write under the same keys of a dict has replaced the value with its equal.
            let newer = best.filter(|(_, found)| found.likeness > kept || (found.likeness == kept && is_by_name));
            return Ok(Some(
                newer.map_or(Contribution::Kept, |(write, it)| Contribution::Write(write, self.accept(it))),
            ));
        }
        let moved = merge.before.as_ref().map(|(at, before)| self.best(part, [(*at, before.clone())])).transpose()?;
        let moved = moved.flatten().filter(|(_, moved)| {
            moved.is_whole() && best.as_ref().is_none_or(|(_, found)| moved.likeness > found.likeness)
        });
        Ok(Some(match (moved, best, self.reducer(merge, part)?) {
            (Some((at, moved)), ..) => {
                Contribution::Elsewhere(Site::State(merge.run, at), merge.in_state(self.accept(moved)))
            }
            (_, Some((write, found)), reducer) if found.is_whole() || reducer.is_none() => {
                Contribution::Write(write, self.accept(found))
            }
            (.., Some(reducer)) => Contribution::Elsewhere(reducer.site, part.clone()),
            _ => {
                self.chain.note_guess();
                return Ok(None);
            }
        }))
    }

    /// How the value before had a part, if it had it in the same place.
    fn kept(&self, merge: &Merge, part: &Part) -> Result<Option<Likeness>> {
        let found = merge.before.as_ref().map(|(_, before)| self.at_same_keys(part, before)).transpose()?;
        Ok(found.flatten().map(|found| found.likeness))
    }

    /// Where an item is from, if the reducer put lists end to end. Counting tells equal items apart.
    fn counted<'m>(&self, merge: &'m Merge, part: &Part) -> Result<Option<Contribution<'m>>> {
        let length = |value: &Datum| value.identity().map_or(Ok(None), |_| known(self.heap().len(value)));
        let Some((index, after)) = part.first_key().and_then(Key::as_index).zip(part.root()) else { return Ok(None) };
        let mut next = merge.before.as_ref().map_or(Ok(None), |(_, before)| length(before))?.unwrap_or(0);
        let mut found =
            (index < next).then(|| self.kept(merge, part)).transpose()?.flatten().map(|_| Contribution::Kept);
        for (write, value) in &merge.writes {
            let Some(count) = length(value)? else { return Ok(None) };
            if let Some(offset) = index.checked_sub(next).filter(|&offset| offset < count) {
                let there = self.at_same_keys(&part.after(1).under(Key::index(offset)), value)?;
                found = there.map(|there| Contribution::Write(write, there.part));
            }
            next = next.saturating_add(count);
        }
        Ok(if length(after)? == Some(next) { found } else { None })
    }

    /// The return of the user's reducer that made a key's value.
    fn reducer(&self, merge: &Merge, part: &Part) -> Result<Option<Produced>> {
        let Some(after) = part.root() else { return Ok(None) };
        for returned in self.outermost_returns(merge.within.unwrap_or(merge.run), merge.positions.clone())? {
            if is_same(&self.heap(), &returned.value, after)? {
                return Ok(Some(returned));
            }
        }
        Ok(None)
    }

    /// Adds a link for the reducer, if it is the user's or if it made more of the write than the write itself.
    /// Says whether it made more.
    fn note_reducer(&mut self, merge: &Merge, in_state: &Part, part: &Part, written: &Part) -> Result<bool> {
        let returned = self.reducer(merge, part)?.map(|reducer| reducer.position);
        let is_more = match part.value.as_ref().zip(written.value.as_ref()).filter(|_| part.steps.is_empty()) {
            Some((value, written)) => !is_same(&self.heap(), value, written)?,
            None => false,
        };
        if returned.is_some() || is_more {
            let place = returned.map(|at| self.trace.step(at)).transpose()?.flatten().and_then(|step| step.place);
            let position = returned.unwrap_or(merge.positions.end);
            self.chain.push(
                Draft::new(LinkKind::Reduced, position, merge.within.unwrap_or(merge.run), "$state", in_state)
                    .at(place),
            );
        }
        Ok(is_more)
    }

    /// Follows what else the reducer merged with a write: the value before, and the step's other writes.
    fn fork_at_the_rest(&mut self, merge: &Merge, in_state: &Part, followed: &Write) -> Result<()> {
        if let Some((position, before)) = merge.before.clone()
            && known(self.heap().truth(&before))? == Some(true)
        {
            let (expression, earlier) =
                (in_state.spell(&self.heap(), "$state")?, merge.in_state(Part::whole(before.clone())));
            let other = Other { expression, position: Some(position), value: Some(before), doubt: None, branch: None };
            self.fork(other, Site::State(merge.run, position), earlier);
        }
        for (write, value) in merge.newest_first().filter(|(write, _)| write.position != followed.position) {
            let heap = self.heap();
            if known(heap.truth(&value))? == Some(true) {
                let expression = format!("the write at @{}", self.written_at(write)?);
                let other =
                    Other { expression, position: None, value: Some(value.clone()), doubt: heap.doubt(), branch: None };
                self.fork(other, Site::Write(write.clone()), Part::whole(value));
            }
        }
        Ok(())
    }
}
