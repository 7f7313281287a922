//! Statements that ran many times.

use adb_expr::flow::Statement;
use adb_trace::{Place, Position};
use rustc_hash::FxHashMap;

use super::Walker;
use super::execution::Execution;
use crate::Result;

/// What a statement that ran earlier means for a count.
#[derive(Clone, Copy)]
enum Role {
    Counts,
    Ends,
    None,
}

impl Walker<'_> {
    /// How many rounds a `for` had made before, which tells equal items apart.
    pub(super) fn round(&self, execution: &Execution) -> Result<Option<usize>> {
        let header = &execution.statement;
        let Some(body) = header.bindings.iter().find_map(|binding| binding.body.as_ref()) else { return Ok(None) };
        let (rounds, _) = self.count_back(execution, |statement| match statement.first_line {
            line if line == header.first_line => Role::Counts,
            line if body.contains(&line) => Role::None,
            _ => Role::Ends,
        })?;
        Ok(rounds.try_into().ok())
    }

    /// How often a statement has built a variable on its own value since another one set it, and where it first did.
    pub(super) fn repetitions(&self, execution: &Execution, name: &str) -> Result<(u64, Position)> {
        let (earlier, first) = self.count_back(execution, |statement| match statement.binds(name) {
            true if statement.first_line == execution.statement.first_line => Role::Counts,
            true => Role::Ends,
            false => Role::None,
        })?;
        Ok((earlier + 1, first))
    }

    /// The first run of a statement in its frame, and how many runs it comes before this one.
    pub(super) fn first_round(&self, execution: Execution) -> Result<(Execution, u64)> {
        let line = execution.statement.first_line;
        let (count, first) =
            self.count_back(&execution, |it| if it.first_line == line { Role::Counts } else { Role::None })?;
        Ok((self.execution_at(first)?.unwrap_or(execution), count))
    }

    /// Counts runs of statements in a frame before an execution, and gives the position of the earliest.
    fn count_back(&self, execution: &Execution, role: impl Fn(&Statement) -> Role) -> Result<(u64, Position)> {
        let (mut count, mut first, mut later) = (0, execution.positions.start, None);
        let Some(Place { frame, code, .. }) = execution.entry.place() else { return Ok((count, first)) };
        let (module, mut roles) = (self.module(code)?, FxHashMap::default());
        for line in self.lines_back(frame, first)? {
            let (position, place, _) = line?;
            let statement = module.statement(place.line);
            let line = statement.map(|statement| statement.first_line);
            let goes_on = std::mem::replace(&mut later, line) == line && !statement.is_some_and(|it| it.is_loop());
            match *roles.entry(line).or_insert_with(|| statement.map_or(Role::None, |statement| role(statement))) {
                Role::Counts => (count, first) = (count + u64::from(!goes_on), position),
                Role::Ends => break,
                Role::None => {}
            }
        }
        Ok((count, first))
    }
}
