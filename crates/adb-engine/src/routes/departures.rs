//! Where a task sent the run. Its writes say where, and its edges, its return and its routers say how.

use adb_expr::{Datum, Heap};
use adb_trace::{Event, Position, SpanId, Trace};
use rustc_hash::FxHashSet;

use super::topology::{Branch, name, rows};
use super::{Departure, END, Topology, Way};
use crate::Result;
use crate::scope::field;
use crate::shown::part;

/// The channel of every `Send`, and how that of a node's other triggers begins.
pub const SENDS: &str = "__pregel_tasks";
pub const TRIGGER: &str = "branch:to:";

/// The channels and values in an event's `writes`.
pub fn writes(heap: &Heap<'_>, event: &Event) -> Result<Vec<(String, Datum)>> {
    let list = field(heap, event, "writes", 0)?.unwrap_or(Datum::None);
    rows(heap, &list)?.into_iter().map(|[channel, value]| Ok((name(heap, &channel)?, value))).collect()
}

/// What a task has decided so far.
#[derive(Default)]
pub struct Decisions {
    /// Its `node_return`.
    pub returned: Option<Event>,
    /// The `chain_end` of each router.
    pub routers: Vec<Event>,
}

/// The departures of a node whose writes are in `written`. Its `Send`s are in the order of those.
pub fn departures(
    trace: &Trace,
    topology: &Topology,
    node: &str,
    decisions: &Decisions,
    written: &Event,
) -> Result<Vec<Departure>> {
    let heap = &Heap::new(trace);
    let at = |way, position| move |to: &String| Departure { to: to.clone(), way, position };
    let returned_at = decisions.returned.as_ref().unwrap_or(written).position;
    let mut intended: Vec<_> = topology.successors(node).map(at(Way::Edge, returned_at)).collect();
    if let Some(returned) = &decisions.returned
        && let Some(output) = field(heap, returned, "output", 0)?
    {
        intended.extend(commanded(heap, output, returned_at)?);
    }
    let branches: Vec<_> = topology.branches.iter().filter(|branch| branch.source == node).collect();
    for (index, router) in decisions.routers.iter().enumerate() {
        let branch = branches.iter().find(|branch| branch.router == router.name).or(branches.get(index));
        intended.extend(answered(trace, branch.copied(), router)?);
    }

    let (sends, mut departures): (Vec<_>, Vec<_>) = intended.into_iter().partition(|it| matches!(it.way, Way::Send(_)));
    let (mut sends, mut triggered, mut others) = (sends.into_iter(), Vec::new(), Vec::new());
    for (channel, value) in writes(heap, written)? {
        if let Some(target) = channel.strip_prefix(TRIGGER) {
            triggered.push(target.to_owned());
        } else if channel == SENDS {
            let to = name(heap, &part(heap, &value, "node")?.unwrap_or(Datum::None))?;
            let known = sends.next().filter(|send| send.to == to);
            others.push(known.unwrap_or(Departure { to, way: Way::Send(None), position: written.position }));
        } else if let Some((index, target)) = join(topology, &channel) {
            others.push(at(Way::Join(index), returned_at)(target));
        }
    }
    let targets: FxHashSet<_> = triggered.iter().collect();
    departures.retain(|departure| departure.to == END || targets.contains(&departure.to));
    let explained: FxHashSet<_> = departures.iter().map(|departure| departure.to.clone()).collect();
    let unexplained = triggered.iter().filter(|target| !explained.contains(*target));
    departures.extend(unexplained.map(at(Way::Unexplained, written.position)).chain(others));
    trace.spend(size_of_val(&departures[..]) + topology.size() * size_of::<String>())?;
    Ok(departures)
}

/// The edge that a channel such as `join:a+b:c` stands for.
fn join<'a>(topology: &'a Topology, channel: &str) -> Option<(usize, &'a String)> {
    let ends = channel.strip_prefix("join:")?;
    // A placeholder has a colon of its own, so the name is not split at one.
    let sources_to = |target: &str| ends.strip_suffix(target)?.strip_suffix(':');
    let mut joins = topology.joins.iter().enumerate();
    joins
        .find(|(_, join)| sources_to(&join.1).is_some_and(|sources| join.0.join("+") == sources))
        .map(|(index, join)| (index, &join.1))
}

/// Where the `Command`s and `Send`s that a node returned lead.
pub fn commanded(heap: &Heap<'_>, output: Datum, position: Position) -> Result<Vec<Departure>> {
    let mut targets = Vec::new();
    for item in several(heap, Some(output))? {
        if heap.is_instance(&item, "Command")? {
            targets.extend(several(heap, part(heap, &item, "goto")?)?);
        } else if heap.is_instance(&item, "Send")? {
            targets.push(item);
        }
    }
    targets.iter().map(|target| departure(heap, target, None, position)).collect()
}

/// Where a router's answer leads.
fn answered(trace: &Trace, branch: Option<&Branch>, ended: &Event) -> Result<Vec<Departure>> {
    let heap = &Heap::new(trace);
    let declared = branch.and_then(|branch| branch.targets.as_deref()).unwrap_or_default();
    let mut departures = Vec::new();
    for answer in several(heap, field(heap, ended, "output", 0)?)? {
        let mut departure = departure(heap, &answer, Some(ended.span), ended.position)?;
        for (key, node) in declared.iter().filter(|_| departure.way == Way::Router(ended.span)) {
            trace.spend(size_of::<Datum>())?;
            if heap.same(key, &answer)? || (!departure.to.is_empty() && name(heap, key)? == departure.to) {
                departure.to.clone_from(node);
                break;
            }
        }
        departures.push(departure);
    }
    Ok(departures)
}

fn departure(heap: &Heap<'_>, target: &Datum, router: Option<SpanId>, position: Position) -> Result<Departure> {
    let (node, way) = match heap.is_instance(target, "Send")? {
        true => (part(heap, target, "node")?.unwrap_or(Datum::None), Way::Send(router)),
        false => (target.clone(), router.map_or(Way::Goto, Way::Router)),
    };
    Ok(Departure { to: name(heap, &node)?, way, position })
}

/// The items of a list or a tuple, or else the value alone.
fn several(heap: &Heap<'_>, value: Option<Datum>) -> Result<Vec<Datum>> {
    let Some(value) = value else { return Ok(Vec::new()) };
    let is_sequence = heap.is_instance(&value, "list")? || heap.is_instance(&value, "tuple")?;
    Ok(if is_sequence { heap.items(&value)?.unwrap_or_default() } else { vec![value] })
}
