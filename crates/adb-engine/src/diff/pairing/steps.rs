//! Pairing the steps of two runs, and the tasks in them.

use std::collections::BTreeSet;
use std::ops::Range;

use adb_trace::{EventKind, Outcome, Position, SpanId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::renames::Renames;
use super::{Pairing, Side, What};
use crate::diff::align::{Bags, rejoin};
use crate::diff::script::Sort;
use crate::diff::values::hash;
use crate::ranges::{within, within_by};
use crate::routes::{Turn, Way};

/// The most steps that one extra turn of a loop is taken to have, where only their writes tell it from the others.
const LONGEST_TURN: usize = 64;

struct Step<'a> {
    turns: Vec<&'a Turn>,
    /// From its first task to the next step's.
    positions: Range<Position>,
    /// Of the nodes that ran, and of those with what they wrote.
    nodes: u64,
    writes: u64,
}

fn steps_of<'a>(side: Side<'a>, run: SpanId, names: &Renames<'a>) -> Vec<Step<'a>> {
    let (routes, mut steps) = (side.routes, Vec::<Step<'_>>::new());
    for ids in routes.runs.get(&run).into_iter().flat_map(|run| routes.steps(run)) {
        let mut turns = Vec::from_iter(ids.iter().map(|&id| &routes[id]));
        let positions = turns[0].position..side.end_of(run);
        steps.last_mut().into_iter().for_each(|last| last.positions.end = positions.start);
        turns.sort_by_key(|turn| {
            (names.of(&turn.node), turn.task.and_then(|task| crate::routes::send_index(side.span(task).path.as_ref()?)))
        });
        let nodes = hash(BTreeSet::from_iter(turns.iter().map(|turn| names.of(&turn.node))));
        let writes = turns.iter().fold(nodes, |sum, turn| sum.wrapping_add(written(side, turn)));
        steps.push(Step { turns, positions, nodes, writes });
    }
    steps
}

fn written(side: Side<'_>, turn: &Turn) -> u64 {
    turn.written_at.and_then(|position| side.script.writes.get(&position)).map_or(0, |digest| digest.hash)
}

/// The indexes of the steps that belong together, in order.
fn align(steps: [&[Step<'_>]; 2]) -> Vec<[usize; 2]> {
    let (mut pairs, mut next) = (Vec::new(), [0; 2]);
    while let rest @ [[ours, ..], [theirs, ..]] = [0, 1].map(|side| &steps[side][next[side]..]) {
        let mut advance = [1; 2];
        if ours.nodes != theirs.nodes {
            advance = rejoin(rest, |step| step.nodes);
            pairs.extend((0..advance[0].min(advance[1])).map(|offset| next.map(|index| index + offset)));
        } else {
            pairs.push(next);
            // The longer run may come to the same writes a turn later. This pair then shows why it took that turn.
            let longer = usize::from(rest[1].len() > rest[0].len());
            let surplus = (rest[longer].len() - rest[1 - longer].len()).min(LONGEST_TURN);
            advance[longer] +=
                rest[longer][..=surplus].iter().position(|it| it.writes == rest[1 - longer][0].writes).unwrap_or(0);
        }
        next = [next[0] + advance[0], next[1] + advance[1]];
    }
    pairs
}

impl<'a> Pairing<'a> {
    pub(super) fn pair_steps(&mut self) {
        let names = Renames::between(self.both(|side, run| side.routes.runs.get(&run).map(|run| &*run.topology)));
        self.renames.extend(names.pairs());
        let (sides, steps) = (self.sides, self.both(|side, run| steps_of(side, run, &names)));
        let pairs = align([&steps[0], &steps[1]]);
        let checkpoints = self.both(|side, run| Vec::from_iter(side.unit(run).positions_of(EventKind::Checkpoint)));
        let roots = self.both(|side, run| &side.unit(run).roots[..]);
        let before = |side: usize| 0..steps[side].first().map_or(Position::MAX, |step| step.positions.start);
        let alike =
            pairs.iter().map(|pair| [&steps[0][pair[0]], &steps[1][pair[1]]]).filter(|[a, b]| a.nodes == b.nodes);
        for stretches in
            [[before(0), before(1)]].into_iter().chain(alike.map(|pair| pair.map(|it| it.positions.clone())))
        {
            let start_of = |side: usize, call: usize| sides[side].script.calls[call].items[0].position;
            self.pair_roots([0, 1].map(|side| within_by(roots[side], &stretches[side], |&call| start_of(side, call))));
            let [ours, theirs] = [0, 1].map(|side| within(&checkpoints[side], &stretches[side]));
            ours.iter().zip(theirs).for_each(|(&ours, &theirs)| self.compare_events([ours, theirs]));
        }

        let (turns, lone) = pair_turns(sides, &steps, &pairs, &names);
        let inserted = lone.each_ref().map(|turns| FxHashSet::from_iter(turns.iter().map(|turn| turn.node.as_str())));
        turns.into_iter().for_each(|turns| self.compare_turns(turns, &inserted, &names));
        (0..2).for_each(|side| self.report_lone_turns(side, &lone[side], &steps, &pairs));
    }

    fn compare_turns(&mut self, turns: [&'a Turn; 2], inserted: &[FxHashSet<&str>; 2], names: &Renames<'a>) {
        let sides = self.sides;
        let tasks = turns[0].task.zip(turns[1].task).map(<[_; 2]>::from);
        self.pending.extend(tasks);
        let (Some(ours), Some(theirs)) = (turns[0].written_at, turns[1].written_at) else { return };
        let run = self.units;
        self.units = tasks.unwrap_or(run);
        // Its routers run before its writes are taken, and see them, so the writes count from the return.
        let returned =
            |side: usize| sides[side].unit(turns[side].task?).positions_of(EventKind::NodeReturn).next_back();
        let returns = [returned(0).unwrap_or(ours), returned(1).unwrap_or(theirs)];
        if self.are_suspicious([sides[0].script.writes.get(&ours), sides[1].script.writes.get(&theirs)]) {
            self.suspect(returns, self.last_statements(returns), What::Writes([ours, theirs]));
        }
        let mut targets = turns.map(|turn| Vec::from_iter(turn.departures.iter().map(|it| (names.of(&it.to), it.way))));
        targets.iter_mut().for_each(|targets| targets.sort_by_key(|&(to, _)| to));
        let is_fixed = |(_, way): &(_, _)| matches!(way, Way::Edge | Way::Join(_));
        let leads_to_an_insertion = |side: usize| targets[side].iter().any(|(to, _)| inserted[side].contains(to));
        // A plain edge to a node that one graph lacks is told by the insertion.
        if !targets[0].iter().map(|it| it.0).eq(targets[1].iter().map(|it| it.0))
            && !(targets.iter().flatten().all(is_fixed) && (leads_to_an_insertion(0) || leads_to_an_insertion(1)))
        {
            let decided =
                |side: usize| turns[side].departures.iter().map(|it| it.position).max().unwrap_or(returns[side]);
            let positions = [decided(0), decided(1)];
            self.link(positions);
            self.suspect(positions, self.last_statements(positions), What::Route(turns));
        }
        self.units = run;
    }

    /// The last statement of each unit's last call that began before a position.
    fn last_statements(&self, positions: [Position; 2]) -> [Position; 2] {
        [0, 1].map(|side| {
            let (calls, roots) = (&self.sides[side].script.calls, &self.sides[side].unit(self.units[side]).roots);
            let items = roots.iter().map(|&call| &calls[call].items).rfind(|items| items[0].position < positions[side]);
            let last = items.and_then(|items| items.iter().rfind(|item| item.sort() == Sort::Statement));
            last.map_or(positions[side], |item| item.position)
        })
    }

    /// Turns in successive steps are one insertion.
    fn report_lone_turns(&mut self, side: usize, lone: &[&'a Turn], steps: &[Vec<Step<'a>>; 2], pairs: &[[usize; 2]]) {
        let (other, run) = (self.sides[1 - side], self.units[1 - side]);
        let has_failed = self.both(|side, run| side.span(run).outcome == Some(Outcome::Failed)) == [true; 2];
        for turns in lone.chunk_by(|earlier, later| later.step.saturating_sub(earlier.step) <= 1) {
            let index = steps[side].partition_point(|step| step.positions.end <= turns[0].position);
            let next = pairs.get(pairs.partition_point(|pair| pair[side] < index));
            // Which of a step's tasks began before another's error ended it is up to the scheduler.
            let is_in_both_last =
                next.is_some_and(|pair| *pair == [steps[0].len() - 1, steps[1].len() - 1] && pair[side] == index);
            if (other.is_cut_short(run) && (next.is_none() || is_in_both_last)) || (has_failed && is_in_both_last) {
                continue;
            }
            let mut positions =
                [next.map_or(other.end_of(run), |pair| steps[1 - side][pair[1 - side]].positions.start); 2];
            positions[side] = turns[0].position;
            if next.is_none() && other.span(run).outcome != Some(Outcome::Done) {
                self.early_end.get_or_insert(positions);
            }
            self.suspect(positions, positions, What::Turns { side, turns: turns.into() });
        }
    }
}

/// The turns that belong together, and those of each side that have no partner, in order.
fn pair_turns<'a>(
    sides: [Side<'a>; 2],
    steps: &[Vec<Step<'a>>; 2],
    pairs: &[[usize; 2]],
    names: &Renames<'a>,
) -> (Vec<[&'a Turn; 2]>, [Vec<&'a Turn>; 2]) {
    let mut rest = steps.each_ref().map(|steps| Vec::from_iter(steps.iter().map(|step| step.turns.clone())));
    let mut turns = Vec::new();
    for pair in pairs {
        let bags = Bags::of([0, 1].map(|side| std::mem::take(&mut rest[side][pair[side]])))
            .pair_by(|side, turn| Some((names.of(&turn.node), sides[side].hash_at(turn.position))))
            .pair_by(|_, turn| Some(names.of(&turn.node)));
        turns.extend(bags.pairs);
        [rest[0][pair[0]], rest[1][pair[1]]] = bags.rest;
    }
    // A node that is inserted in one of two parallel branches moves the rest of that branch into later steps.
    let rest = rest.map(|steps| steps.concat());
    let mut counts = FxHashMap::<&str, [usize; 2]>::default();
    (0..2).for_each(|side| rest[side].iter().for_each(|turn| counts.entry(&turn.node).or_default()[side] += 1));
    let bags = Bags::of(rest).pair_by(|_, turn| counts.get(&*turn.node).filter(|[a, b]| a == b).map(|_| &turn.node));
    turns.extend(bags.pairs);
    (turns, bags.rest)
}
