//! What looks wrong in a run. Each kind of finding is one small rule.

mod calls;
mod graph;

use adb_expr::Doubt;
use adb_trace::Position;

use crate::{Result, Session, Severity};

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

/// The findings, once they have been asked for.
#[derive(Default)]
pub struct Cache {}
