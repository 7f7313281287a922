//! `break change EXPR`: wherever `history` finds a change.

use adb_expr::Expr;
use adb_link::{Names, Site, Trap};
use adb_trace::{EventKind, Position, SpanId, StepKind};

use super::Breakpoint;
use super::request::is_at_settings;
use super::sites::Sites;
use crate::changes::Home;
use crate::commands::change_positions;
use crate::scope::View;
use crate::{BreakpointKind, Error, Location, Result, Session, Trigger};

impl Session {
    pub(super) fn on_change<'a>(&self, text: &'a str) -> Result<(Breakpoint, &'a str)> {
        let ends = text.match_indices(' ').map(|(end, _)| end).chain([text.len()]);
        let mut splits = ends.map(|end| (&text[..end], text[end..].trim_start()));
        let split = splits.find(|&(expression, rest)| is_at_settings(rest) && Expr::parse(expression).is_ok());
        let (expression, rest) = split.unwrap_or((text, ""));
        let (positions, is_whole) = change_positions(self, self.view(), expression)?;
        let (kind, name) = (BreakpointKind::Change, Some(expression.into()));
        let mut breakpoint = Breakpoint::new(
            Trigger { kind, name, when: None, location: Location::default() },
            Sites::listed(Vec::new()),
        );
        breakpoint.meant = Some(self.cursor);
        breakpoint.absence = (positions.is_empty() && is_whole && !self.timeline.is_growing)
            .then(|| format!("`{expression}` never changed"));
        breakpoint.suspicion = (!is_whole)
            .then(|| format!("`{expression}` may have changes that the trace lacks; `history {expression}` says why"));
        breakpoint.resite(Sites::listed(positions), None);
        Ok((breakpoint, rest))
    }

    /// In a trace that has grown. After a restart its names may mean nothing yet.
    pub(super) fn changes_now(&self, breakpoint: &Breakpoint) -> Result<Vec<Position>> {
        match change_positions(
            self,
            self.meaning_of(breakpoint)?,
            breakpoint.trigger.name.as_deref().unwrap_or_default(),
        ) {
            Err(error) if error.is_about_a_value() || matches!(error, Error::Usage { .. }) => Ok(Vec::new()),
            found => Ok(found?.0),
        }
    }

    /// Where a running program has to halt: when one of its variables is bound anew, and when an object that it reads
    /// or holds changes.
    pub(super) fn changes_to_come(&self, breakpoint: &Breakpoint) -> Result<Vec<Site>> {
        let homes = self.meaning_of(breakpoint)?.homes(&expression_of(breakpoint)?)?;
        // A name without a home may be a key of the state.
        let reads_state = homes.is_empty() || homes.iter().any(|(_, home)| matches!(home, Home::State));
        let mut holders = if reads_state { self.reach_of(None)? } else { Vec::new() };
        let (mut sites, mut roots, present) = (Vec::new(), Vec::new(), self.timeline.present());
        for (name, home) in &homes {
            match *home {
                Home::Variable { frame, .. } => {
                    sites.extend([Site::Rebinding { frame, name: name.clone() }, Site::ExitOf(frame)])
                }
                Home::Cell { cell: holder, .. } | Home::Entry { dict: holder, .. } => holders.push(holder),
                Home::Store => {
                    let event = |kind| Site::Event { kind, names: Names::default(), having: None };
                    sites.extend([EventKind::StoreSnapshot, EventKind::StoreWrite].map(event));
                    let stores = View::at(&self.timeline, present)?.stores().unwrap_or_default().into_values();
                    let items = stores.filter(|store| store.shares_values).flat_map(|store| store.items.into_values());
                    roots.extend(items.filter_map(|item| item.value.identity()));
                }
                _ => {}
            }
            roots.extend(home.read(&self.timeline.trace, &self.heap(), name, present)?.and_then(|it| it.identity()));
        }
        sites.push(Site::State { key: None, objects: self.reach(roots, holders)? });
        Ok(sites)
    }

    /// While its names may yet find a new home, the program also has to halt at any line where one is bound.
    pub(super) fn bindings_to_come(&self, breakpoint: &Breakpoint) -> Result<Vec<Trap>> {
        let (expression, present) = (expression_of(breakpoint)?, self.timeline.present());
        let is_at_a_line = self.timeline.trace.step(present)?.is_some_and(|step| step.kind == StepKind::Line);
        if (breakpoint.meant.is_some() || is_at_a_line) && !self.meaning_of(breakpoint)?.homes(&expression)?.is_empty()
        {
            return Ok(Vec::new());
        }
        let anywhere = Site::Within { span: SpanId::PROCESS, first_branch: SpanId::PROCESS };
        let where_bound = |name| Trap { condition: Some(format!("[{name}]")), ..anywhere.clone().into() };
        Ok(expression.names().into_iter().map(where_bound).collect())
    }

    fn meaning_of(&self, breakpoint: &Breakpoint) -> Result<View<'_>> {
        match breakpoint.meant {
            Some(cursor) => Ok(View::new(&self.timeline, cursor.position, cursor.entry)),
            None => View::at(&self.timeline, self.timeline.present()),
        }
    }
}

fn expression_of(breakpoint: &Breakpoint) -> Result<Expr> {
    Ok(Expr::parse(breakpoint.trigger.name.as_deref().unwrap_or_default())?)
}
