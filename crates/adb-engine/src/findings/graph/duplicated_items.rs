//! `duplicated-items`: a write held items that its list already had, and the reducer appended them again.
//!
//! Equal items alone prove nothing, as a program may append the same thing on purpose. They must have come from the list.

use std::collections::BTreeMap;
use std::ops::Range;

use adb_expr::{Datum, Heap};
use adb_trace::{ObjectId, Position, SpanId};
use rustc_hash::FxHashMap;

use super::case::{Case, examine};
use super::overlap::Overlap;
use super::reading::routers;
use super::writes::{Write, entry, key_name, subgraph_runs};
use crate::changes::{Edit, ROOT, same};
use crate::findings::words::capitalized;
use crate::findings::{Rule, Sighting};
use crate::routes::{START, TurnId};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "duplicated-items",
    level: Severity::Problem,
    summary: "A write repeats what a list already held, and the reducer appended it again.",
    fix: "Write only the new items to a key that has a reducer. Where the whole list must come back, as from a subgraph, \
          use a reducer that knows an item again, as `add_messages` does by its id.",
    find,
};

/// For how many writes of texts or numbers a list is read in one run, to see whether they are a part of it.
const PARTS_TRIED: usize = 16;

/// What one step wrote to a key that has a reducer.
struct Merge<'a> {
    run: SpanId,
    key: String,
    /// From the step's first turn to the next step's.
    within: Range<Position>,
    /// Each write, with its items if it is a list.
    writes: Vec<(Write<'a>, Vec<Datum>)>,
}

/// What is known of a list without reading it, so that a long one is not read at every step.
#[derive(Default)]
struct Sketch {
    /// Its length when it was last read, unless it may have been emptied since.
    length: usize,
    /// The youngest object in it. Objects are numbered as they appear.
    youngest: Option<ObjectId>,
    /// How many writes have been taken for a possible part of it.
    parts_tried: usize,
}

#[derive(Default)]
struct Search {
    subgraphs: FxHashMap<SpanId, Vec<SpanId>>,
    /// By run and key.
    sketches: FxHashMap<(SpanId, String), Sketch>,
    /// By node and key.
    previous_writes: FxHashMap<(String, String), Datum>,
}

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let (routes, trace, mut steps) = (session.routes()?, &session.timeline.trace, Vec::new());
    for (&span, run) in &routes.runs {
        let ends = routes.steps(run).skip(1).filter_map(|next| Some(routes[*next.first()?].position));
        steps.extend(routes.steps(run).zip(ends.chain([trace.span(span)?.end.unwrap_or(trace.end())])));
    }
    let mut search = Search { subgraphs: subgraph_runs(session)?, ..Search::default() };
    examine(session, steps, |case, (step, end)| {
        for merge in merges(case, step, end)? {
            search.judge(case, &merge)?;
            judge_reducer(case, &merge)?;
        }
        Ok(())
    })
}

fn merges<'a>(case: &Case<'a>, step: &[TurnId], end: Position) -> Result<Vec<Merge<'a>>> {
    let mut merges = BTreeMap::new();
    for turn in step.iter().map(|&id| &case.routes[id]).filter(|turn| turn.written_at.is_some()) {
        for write in case.writes(turn)? {
            if case.has_reducer(turn.run, &write.key)? {
                let (run, key, items) = (turn.run, write.key.clone(), items(&case.heap, Some(&write.value))?);
                let new = Merge { run, key: key.clone(), within: turn.position..end, writes: Vec::new() };
                merges.entry(key).or_insert(new).writes.push((write, items));
            }
        }
    }
    Ok(merges.into_values().collect())
}

/// Those of a sequence; none of anything else.
fn items(heap: &Heap<'_>, value: Option<&Datum>) -> Result<Vec<Datum>> {
    match value {
        Some(value) if !heap.is_instance(value, "set")? => Ok(heap.items(value)?.unwrap_or_default()),
        _ => Ok(Vec::new()),
    }
}

impl Merge<'_> {
    /// The key's value before the step and after it.
    fn values(&self, case: &Case<'_>) -> Result<Option<(Datum, Datum)>> {
        let value = |position| entry(&case.heap, case.state_before(self.run, position)?.as_ref(), &self.key);
        Ok(value(self.within.start)?.zip(value(self.within.end)?))
    }

    fn added(&self) -> usize {
        self.writes.iter().map(|(_, items)| items.len()).sum()
    }
}

impl Sketch {
    /// Whether items may be all of the list, a part of it, or some of its very objects.
    fn may_overlap(&mut self, items: &[Datum]) -> bool {
        let may_be_part = Overlap::may_be_part(items) && self.parts_tried < PARTS_TRIED;
        self.parts_tried += usize::from(may_be_part);
        let is_old = |item: &Datum| item.identity().is_some_and(|id| Some(id) <= self.youngest);
        !items.is_empty() && (may_be_part || items.len() >= self.length || items.iter().any(is_old))
    }

    fn take_in(&mut self, items: &[Datum]) {
        self.youngest = items.iter().filter_map(Datum::identity).max().max(self.youngest);
    }
}

impl Search {
    fn judge(&mut self, case: &Case<'_>, merge: &Merge<'_>) -> Result<()> {
        let heap = &case.heap;
        let sketch = self.sketches.entry((merge.run, merge.key.clone())).or_default();
        let is_suspect = merge.writes.iter().any(|(_, items)| sketch.may_overlap(items));
        let values = if is_suspect { merge.values(case)? } else { None };
        let held = items(heap, values.as_ref().map(|(before, _)| before))?;
        let length = items(heap, values.as_ref().map(|(_, after)| after))?.len();
        if is_suspect {
            sketch.length = length;
            sketch.take_in(&held);
        }
        for (write, items) in &merge.writes {
            sketch.take_in(items);
            // One message adds to a list. Anything else that has no items may empty it, as `Overwrite` does.
            if items.is_empty() && !heap.is_instance(&write.value, "BaseMessage")? {
                sketch.length = 0;
            }
        }

        let appended = values.filter(|_| !held.is_empty() && length >= held.len() + merge.added());
        for (write, items) in &merge.writes {
            let previous =
                self.previous_writes.insert((write.turn.node.clone(), write.key.clone()), write.value.clone());
            if let Some((before, after)) = &appended
                && let Some(overlap) = Overlap::of(case, items, &held)?
                && let Some(source) = self.source(case, write, overlap, previous)?
            {
                case.report(case.return_of(write.turn)?, format!("{} {}", write.turn.node, write.key), || {
                    Ok(format!(
                        "{} wrote {} to {}, which already held {}, and the reducer appended it all, making {length} \
                         items: {}.{source}",
                        capitalized(&case.name(write.turn)?),
                        case.show(&write.value)?,
                        key_name(&write.key),
                        case.show(before)?,
                        case.show(after)?,
                    ))
                })?;
            }
        }
        Ok(())
    }

    /// If what a write repeats came from the list, any sentence that says how.
    fn source(
        &self,
        case: &Case<'_>,
        Write { turn, key, value }: &Write<'_>,
        overlap: Overlap,
        previous: Option<Datum>,
    ) -> Result<Option<&'static str>> {
        let list_in = |state: Option<Datum>| entry(&case.heap, state.as_ref(), key);
        let is_written = |list: Option<Datum>| list.is_some_and(|list| list.identity() == value.identity());
        for &run in turn.task.and_then(|task| self.subgraphs.get(&task)).into_iter().flatten() {
            let was_given = !items(&case.heap, list_in(case.input(Some(run))?)?.as_ref())?.is_empty();
            if was_given && is_written(list_in(case.output(run)?)?) {
                return Ok(Some(" A subgraph returns the whole of its list, with the items that it was given."));
            }
        }
        if turn.node != START && is_written(list_in(case.input(turn.task)?)?) {
            return Ok(Some(" The node handed back the list that it was given."));
        }
        let is_habit = previous.map(|previous| same(&case.heap, &previous, value)).transpose()?.unwrap_or(false);
        Ok(match (overlap, turn.task) {
            (Overlap::OneValue, _) => None,
            (Overlap::Reused | Overlap::Part, _) if is_habit => None,
            (Overlap::Part, _) if turn.node == START => None,
            _ if turn.node == START => Some(" The thread's checkpoint had kept the earlier items."),
            (Overlap::Extended, _) => Some(""),
            (_, Some(task)) if case.session.timeline.has_lines => {
                (key == ROOT || case.reading(task)?.names(key)).then_some("")
            }
            (overlap, _) => (overlap == Overlap::OneValueExtended).then_some(""),
        })
    }
}

/// LangGraph applies a write once for the node's router and once to commit it. A reducer that extends its list in place
/// therefore appends twice. If a line of the program's did that, `state-mutated` tells of it.
fn judge_reducer(case: &Case<'_>, merge: &Merge<'_>) -> Result<()> {
    let (heap, timeline) = (&case.heap, &case.session.timeline);
    let mut routed = merge.writes.iter().filter(|(write, items)| !items.is_empty() && routers(write.turn).count() > 0);
    let Some((write, written)) = routed.next() else { return Ok(()) };
    let Some((before, after)) = merge.values(case)? else { return Ok(()) };
    let Some(list) = before.identity().filter(|&list| Some(list) == after.identity()) else { return Ok(()) };
    if items(heap, Some(&after))?.len() < items(heap, Some(&before))?.len() + merge.added() + written.len() {
        return Ok(());
    }
    let Some(position) = timeline.trace.next_splice(list, merge.within.clone(), |_| true)? else { return Ok(()) };
    if timeline.author(&Edit { position, objects: vec![list] })?.by_user {
        return Ok(());
    }
    case.report(case.return_of(write.turn)?, format!("{} {}", write.turn.node, write.key), || {
        Ok(format!(
            "{} wrote {} to {} once, but the list {}. Its reducer extends it in place, and LangGraph applies a write \
             twice: for the router, and again to commit it. A reducer must return a new list.",
            capitalized(&case.name(write.turn)?),
            case.show(&write.value)?,
            key_name(&write.key),
            case.change(&before, &after)?,
        ))
    })
}
