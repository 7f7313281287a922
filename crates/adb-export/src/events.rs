//! `--format events`: a line of JSON for each start and end of a run, each node and each call.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::Write;

use adb_engine::Session;
use adb_engine::chronicle::{Activity, ActivityKind, Chronicle, Json, KeyChange, StateDiff};
use adb_trace::Position;

use crate::record::{self, Fields, Ids, fields, record};
use crate::{Result, write_json};

/// Writes the events in order of position. A node or a call stands where it began, so a parent precedes its children.
pub fn write_events(session: &Session, output: &mut impl Write) -> Result<()> {
    let events = Events { chronicle: session.chronicle()?, ids: Ids::of(&session.info()) };
    let mut write = |fields| Ok::<_, crate::Error>(write_json(output, &record(fields))?);
    // The runs that have yet to end, by when they do. Of the unfinished, the innermost is first.
    let mut open = BTreeSet::new();
    for activity in events.chronicle.activities() {
        while let Some(&(_, Reverse(run))) = open.first().filter(|(end, _)| *end < activity.position) {
            write(events.agent_end(&events.chronicle[run])?)?;
            open.pop_first();
        }
        write(match activity.kind {
            ActivityKind::Run => {
                open.insert((activity.end.unwrap_or(Position::MAX), Reverse(activity.id)));
                events.agent_start(activity)?
            }
            ActivityKind::Node => events.node_execution(activity)?,
            ActivityKind::Model => events.llm_call(activity)?,
            ActivityKind::Tool | ActivityKind::Retriever => events.tool_call(activity)?,
        })?;
    }
    open.into_iter().try_for_each(|(_, Reverse(run))| write(events.agent_end(&events.chronicle[run])?))
}

struct Events<'s> {
    chronicle: Chronicle<'s>,
    ids: Ids,
}

impl<'s> Events<'s> {
    /// What every event begins with. `own` are the fields of its type, and replace any of the same name.
    fn event(&self, event_type: &str, activity: &Activity, own: Fields) -> Fields {
        let id = |activity| self.ids.text(activity);
        let mut event = fields! {
            "event_type": event_type,
            "run_id": activity.outermost_run.map(id),
            "event_id": id(activity.id),
            "parent_event_id": activity.parent.map(id),
            "execution_id": activity.run.map(id),
            "subgraph_depth": activity.depth,
            "timestamp": record::time(activity.start_micros),
            "position": activity.position,
            "status": activity.ending.as_str(),
            "error": Json::Null,
        };
        for (key, value) in own {
            match event.iter_mut().find(|(other, _)| *other == key) {
                Some(common) => common.1 = value,
                None => event.push((key, value)),
            }
        }
        event
    }

    fn error(&self, activity: &Activity) -> Result<Json> {
        Ok(self.chronicle.error(activity)?.as_ref().map(record::error).into())
    }

    fn agent_start(&self, run: &Activity) -> Result<Fields> {
        let facts = self.chronicle.run_facts(run)?;
        let own = fields! {
            "status": "started",
            "agent_name": self.chronicle.name(run),
            "thread_id": facts.thread_id,
            "resumed": facts.is_resumed,
            "previous_execution_id": facts.previous.map(|previous| self.ids.text(previous)),
            "input": self.chronicle.input(run)?,
        };
        Ok(self.event("agent_start", run, own))
    }

    fn agent_end(&self, run: &Activity) -> Result<Fields> {
        let own = fields! {
            "event_id": self.ids.of_end(run.id),
            "parent_event_id": self.ids.text(run.id),
            "timestamp": run.end_micros.map(record::time),
            "position": run.end,
            "error": self.error(run)?,
            "agent_name": self.chronicle.name(run),
            "total_duration_ms": record::milliseconds(run),
            "interrupts": self.chronicle.interrupts(run)?,
            "output": self.chronicle.output(run)?,
        };
        Ok(self.event("agent_end", run, own))
    }

    fn node_execution(&self, node: &Activity<'s>) -> Result<Fields> {
        let chronicle = &self.chronicle;
        let (function, transition) = (chronicle.function(node)?, chronicle.transition(node)?);
        let step = chronicle.state_step(node)?;
        let own = fields! {
            "error": self.error(node)?,
            "node_name": self.chronicle.name(node),
            "function_name": function.as_ref().map(|function| function.site.function),
            "module": function.and_then(|function| function.module),
            "step": node.step,
            "path": node.path,
            "duration_ms": record::milliseconds(node),
            "transition": Json::object(fields! {
                "from": Json::from_iter(transition.from),
                "to": Json::from_iter(transition.edges.iter().map(|edge| edge.target)),
                "edges": Json::from_iter(transition.edges.iter().map(record::edge)),
            }),
            "retries": Json::from_iter(chronicle.retries(node)?.iter().map(record::error)),
            "interrupts": chronicle.interrupts(node)?,
            "output": chronicle.output(node)?,
            "nodes_in_step": step.nodes,
            "state_before": step.before,
            "state_after": step.after,
            "state_diff": step.diff.map(state_diff),
        };
        Ok(self.event("node_execution", node, own))
    }

    fn llm_call(&self, call: &Activity) -> Result<Fields> {
        let facts = self.chronicle.model_facts(call)?;
        let own = fields! {
            "error": self.error(call)?,
            "name": self.chronicle.name(call),
            "model": facts.model.or(facts.response_model),
            "duration_ms": record::milliseconds(call),
            "input_tokens": facts.input_tokens,
            "output_tokens": facts.output_tokens,
            "finish_reason": facts.finish_reason,
            "parameters": facts.parameters,
            "input": self.chronicle.input(call)?,
            "output": self.chronicle.output(call)?,
        };
        Ok(self.event("llm_call", call, own))
    }

    fn tool_call(&self, call: &Activity) -> Result<Fields> {
        let own = fields! {
            "error": self.error(call)?,
            "tool_name": self.chronicle.name(call),
            "tool_type": if call.kind == ActivityKind::Retriever { "retriever" } else { "tool" },
            "tool_call_id": self.chronicle.tool_facts(call)?.call_id,
            "duration_ms": record::milliseconds(call),
            "input": self.chronicle.input(call)?,
            "output": self.chronicle.output(call)?,
        };
        Ok(self.event("tool_call", call, own))
    }
}

fn state_diff(diff: StateDiff) -> Json {
    let [mut added, mut changed, mut appended, mut removed] = [const { Vec::new() }; 4];
    for (key, change) in diff.keys {
        match change {
            KeyChange::Added(value) => added.push((key, value)),
            KeyChange::Changed(old, new) => changed.push((key, Json::object([("before", old), ("after", new)]))),
            KeyChange::Appended(items) => appended.push((key, items)),
            KeyChange::Removed(value) => removed.push((key, value)),
        }
    }
    let groups = [("added", added), ("changed", changed), ("appended", appended), ("removed", removed)];
    Json::object(groups.map(|(name, keys)| (name, Json::object(keys)))).doubted(diff.doubt)
}
