//! `--format report`: one JSON object for each run.

use std::collections::HashSet;
use std::io::Write;

use adb_engine::Session;
use adb_engine::chronicle::{Activity, ActivityKind, Chronicle, Ending, Function, Json, NodeKind};
use adb_trace::Outcome;

use crate::Result;
use crate::json::write_value;
use crate::record::{self, Fields, Ids, fields, record};

/// Writes a line for each run of a graph or a subgraph, in order of start.
pub fn write_report(session: &Session, output: &mut impl Write) -> Result<()> {
    let report = Report { chronicle: session.chronicle()?, ids: Ids::of(&session.info()) };
    let mut runs = report.chronicle.activities().iter().filter(|activity| activity.kind == ActivityKind::Run);
    runs.try_for_each(|run| report.write_run(run, output))
}

struct Report<'s> {
    chronicle: Chronicle<'s>,
    ids: Ids,
}

impl Report<'_> {
    /// A run's line may be larger than memory, so its nodes are read as they are written.
    fn write_run(&self, run: &Activity, output: &mut impl Write) -> Result<()> {
        let (nodes, bypassed) = (self.chronicle.nodes(run), self.chronicle.bypassed(run));
        let mut head = Vec::new();
        write_value(&mut head, &record(self.run(run, &nodes, bypassed.len())?))?;
        // The object is left open for one more field.
        head.pop();
        output.write_all(&head)?;
        output.write_all(br#","nodes":["#)?;
        let bypassed = bypassed.into_iter().map(|(name, kind)| Ok(bypassed_node(name, kind)));
        for (index, node) in nodes.iter().map(|node| self.node(node)).chain(bypassed).enumerate() {
            output.write_all(if index == 0 { b"" } else { b"," })?;
            write_value(output, &record(node?))?;
        }
        Ok(output.write_all(b"]}\n")?)
    }

    fn run(&self, run: &Activity, nodes: &[&Activity], bypassed: usize) -> Result<Fields> {
        let (chronicle, ids) = (&self.chronicle, &self.ids);
        let count = |counts: fn(Ending) -> bool| {
            nodes.iter().filter(|node| counts(node.ending)).map(|node| node.name).collect::<HashSet<_>>().len()
        };
        let (reached, executed) = (count(|_| true), count(|ending| ending != Ending::Cached));
        let facts = chronicle.run_facts(run)?;
        Ok(fields! {
            "execution_id": ids.text(run.id),
            "graph_type": chronicle.name(run),
            "status": run.ending.as_str(),
            "start_time": record::time(run.start_micros),
            "end_time": run.end_micros.map(record::time),
            "total_duration_ms": record::milliseconds(run),
            "total_nodes": reached + bypassed,
            "executed_nodes": executed,
            "bypassed_nodes": bypassed,
            "cached_nodes": reached - executed,
            "failed_nodes": count(|ending| ending == Ending::Ended(Outcome::Failed)),
            "parent_execution_id": run.parent.and_then(|parent| chronicle[parent].run).map(|outer| ids.text(outer)),
            "previous_execution_id": facts.previous.map(|previous| ids.text(previous)),
            "thread_id": facts.thread_id,
            "resumed": facts.is_resumed,
            "position": run.position,
            "error": chronicle.error(run)?.as_ref().map(record::error),
            "edges_processed": Json::from_iter(chronicle.edges(run)?.iter().map(record::edge)),
        })
    }

    fn node(&self, node: &Activity) -> Result<Fields> {
        let chronicle = &self.chronicle;
        let function = chronicle.function(node)?;
        Ok(fields! {
            "node_id": chronicle.name(node),
            "node_type": <&str>::from(chronicle.node_kind(node)),
            "node_class": self.class(node, function.as_ref())?,
            "start_time": record::time(node.start_micros),
            "end_time": node.end_micros.map(record::time),
            "execution_duration_ms": record::milliseconds(node),
            "inputs": chronicle.input(node)?,
            "outputs": chronicle.output(node)?,
            "internal_variables": function.as_ref().map(|function| chronicle.locals(function)).transpose()?,
            "was_executed": node.ending != Ending::Cached,
            "was_bypassed": false,
            "error": chronicle.error(node)?.as_ref().map(record::error),
            "extra_info": Json::object(self.extra_info(node, function.as_ref())?),
        })
    }

    /// The user's function or callable class. For a library's node, what it first called stands in.
    fn class(&self, node: &Activity, function: Option<&Function>) -> Result<Json> {
        if let Some(name) = function.map(|function| function.site.function) {
            return Ok(name.strip_suffix(".__call__").unwrap_or(name).into());
        }
        let Some(first) = node.children.first().map(|&child| &self.chronicle[child]) else { return Ok(Json::Null) };
        Ok(match first.kind {
            ActivityKind::Model => self.chronicle.model_facts(first)?.class,
            ActivityKind::Tool => self.chronicle.tool_facts(first)?.class,
            ActivityKind::Run | ActivityKind::Retriever => self.chronicle.name(first),
            ActivityKind::Node => Json::Null,
        })
    }

    fn extra_info(&self, node: &Activity, function: Option<&Function>) -> Result<Fields> {
        let chronicle = &self.chronicle;
        let children = |kind| node.children.iter().map(|&child| &chronicle[child]).filter(move |it| it.kind == kind);
        let model_call = |call: &Activity| -> Result<Json> {
            let facts = chronicle.model_facts(call)?;
            Ok(Json::object(fields! {
                "name": chronicle.name(call),
                "model": facts.model.or(facts.response_model),
                "input_tokens": facts.input_tokens,
                "output_tokens": facts.output_tokens,
                "position": call.position,
            }))
        };
        let tool_call = |call: &Activity| {
            Json::object(
                fields! { "name": chronicle.name(call), "status": call.ending.as_str(), "position": call.position },
            )
        };
        let tools = children(ActivityKind::Tool).chain(children(ActivityKind::Retriever));
        Ok(fields! {
            "status": node.ending.as_str(),
            "event_id": self.ids.text(node.id),
            "position": node.position,
            "step": node.step,
            "path": node.path,
            "module": function.and_then(|function| function.module.as_deref()),
            "file": function.map(|function| function.site.file),
            "line": function.map(|function| u64::from(function.site.line)),
            "retries": Json::from_iter(chronicle.retries(node)?.iter().map(record::error)),
            "interrupts": chronicle.interrupts(node)?,
            "llm_calls": children(ActivityKind::Model).map(model_call).collect::<Result<Json>>()?,
            "tool_calls": Json::from_iter(tools.map(tool_call)),
            "subgraph_execution_ids": Json::from_iter(children(ActivityKind::Run).map(|run| self.ids.text(run.id))),
        })
    }
}

fn bypassed_node(name: &str, kind: NodeKind) -> Fields {
    fields! {
        "node_id": name,
        "node_type": <&str>::from(kind),
        "node_class": Json::Null,
        "start_time": Json::Null,
        "end_time": Json::Null,
        "execution_duration_ms": Json::Null,
        "inputs": Json::Null,
        "outputs": Json::Null,
        "internal_variables": Json::Null,
        "was_executed": false,
        "was_bypassed": true,
        "error": Json::Null,
        "extra_info": Json::object(fields! { "status": "bypassed" }),
    }
}
