//! Making a copy of a trace for someone else, and telling the way that its runs took.

use std::collections::BTreeMap;
use std::path::Path;

use adb_trace::{Dropped, Plan, Position, Redactor, SpanId};

use crate::commands::numbered_runs;
use crate::routes::START;
use crate::{Error, FindingKind, Result, Session};

/// What to leave out of a copy, and what to add.
#[derive(Default)]
pub struct Sharing {
    /// The runs to keep, as `runs` numbers them; without any, the whole process is kept.
    pub runs: Vec<usize>,
    /// Whether to drop the lines of code, with their variables and their source.
    pub no_lines: bool,
    /// Whether to drop the text of the source files.
    pub no_source: bool,
    /// Whether to drop the text of messages, and every text that may repeat some of it.
    pub no_messages: bool,
    /// The notes to carry. One at a position outside the kept runs is left out.
    pub bookmarks: BTreeMap<Position, String>,
}

/// The nodes that a run went through.
#[derive(Clone, Debug)]
pub struct Itinerary {
    /// The name of its graph.
    pub graph: String,
    /// Where it starts.
    pub position: Position,
    /// How it ends: `done`, `failed`, `interrupted`, `cancelled` or `unfinished`.
    pub status: &'static str,
    /// For each step, its nodes and how many tasks each had.
    pub steps: Vec<BTreeMap<String, usize>>,
}

impl Session {
    /// Writes a copy of the trace to a new file, and searches that for secrets.
    pub fn share(&mut self, to: &Path, sharing: Sharing, redactor: Redactor) -> Result<()> {
        let Sharing { runs: mut numbers, no_lines, no_source, no_messages, bookmarks } = sharing;
        numbers.sort_unstable();
        numbers.dedup();
        let all = numbered_runs(self);
        let runs = numbers.iter().map(|&number| {
            all.get(number.wrapping_sub(1)).copied().ok_or_else(|| match all.len() {
                0 => Error::NotFound(format!("there is no run {number}, as no graph ran; share the whole trace")),
                last => Error::NotFound(format!(
                    "there is no run {number}; give one from 1 to {last}, as `runs` lists them"
                )),
            })
        });
        let runs = runs.collect::<Result<Vec<_>>>()?;

        let metadata = self.timeline.trace.metadata();
        let before = &metadata.dropped;
        let as_recorded = |&number: &usize| before.all_but_runs.get(number - 1).copied().unwrap_or(number);
        let mut dropped = Dropped {
            all_but_runs: match numbers.is_empty() {
                true => before.all_but_runs.clone(),
                false => numbers.iter().map(as_recorded).collect(),
            },
            lines: before.lines || no_lines && metadata.lines,
            source: before.source || no_source && metadata.lines,
            messages: before.messages || no_messages,
            passed: Vec::new(),
        };
        if !dropped.is_nothing() {
            dropped.passed = self.passed_rules()?;
        }
        let timeline = &self.timeline;
        Ok(timeline.trace.share(to, Plan { runs, dropped, bookmarks }, redactor, &timeline.reached)?)
    }

    /// The kinds of finding that the trace is known not to have.
    fn passed_rules(&mut self) -> Result<Vec<String>> {
        let silenced = std::mem::take(&mut self.findings);
        let all = self.findings().cloned();
        self.findings = silenced;
        let all = all?;
        let found = all.findings.iter().map(|it| it.kind).chain(all.unchecked.iter().map(|it| it.kind));
        let kinds = FindingKind::all().into_iter().map(|it| it.kind);
        Ok(kinds.filter(|&kind| found.clone().all(|found| found != kind)).map(String::from).collect())
    }

    /// The way that each run took, apart from those inside another.
    pub fn itineraries(&self) -> Result<Vec<Itinerary>> {
        self.timeline.begin_request();
        let runs = numbered_runs(self);
        let mut steps = vec![BTreeMap::<i64, BTreeMap<String, usize>>::new(); runs.len()];
        for turn in self.routes()?.turns() {
            let is_a_node = turn.node != START && !turn.is_call();
            if let Some(index) = runs.binary_search(&turn.run).ok().filter(|_| is_a_node) {
                *steps[index].entry(turn.step).or_default().entry(turn.node.clone()).or_default() += 1;
            }
        }
        let itinerary = |(run, steps): (SpanId, BTreeMap<_, _>)| {
            let span = self.timeline.trace.span(run)?;
            let status = span.outcome.map_or("unfinished", Into::into);
            Ok(Itinerary {
                graph: span.name.clone(),
                position: span.start,
                status,
                steps: steps.into_values().collect(),
            })
        };
        runs.into_iter().zip(steps).map(itinerary).collect()
    }
}
