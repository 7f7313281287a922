//! One breakpoint, and which of its sites are hits.

use std::num::NonZeroU64;
use std::ops::Range;

use adb_expr::{Expr, Heap, Template};
use adb_trace::{Chunk, Position};

use super::renewal::Staleness;
use super::request::{HitCount, Setting, Typed};
use super::sites::Sites;
use super::tally::Tally;
use crate::ranges::within;
use crate::scope::View;
use crate::session::Cursor;
use crate::timeline::Timeline;
use crate::{BreakpointId, BreakpointRow, ConditionTrouble, Error, Logged, Result, Trigger};

pub struct Breakpoint {
    pub id: BreakpointId,
    pub trigger: Trigger,
    pub enabled: bool,
    pub(super) sites: Sites,
    /// Whether it is a mark that asks for no pause, and so does not stop a running program.
    pub is_quiet: bool,
    /// See [`BreakpointRow::suspicion`].
    pub(super) suspicion: Option<String>,
    /// See [`BreakpointRow::stale`].
    pub(super) stale: Option<Staleness>,
    /// For one on a change, where the names of its expression are meant.
    pub(super) meant: Option<Cursor>,
    /// Why there is no site, if there is none.
    pub(super) absence: Option<String>,
    hit: Option<HitCount>,
    log: Option<Typed<Template>>,
    condition: Option<Typed<Expr>>,
    /// How its condition or its message fails at its first site, if either does.
    caution: Option<String>,
    /// The outcome of the search for `hit`, once it has been made.
    counted: Option<Counted>,
    /// The chunk that was examined last, which the next `continue` is likely to need again.
    examined: Examined,
    pub(super) tally: Tally,
}

#[derive(Default)]
struct Counted {
    position: Option<Position>,
    /// Until that is found: how far the search has come, and how many hits it has passed.
    until: Position,
    passed: u64,
    trouble: ConditionTrouble,
}

#[derive(Default)]
struct Examined {
    positions: Range<Position>,
    held: Vec<Position>,
    uncertain: Vec<Position>,
    failed: Vec<Position>,
}

impl Breakpoint {
    pub fn new(trigger: Trigger, sites: Sites) -> Self {
        let (id, absence, hit, log, condition, caution, counted, examined, tally) = Default::default();
        let (enabled, (is_quiet, suspicion, stale, meant)) = (true, Default::default());
        Self {
            id,
            trigger,
            enabled,
            sites,
            is_quiet,
            suspicion,
            stale,
            meant,
            absence,
            hit,
            log,
            condition,
            caution,
            counted,
            examined,
            tally,
        }
    }

    /// Gives it its sites in a trace that has changed. What it knew of a line's hits before `kept` still holds.
    pub(super) fn resite(&mut self, sites: Sites, kept: Option<Position>) {
        self.sites = sites;
        match kept.filter(|_| matches!(self.sites, Sites::Line(..))) {
            Some(kept) => self.tally.reopen_at(kept),
            None => (self.counted, self.examined, self.tally) = Default::default(),
        }
    }

    /// Its condition, as it was typed.
    pub(super) fn condition(&self) -> Option<&str> {
        self.condition.as_ref().map(|condition| condition.text.as_str())
    }

    /// How many more times its condition has to hold before it acts. None if its one hit has been.
    pub(super) fn hits_to_pass(&mut self, timeline: &Timeline) -> Result<Option<u64>> {
        let Some(hit) = self.hit else { return Ok(Some(0)) };
        self.count(timeline, hit.number)?;
        Ok(match &self.counted {
            Some(Counted { position: None, passed, .. }) => Some(hit.number.get() - 1 - passed),
            _ => hit.and_later.then_some(0),
        })
    }

    /// Its first site, where what is typed for it can be tried.
    pub fn first_view<'t>(&self, timeline: &'t Timeline) -> Result<Option<View<'t>>> {
        self.sites.first(timeline)?.map(|position| View::at(timeline, position)).transpose()
    }

    /// Refuses settings with a name that can have no value at any site.
    pub fn vet(&self, timeline: &Timeline, settings: &[Setting]) -> Result<()> {
        let names = Vec::from_iter(settings.iter().flat_map(Setting::names));
        if names.is_empty() { Ok(()) } else { self.first_view(timeline)?.map_or(Ok(()), |view| view.vet(&names)) }
    }

    pub fn set(&mut self, timeline: &Timeline, settings: &[Setting]) -> Result<()> {
        for setting in settings.iter().cloned() {
            match setting {
                Setting::Hit(hit) => self.hit = hit,
                Setting::Log(log) => self.log = log,
                Setting::Condition(condition) => self.condition = condition,
            }
        }
        (self.caution, self.counted, self.examined, self.tally) = Default::default();
        if self.condition.is_some() || self.logs() {
            self.caution = self.first_view(timeline)?.and_then(|view| self.try_at(view));
        }
        Ok(())
    }

    /// What goes wrong at a site, so that a mistake shows before any movement.
    fn try_at(&self, view: View<'_>) -> Option<String> {
        let (part, error) = match self.holds_at(view) {
            Err(error) => ("condition", error),
            Ok(false) => return None,
            Ok(true) => {
                let error = self.log.as_ref()?.parsed.render(&Heap::new(&view.timeline.trace), &view, Err).err()?;
                ("message", view.with_advice(error).ok()?)
            }
        };
        Some(format!("its {part} fails where it is first tried, at @{}: {error}", view.position))
    }

    fn holds_at(&self, view: View<'_>) -> Result<bool> {
        view.timeline.trace.renew_allowance();
        let heap = Heap::new(&view.timeline.trace);
        self.condition.as_ref().map_or(Ok(true), |it| Ok(heap.truth(&view.evaluate(&heap, &it.parsed)?)?))
    }

    pub fn has_condition(&self) -> bool {
        self.condition.is_some()
    }

    pub fn logs(&self) -> bool {
        self.log.is_some()
    }

    /// Its settings as `break` takes them, each after a space.
    pub(super) fn settings(&self) -> String {
        let hit = self.hit.map(|hit| format!(" hit {hit}"));
        let log = self.log.as_ref().map(|log| format!(" log \"{}\"", log.text.replace('"', "\\\"")));
        let condition = self.condition.as_ref().map(|condition| format!(" if {}", condition.text));
        [hit, log, condition].into_iter().flatten().collect()
    }

    pub fn row(&self, timeline: &Timeline) -> BreakpointRow {
        let (runs, hit) = (self.sites.count(timeline), self.hit.map(|hit| hit.number.get()));
        let too_few = hit
            .filter(|&hit| hit > runs && !timeline.is_growing)
            .map(|hit| format!("there is no hit {hit}, as the last is {runs}"));
        BreakpointRow {
            id: self.id,
            trigger: self.trigger.clone(),
            runs,
            enabled: self.enabled,
            hit,
            and_later: self.hit.is_some_and(|hit| hit.and_later),
            log: self.log.as_ref().map(|log| log.text.clone()),
            condition: self.condition.as_ref().map(|condition| condition.text.clone()),
            caution: self.caution.clone(),
            warning: self.absence.clone().or(too_few),
            suspicion: self.suspicion.clone(),
            stale: self.stale.as_ref().map(Staleness::to_string),
            is_open: timeline.is_growing,
        }
    }

    /// Its hits in a chunk, in order.
    pub fn hits_in(&mut self, timeline: &Timeline, chunk: Chunk<'_>) -> Result<&[Position]> {
        if let Some(hit) = self.hit {
            self.count(timeline, hit.number)?;
        }
        let positions = chunk.summary().positions();
        if let Some(first) = self.open_from().filter(|&first| first < positions.end)
            && self.sites.count_in(timeline, chunk) > 0
        {
            self.examine(timeline, chunk)?;
            return Ok(within(&self.examined.held, &(first..positions.end)));
        }
        Ok(within(self.counted.as_ref().map_or(&[], |counted| counted.position.as_slice()), &positions))
    }

    /// The position from which on each site is a hit if the condition holds.
    fn open_from(&self) -> Option<Position> {
        match self.hit {
            None => Some(0),
            Some(hit) => self.counted.as_ref()?.position.filter(|_| hit.and_later),
        }
    }

    /// Adds the trouble that [`hits_in`](Self::hits_in) met at the positions that were passed.
    /// Trouble before the hit that `hit N` names puts the count in doubt, wherever a movement starts.
    pub fn report(&self, chunk: Chunk<'_>, passed: &Range<Position>, trouble: &mut ConditionTrouble) {
        if let Some(counted) = self.counted.as_ref().filter(|_| trouble.failed + trouble.uncertain == 0) {
            *trouble = counted.trouble.clone();
        }
        if let Some(first) = self.open_from().filter(|_| self.examined.positions == chunk.summary().positions()) {
            let uncounted = first + Position::from(self.hit.is_some());
            self.examined.report(&(passed.start.max(uncounted).min(passed.end)..passed.end), trouble);
        }
    }

    /// Completes what [`report`](Self::report) has added up, unless that is nothing.
    pub fn explain(&self, timeline: &Timeline, trouble: ConditionTrouble) -> Option<ConditionTrouble> {
        let failure = |position| View::at(timeline, position).and_then(|view| self.holds_at(view)).err();
        let error = trouble.first_failed.and_then(failure).map(|error| error.to_string());
        (trouble.failed + trouble.uncertain > 0).then_some(ConditionTrouble { breakpoint: self.id, error, ..trouble })
    }

    /// Its message at a hit, if it has one. A field that cannot be filled in says why.
    pub fn message(&self, timeline: &Timeline, position: Position) -> Result<Option<Logged>> {
        let Some(log) = &self.log else { return Ok(None) };
        timeline.trace.renew_allowance();
        let heap = Heap::new(&timeline.trace);
        let instead = |error| match error {
            adb_expr::Error::Trace(_) | adb_expr::Error::Limit(_) => Err(error),
            error => Ok(format!("<{error}>")),
        };
        let text = match log.parsed.render(&heap, &View::at(timeline, position)?, instead).map_err(Error::from) {
            Err(error) if error.is_about_a_value() => format!("{} <{error}>", log.text),
            text => text?,
        };
        timeline.check_interrupt()?;
        Ok(Some(Logged { position, text, certainty: heap.doubt().into() }))
    }

    /// Finds the hit that `hit N` names, as far as that is not done.
    fn count(&mut self, timeline: &Timeline, hit: NonZeroU64) -> Result<()> {
        if self.counted.as_ref().is_some_and(|it| it.position.is_some() || it.until == timeline.trace.end()) {
            return Ok(());
        }
        let mut counted = self.counted.take().unwrap_or_default();
        for chunk in timeline.trace.chunks(counted.until..timeline.trace.end()) {
            let (sites, to_skip) = (self.sites.count_in(timeline, chunk), hit.get() - 1 - counted.passed);
            if sites == 0 || (self.condition.is_none() && sites <= to_skip) {
                counted.passed += sites;
                continue;
            }
            self.examine(timeline, chunk)?;
            counted.position = self.examined.held.get(to_skip as usize).copied();
            self.examined.report(&(0..counted.position.map_or(Position::MAX, |it| it + 1)), &mut counted.trouble);
            if counted.position.is_some() {
                break;
            }
            counted.passed += self.examined.held.len() as u64;
        }
        self.counted = Some(Counted { until: timeline.trace.end(), ..counted });
        Ok(())
    }

    /// Goes forward even in a backward search, as the reader then applies each change to an object once.
    fn examine(&mut self, timeline: &Timeline, chunk: Chunk<'_>) -> Result<()> {
        let positions = chunk.summary().positions();
        if self.examined.positions == positions {
            return Ok(());
        }
        let mut examined = Examined { positions, ..Examined::default() };
        for (position, entry) in self.sites.in_chunk(timeline, chunk)? {
            match &self.condition {
                Some(condition) => examined.test(&condition.parsed, &View::new(timeline, position, entry))?,
                None => examined.held.push(position),
            }
            timeline.pass(position)?;
        }
        self.examined = examined;
        Ok(())
    }
}

impl Examined {
    fn test(&mut self, condition: &Expr, view: &View<'_>) -> Result<()> {
        // The user asked for an evaluation at every hit, and can interrupt between them.
        view.timeline.trace.renew_allowance();
        let heap = Heap::new(&view.timeline.trace);
        match condition.evaluate(&heap, view).and_then(|value| heap.truth(&value)).map_err(Error::from) {
            Ok(true) => self.held.push(view.position),
            Ok(false) => {}
            Err(error) if error.is_about_a_value() => self.failed.push(view.position),
            Err(error) => return Err(error),
        }
        if heap.doubt().is_some() {
            self.uncertain.push(view.position);
        }
        Ok(())
    }

    fn report(&self, passed: &Range<Position>, trouble: &mut ConditionTrouble) {
        let add = |all: &[Position], count: &mut u64, first: &mut Option<Position>| {
            let met = within(all, passed);
            *count += met.len() as u64;
            *first = first.iter().chain(met.first()).copied().min();
        };
        add(&self.failed, &mut trouble.failed, &mut trouble.first_failed);
        add(&self.uncertain, &mut trouble.uncertain, &mut trouble.first_uncertain);
    }
}
