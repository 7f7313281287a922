//! The timeline: lanes of tasks and calls, over an axis with findings, hits and bookmarks.
//!
//! It is measured in positions. Lines have no times, and a model's ten seconds would leave no room for the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use adb_engine::browse::{Outline, Standing, Work, WorkKind};
use adb_text::{BAD, FAINT, GRAPH, NAME, PLAIN, WARNING};
use adb_trace::Position;
use anstyle::Style;
use ratatui::layout::Rect;

use super::layout::{left, top};
use super::pane::ACCENT;
use super::{Canvas, Target};
use crate::App;
use crate::panes::{line, signs};
use crate::state::Ruler;

/// The columns for the labels at the left.
pub const LABELS: u16 = 6;

/// Indexes of the outline, in order of start. No two in one lane overlap.
type Lane = Vec<usize>;

pub struct Lanes {
    tasks: Vec<Lane>,
    calls: Vec<Lane>,
}

impl Lanes {
    pub fn new(outline: &Outline) -> Self {
        let is_call = |kind| matches!(kind, WorkKind::Model | WorkKind::Tool | WorkKind::Retriever);
        Self { tasks: pack(outline, |kind| kind == WorkKind::Task), calls: pack(outline, is_call) }
    }

    /// How many rows the timeline takes on a screen of some height.
    pub fn rows(&self, height: u16) -> u16 {
        1 + self.shown(height).iter().map(|(_, _, rows)| *rows as u16).sum::<u16>()
    }

    /// Each sort with its label and the number of its rows.
    fn shown(&self, height: u16) -> [(&'static str, &[Lane], usize); 2] {
        let (tasks, calls) = match height {
            ..30 => (1, 1),
            30..44 => (3, 1),
            _ => (4, 2),
        };
        [("nodes", &self.tasks, self.tasks.len().min(tasks)), ("calls", &self.calls, self.calls.len().min(calls))]
    }
}

fn extent(work: &Work) -> Range<Position> {
    work.start..work.end.map_or(Position::MAX, |(end, _)| end.saturating_add(1))
}

/// Puts each piece of work into the first lane that is free.
fn pack(outline: &Outline, wanted: impl Fn(WorkKind) -> bool) -> Vec<Lane> {
    let mut order = Vec::from_iter((0..outline.all.len()).filter(|&index| wanted(outline.all[index].kind)));
    order.sort_by_key(|&index| outline.all[index].start);
    let (mut lanes, mut busy, mut free) = (Vec::<Lane>::new(), BinaryHeap::new(), BinaryHeap::new());
    for index in order {
        let extent = extent(&outline.all[index]);
        while let Some(&Reverse((_, lane))) = busy.peek().filter(|&&Reverse((end, _))| end <= extent.start) {
            busy.pop();
            free.push(Reverse(lane));
        }
        let lane = free.pop().map_or(lanes.len(), |Reverse(lane)| lane);
        lanes.resize_with(lanes.len().max(lane + 1), Lane::new);
        lanes[lane].push(index);
        busy.push(Reverse((extent.end, lane)));
    }
    lanes
}

pub fn draw(canvas: &mut Canvas<'_>, app: &mut App, area: Rect) {
    let (labels, track) = left(area, LABELS);
    app.ruler.resize(track.width);
    canvas.targets.push((area, Target::Timeline));
    let (outline, position) = (app.session.outline(), app.session.position());
    let (bars, mut rest) = (Bars { outline: &outline, ruler: &app.ruler, position }, top(track, 1).1);
    for (label, lanes, rows) in app.lanes.shown(canvas.buffer.area.height).into_iter().filter(|it| it.2 > 0) {
        canvas.put(Rect { y: rest.y, height: 1, ..labels }, &line(|page| _ = page.put(FAINT, label)));
        for index in 0..rows {
            let row;
            (row, rest) = top(rest, 1);
            bars.lane(canvas, row, &lanes[index]);
            if index + 1 == rows && lanes.len() > rows {
                bars.crowd(canvas, row, &lanes[index..]);
            }
        }
    }
    axis(canvas, app, top(area, 1).0);
    if let Some(column) = app.ruler.column_of(position) {
        canvas.band(Rect { x: track.x + column as u16, width: 1, ..track }, canvas.theme.current());
    }
}

struct Bars<'a> {
    outline: &'a Outline,
    ruler: &'a Ruler,
    position: Position,
}

impl Bars<'_> {
    fn in_sight(&self, lane: &[usize]) -> impl Iterator<Item = (&Work, Range<usize>)> {
        let (all, shown) = (&self.outline.all, self.ruler.shown());
        let lane = &lane[lane.partition_point(|&index| extent(&all[index]).end <= shown.start)..];
        let works = lane.iter().map(|&index| &all[index]).take_while(move |work| work.start < shown.end);
        works.map(|work| (work, self.ruler.columns_of(extent(work))))
    }

    fn style(&self, work: &Work) -> Style {
        match (work.standing(self.position), work.kind) {
            (Standing::Pending, _) => FAINT,
            (Standing::Failed, _) => BAD,
            (Standing::Interrupted | Standing::Cancelled, _) => WARNING,
            (_, WorkKind::Task) => ACCENT,
            (_, WorkKind::Model) => GRAPH,
            _ => NAME,
        }
    }

    fn lane(&self, canvas: &mut Canvas<'_>, row: Rect, lane: &[usize]) {
        let mut drawn = 0;
        for (work, columns) in self.in_sight(lane) {
            // Of many that share a column the first is drawn, unless a later one has failed.
            if columns.end <= drawn && work.standing(self.position) != Standing::Failed {
                continue;
            }
            drawn = columns.end;
            let (bar, style) =
                (left(left(row, columns.end as u16).0, columns.start as u16).1, self.style(work).invert());
            canvas.fill(bar, " ", style);
            let sign = if work.standing(self.position) == Standing::Failed { "✗" } else { "▏" };
            let name = work.name.chars().take(usize::from(bar.width).saturating_sub(1)).collect::<String>();
            canvas.put(bar, &line(|page| _ = page.put(style, sign).put(style, if bar.width > 3 { &name } else { "" })));
        }
    }

    /// Where lanes that share a row are busy at once, shows how many are.
    fn crowd(&self, canvas: &mut Canvas<'_>, row: Rect, lanes: &[Lane]) {
        let mut busy = vec![(0, PLAIN); row.width.into()];
        for (index, lane) in lanes.iter().enumerate() {
            let mut counted = 0;
            for (work, columns) in self.in_sight(lane) {
                let fresh = columns.start.max(std::mem::replace(&mut counted, columns.end))..columns.end;
                for (count, style) in busy.get_mut(fresh).unwrap_or_default() {
                    // The first lane has been drawn, and alone is no crowd.
                    *style = if *count == 0 || self.style(work) == BAD { self.style(work) } else { *style };
                    *count += if *count == 0 && index > 0 { 2 } else { 1 };
                }
            }
        }
        let most = busy.iter().map(|(count, _)| *count).max().unwrap_or(0);
        for (x, &(count, style)) in (row.x..).zip(&busy).filter(|(_, (count, _))| *count > 1) {
            canvas.sign(x, row.y, ["▂", "▃", "▄", "▅", "▆", "▇"][(count * 6 - 1) / most], style);
        }
    }
}

fn axis(canvas: &mut Canvas<'_>, App { ruler, session, board, .. }: &App, row: Rect) {
    let (label, track) = left(row, LABELS);
    let ranges = Vec::from_iter((0..track.width.into()).map(|column| ruler.positions_in(column)));
    for (x, (range, is_hit)) in (track.x..).zip(ranges.iter().zip(session.hits_within(&ranges))) {
        let (sign, style) = if range.start <= session.position() { ("━", ACCENT) } else { ("─", FAINT) };
        canvas.sign(x, row.y, if is_hit { signs::BREAKPOINT } else { sign }, if is_hit { BAD } else { style });
    }
    let bookmarks = board.bookmarks.keys().map(|&position| (position, (NAME, signs::BOOKMARK)));
    let findings = board.findings().iter().rev().map(|finding| (finding.position, signs::severity(finding.level)));
    let is_marked = |column| ruler.column_of(session.position()) == Some(column);
    let cursor = (0..ranges.len())
        .find(|&column| is_marked(column))
        .filter(|&column| !session.hits_within(&ranges[column..=column])[0]);
    cursor.into_iter().for_each(|column| canvas.sign(track.x + column as u16, row.y, "▼", PLAIN));
    for (position, (style, sign)) in bookmarks.chain(findings) {
        ruler
            .column_of(position)
            .into_iter()
            .for_each(|column| canvas.sign(track.x + column as u16, row.y, sign, style));
    }
    let zoom = match ruler.magnification() {
        1 => "run".into(),
        times @ ..10_000 => format!("×{times}"),
        times => format!("×{}k", times / 1000),
    };
    canvas.put(label, &line(|page| _ = page.put(FAINT, zoom)));
}

/// Where a click in a column goes: to a finding or a bookmark there, and otherwise to what lies under it.
pub fn position_at(app: &App, column: usize) -> Position {
    let positions = app.ruler.positions_in(column);
    let findings = app.board.findings().iter().map(|finding| finding.position);
    let mut marked = findings.chain(app.board.bookmarks.keys().copied());
    marked.find(|position| positions.contains(position)).unwrap_or_else(|| app.ruler.position_at(column))
}
