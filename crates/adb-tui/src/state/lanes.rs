//! Which row of the timeline each task and call goes in.

use std::ops::Range;

use adb_engine::browse::{Outline, Work, WorkKind};
use adb_trace::{Outcome, Position};

/// The rows of the tasks, or of the calls.
pub struct Lanes {
    pub label: &'static str,
    /// Each has layers, of which later ones are drawn on top. No two bars of one layer overlap.
    pub rows: Vec<Vec<Vec<Bar>>>,
}

/// One piece of work, or several that overlap and have no rows of their own.
pub struct Bar {
    pub extent: Range<Position>,
    /// The index in the outline of the first of them.
    pub work: usize,
    pub count: usize,
    /// Whether they all have its name.
    pub are_alike: bool,
    /// The first end among them that is a failure, or else an interruption or a cancellation.
    pub trouble: Option<(Position, Outcome)>,
}

impl Lanes {
    /// As many rows as suit a screen's height.
    pub fn for_screen(outline: &Outline, height: u16) -> [Self; 2] {
        let (tasks, calls) = match height {
            ..30 => (1, 1),
            30..44 => (3, 2),
            _ => (4, 2),
        };
        let is_call = |kind| matches!(kind, WorkKind::Model | WorkKind::Tool | WorkKind::Retriever);
        [Self::of("nodes", outline, |kind| kind == WorkKind::Task, tasks), Self::of("calls", outline, is_call, calls)]
    }

    /// Each goes in the first row that is free. The last takes the rest, with what lies inside another on top of it.
    fn of(label: &'static str, Outline { all, .. }: &Outline, wanted: impl Fn(WorkKind) -> bool, most: usize) -> Self {
        /// Deeper work shares a layer.
        const LAYERS: usize = 3;
        let mut order = Vec::from_iter((0..all.len()).filter(|&index| wanted(all[index].kind)));
        order.sort_by_key(|&index| all[index].start);
        let (mut rows, mut busy_until) = (Vec::<Vec<Vec<Bar>>>::new(), vec![0; most]);
        // For each piece of work in the last row, its layer.
        let mut layers = vec![None; all.len()];
        for index in order {
            let bar = Bar::of(index, &all[index]);
            let row = busy_until.iter().position(|&end| end <= bar.extent.start).unwrap_or(most - 1);
            busy_until[row] = busy_until[row].max(bar.extent.end);
            let mut outer = std::iter::successors(all[index].parent, |&index| all[index].parent).take(LAYERS * 4);
            let below = outer.find_map(|index| layers[index]).filter(|_| row == most - 1);
            let layer = below.map_or(0, |below: usize| (below + 1).min(LAYERS - 1));
            layers[index] = (row == most - 1).then_some(layer);
            rows.resize_with(rows.len().max(row + 1), || Vec::from_iter((0..LAYERS).map(|_| Vec::new())));
            match rows[row][layer].last_mut().filter(|last| last.extent.end > bar.extent.start) {
                Some(last) => last.take_in(&bar, all[last.work].name == all[index].name),
                None => rows[row][layer].push(bar),
            }
        }
        Self { label, rows }
    }
}

impl Bar {
    fn of(index: usize, work: &Work) -> Self {
        let extent = work.start..work.end.map_or(Position::MAX, |(end, _)| end.saturating_add(1));
        let trouble = work.end.filter(|&(_, outcome)| outcome != Outcome::Done);
        Self { extent, work: index, count: 1, are_alike: true, trouble }
    }

    fn take_in(&mut self, other: &Self, is_alike: bool) {
        let troubles = self.trouble.into_iter().chain(other.trouble);
        self.trouble = troubles.min_by_key(|&(end, outcome)| (outcome != Outcome::Failed, end));
        self.extent.end = self.extent.end.max(other.extent.end);
        self.count += other.count;
        self.are_alike &= is_alike;
    }
}
