//! Which checkpoint each run went on from. A thread is a tree, since a run may fork from any checkpoint.

use adb_trace::{Position, SpanId};
use rustc_hash::FxHashMap;

use super::Routes;
use crate::changes::{Commit, Writer, committed_by};
use crate::{Result, Session};

/// The state that a run found in its thread.
#[derive(Clone, Debug)]
pub struct Inheritance {
    /// The run that left it, and that run's `checkpoint` event.
    pub run: SpanId,
    pub checkpoint: Position,
    /// The `update_state` events that built on that checkpoint.
    pub updates: Vec<Position>,
}

/// The checkpoints so far.
#[derive(Default)]
pub struct Ledger {
    by_id: FxHashMap<String, Inheritance>,
    /// The id of each thread's latest checkpoint, leaving out those of subgraphs.
    newest: FxHashMap<String, String>,
    /// The position of each run's latest one.
    last_of: FxHashMap<SpanId, Position>,
}

impl Ledger {
    pub fn get(&self, id: &str) -> Option<&Inheritance> {
        self.by_id.get(id)
    }

    /// Whether the run that left something went further itself.
    pub fn is_fork(&self, inheritance: &Inheritance) -> bool {
        self.last_of.get(&inheritance.run) != Some(&inheritance.checkpoint)
    }

    pub fn add_checkpoint(&mut self, id: String, thread: Option<String>, run: SpanId, checkpoint: Position) {
        self.last_of.insert(run, checkpoint);
        self.newest.extend(thread.map(|thread| (thread, id.clone())));
        self.by_id.insert(id, Inheritance { run, checkpoint, updates: Vec::new() });
    }

    /// Returns how many updates the new checkpoint has behind it. Those of one bulk share an id.
    pub fn add_update(&mut self, id: String, parent: Option<String>, thread: String, position: Position) -> usize {
        let parent = parent.or_else(|| self.newest.get(&thread).cloned());
        let base = self.get(&id).or_else(|| self.get(parent.as_ref()?)).cloned();
        self.newest.insert(thread, id.clone());
        let Some(mut inheritance) = base else { return 0 };
        inheritance.updates.push(position);
        self.by_id.entry(id).insert_entry(inheritance).get().updates.len()
    }
}

impl Routes {
    /// A run, and then the runs that it descends from.
    pub fn back_from(&self, run: SpanId) -> impl Iterator<Item = SpanId> {
        std::iter::successors(Some(run), |run| self.runs.get(run)?.previous.filter(|previous| previous < run))
    }
}

impl Session {
    /// A run, after the runs that it descends from.
    pub(crate) fn ancestry(&self, run: SpanId) -> Result<Vec<SpanId>> {
        let mut runs = Vec::from_iter(self.routes()?.back_from(run));
        runs.reverse();
        Ok(runs)
    }

    /// The commits of an [ancestry](Self::ancestry), without those on the branches that it left.
    pub(crate) fn inherited_commits(&self, runs: &[SpanId]) -> Result<Vec<Commit>> {
        let (routes, mut commits) = (self.routes()?, Vec::<Commit>::new());
        let mut latest_run = None;
        for mut commit in self.timeline.commits(runs)? {
            let run = commit.checkpoint.as_ref().map(|checkpoint| checkpoint.span);
            if std::mem::replace(&mut latest_run, run) != run
                && let Some(found) = run.and_then(|run| routes.runs.get(&run)?.inheritance.as_ref())
            {
                commits.truncate(committed_by(&commits, found.checkpoint).len());
                commit
                    .writes
                    .retain(|it| it.writer != Writer::Update || found.updates.binary_search(&it.position).is_ok());
            }
            commits.push(commit);
        }
        Ok(commits)
    }
}
