//! Moving through two traces at once.

use std::mem::take;

use adb_expr::Heap;

use super::Comparison;
use super::values::{Contrast, Held, Reader};
use crate::browse::Situation;
use crate::changes::state_keys;
use crate::scope::{Binding, is_definition};
use crate::{Reason, Result, Session, Shown};

/// How much of a value is shown beside its twin.
const LENGTH: usize = 200;

/// Where the two cursors are.
pub struct Standpoint {
    /// What is at each.
    pub situations: [Situation; 2],
    /// Whether they are at places that belong together.
    pub is_paired: bool,
}

/// A local, or a key of the state, in both runs.
pub struct PairedVariable {
    /// Its name. A key's is an expression.
    pub name: String,
    /// Its value where it has one.
    pub values: [Option<Shown>; 2],
    /// Whether both have one at places that belong together, and those certainly differ.
    pub differs: bool,
}

impl Comparison {
    /// Runs a command that moves in one trace, and takes the other to the same place or to the last before it.
    pub fn execute(&mut self, side: usize, command: &str) -> Result<()> {
        self.sessions[side].execute(command)?;
        let position = self.links.last_by(side, self.sessions[side].position())[1 - side];
        self.sessions[1 - side].timeline.begin_request();
        self.sessions[1 - side].go_to(position, Reason::Goto).map(drop)
    }

    /// Takes both to one of the report's differences.
    pub fn go_to_difference(&mut self, index: usize) -> Result<()> {
        let Some(difference) = self.report.differences.get(index) else { return Ok(()) };
        for (session, position) in self.sessions.iter_mut().zip([difference.position_a, difference.position_b]) {
            session.timeline.begin_request();
            session.go_to(position, Reason::Goto)?;
        }
        Ok(())
    }

    /// Where the cursors are.
    pub fn standpoint(&self) -> Result<Standpoint> {
        let positions = self.sessions.each_ref().map(Session::position);
        let situations = [self.sessions[0].situation(positions[0])?, self.sessions[1].situation(positions[1])?];
        Ok(Standpoint { situations, is_paired: self.is_paired() })
    }

    fn is_paired(&self) -> bool {
        let positions = self.sessions.each_ref().map(Session::position);
        (0..2).any(|side| self.links.last_by(side, positions[side]) == positions)
    }

    /// The locals at the cursors, and then the state.
    pub fn variables(&mut self) -> Result<Vec<PairedVariable>> {
        let [ours, theirs] = take(&mut self.measured);
        let traces = self.sessions.each_ref().map(|session| &session.timeline.trace);
        let mut readers = [Reader::new(traces[0], &self.noise, ours), Reader::new(traces[1], &self.noise, theirs)];
        let rows = paired(&self.sessions, &mut readers, self.is_paired());
        self.measured = readers.map(|reader| reader.measured);
        rows
    }
}

fn paired(sessions: &[Session; 2], readers: &mut [Reader<'_>; 2], compares: bool) -> Result<Vec<PairedVariable>> {
    let all = [bindings(&sessions[0])?, bindings(&sessions[1])?];
    let find = |side: usize, name: &str| all[side].iter().find(|binding| binding.name == name);
    let names = all[0].iter().chain(all[1].iter().filter(|it| find(0, &it.name).is_none())).map(|it| &it.name);
    let mut rows = Vec::new();
    for name in names {
        let pair = [find(0, name), find(1, name)];
        let held = |side: usize| {
            let value = pair[side].filter(|it| it.doubt.is_none())?.value.stored()?;
            Some(Held { value, position: sessions[side].position() })
        };
        let key = name.strip_prefix("$state.").unwrap_or(name).as_bytes();
        let differs = match (held(0), held(1)) {
            (Some(ours), Some(theirs)) if compares && !readers[0].noise.ignores(key) => {
                !Contrast::of(readers, [&ours, &theirs], key, 1)?.found.is_empty()
            }
            _ => false,
        };
        let show = |side: usize| {
            pair[side].map(|it| sessions[side].show_within(&it.value, it.doubt, Some(LENGTH))).transpose()
        };
        rows.push(PairedVariable { name: name.clone(), values: [show(0)?, show(1)?], differs });
    }
    rows.sort_by_key(|row| row.name.starts_with('$'));
    Ok(rows)
}

fn bindings(session: &Session) -> Result<Vec<Binding>> {
    let (timeline, cursor, mut bindings) = (&session.timeline, session.cursor, Vec::new());
    timeline.trace.renew_allowance();
    let heap = Heap::new(&timeline.trace);
    if timeline.working_frame(cursor.entry, cursor.position)?.is_some() {
        for local in session.view().locals(&heap)? {
            bindings.extend((!is_definition(&heap, &local.value)?).then_some(local));
        }
    }
    if let Ok(checkpoint) = session.view().checkpoint() {
        let keys = state_keys(&session.heap(), &checkpoint, cursor.position)?;
        bindings.extend(keys.into_iter().map(|key| Binding { name: format!("$state.{}", key.name), ..key }));
    }
    Ok(bindings)
}
