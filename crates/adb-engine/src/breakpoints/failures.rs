//! The breakpoint that a live session has from its start: on an error that a node does not catch.

use adb_trace::{Outcome, Position, Value};
use rustc_hash::FxHashMap;

use super::Breakpoint;
use super::sites::Sites;
use crate::info::is_user_task;
use crate::{BreakpointKind, Location, Result, Session, Trigger};

impl Breakpoint {
    pub fn on_failures() -> Self {
        let trigger = Trigger { kind: BreakpointKind::Failure, name: None, when: None, location: Location::default() };
        Self::new(trigger, Sites::listed(Vec::new()))
    }
}

impl Session {
    /// The end of each task that failed, unless it only passed on the error of a task inside it.
    pub(super) fn failures(&self) -> Result<Vec<Position>> {
        let (trace, mut last_seen) = (&self.timeline.trace, FxHashMap::default());
        let failed = trace.spans().iter().filter(|span| is_user_task(span) && span.outcome == Some(Outcome::Failed));
        let mut failed = Vec::from_iter(failed.filter_map(|task| Some((task.end?, task.start))));
        failed.sort_unstable();
        let mut failures = Vec::new();
        for (end, start) in failed {
            let earlier = match trace.event(end)?.as_ref().and_then(|event| event.field("error")) {
                Some(&Value::Object(error)) => last_seen.insert(error, end),
                _ => None,
            };
            failures.extend(earlier.is_none_or(|earlier| earlier < start).then_some(end));
        }
        Ok(failures)
    }
}
