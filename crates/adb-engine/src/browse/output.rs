//! What has been printed and logged.

use std::rc::Rc;

use adb_trace::{EventKind, Position};

use super::once;
use crate::commands::output_row;
use crate::{Output, Result, Session};

/// The output and the log records up to the cursor.
pub struct Printed {
    positions: Rc<[Position]>,
    /// How many there are.
    pub count: usize,
    /// How many come after the cursor.
    pub later: usize,
}

impl Printed {
    /// One of them.
    pub fn item(&self, session: &Session, index: usize) -> Result<Output> {
        session.begin_query()?;
        let trace = &session.timeline.trace;
        output_row(session, trace.event(self.positions[index])?.ok_or_else(|| trace.damaged("an event is missing"))?)
    }
}

impl Session {
    /// The output and the log records so far.
    pub fn printed(&self) -> Result<Printed> {
        self.begin_query()?;
        let positions = once(&self.browsed.printed, || {
            let wanted = |kind| matches!(kind, EventKind::Output | EventKind::Log);
            self.timeline.events(self.timeline.whole(), wanted).map(|event| Ok(event?.position)).collect()
        })?;
        let count = positions.partition_point(|&position| position <= self.cursor.position);
        Ok(Printed { positions: positions.clone(), count, later: positions.len() - count })
    }
}
