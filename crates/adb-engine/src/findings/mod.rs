//! What looks wrong in a run. Each kind of finding is one small rule.

mod calls;
mod graph;
mod raises;
mod words;

use adb_expr::Doubt;
use adb_trace::{Position, Status};
use rustc_hash::FxHashMap;

use crate::suggest::nearest_or;
use crate::{Error, Finding, FindingKind, Findings, Reason, Result, Session, Severity, Unchecked};

pub struct Rule {
    pub kind: &'static str,
    pub level: Severity,
    /// What it looks for, in one sentence.
    pub summary: &'static str,
    /// The usual fix.
    pub fix: &'static str,
    pub find: fn(&Session) -> Result<Vec<Sighting>>,
}

/// One place at which a rule holds.
pub struct Sighting {
    /// Where to look first.
    pub position: Position,
    /// What happened, with the node and the subject.
    pub message: String,
    /// Sightings of a rule with the same subject are reported once, with their number.
    pub subject: String,
    /// Any doubt about the values that it rests on.
    pub doubt: Option<Doubt>,
}

fn rules() -> impl Iterator<Item = &'static Rule> {
    graph::RULES.iter().chain(calls::RULES)
}

impl FindingKind {
    /// Every kind, problems first.
    pub fn all() -> Vec<Self> {
        let mut all = Vec::from_iter(rules().map(|&Rule { kind, level, summary, .. }| Self { kind, level, summary }));
        all.sort_by_key(|kind| kind.level);
        all
    }

    /// The kind with this name.
    pub fn named(name: &str) -> Result<Self> {
        let all = Self::all();
        all.iter().copied().find(|kind| kind.kind == name).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|kind| kind.kind).collect();
            let remedy = nearest_or(name, &names, &format!("the kinds are {}", names.join(", ")));
            Error::NotFound(format!("`{name}` is not a kind of finding; {remedy}"))
        })
    }
}

/// The findings, once they have been asked for.
#[derive(Default)]
pub struct Cache {
    ignored: Vec<FindingKind>,
    found: Option<Findings>,
}

impl Cache {
    pub fn outdate(&mut self) {
        self.found = None;
    }
}

impl Session {
    /// Leaves these kinds out of the findings, which then only count them.
    pub fn ignore_findings(&mut self, kinds: Vec<FindingKind>) {
        self.findings = Cache { ignored: kinds, found: None };
    }

    /// What looks wrong in the whole trace. The rules run at the first call.
    pub fn findings(&mut self) -> Result<&Findings> {
        self.timeline.begin_request();
        let found = self.findings.found.take().map_or_else(|| self.run_rules(rules()), Ok)?;
        Ok(self.findings.found.insert(found))
    }

    fn run_rules(&self, rules: impl Iterator<Item = &'static Rule>) -> Result<Findings> {
        let mut all = Findings { caveats: self.caveats(), ..Findings::default() };
        let passed = &self.timeline.trace.metadata().dropped.passed;
        for rule in rules.filter(|rule| !passed.iter().any(|kind| kind == rule.kind)) {
            // A rule that is too much work must not take the others with it.
            self.timeline.trace.renew_allowance();
            let is_ignored = self.findings.ignored.iter().any(|ignored| ignored.kind == rule.kind);
            match self.run_rule(rule) {
                Ok(found) if is_ignored => all.silenced += found.len(),
                Ok(found) => all.findings.extend(found),
                Err(error) if ends_the_check(&error) => return Err(error),
                Err(_) if is_ignored => {}
                Err(error) => all.unchecked.push(Unchecked { kind: rule.kind, reason: error.to_string() }),
            }
        }
        all.findings.sort_by_key(|finding| (finding.level, finding.position));
        all.findings.iter_mut().zip(1..).for_each(|(finding, number)| finding.number = number);
        Ok(all)
    }

    /// A finding for the first sighting of each subject.
    fn run_rule(&self, rule: &Rule) -> Result<Vec<Finding>> {
        let mut sightings = (rule.find)(self)?;
        sightings.sort_by_key(|sighting| sighting.position);
        let (mut findings, mut indexes) = (Vec::<Finding>::new(), FxHashMap::default());
        for Sighting { position, message, subject, doubt } in sightings {
            self.timeline.check_interrupt()?;
            let index = *indexes.entry(subject).or_insert(findings.len());
            if let Some(first) = findings.get_mut(index) {
                (first.count, first.last_position) = (first.count + 1, position);
                continue;
            }
            let stop = self.stop(position, Reason::Finding)?;
            findings.push(Finding {
                number: 0,
                kind: rule.kind,
                level: rule.level,
                position,
                message,
                fix: rule.fix,
                count: 1,
                last_position: position,
                location: stop.location,
                node: stop.node,
                task: stop.task,
                certainty: doubt.into(),
            });
        }
        Ok(findings)
    }

    /// What the trace lacks, so that a fault may have gone unseen.
    fn caveats(&self) -> Vec<String> {
        let metadata = self.timeline.trace.metadata();
        let mut caveats = Vec::new();
        if !metadata.lines {
            caveats.push(
                "the trace has no lines, so changes in place and errors that your code caught may be missed".into(),
            );
        }
        if metadata.status == Status::Unfinished {
            caveats.push("the trace is unfinished, so the end of the program was not checked".into());
        }
        if !metadata.dropped.is_nothing() {
            caveats
                .push("parts of the recording were dropped from this copy, and a fault may have gone with them".into());
        }
        if metadata.part.is_some() {
            caveats.push("the trace continues an earlier part, which was not checked".into());
        }
        let gaps = metadata.gaps.iter();
        caveats
            .extend(gaps.map(|gap| format!("a gap from position {} may hide a fault: {}", gap.position, gap.reason)));
        caveats
    }
}

/// Whether the other rules would fare no better.
fn ends_the_check(error: &Error) -> bool {
    match error {
        Error::Trace(adb_trace::Error::TooLarge { .. }) => false,
        error => matches!(error, Error::Trace(_) | Error::Interrupted),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const PLAIN: Rule = Rule { kind: "plain", level: Severity::Hint, summary: "", fix: "", find: sight };

    /// It uses up all the work that a request may do.
    const GREEDY: Rule = Rule {
        kind: "greedy",
        find: |session| session.timeline.trace.spend(usize::MAX).map(|()| Vec::new()).map_err(Error::from),
        ..PLAIN
    };

    fn sight(_: &Session) -> Result<Vec<Sighting>> {
        Ok(vec![Sighting { position: 1, message: String::new(), subject: String::new(), doubt: None }])
    }

    #[test]
    fn a_rule_that_cannot_finish_is_named_and_stops_no_other() {
        let trace = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/traces/format-1-agent.adb");
        let all = Session::open(&trace).unwrap().run_rules([&GREEDY, &PLAIN].into_iter()).unwrap();
        assert_eq!(Vec::from_iter(all.unchecked.iter().map(|rule| rule.kind)), ["greedy"]);
        assert_eq!(Vec::from_iter(all.findings.iter().map(|finding| finding.kind)), ["plain"]);
    }
}
