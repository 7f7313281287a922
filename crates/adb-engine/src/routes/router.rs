//! What a router read and returned.

use std::collections::BTreeSet;
use std::ops::Range;

use adb_expr::{Datum, Heap};
use adb_trace::{Position, SpanId, Step, StepKind};

use crate::scope::{View, field};
use crate::timeline::Direction;
use crate::{Named, Result, RouterCall, Session};

impl Session {
    /// Describes the call that a [`Way`](super::Way) names.
    pub(crate) fn router_call(&self, call: SpanId) -> Result<RouterCall> {
        let (timeline, span) = (&self.timeline, self.timeline.trace.span(call)?);
        let (task, within) = (timeline.strands.strand(call), span.start..span.end.unwrap_or(span.start));
        let returned = self.last_return(task, within.clone())?;
        let (heap, start) = (self.heap(), timeline.start_event(call)?);
        let state = start.map(|start| field(&heap, &start, "input", 0)).transpose()?.flatten();
        let mut given = state.map(|state| keys(&heap, state)).transpose()?.unwrap_or_default();

        let source = self.lines_run(task, within.clone())?;
        let is_named = |key: &str| source.iter().any(|line| names(line, key));
        let run = timeline.strands.run(call).and_then(|run| self.routes().ok()?.runs.get(&run));
        let declared = run.into_iter().flat_map(|run| &run.topology.channels).map(|(key, _)| key);
        let missing = declared.filter(|key| is_named(key) && !given.iter().any(|(other, _)| other == *key));
        let missing: Vec<_> = missing.cloned().collect();
        let narrowed = !missing.is_empty() || given.iter().any(|(key, _)| is_named(key));
        given.retain(|(key, _)| !narrowed || is_named(key));
        let read = given.into_iter().map(|(key, value)| self.newest(key, value, &heap));

        Ok(RouterCall {
            name: span.name.clone(),
            position: returned.map_or(within.end, |(position, _)| position),
            location: self.locate(returned.and_then(|(_, step)| step.place))?,
            read: Named(read.collect::<Result<_>>()?),
            narrowed,
            missing,
            locals: returned
                .map(|(position, step)| self.own_variables(position, step))
                .transpose()?
                .unwrap_or_default(),
            returned: self.show_field(timeline.end_event(call)?.as_ref(), "output")?,
        })
    }

    /// The last return of user code in a task, or in what it started.
    pub(crate) fn last_return(&self, task: SpanId, within: Range<Position>) -> Result<Option<(Position, Step)>> {
        let is_wanted = |_, step: &Step| step.kind == StepKind::Return && self.is_in(task, step);
        self.timeline.find_step(within, Direction::Backward, |_| true, is_wanted)
    }

    fn is_in(&self, task: SpanId, step: &Step) -> bool {
        self.timeline.strands.lineage(step.span).take_while(|&strand| strand >= task).any(|strand| strand == task)
    }

    /// The text of each line that a task ran.
    fn lines_run(&self, task: SpanId, within: Range<Position>) -> Result<Vec<String>> {
        let (trace, mut lines) = (&self.timeline.trace, BTreeSet::new());
        for chunk in trace.chunks(within.clone()) {
            self.timeline.check_interrupt()?;
            let steps = chunk.steps()?;
            let steps = chunk.summary().positions().zip(steps.iter());
            let own = steps.filter(|(at, step)| within.contains(at) && self.is_in(task, step));
            lines.extend(
                own.filter(|(_, step)| step.kind == StepKind::Line)
                    .filter_map(|(_, step)| step.place)
                    .map(|place| (place.code, place.line)),
            );
        }
        let text = |(code, line)| self.texts.line(trace, trace.code(code)?.source, line);
        lines.into_iter().filter_map(|line| text(line).transpose()).collect()
    }

    /// A key with its value. Of a conversation that is the last message, on which routers decide.
    fn newest(&self, key: String, value: Datum, heap: &Heap<'_>) -> Result<(String, crate::Shown)> {
        let own = self.heap();
        let items = if own.is_instance(&value, "list")? { own.items(&value)? } else { None };
        match items.and_then(|mut items| items.pop()) {
            Some(last) if own.is_instance(&last, "BaseMessage")? => {
                Ok((format!("{key}[-1]"), self.show(&last, heap.doubt().or(own.doubt()))?))
            }
            _ => Ok((key, self.show(&value, heap.doubt())?)),
        }
    }

    fn own_variables(&self, position: Position, step: Step) -> Result<Named> {
        let view = View::new(&self.timeline, position, step.into());
        let Some((_, code)) = view.frame()? else { return Ok(Named::default()) };
        let is_own = |name: &String| {
            let index = code.variables.iter().position(|variable| variable == name);
            index.is_some_and(|index| index >= code.parameters as usize && !code.cells.contains(&(index as u32)))
        };
        let locals = view.locals(&self.heap())?.into_iter().filter(|local| is_own(&local.name));
        Ok(Named(locals.map(|local| Ok((local.name, self.show(&local.value, local.doubt)?))).collect::<Result<_>>()?))
    }
}

/// The keys of a state, which may be a dict, an object or a bare value.
fn keys(heap: &Heap<'_>, state: Datum) -> Result<Vec<(String, Datum)>> {
    if let Some(entries) = heap.entries(&state)? {
        return entries.into_iter().map(|(key, value)| Ok((heap.str(&key)?, value))).collect();
    }
    let fields = heap.attributes(&state)?.filter(|fields| !fields.is_empty());
    let fields = fields.map(|fields| fields.into_iter().filter(|(name, _)| !name.starts_with("__")).collect());
    Ok(fields.unwrap_or_else(|| vec![("state".into(), state)]))
}

/// Whether a line has a key as an attribute, a subscript or an argument. A string that it returns is none.
fn names(line: &str, key: &str) -> bool {
    line.match_indices(key).any(|(start, _)| {
        let (before, after) = (&line[..start], &line[start + key.len()..]);
        let is_quoted = ['"', '\''].into_iter().any(|quote| {
            let (Some(before), Some(after)) = (before.strip_suffix(quote), after.strip_prefix(quote)) else {
                return false;
            };
            before.trim_end().ends_with(['[', '(']) || after.starts_with(" in ") || after.starts_with(" not in ")
        });
        is_quoted || (before.ends_with('.') && !after.starts_with(|it: char| it.is_alphanumeric() || "_(".contains(it)))
    })
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_line_names_the_keys_that_it_looks_up() {
        for line in ["state['plan']", "s.get(\"plan\", 1)", "if state.plan:", "'plan' in state"] {
            assert!(names(line, "plan"), "{line}");
        }
        for line in ["return 'plan'", "state.planned", "plan = 1", "state['plans']", "agent.plan()"] {
            assert!(!names(line, "plan"), "{line}");
        }
    }
}
