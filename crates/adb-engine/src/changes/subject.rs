//! An expression that is followed through time.

use std::ops::Range;

use adb_expr::{Datum, Doubt, Expr, Heap, Scope};
use adb_trace::{ClassId, Event, EventKind, Frame, Kind, ObjectId, Position, SpanId};
use rustc_hash::FxHashMap;

use super::follower::Follower;
use super::names::Home;
use super::{Commit, Edit, committed_by, state_keys};
use crate::scope::{View, field, unread_keys};
use crate::timeline::{Entry, Timeline};
use crate::{Error, Result};

/// An expression with the homes of its names.
pub struct Subject<'t> {
    timeline: &'t Timeline,
    expression: &'t Expr,
    homes: Vec<(String, Home)>,
    /// Those that make up `$state`.
    pub commits: Vec<Commit>,
    /// Where its names come to be, or come to mean something else, in order.
    turns: Vec<Position>,
}

impl<'t> Subject<'t> {
    pub fn new(timeline: &'t Timeline, expression: &'t Expr, homes: Vec<(String, Home)>, commits: Vec<Commit>) -> Self {
        let checkpoints = commits.iter().filter_map(|commit| Some(commit.checkpoint.as_ref()?.position));
        let mut turns = Vec::from_iter(homes.iter().filter_map(|(_, home)| home.birth()).chain(checkpoints));
        turns.sort_unstable();
        Self { timeline, expression, homes, commits, turns }
    }

    /// What it gives at a position.
    pub fn evaluate(&self, heap: &Heap<'_>, position: Position) -> Result<Datum> {
        Ok(self.expression.evaluate(heap, &At { subject: self, position })?)
    }

    /// The same, but none if it has no value there, as when a key is missing or a variable is not yet bound.
    pub fn value(&self, heap: &Heap<'_>, position: Position) -> Result<Option<Datum>> {
        match self.evaluate(heap, position) {
            Err(Error::Expression(adb_expr::Error::Limit(_))) => {
                heap.note(Doubt::Cut);
                Ok(None)
            }
            Err(Error::Expression(adb_expr::Error::Unknown(_))) => {
                heap.note(Doubt::Opaque);
                Ok(None)
            }
            Err(error) if error.is_about_a_value() => Ok(None),
            value => value.map(Some),
        }
    }

    /// The latest change that shows at a position, and why a later one may have gone unseen.
    pub fn last_change(&self, position: Position) -> Result<(Option<Edit>, Option<Doubt>)> {
        /// The search goes forward over ever longer stretches, each before the last, so a near change is found soon.
        const FIRST_STRETCH: Position = 256;
        const GROWTH: Position = 8;
        let (mut end, mut stretch, mut doubts) = (position.saturating_add(1), FIRST_STRETCH, Vec::new());
        loop {
            let (start, mut last) = (end.saturating_sub(stretch), None);
            doubts.extend(self.changes(start..end, |change| last = Some(change))?);
            if last.is_some() || start == 0 {
                return Ok((last, doubts.into_iter().min()));
            }
            (end, stretch) = (start + 1, stretch.saturating_mul(GROWTH));
        }
    }

    /// Visits in order the changes after the first position of a range, and says why one may be missing.
    pub fn changes(&self, within: Range<Position>, mut visit: impl FnMut(Edit)) -> Result<Option<Doubt>> {
        let (trace, until) = (&self.timeline.trace, within.end);
        let mut follower = Follower::new(self.timeline, until);
        let mut reads = FxHashMap::default();
        let store_events = self.store_events(within.clone())?;
        let mut position = within.start;
        loop {
            self.timeline.pass(position)?;
            let heap = Heap::new(trace);
            let mut objects = follower.reach.advance(position)?;
            let since = if objects.is_empty() { position } else { position - 1 };
            let (value, read) = trace.noting_reads(|| self.value(&heap, position));
            let differs = follower.replace(value?, position, since)?;
            if differs && position > within.start {
                objects.extend(reads.iter().filter(|&(_, &next)| next == Some(position)).map(|(&id, _)| id));
                visit(Edit { position, objects });
            }
            reads = self.watch(read, &reads, position + 1..until)?;

            let after =
                |positions: &[Position]| positions.get(positions.partition_point(|&it| it <= position)).copied();
            let known = [follower.reach.next(), after(&self.turns), after(&store_events)];
            match known.iter().chain(reads.values()).flatten().min().filter(|&&next| next < until) {
                Some(&next) => position = next,
                None => break,
            }
        }
        let (heap, last) = (Heap::new(trace), until.saturating_sub(1));
        if let Some(Datum::Opaque { class, .. }) = self.value(&heap, last)?
            && trace.class(class)?.kind == Kind::Opaque
        {
            heap.note(Doubt::Opaque);
        }
        Ok(heap.doubt().into_iter().chain(follower.reach.doubt(last)?).min())
    }

    /// Whether one of its names comes to be at a position.
    pub fn is_born_at(&self, position: Position) -> bool {
        self.homes.iter().any(|(_, home)| home.birth() == Some(position))
    }

    /// Whether it is a global whose module enters the trace at a position, as when one run was cut out of a recording.
    pub fn is_first_seen_at(&self, position: Position) -> bool {
        self.homes.iter().any(|(_, home)| matches!(*home, Home::Entry { birth, .. } if birth == position))
    }

    /// The latest commit at a position.
    pub fn commit_at(&self, position: Position) -> Option<(&Event, &Commit)> {
        let commit = committed_by(&self.commits, position).last()?;
        Some((commit.checkpoint.as_ref()?, commit))
    }

    /// The next splice that matters of each object that an evaluation read. What is `known` is not searched again.
    fn watch(
        &self,
        read: Vec<ObjectId>,
        known: &FxHashMap<ObjectId, Option<Position>>,
        within: Range<Position>,
    ) -> Result<FxHashMap<ObjectId, Option<Position>>> {
        let trace = &self.timeline.trace;
        let next = |id| {
            if let Some(&next) = known.get(&id).filter(|next| next.is_none_or(|next| next >= within.start)) {
                return Ok((id, next));
            }
            let position = (within.start - 1).max(trace.birth(id)?);
            let is_frame = trace.object(id, position)?.class == ClassId::FRAME;
            let code = is_frame.then(|| trace.code(trace.frame(id, position)?.code)).transpose()?;
            let matters = |index: usize| {
                let variable = index.checked_sub(Frame::VARIABLES).and_then(|index| code?.variables.get(index));
                variable.is_some_and(|variable| self.homes.iter().any(|(name, _)| name == variable))
            };
            let wanted = |replaced: &Range<usize>| !is_frame || replaced.len() != 1 || matters(replaced.start);
            Ok((id, trace.next_splice(id, within.clone(), wanted)?))
        };
        read.into_iter().map(next).collect()
    }

    fn store_events(&self, within: Range<Position>) -> Result<Vec<Position>> {
        let is_read = self.homes.iter().any(|(_, home)| matches!(home, Home::Store));
        let wanted = |kind| is_read && matches!(kind, EventKind::StoreSnapshot | EventKind::StoreWrite);
        let within = if is_read { within } else { 0..0 };
        self.timeline.events(within, wanted).map(|event| Ok(event?.position)).collect()
    }
}

struct At<'a> {
    subject: &'a Subject<'a>,
    position: Position,
}

impl At<'_> {
    fn read(&self, heap: &Heap<'_>, name: &str, home: &Home) -> Result<Option<Datum>> {
        let (timeline, position) = (self.subject.timeline, self.position);
        let checkpoint = self.subject.commit_at(position).map(|(checkpoint, _)| checkpoint);
        match (home, checkpoint) {
            (Home::Constant(value), _) => Ok(Some(value.clone())),
            (Home::Store, _) => Ok(View::new(timeline, position, Entry::Span(SpanId::PROCESS)).look_up(heap, name)?),
            (Home::State, Some(checkpoint)) => {
                if !unread_keys(heap, checkpoint)?.is_empty() {
                    heap.note(Doubt::Opaque);
                }
                field(heap, checkpoint, "state", position)
            }
            (Home::Key, Some(checkpoint)) => {
                let key = state_keys(heap, checkpoint, position)?.into_iter().find(|key| key.name == name);
                key.iter().filter_map(|key| key.doubt).for_each(|doubt| heap.note(doubt));
                Ok(key.map(|key| key.value))
            }
            _ => home.read(&timeline.trace, heap, name, position),
        }
    }
}

impl Scope for At<'_> {
    fn look_up(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>, adb_expr::Error> {
        let Some((_, home)) = self.subject.homes.iter().find(|(other, _)| other == name) else { return Ok(None) };
        let unbound = || adb_expr::Error::Unavailable(format!("`{name}` has no value here"));
        self.read(heap, name, home)?.ok_or_else(unbound).map(Some)
    }
}
