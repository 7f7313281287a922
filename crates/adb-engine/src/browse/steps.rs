//! What each step changed in the state.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use adb_expr::Datum;
use adb_trace::{Event, Position, SpanId};

use super::Effort;
use crate::changes::{Commit, Comparison, Write, Writer, committed_by, state_keys};
use crate::scope::step_of;
use crate::{Certainty, Difference, Result, Session};

/// How many differences are told of one key, in a list of steps and in one step alone.
const FEW: usize = 6;
const MANY: usize = 2_000;

/// The checkpoints of the innermost run up to the cursor, and then the cursor itself.
pub struct StateSteps {
    /// The graph's name.
    pub graph: String,
    commits: Rc<[Commit]>,
    committed: usize,
}

/// How the state at one checkpoint differs from that at the one before.
#[derive(Clone, Debug)]
pub struct StateStep {
    /// The checkpoint's position. None for what has been changed in place since the latest one.
    pub checkpoint: Option<Position>,
    /// LangGraph's number for the step.
    pub step: Option<i64>,
    /// Who wrote in it.
    pub writers: Vec<String>,
    /// The first parts that differ under each key. Each path begins with its key.
    pub differences: Vec<Difference>,
    /// Whether more do.
    pub has_more: bool,
    /// The keys that were written and are as they were.
    pub unchanged: Vec<String>,
    /// Whether the comparison can be trusted.
    pub certainty: Certainty,
    /// Whether more may show with more [`Effort`].
    pub is_rough: bool,
}

impl StateSteps {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.committed + 1
    }

    /// One of them.
    pub fn step(&self, session: &Session, index: usize, effort: Effort) -> Result<StateStep> {
        let compare = || self.compare(session, index, effort, FEW);
        match (self.checkpoint(index).map(|event| event.position), effort) {
            (Some(position), Effort::Quick) => session.browsed.steps.get(&position).map_or_else(compare, Ok),
            (Some(position), Effort::Thorough) => session.browsed.steps.get_or(position, compare),
            (None, _) => compare(),
        }
    }

    /// The same, with far more of its differences.
    pub fn whole_step(&self, session: &Session, index: usize) -> Result<StateStep> {
        self.compare(session, index, Effort::Thorough, MANY)
    }

    fn checkpoint(&self, index: usize) -> Option<&Event> {
        self.commits[..self.committed].get(index)?.checkpoint.as_ref()
    }

    fn compare(&self, session: &Session, index: usize, effort: Effort, most: usize) -> Result<StateStep> {
        session.begin_query()?;
        let (before, checkpoint) = (index.checked_sub(1).and_then(|it| self.checkpoint(it)), self.checkpoint(index));
        let after = checkpoint.map_or((before, session.cursor.position), |event| (Some(event), 0));
        let writes = checkpoint.map_or(&[][..], |_| &self.commits[index].writes);
        let step = checkpoint.and_then(step_of);
        let compared = session.compare_states([(before, 0), after], writes, effort, most)?;
        Ok(StateStep { checkpoint: checkpoint.map(|event| event.position), step, ..compared })
    }
}

impl Session {
    /// The steps of the innermost run so far.
    pub fn state_steps(&self) -> Result<StateSteps> {
        self.begin_query()?;
        let run = self.view().checkpoint()?.span;
        let commits = self.commits_of(run)?;
        let committed = committed_by(&commits, self.cursor.position).len();
        Ok(StateSteps { graph: self.timeline.trace.span(run)?.name.clone(), commits, committed })
    }

    /// A run's commits. The first has what `update_state` wrote since the run before.
    pub(super) fn commits_of(&self, run: SpanId) -> Result<Rc<[Commit]>> {
        self.browsed.commits.get_or(run, || {
            let previous = self.routes()?.runs.get(&run).and_then(|run| run.previous);
            let mut commits = self.timeline.commits(&Vec::from_iter(previous.into_iter().chain([run])))?;
            commits.retain(|commit| commit.checkpoint.as_ref().is_some_and(|event| event.span == run));
            Ok(commits.into())
        })
    }

    /// Each side is a checkpoint, which is read at a position if that is later.
    fn compare_states(
        &self,
        sides: [(Option<&Event>, Position); 2],
        writes: &[Write],
        effort: Effort,
        most: usize,
    ) -> Result<StateStep> {
        let heap = &self.heap();
        let mut keys = BTreeMap::<String, [Option<Datum>; 2]>::new();
        for (side, (event, position)) in sides.into_iter().enumerate() {
            for key in event.map(|event| state_keys(heap, event, position)).transpose()?.unwrap_or_default() {
                key.doubt.into_iter().for_each(|doubt| heap.note(doubt));
                keys.entry(key.name).or_default()[side] = Some(key.value);
            }
        }
        let writes = writes.iter();
        // A quick look takes an object that both sides hold to be unchanged.
        let edited = (effort == Effort::Quick).then_some(&[][..]);
        let comparison = Comparison { timeline: &self.timeline, heap, edited, limit: most + 1 };
        let (mut parts, mut unchanged, mut is_rough, mut has_more) = (Vec::new(), Vec::new(), false, false);
        for (key, sides) in keys {
            let [Some(old), Some(new)] = &sides else {
                parts.push((key, sides));
                continue;
            };
            match self.are_same(heap, old, new, effort)? {
                Some(true) => unchanged
                    .extend(writes.clone().any(|it| it.key == key && it.writer != Writer::Input).then_some(key)),
                None if effort == Effort::Quick => is_rough = true,
                _ => {
                    is_rough |= effort == Effort::Quick && old.identity().is_some();
                    let found = comparison.parts(old, new)?;
                    has_more |= found.len() > most;
                    let found = found.into_iter().take(most);
                    parts.extend(found.map(|part| (format!("{key}{}", part.path), [part.before, part.after])));
                }
            }
        }
        let differences = parts.into_iter().map(|(path, sides)| {
            let [before, after] = sides.map(|side| side.map(|value| self.show(&value, None)).transpose());
            Ok(Difference { path, before: before?, after: after? })
        });
        Ok(StateStep {
            checkpoint: None,
            step: None,
            writers: BTreeSet::from_iter(writes.map(|write| write.writer.name())).into_iter().map(Into::into).collect(),
            differences: differences.collect::<Result<_>>()?,
            has_more,
            unchanged,
            certainty: heap.doubt().into(),
            is_rough,
        })
    }
}
