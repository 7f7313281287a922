//! Where a running program has to halt, so that no hit of a breakpoint gets past.

use adb_link::{Names, Site, Trap};
use adb_trace::{EventKind, ObjectId, SpanId, SpanKind, Value};
use rustc_hash::FxHashSet;

use super::Breakpoint;
use super::exceptions::{GENERAL, SIGNALS, type_names};
use crate::changes::state_keys;
use crate::timeline::node_event;
use crate::{BreakpointKind, Moment, Result, Session, Trigger};

impl Session {
    /// Those of all the breakpoints. One that logs needs none, as its messages are made from the trace.
    pub(crate) fn traps(&mut self) -> Result<Vec<Trap>> {
        self.load_marks()?;
        let mut traps = vec![Site::Mark { except: self.silenced_marks()? }.into()];
        let mut all = std::mem::take(&mut self.breakpoints.all);
        let mut stoppers = all.iter_mut().filter(|it| it.enabled && !it.logs());
        let outcome = stoppers.try_for_each(|breakpoint| self.traps_of(breakpoint).map(|own| traps.extend(own)));
        self.breakpoints.all = all;
        outcome.map(|()| traps)
    }

    pub(crate) fn traps_of(&self, breakpoint: &mut Breakpoint) -> Result<Vec<Trap>> {
        use BreakpointKind::*;
        let Some(to_pass) = breakpoint.hits_to_pass(&self.timeline)? else { return Ok(Vec::new()) };
        let Trigger { kind, when, .. } = breakpoint.trigger;
        // The program can count only where each step that it catches is a hit.
        let skip = if matches!(kind, Line | Node | Tool | Llm) && when != Some(Moment::Error) { to_pass } else { 0 };
        // Each change brings other objects to watch.
        let condition = breakpoint.condition().filter(|_| !matches!(kind, State | Change)).map(String::from);
        let sites = self.sites_to_come(breakpoint)?.into_iter();
        let mut traps = Vec::from_iter(sites.map(|site| Trap { site, condition: condition.clone(), skip }));
        if kind == Change {
            traps.extend(self.bindings_to_come(breakpoint)?);
        }
        Ok(traps)
    }

    fn sites_to_come(&self, breakpoint: &Breakpoint) -> Result<Vec<Site>> {
        use EventKind::*;
        let Trigger { kind, name, when, location } = &breakpoint.trigger;
        let node = |kind, having| node_event(kind, name.as_deref(), having);
        let event = |kind| Site::Event {
            kind,
            names: Names { only: Vec::from_iter(name.clone()), except: Vec::new() },
            having: None,
        };
        Ok(match (kind, when) {
            (BreakpointKind::Line, _) => {
                Vec::from_iter(location.file.clone().zip(location.line).map(|(file, line)| Site::Line { file, line }))
            }
            (BreakpointKind::Node, Some(Moment::After)) => vec![node(NodeReturn, None)],
            (BreakpointKind::Node, Some(Moment::Error)) => vec![node(NodeEnd, Some("error")), node(NodeRetry, None)],
            (BreakpointKind::Node, _) => vec![node(NodeStart, None)],
            (BreakpointKind::Failure, _) => vec![node(NodeEnd, Some("error"))],
            (BreakpointKind::Tool, _) => vec![event(ToolStart)],
            (BreakpointKind::Llm, _) => vec![event(LlmStart)],
            (BreakpointKind::Transition, _) => vec![node(NodeStart, None), node(Writes, Some("cached")), event(RunEnd)],
            (BreakpointKind::State, _) => {
                vec![Site::State { key: name.clone(), objects: self.reach_of(name.as_deref())? }]
            }
            (BreakpointKind::Exception, _) => raises(&name.as_deref().map(type_names).transpose()?.unwrap_or_default()),
            (BreakpointKind::Change, _) => self.changes_to_come(breakpoint)?,
            (BreakpointKind::Mark, _) => Vec::new(),
        })
    }

    /// The lines whose marks the user has switched off or deleted.
    fn silenced_marks(&self) -> Result<Vec<(String, u32)>> {
        let stops = |id| self.breakpoints.all.iter().any(|it| it.id == id && it.enabled && !it.logs());
        let silenced = self.marks()?.into_iter().filter(|mark| !mark.is_quiet && !stops(mark.id));
        Ok(silenced.filter_map(|mark| mark.trigger.location.file.zip(mark.trigger.location.line)).collect())
    }

    /// The objects that a key, or any, holds at the present in the runs that are going on.
    pub(super) fn reach_of(&self, key: Option<&str>) -> Result<Vec<ObjectId>> {
        let (trace, present, mut pending) = (&self.timeline.trace, self.timeline.present(), Vec::new());
        let mut states = Vec::new();
        let spans = (0..).map(SpanId).zip(trace.spans());
        for (run, _) in spans.filter(|(_, span)| span.kind == SpanKind::Run && span.end.is_none()) {
            let Some(checkpoint) = self.timeline.checkpoint_before(run, present + 1)? else { continue };
            let keys = state_keys(&self.heap(), &checkpoint, present)?.into_iter();
            pending.extend(keys.filter(|it| key.is_none_or(|key| it.name == key)).filter_map(|it| it.value.identity()));
            // A root channel can hold a dict of the program's own, whose very keys are then set in place.
            if let Some(&Value::Object(state)) = checkpoint.field("state") {
                states.push(state);
            }
        }
        self.reach(pending, states)
    }

    /// Some objects with all that they hold at the present, and some `holders` by themselves.
    pub(super) fn reach(&self, mut pending: Vec<ObjectId>, holders: Vec<ObjectId>) -> Result<Vec<ObjectId>> {
        let (trace, present, mut reached) = (&self.timeline.trace, self.timeline.present(), FxHashSet::default());
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                let parts = trace.object(id, present)?.values;
                pending.extend(
                    parts.iter().filter_map(|part| if let &Value::Object(id) = part { Some(id) } else { None }),
                );
            }
        }
        let mut reached = Vec::from_iter(reached.into_iter().chain(holders));
        reached.sort_unstable();
        Ok(reached)
    }
}

/// A signal has to be named.
fn raises(wanted: &[&str]) -> Vec<Site> {
    let (general, named): (Vec<_>, Vec<_>) =
        wanted.iter().map(|&name| String::from(name)).partition(|it| GENERAL.contains(&&**it));
    let any = (named.is_empty() || !general.is_empty())
        .then(|| Names { only: general, except: SIGNALS.map(String::from).into() });
    let named = (!named.is_empty()).then(|| Names { only: named, except: Vec::new() });
    any.into_iter().chain(named).map(Site::Raise).collect()
}
