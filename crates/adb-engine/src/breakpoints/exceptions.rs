//! Where exceptions were raised.
//!
//! A trace sees an exception again in each frame that it reaches and each call that it ends. The same object
//! may also be raised anew, as by `raise error` or by a mock.

use adb_trace::{Chunk, ClassId, EventKind, Kind, ObjectId, Position, SpanId, Step, StepKind, Value};
use rustc_hash::FxHashMap;

use crate::timeline::{Direction, Timeline};
use crate::{Error, Result};

/// What Python, asyncio and LangGraph steer with.
pub const SIGNALS: [&str; 6] =
    ["StopIteration", "StopAsyncIteration", "GeneratorExit", "SystemExit", "CancelledError", "GraphBubbleUp"];

/// The names that do not name a signal, although they are its bases'.
pub const GENERAL: [&str; 2] = ["Exception", "BaseException"];

/// Python's own types, which are no mistake to ask for in a run that raised none of them.
pub const BUILT_IN: &str = "ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup \
    BlockingIOError BrokenPipeError BufferError CancelledError ChildProcessError ConnectionAbortedError \
    ConnectionError ConnectionRefusedError ConnectionResetError EOFError Exception ExceptionGroup FileExistsError \
    FileNotFoundError FloatingPointError GeneratorExit ImportError IndentationError IndexError InterruptedError \
    IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError ModuleNotFoundError NameError \
    NotADirectoryError NotImplementedError OSError OverflowError PermissionError ProcessLookupError RecursionError \
    ReferenceError RuntimeError StopAsyncIteration StopIteration SyntaxError SystemError SystemExit TabError \
    TimeoutError TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError \
    UnicodeTranslateError ValueError Warning ZeroDivisionError";

/// The positions at which the exceptions of one class were raised.
pub struct Raised<'t> {
    /// The `__name__` of the class, and then of each of its bases.
    pub lineage: Vec<&'t str>,
    pub positions: Vec<Position>,
}

impl Raised<'_> {
    /// Whether a breakpoint on some types, or on any, is meant for these. A signal has to be named.
    pub fn matches(&self, wanted: &[&str]) -> bool {
        let is_signal = self.lineage.iter().any(|name| SIGNALS.contains(name));
        let is_too_general = |name| is_signal && GENERAL.contains(name);
        match wanted {
            [] => !is_signal,
            wanted => wanted.iter().any(|name| self.lineage.contains(name) && !is_too_general(name)),
        }
    }
}

/// The types in `A`, `A, B`, `(A, B)` or `A | B`.
pub fn type_names(text: &str) -> Result<Vec<&str>> {
    let names = text.trim_matches(['(', ')', ',']).split([',', '|']).map(|name| short_name(name.trim()));
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    let names: Option<_> = names.map(|name| is_name(name).then_some(name)).collect();
    names.ok_or_else(|| Error::usage(format!("`{text}` is no exception type or list of them")))
}

/// A class's name without its module, as in `json.JSONDecodeError`.
fn short_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl Timeline {
    /// Every raise, by class. One in a library is placed where the trace first sees it.
    pub(super) fn raises(&self) -> Result<Vec<Raised<'_>>> {
        let mut by_class = FxHashMap::<ClassId, Vec<_>>::default();
        let mut last_seen = FxHashMap::default();
        for chunk in self.trace.chunks(self.whole()) {
            // The user asked about every raise of the run, and can interrupt between them.
            self.trace.renew_allowance();
            for (position, step, exception) in self.sightings(chunk)? {
                self.check_interrupt()?;
                let earlier = last_seen.insert(exception, (position, step.span));
                if earlier.map_or(Ok(true), |earlier| self.is_raised_anew(position, step, earlier))? {
                    by_class.entry(self.trace.object(exception, position)?.class).or_default().push(position);
                }
            }
        }
        let mut raises = Vec::new();
        for (class, positions) in by_class {
            let class = self.trace.class(class)?;
            let lineage = [&class.name].into_iter().chain(&class.bases).map(|name| short_name(name)).collect();
            raises.extend((class.kind == Kind::Exception).then_some(Raised { lineage, positions }));
        }
        Ok(raises)
    }

    /// The positions in a chunk that have an exception, in order.
    fn sightings(&self, chunk: Chunk<'_>) -> Result<Vec<(Position, Step, ObjectId)>> {
        use EventKind::*;
        let (summary, mut sightings) = (chunk.summary(), Vec::new());
        let may_fail = |kind| {
            matches!(kind, ChainError | LlmError | ToolError | ToolEnd | RetrieverError | NodeRetry | NodeEnd | RunEnd)
        };
        for event in self.events(summary.positions(), may_fail) {
            let event = event?;
            if let Some(&Value::Object(exception)) = event.field("error") {
                sightings.push((
                    event.position,
                    Step { kind: StepKind::Event, span: event.span, place: None },
                    exception,
                ));
            }
        }
        if summary.raises > 0 {
            for (position, &step) in summary.positions().zip(chunk.steps()?.iter()) {
                if let (StepKind::Raise, Some(place)) = (step.kind, step.place)
                    && let &Value::Object(exception) = self.trace.frame(place.frame, position)?.result()
                {
                    sightings.push((position, step, exception));
                }
            }
        }
        sightings.sort_unstable_by_key(|&(position, ..)| position);
        Ok(sightings)
    }

    /// It is only on its way out if it comes from work that this strand started, or was seen during this line or call.
    fn is_raised_anew(&self, position: Position, step: Step, (seen, seen_in): (Position, SpanId)) -> Result<bool> {
        let strand = self.strands.strand(step.span);
        let Some(place) = step.place else { return Ok(seen < self.trace.span(step.span)?.start) };
        for outer in self.strands.lineage(seen_in).skip(1) {
            self.trace.spend(size_of::<SpanId>())?;
            if outer == strand {
                return Ok(false);
            }
        }
        let line = self.find_step(
            seen..position,
            Direction::Backward,
            |chunk| chunk.may_have_frame(place.frame),
            |_, step| step.kind == StepKind::Line && step.place.is_some_and(|at| at.frame == place.frame),
        )?;
        Ok(line.is_some())
    }
}
