//! Which part of one run is which of the other: runs, then tasks, then calls, then lines.
//!
//! It reads no value. Where digests or shapes disagree it leaves a [`Suspect`].

mod inner;
mod lines;
mod renames;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use adb_expr::Doubt;
use adb_trace::{EventKind, Metadata, Outcome, Position, Span, SpanId, SpanKind, Status, Trace};

pub use self::lines::paired_statements;
use super::links::Link;
use super::script::{Item, Script, Source, Unit};
use super::values::Digest;
use crate::routes::{Routes, Turn};
use crate::{Result, Session};

/// All that is known of one of the traces.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub session: &'a Session,
    pub trace: &'a Trace,
    pub routes: &'a Routes,
    pub source: &'a Source,
    pub script: &'a Script,
}

/// A place at which the runs may differ.
pub struct Suspect<'a> {
    pub positions: [Position; 2],
    /// Where the code that brought it about was running.
    pub sites: [Position; 2],
    pub units: [SpanId; 2],
    pub what: What<'a>,
}

pub enum What<'a> {
    /// The fields of the events at these positions.
    Fields([Position; 2]),
    /// The writes in the events at these positions.
    Writes([Position; 2]),
    /// The variables of two calls: those that are new since the sites, or all at an edge.
    Variables {
        calls: [usize; 2],
        edge: Option<Edge>,
    },
    /// Two calls go on with other items.
    Parting {
        calls: [usize; 2],
        items: Box<[Option<Item>; 2]>,
    },
    Route([&'a Turn; 2]),
    /// Two units did not end alike.
    Ending,
    /// Turns that only one side has, in order.
    Turns {
        side: usize,
        turns: Box<[&'a Turn]>,
    },
    /// Units of one name that only one side has.
    Units {
        side: usize,
        first: SpanId,
        count: usize,
    },
    /// Two units that the code started in another order, with their indexes among their siblings.
    Order {
        units: [SpanId; 2],
        indexes: [usize; 2],
    },
    /// Side effects of one kind that only one side has.
    SideEffects {
        side: usize,
        count: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Beginning,
    End,
}

pub struct Pairing<'a> {
    sides: [Side<'a>; 2],
    pub suspects: Vec<Suspect<'a>>,
    pub links: Vec<Link>,
    pub uncompared: BTreeMap<Doubt, u64>,
    pub renames: BTreeSet<[&'a str; 2]>,
    pub tasks: u64,
    pub statements: u64,
    /// The pair of units at hand, and the first of its links.
    units: [SpanId; 2],
    first_link: usize,
    /// Where only one of them raised, or ended as it did.
    mishaps: Vec<[Position; 2]>,
    /// Where one of two runs went on, and the other failed or paused.
    early_end: Option<[Position; 2]>,
    pending: Vec<[SpanId; 2]>,
}

impl<'a> Side<'a> {
    pub fn span(self, id: SpanId) -> &'a Span {
        let spans = self.trace.spans();
        spans.get(id.0 as usize).unwrap_or(&spans[0])
    }

    pub fn unit(self, id: SpanId) -> &'a Unit {
        static EMPTY: LazyLock<Unit> = LazyLock::new(Unit::default);
        self.script.units.get(&id).unwrap_or(&EMPTY)
    }

    fn hash_at(self, position: Position) -> u64 {
        self.script.digests.get(&position).map_or(0, |digest| digest.hash)
    }

    fn end_of(self, id: SpanId) -> Position {
        self.span(id).end.unwrap_or(self.trace.end())
    }

    /// Whether a unit lacks something that was not its own doing: it was ended from outside, or `adb share` cut it.
    fn is_cut_short(self, id: SpanId) -> bool {
        let Metadata { status, dropped, .. } = self.trace.metadata();
        match id {
            SpanId::PROCESS => *status == Status::Unfinished || !dropped.all_but_runs.is_empty(),
            _ => matches!(self.span(id).outcome, None | Some(Outcome::Cancelled)),
        }
    }
}

impl<'a> Pairing<'a> {
    pub fn of(sides: [Side<'a>; 2]) -> Result<Self> {
        let (suspects, links, uncompared, renames, tasks, statements, units, first_link, mishaps, early_end) =
            Default::default();
        let pending = vec![[SpanId::PROCESS; 2]];
        let mut pairing = Self {
            sides,
            suspects,
            links,
            uncompared,
            renames,
            tasks,
            statements,
            units,
            first_link,
            mishaps,
            early_end,
            pending,
        };
        while let Some(units) = pairing.pending.pop() {
            sides[0].session.timeline.check_interrupt()?;
            (pairing.units, pairing.first_link) = (units, pairing.links.len());
            pairing.mishaps.clear();
            pairing.pair_units();
        }
        Ok(pairing)
    }

    fn both<T>(&self, of: impl Fn(Side<'a>, SpanId) -> T) -> [T; 2] {
        [0, 1].map(|side| of(self.sides[side], self.units[side]))
    }

    fn suspect(&mut self, positions: [Position; 2], sites: [Position; 2], what: What<'a>) {
        self.suspects.push(Suspect { positions, sites, units: self.units, what });
    }

    fn link(&mut self, positions: [Position; 2]) {
        match self.links[self.first_link..].last_mut() {
            Some(last) if last.starts.map(|start| start + last.length) == positions => last.length += 1,
            _ => self.links.push(Link { starts: positions, length: 1 }),
        }
    }

    fn count_doubt(&mut self, doubts: [Option<Doubt>; 2]) {
        doubts[0].or(doubts[1]).into_iter().for_each(|doubt| *self.uncompared.entry(doubt).or_default() += 1);
    }

    fn are_suspicious(&mut self, digests: [Option<&Digest>; 2]) -> bool {
        self.count_doubt(digests.map(|digest| digest?.doubt));
        matches!(digests, [Some(ours), Some(theirs)] if ours.hash != theirs.hash)
    }

    fn compare_events(&mut self, events: [Position; 2]) {
        self.compare_events_as_of(events, events);
    }

    fn compare_events_as_of(&mut self, positions: [Position; 2], events: [Position; 2]) {
        self.link(events);
        if self.are_suspicious([0, 1].map(|side| self.sides[side].script.digests.get(&events[side]))) {
            self.suspect(positions, events, What::Fields(events));
        }
    }

    fn pair_units(&mut self) {
        let spans = self.both(Side::span);
        self.compare_events(spans.map(|span| span.start));
        // Its code did not run, so it has only a request and a result.
        if self.both(|side, unit| side.unit(unit).is_served).contains(&true) {
            return self.pair_endings();
        }
        match spans[0].kind {
            SpanKind::Run => self.pair_steps(),
            _ => self.pair_roots(self.both(|side, unit| &side.unit(unit).roots[..])),
        }
        self.tasks += u64::from(crate::info::is_user_task(spans[0]));
        for kind in [EventKind::Resume, EventKind::NodeReturn] {
            if let [Some(ours), Some(theirs)] = self.both(|side, unit| side.unit(unit).positions_of(kind).next()) {
                self.compare_events([ours, theirs]);
            }
        }
        self.pair_endings();
        self.pair_inner();
        self.pair_side_effects();
    }

    fn pair_endings(&mut self) {
        let (ends, spans) = (self.both(Side::end_of), self.both(Side::span));
        let (is_cut_short, early_end) = (self.both(Side::is_cut_short), self.early_end.take());
        // Code that takes a reply token by token sees it differ long before it ends.
        let is_streamed = self.both(|side, unit| side.unit(unit).is_streamed).contains(&true);
        let outcomes = if is_streamed { spans.map(|span| span.start) } else { ends };
        if self.units[0] == SpanId::PROCESS {
            let endings = self.both(|side, _| (side.trace.metadata().status, side.trace.metadata().exit_code));
            self.link(ends);
            if endings[0].0 != endings[1].0
                || endings[0].0 == Status::Failed
                || endings[0].1.zip(endings[1].1).is_some_and(|(ours, theirs)| ours != theirs)
            {
                self.suspect(ends, ends, What::Ending);
            }
        } else if spans[0].outcome == spans[1].outcome {
            self.compare_events_as_of(outcomes, ends);
        } else if is_cut_short == [false; 2]
            || (spans[0].kind == SpanKind::Run && spans.iter().all(|it| it.outcome.is_some()))
        {
            self.link(ends);
            self.mishaps.push(ends);
            self.suspect(early_end.unwrap_or(outcomes), ends, What::Ending);
        }
    }

    /// On the other side it is put at the last thing before it that this unit has on both.
    fn suspect_lone(&mut self, side: usize, position: Position, what: What<'a>) {
        let links = self.links[self.first_link..].iter();
        let next = links.clone().filter(|link| link.starts[side] > position).min_by_key(|link| link.starts[side]);
        if next.is_some_and(|next| self.mishaps.contains(&next.starts)) {
            // The other never got so far, which its error tells.
            return;
        }
        let latest = links.filter(|link| link.starts[side] <= position).max_by_key(|link| link.starts[side]);
        let mut positions = latest.map_or([0; 2], |link| link.last_by(side, position));
        positions[side] = position;
        self.suspect(positions, positions, what);
    }
}
