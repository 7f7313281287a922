//! `write-conflict`: a key that takes one value in a step was given several.

use std::collections::BTreeMap;

use adb_expr::{Datum, Heap};

use super::case::{Case, examine};
use super::faults::{Fault, faults};
use super::writes::{LAST_VALUE, Write, holds, key_name};
use crate::findings::words::{self, listed, quoted};
use crate::findings::{Rule, Sighting};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "write-conflict",
    level: Severity::Problem,
    summary: "Two tasks wrote a key without a reducer in one step.",
    fix: "Give the key a reducer, as in `Annotated[list, operator.add]`, or let one node alone write it. A node should \
          return only the keys that it changes, and a subgraph can be given an `output_schema`.",
    find,
};

fn find(session: &Session) -> Result<Vec<Sighting>> {
    examine(session, faults(session)?, |case, fault| judge(case, &fault))
}

/// LangGraph refuses such a step, so there is no conflict without its error.
fn judge(case: &Case<'_>, fault: &Fault) -> Result<()> {
    if !case.heap.is_instance(&fault.error(), "InvalidUpdateError")? {
        return Ok(());
    }
    let refusal = words::text(&case.heap, &fault.error())?.unwrap_or_default();
    let is_refused = |key: &str| refusal.starts_with(&format!("At key '{key}'"));
    let mut conflicts = BTreeMap::<_, Vec<_>>::new();
    for turn in case.last_step(fault)? {
        for write in case.writes(turn)? {
            let Some(channel) = case.channel(fault.run, &write.key)? else { continue };
            if channel == LAST_VALUE || is_refused(&write.key) || is_overwrite(&case.heap, &write.value)? {
                conflicts.entry(write.key.clone()).or_default().push(write);
            }
        }
    }
    conflicts.retain(|_, writes| writes.len() > 1);
    let refused = conflicts.keys().find(|key| is_refused(key)).or(conflicts.keys().next()).cloned();
    let Some((key, writes)) = refused.and_then(|key| conflicts.remove_entry(&key)) else { return Ok(()) };
    let [first, second, ..] = &writes[..] else { return Ok(()) };

    let subject = format!("{key} {} {}", first.turn.node, second.turn.node);
    case.report(case.return_of(second.turn)?, subject, || {
        let wrote = listed(&writes, |it| Ok(format!("{} wrote {}", case.name(it.turn)?, case.show(&it.value)?)))?;
        let limit = match is_overwrite(&case.heap, &first.value)? {
            true => "takes one `Overwrite` in a step",
            false => "has no reducer",
        };
        let mut message = format!("In step {}, {wrote} to {}, which {limit}.", first.turn.step, key_name(&key));
        message += &echoes(case, &writes)?;
        if !conflicts.is_empty() {
            message += &format!(" The same goes for {}.", quoted(conflicts.keys())?);
        }
        Ok(message)
    })
}

fn is_overwrite(heap: &Heap<'_>, value: &Datum) -> Result<bool> {
    Ok(heap.is_instance(value, "Overwrite")? || heap.get(value, "__overwrite__")?.is_some())
}

/// A sentence on the writers that meant no change, if there are any.
fn echoes(case: &Case<'_>, writes: &[Write<'_>]) -> Result<String> {
    let mut nodes = Vec::new();
    for write in writes {
        let state = case.state_before(write.turn.run, write.turn.position)?;
        if holds(&case.heap, state.as_ref(), &write.key, &write.value)? {
            nodes.push(&write.turn.node);
        }
    }
    Ok(match nodes.is_empty() {
        true => String::new(),
        false => format!(" {} only handed back the value that was there, which is a write too.", quoted(nodes)?),
    })
}
