//! The way that each exception took through user code, from one pass over the steps that raise.

use adb_expr::Datum;
use adb_trace::{ObjectId, Place, Position, SpanId, StepKind, Value};
use rustc_hash::FxHashMap;

use crate::{Result, Session};

/// One exception's way.
#[derive(Clone)]
pub struct Flight {
    pub exception: Datum,
    /// Where it was raised, or first reached user code.
    pub position: Position,
    pub origin: Place,
    pub span: SpanId,
    /// The last frame that it reached, unless it left that too.
    pub catcher: Option<Place>,
}

#[derive(Default)]
pub struct Raises {
    flights: FxHashMap<ObjectId, Flight>,
}

impl Raises {
    /// The exceptions that were raised in tasks.
    pub fn new(session: &Session) -> Result<Self> {
        let (timeline, trace) = (&session.timeline, &session.timeline.trace);
        let mut raises = Self::default();
        for chunk in trace.chunks(timeline.whole()).filter(|chunk| chunk.summary().raises > 0) {
            timeline.check_interrupt()?;
            for (position, step) in chunk.summary().positions().zip(chunk.steps()?.iter()) {
                let (StepKind::Raise | StepKind::Unwind, Some(place)) = (step.kind, step.place) else { continue };
                if timeline.strands.task(step.span).is_none() {
                    continue;
                }
                let frame = trace.frame(place.frame, position)?;
                let &Value::Object(id) = frame.result() else { continue };
                let exception = Datum::object(id, position);
                let first = Flight { exception, position, origin: place, span: step.span, catcher: None };
                raises.flights.entry(id).or_insert(first).catcher = (step.kind == StepKind::Raise).then_some(place);
            }
        }
        Ok(raises)
    }

    pub fn of(&self, exception: &Datum) -> Option<&Flight> {
        self.flights.get(&exception.identity()?)
    }

    pub fn all(&self) -> impl Iterator<Item = &Flight> {
        self.flights.values()
    }
}
