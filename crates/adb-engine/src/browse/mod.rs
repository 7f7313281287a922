//! The run as it was at the cursor, for a front end that has it on a screen.
//!
//! A command's reply is whole. Here a query returns a handle that costs little to make, and rows are read from it as
//! they come into sight, so the cost of a frame follows the screen and not the trace. A handle holds for the position
//! at which it was made. No query forgets an interruption: the front end does that, through [`Session::interrupter`].

pub mod album;
mod authors;
mod calls;
mod chat;
mod ending;
mod graphs;
mod messages;
mod outline;
mod output;
mod prompt;
mod roots;
mod source;
mod steps;
mod store;
mod tasks;
mod tree;

use std::cell::{OnceCell, RefCell};
use std::hash::Hash;
use std::rc::Rc;

use adb_expr::{Datum, Heap, Scope};
use adb_trace::{ObjectId, Outcome, Position, SourceId, SpanId};
use rustc_hash::FxHashMap;

pub use self::authors::{Author, Authorship};
pub use self::calls::ToolCalls;
pub use self::graphs::{GraphView, NodeView};
pub use self::messages::{Conversation, Said};
pub use self::outline::{Outline, Work, WorkKind};
pub use self::output::Printed;
pub use self::prompt::{Part, PromptEntry, PromptView};
pub use self::roots::TreeKind;
pub use self::source::{SourceFile, SourceView};
pub use self::steps::{StateStep, StateSteps};
pub use self::tree::{Folds, ValuePath, ValueRow, ValueTree};
use crate::changes::Commit;
use crate::commands::Course;
use crate::conversation::Turn;
use crate::scope::View;
use crate::{Error, Level, Reason, Result, Session, Stop, commands};

/// Where a node, a task or a call stands at the cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Standing {
    /// It has not begun, and still may.
    Pending,
    /// No way leads to it any more.
    Skipped,
    /// Some of the nodes that its join waits for have finished.
    Waiting,
    /// It has been scheduled.
    Next,
    /// Its writes came from the cache.
    Cached,
    /// It succeeded.
    Done,
    /// It was cancelled.
    Cancelled,
    /// It paused.
    Interrupted,
    /// It raised.
    Failed,
    /// It has begun and not ended.
    Running,
}

impl Standing {
    fn of(start: Position, end: Option<(Position, Outcome)>, position: Position) -> Self {
        match end.filter(|&(end, _)| end <= position) {
            _ if position < start => Self::Pending,
            None => Self::Running,
            Some((_, Outcome::Done)) => Self::Done,
            Some((_, Outcome::Failed)) => Self::Failed,
            Some((_, Outcome::Interrupted)) => Self::Interrupted,
            Some((_, Outcome::Cancelled)) => Self::Cancelled,
        }
    }
}

/// How hard to look for changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Within the time of a frame. A row that this does not settle says that it is rough.
    Quick,
    /// To the end, unless it is interrupted.
    Thorough,
}

/// What there is to say of a position in one line.
#[derive(Clone, Debug)]
pub struct Situation {
    /// What is there.
    pub stop: Stop,
    /// LangGraph's number for the step that is running, or that was committed last.
    pub step: Option<i64>,
    /// The time of the latest event, since the recording began. Lines have no times.
    pub micros: u64,
}

/// What is worked out once.
#[derive(Default)]
pub(crate) struct Cache {
    outline: OnceCell<Rc<Outline>>,
    printed: OnceCell<Rc<[Position]>>,
    turns: OnceCell<Vec<Turn>>,
    courses: Memo<SpanId, Rc<Course>>,
    commits: Memo<SpanId, Rc<[Commit]>>,
    steps: Memo<Position, StateStep>,
    /// By a checkpoint, a key and an index among its messages.
    authors: Memo<(Position, String, usize), Authorship>,
    /// For a checkpoint and a key, how many of its first messages are those of the checkpoint before.
    kept: Memo<(Position, String), usize>,
    lists: RefCell<authors::RecentLists>,
    shelves: RefCell<Vec<Rc<store::Shelves>>>,
    is_human: Memo<ObjectId, bool>,
    files: Memo<SourceId, Rc<SourceFile>>,
    lines_run: Memo<ObjectId, Rc<source::LinesRun>>,
}

struct Memo<K, V>(RefCell<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn get(&self, key: &K) -> Option<V> {
        self.0.borrow().get(key).cloned()
    }

    fn get_or(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(known) = self.get(&key) {
            return Ok(known);
        }
        let made = make()?;
        self.0.borrow_mut().insert(key, made.clone());
        Ok(made)
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(known) => Ok(known),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl Session {
    /// The cursor's position.
    pub fn position(&self) -> Position {
        self.cursor.position
    }

    /// Has nothing count as changed until the next move.
    pub fn forget_previous_stop(&mut self) {
        self.previous = None;
    }

    /// What is at a position.
    pub fn situation(&self, position: Position) -> Result<Situation> {
        self.timeline.trace.renew_allowance();
        let (view, heap) = (View::at(&self.timeline, position)?, self.heap());
        let is_in_a_run = self.timeline.strands.run(view.entry.span()).is_some();
        let step = is_in_a_run.then(|| view.look_up(&heap, "$step").ok().flatten()).flatten();
        let step = step.and_then(|step| heap.as_int(&step)).filter(|&step| step >= 0);
        Ok(Situation { stop: self.stop(position, Reason::Goto)?, step, micros: self.micros_at(position)? })
    }

    /// The stack at the cursor, innermost first.
    pub fn stack(&self) -> Result<Vec<Level>> {
        self.begin_query()?;
        commands::levels(self)
    }

    fn micros_at(&self, position: Position) -> Result<u64> {
        let trace = &self.timeline.trace;
        if position == trace.end() {
            return Ok(trace.metadata().duration_micros);
        }
        for chunk in trace.chunks(0..position + 1).rev().filter(|chunk| !chunk.summary().events.is_empty()) {
            let events = chunk.events()?;
            if let Some(latest) = events[..events.partition_point(|event| event.position <= position)].last() {
                return Ok(latest.micros);
            }
        }
        Ok(0)
    }

    fn begin_query(&self) -> Result<()> {
        self.timeline.trace.renew_allowance();
        self.timeline.check_interrupt()
    }

    /// Whether two values are the same; none if it takes more effort to tell.
    fn are_same(&self, heap: &Heap<'_>, old: &Datum, new: &Datum, effort: Effort) -> Result<Option<bool>> {
        /// How many pairs of parts are compared for one row of a frame.
        const QUICK: usize = 200;
        let gives_up = |pairs| match effort {
            Effort::Quick => pairs > QUICK,
            Effort::Thorough => self.timeline.check_interrupt().is_err(),
        };
        let verdict = match heap.same_unless(old, new, gives_up).map_err(Error::from) {
            Err(error) if error.is_about_a_value() => None,
            verdict => verdict?,
        };
        self.timeline.check_interrupt().map(|()| verdict)
    }
}
