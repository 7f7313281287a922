//! The way that each exception took through user code, from one pass over the steps that raise.

use std::ops::Range;

use adb_expr::Datum;
use adb_trace::{ObjectId, Place, Position, SpanId, StepKind, Value};
use rustc_hash::FxHashMap;

use crate::{Result, Session};

/// An exception in a frame of user code: raised there, or come from a call.
#[derive(Clone, Copy)]
pub struct Raise {
    pub position: Position,
    pub place: Place,
    pub span: SpanId,
    /// Whether it went on out of that frame.
    has_left: bool,
}

/// Each exception's frames, in order.
#[derive(Default)]
pub struct Raises(FxHashMap<ObjectId, Vec<Raise>>);

impl Raises {
    /// The exceptions that were raised in runs.
    pub fn new(session: &Session) -> Result<Self> {
        let (timeline, trace) = (&session.timeline, &session.timeline.trace);
        let mut raises = Self::default();
        for chunk in trace.chunks(timeline.whole()).filter(|chunk| chunk.summary().raises > 0) {
            timeline.check_interrupt()?;
            for (position, step) in chunk.summary().positions().zip(chunk.steps()?.iter()) {
                if let (StepKind::Raise | StepKind::Unwind, Some(place)) = (step.kind, step.place)
                    && timeline.strands.run(step.span).is_some()
                    && let Value::Object(id) = *trace.frame(place.frame, position)?.result()
                {
                    let raise = Raise { position, place, span: step.span, has_left: step.kind == StepKind::Unwind };
                    trace.spend(size_of::<Raise>())?;
                    raises.0.entry(id).or_default().push(raise);
                }
            }
        }
        Ok(raises)
    }

    /// Where an exception first met user code in a range. A program may raise one object again and again.
    pub fn origin(&self, exception: &Datum, within: Range<Position>) -> Option<Raise> {
        let way = self.0.get(&exception.identity()?)?;
        let first = way.get(way.partition_point(|raise| raise.position < within.start))?;
        within.contains(&first.position).then_some(*first)
    }

    /// The last frame that an exception reached, unless it left that too.
    pub fn catcher(&self, exception: &Datum) -> Option<Place> {
        self.0.get(&exception.identity()?)?.last().filter(|last| !last.has_left).map(|last| last.place)
    }

    /// Each exception, with where it first met user code.
    pub fn all(&self) -> impl Iterator<Item = (Datum, Raise)> {
        self.0.iter().filter_map(|(&id, way)| way.first().map(|&first| (Datum::object(id, first.position), first)))
    }
}
