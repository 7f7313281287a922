//! From suspects to differences: each is held against the values themselves, earliest first, and put into words.

mod code;
mod events;
mod exit;
mod shape;
mod values;

use adb_trace::{CodeId, Position, SpanId};
use rustc_hash::FxHashSet;

use super::links::Links;
use super::pairing::{Side, Suspect, What};
use super::values::{Contrast, Found, Held, Reader};
use super::{Difference, DifferenceKind, Scope};
use crate::scope::View;
use crate::{Reason, Result};

/// How many differing parts of one value are given.
const PARTS: usize = 12;

pub struct Explainer<'a, 'r> {
    sides: [Side<'a>; 2],
    readers: &'r mut [Reader<'a>; 2],
    scope: Scope,
    links: &'r Links,
    differences: Vec<Difference>,
    /// The ways in which parts have been found to differ. A value that only passes one of them on is no news.
    signatures: FxHashSet<[u64; 2]>,
    /// The variables, and the statements at which ways part, that have been told once in a unit.
    variables: FxHashSet<(SpanId, CodeId, Box<[u8]>)>,
    partings: FxHashSet<(SpanId, [Option<u32>; 2])>,
    /// The keys of a run's state that are known to differ.
    keys: FxHashSet<(Option<SpanId>, String)>,
    /// The units that were not, or not surely, given the same.
    given_otherwise: FxHashSet<SpanId>,
}

/// The first `limit` differences, and whether there is another.
pub fn explain<'a>(
    sides: [Side<'a>; 2],
    readers: &mut [Reader<'a>; 2],
    scope: Scope,
    links: &Links,
    mut suspects: Vec<Suspect<'a>>,
    limit: usize,
) -> Result<(Vec<Difference>, bool)> {
    let (differences, signatures, variables, partings, keys, given_otherwise) = Default::default();
    let mut explainer =
        Explainer { sides, readers, scope, links, differences, signatures, variables, partings, keys, given_otherwise };
    suspects.sort_by_key(|suspect| (suspect.positions, matches!(suspect.what, What::Turns { .. })));
    for suspect in suspects {
        if explainer.differences.len() > limit {
            break;
        }
        sides[0].session.timeline.pass(suspect.positions[0])?;
        sides.iter().for_each(|side| side.trace.renew_allowance());
        explainer.examine(&suspect)?;
    }
    let mut differences = explainer.differences;
    differences.sort_by_key(|it| (it.position_a, it.position_b));
    let has_more = differences.len() > limit;
    differences.truncate(limit);
    Ok((differences, has_more))
}

impl<'a> Explainer<'a, '_> {
    fn examine(&mut self, suspect: &Suspect<'a>) -> Result<()> {
        match suspect.what {
            What::Fields(events) | What::Writes(events) => self.fields(suspect, events),
            What::Variables { calls, edge } => self.variables(suspect, calls, edge),
            What::Parting { calls, ref items } => self.parting(suspect, calls, **items),
            What::Route(turns) => self.route(suspect, turns),
            What::Ending => self.ending(suspect),
            What::Turns { side, ref turns } => self.lone_turns(suspect, side, turns),
            What::Units { side, first, count } => self.lone_units(suspect, side, first, count),
            What::Order { units, indexes } => self.order(suspect, units, indexes),
            What::SideEffects { side, count } => self.lone_side_effects(suspect, side, count),
        }
    }

    fn contrast(&mut self, values: [&Held; 2], name: &[u8]) -> Result<Vec<Found>> {
        Ok(Contrast::of(self.readers, values, name, PARTS)?.found)
    }

    fn is_echo(&self, found: &[Found]) -> bool {
        found.iter().all(|part| self.signatures.contains(&part.signature))
    }

    /// A difference that has no values yet.
    fn draft(&self, suspect: &Suspect<'_>, kind: DifferenceKind, name: &str, message: String) -> Result<Difference> {
        let stop = |side: usize| self.sides[side].session.stop(suspect.sites[side], Reason::Goto);
        let tasks = [0, 1].map(|side| {
            let side = (self.sides[side], suspect.units[side]);
            side.0.session.timeline.strands.task(side.1).map(|task| side.0.span(task))
        });
        Ok(Difference {
            position_a: suspect.positions[0],
            position_b: suspect.positions[1],
            node: tasks[0].map(|task| task.name.clone()),
            steps: tasks.map(|task| task?.step),
            locations: [stop(0)?.location, stop(1)?.location],
            ..Difference::new(kind, name, message)
        })
    }

    fn view(&self, side: usize, position: Position) -> Result<View<'a>> {
        View::at(&self.sides[side].session.timeline, position)
    }

    /// A text as Python's `repr` has it.
    fn quoted(&self, text: &str) -> Result<String> {
        Ok(self.sides[0].session.heap().repr(&adb_expr::Datum::str(text))?)
    }
}

/// What people call the two runs.
const LETTERS: [&str; 2] = ["A", "B"];
