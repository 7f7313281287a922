//! Expressions that are shown at each stop.

use adb_expr::{Datum, Expr};

use super::request::Typed;
use crate::scope::View;
use crate::suggest::no_such_id;
use crate::{Error, Result, Session, Shown, WatchRow};

#[derive(Default)]
pub struct Watches {
    pub all: Vec<Watch>,
    /// Whether stops leave them out.
    pub are_on_request: bool,
    latest_id: u32,
}

pub struct Watch {
    /// What it showed at the last stop.
    pub row: WatchRow,
    pub expression: Typed<Expr>,
    /// The last value that it had at a stop.
    last: Option<(Datum, Shown)>,
}

impl Watches {
    /// The id that was typed, if a watch has it.
    pub fn known(&self, typed: &str) -> Result<u32> {
        let ids = self.all.iter().map(|watch| watch.row.id);
        ids.clone().find(|&id| typed.parse() == Ok(id)).ok_or_else(|| no_such_id("watch", typed, ids))
    }

    /// Forgets their last values, which were another file's.
    pub fn start_afresh(&mut self) {
        self.all.iter_mut().for_each(|watch| watch.last = None);
    }

    pub fn rows(&self) -> Vec<WatchRow> {
        self.all.iter().map(|watch| watch.row.clone()).collect()
    }
}

impl Session {
    pub(crate) fn add_watch(&mut self, expression: Typed<Expr>) -> Result<WatchRow> {
        self.view().vet(&expression.parsed.names())?;
        let watch = self.look(self.view(), self.watches.latest_id + 1, expression, None)?;
        let row = watch.row.clone();
        self.watches.latest_id = row.id;
        self.watches.all.push(watch);
        Ok(row)
    }

    /// The watches as they would be after a stop.
    pub(crate) fn watches_at(&self, view: View<'_>) -> Result<Vec<Watch>> {
        let again = |watch: &Watch| self.look(view, watch.row.id, watch.expression.clone(), watch.last.as_ref());
        self.watches.all.iter().map(again).collect()
    }

    fn look(&self, view: View<'_>, id: u32, expression: Typed<Expr>, last: Option<&(Datum, Shown)>) -> Result<Watch> {
        let (reading, value) = self.read(view, &expression, None)?;
        let now = value.zip(reading.value.clone());
        let changed = match (last, &now) {
            (Some((old, before)), Some((new, shown))) => match self.heap().same(old, new).map_err(Error::from) {
                // Of values that are too large to compare, what is shown is all that is known.
                Err(error) if error.is_about_a_value() => before.repr != shown.repr,
                same => !same?,
            },
            _ => false,
        };
        let before = last.filter(|_| changed).map(|(_, shown)| shown.clone());
        Ok(Watch { row: WatchRow { id, reading, changed, before }, expression, last: now.or_else(|| last.cloned()) })
    }
}
