//! Looking at one suspect at a time, and the words in which the rules tell what they saw.

use std::cell::RefCell;

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{Event, EventKind, Kind, Place, Position, SpanId};
use rustc_hash::FxHashMap;

use crate::changes::same;
use crate::findings::Sighting;
use crate::findings::words::{self, VALUE_LENGTH, cut};
use crate::routes::{Routes, Run, START, Turn};
use crate::scope::field;
use crate::{Error, Result, Session};

/// The examination of one suspect. Its heap gathers the doubts about that one alone.
pub struct Case<'a> {
    pub session: &'a Session,
    pub routes: &'a Routes,
    pub heap: Heap<'a>,
    found: RefCell<Found>,
}

#[derive(Default)]
struct Found {
    sightings: Vec<Sighting>,
    earliest: FxHashMap<String, Position>,
}

/// What `judge` reports of the suspects. One whose values cannot be read spoils no other.
pub fn examine<'a, T>(
    session: &'a Session,
    suspects: impl IntoIterator<Item = T>,
    mut judge: impl FnMut(&Case<'a>, T) -> Result<()>,
) -> Result<Vec<Sighting>> {
    let mut case = Case { session, routes: session.routes()?, heap: session.heap(), found: RefCell::default() };
    for suspect in suspects {
        session.timeline.check_interrupt()?;
        case.heap = session.heap();
        match judge(&case, suspect) {
            Err(error) if error.is_about_a_value() => {}
            outcome => outcome?,
        }
    }
    Ok(case.found.into_inner().sightings)
}

impl<'a> Case<'a> {
    /// Only a subject's earliest sighting is shown, so no other is put into words.
    pub fn report(&self, position: Position, subject: String, tell: impl FnOnce() -> Result<String>) -> Result<()> {
        let mut message = String::new();
        if self.found.borrow().earliest.get(&subject).is_none_or(|&earliest| position < earliest) {
            message = tell()?;
            self.found.borrow_mut().earliest.insert(subject.clone(), position);
        }
        self.spend(size_of::<Sighting>() + subject.len() + message.len())?;
        self.found.borrow_mut().sightings.push(Sighting { position, message, subject, doubt: self.heap.doubt() });
        Ok(())
    }

    pub fn spend(&self, work: usize) -> Result<()> {
        Ok(self.session.timeline.trace.spend(work)?)
    }

    pub fn run(&self, span: SpanId) -> Result<&'a Run> {
        self.routes.runs.get(&span).ok_or_else(|| Error::NotFound("the run's events are not in the trace".into()))
    }

    /// A field of an event, if there is such an event.
    pub fn field(&self, event: Option<Event>, name: &str) -> Result<Option<Datum>> {
        event.map_or(Ok(None), |event| field(&self.heap, &event, name, 0))
    }

    /// What a run, a task or a router was given.
    pub fn input(&self, span: Option<SpanId>) -> Result<Option<Datum>> {
        let Some(span) = span else { return Ok(None) };
        self.field(self.session.timeline.start_event(span)?, "input")
    }

    /// What a run or a task returned.
    pub fn output(&self, span: SpanId) -> Result<Option<Datum>> {
        self.field(self.session.timeline.end_event(span)?, "output")
    }

    /// A run's state at its last checkpoint before a position.
    pub fn state_before(&self, run: SpanId, position: Position) -> Result<Option<Datum>> {
        self.field(self.session.timeline.checkpoint_before(run, position)?, "state")
    }

    /// A run's state at its first checkpoint after a position.
    pub fn state_after(&self, run: SpanId, position: Position) -> Result<Option<Datum>> {
        let timeline = &self.session.timeline;
        let end = timeline.trace.span(run)?.end.unwrap_or(timeline.trace.end());
        let mut checkpoints = timeline.events(position..end, |kind| kind == EventKind::Checkpoint);
        let next = checkpoints.find(|event| !event.as_ref().is_ok_and(|event| event.span != run));
        self.field(next.transpose()?, "state")
    }

    /// The end of a list, without reading the items before it.
    pub fn last_item(&self, list: &Datum) -> Result<Option<Datum>> {
        let (&Datum::Recorded(id, position), trace) = (list, &self.session.timeline.trace) else { return Ok(None) };
        let object = trace.object(id, position)?;
        let class = trace.class(object.class)?;
        let last =
            object.values.last().filter(|_| class.kind == Kind::List && object.values.len() > class.fields.len());
        if !trace.is_certain(id, object.class, position)? {
            self.heap.note(Doubt::Interval);
        }
        Ok(last.map(|last| self.heap.load(last, position)).transpose()?)
    }

    /// The line on which a node returned or the input was given, or else the event nearest to that.
    pub fn return_of(&self, turn: &Turn) -> Result<Position> {
        let timeline = &self.session.timeline;
        if turn.node == START {
            let run = timeline.trace.span(turn.run)?;
            return Ok(run.called_at.filter(|&line| line > 0).unwrap_or(run.start));
        }
        let Some(task) = turn.task else { return Ok(turn.position) };
        let returned = timeline.result_event(task)?.map_or(turn.position, |event| event.position);
        let line = self.session.last_return(task, turn.position..returned)?;
        // A node of a subgraph returns for its parent's only with a `Command`.
        let is_command = self.heap.is_instance(&self.output(task)?.unwrap_or(Datum::None), "Command")?;
        let line = line.filter(|(_, step)| is_command || timeline.strands.task(step.span) == Some(task));
        Ok(line.map_or(returned, |(position, _)| position))
    }

    pub fn show(&self, value: &Datum) -> Result<String> {
        words::show(&self.heap, value)
    }

    /// What happened to a value. Of a long one, the beginning may be all that `show` has room for.
    pub fn change(&self, old: &Datum, new: &Datum) -> Result<String> {
        let (before, after) = (self.show(old)?, self.show(new)?);
        if after.chars().count() >= VALUE_LENGTH {
            let (old, new) = (self.contents(old)?, self.contents(new)?);
            let (from, to) = (old.len(), new.len());
            if let Some((Datum::Int(_), last)) = new.last().filter(|_| to > from) {
                return Ok(format!("grew from {from} to {to} items, the last being {}", self.show(last)?));
            } else if to < from {
                return Ok(format!("shrank from {from} to {to} items"));
            }
            for (index, (place, value)) in new.iter().enumerate().take_while(|_| before == after) {
                if !old.get(index).map_or(Ok(false), |(_, earlier)| same(&self.heap, earlier, value))? {
                    return Ok(format!("now has {} at [{}]", self.show(value)?, self.show(place)?));
                }
            }
        }
        Ok(format!("went from {before} to {after}"))
    }

    /// A dict's values with their keys, or a list's with their indexes.
    fn contents(&self, value: &Datum) -> Result<Vec<(Datum, Datum)>> {
        Ok(match self.heap.entries(value)? {
            Some(entries) => entries,
            None => (0..).map(Datum::Int).zip(self.heap.items(value)?.unwrap_or_default()).collect(),
        })
    }

    /// A turn's node, with its index if it is one of several `Send`s.
    pub fn name(&self, turn: &Turn) -> Result<String> {
        if turn.node == START {
            return Ok("the input".into());
        }
        let span = turn.task.map(|task| self.session.timeline.trace.span(task)).transpose()?;
        let path = span.and_then(|span| span.path.as_deref()).filter(|path| path.ends_with(']'));
        let index = path.and_then(|path| path.rsplit_once('[')).map(|(_, index)| format!("[{index}"));
        Ok(format!("`{}{}`", turn.node, index.unwrap_or_default()))
    }

    /// A line's file, number and text.
    pub fn line(&self, place: Place) -> Result<String> {
        let location = self.session.locate(Some(place))?;
        let source =
            location.source.map(|source| format!(" (`{}`)", cut(source.trim(), VALUE_LENGTH))).unwrap_or_default();
        Ok(format!("{}:{}{source}", location.short_file.unwrap_or_default(), place.line))
    }
}
