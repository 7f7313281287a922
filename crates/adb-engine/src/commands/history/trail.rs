//! What lets `last` go on from its own stop, where the expression's names may mean something else or nothing.

use adb_trace::Position;

use crate::Session;
use crate::scope::View;
use crate::session::Cursor;
use crate::timeline::{Entry, Timeline};

#[derive(Clone)]
pub struct Trail {
    pub expression: String,
    /// The position and the level of the stack at which the first `last` was given.
    pub origin: (Position, Entry),
    /// Changes that first show after this position have been visited.
    pub until: Position,
    /// Where the latest `last` stopped.
    pub stop: Position,
}

impl Trail {
    /// The trail that led here, if the expression is the same or is left out. Otherwise one begins.
    pub fn of(session: &Session, expression: &str) -> Self {
        let Cursor { position, entry, level, .. } = session.cursor;
        let kept = session.trail.clone().filter(|kept| (kept.stop, 0) == (position, level));
        let kept = kept.filter(|kept| expression.is_empty() || expression == kept.expression);
        kept.unwrap_or_else(|| Self {
            expression: expression.into(),
            origin: (position, entry),
            until: position,
            stop: position,
        })
    }

    /// Where the expression's names are looked up.
    pub fn view<'t>(&self, timeline: &'t Timeline) -> View<'t> {
        View::new(timeline, self.origin.0, self.origin.1)
    }
}
