//! Where things go. A larger terminal gets more groups of tabs.

use std::ops::Range;

use ratatui::layout::Rect;

use crate::state::Tab::{self, *};
use crate::state::Tabs;

const CODE: &[Tab] = &[Source, Messages, Prompt, Tools];
const LISTS: &[Tab] = &[Chat, Stack, Findings, Breakpoints, Output, Console];
const BELOW: &[Tab] = &[Chat, Variables, State, Diff, Store, Watches, Stack, Findings, Breakpoints, Output, Console];

#[derive(Clone, Default)]
pub struct Layout {
    pub title: Rect,
    pub banner: Rect,
    pub groups: Vec<Group>,
    pub timeline: Rect,
    pub status: Rect,
    pub hints: Rect,
    area: Rect,
}

/// Tabs that share a place. It is empty while another group is maximised.
#[derive(Clone)]
pub struct Group {
    pub tabs: &'static [Tab],
    pub area: Rect,
}

impl Layout {
    pub fn new(area: Rect, tabs: &Tabs, banner: u16, timeline: u16) -> Self {
        let (title, rest) = top(area, 1);
        let (banner, rest) = top(rest, banner);
        let (body, rest) = top(rest, rest.height.saturating_sub(timeline + 2));
        let (timeline, rest) = top(rest, timeline);
        let (status, hints) = top(rest, 1);
        let mut groups = groups(area, body, tabs);
        for group in groups.iter_mut().filter(|_| tabs.is_maximised) {
            group.area = if group.tabs.contains(&tabs.focus) { body } else { Rect::ZERO };
        }
        Self { title, banner, groups, timeline, status, hints, area }
    }

    pub fn fits(&self) -> bool {
        self.area.width >= 40 && self.area.height >= 14
    }

    /// All but the last row.
    pub fn pager(&self) -> Rect {
        top(self.area, self.area.height.saturating_sub(1)).0
    }

    /// The index of a tab's group.
    pub fn group_of(&self, tab: Tab) -> usize {
        self.groups.iter().position(|group| group.tabs.contains(&tab)).unwrap_or(0)
    }
}

/// Where a pane's text goes: under its tabs, and between the rule at its left and its scroll bar.
pub fn text_area(pane: Rect) -> Rect {
    let rule = u16::from(pane.x > 0);
    left(left(top(pane, 1).1, rule).1, pane.width.saturating_sub(rule + 1)).0
}

fn groups(screen: Rect, body: Rect, &Tabs { focus, has_chat, .. }: &Tabs) -> Vec<Group> {
    let group = |tabs: &'static [Tab], area| Group { tabs: &tabs[usize::from(tabs[0] == Chat && !has_chat)..], area };
    let share = |length: u16, percent: u32| (u32::from(length) * percent / 100) as u16;
    // Prose needs room while it is read, and no longer.
    let is_reading = matches!(focus, Findings | Console | Chat);
    let upper = |area: Rect, percent| top(area, share(area.height, if is_reading { 45 } else { percent }));
    if screen.width < 120 || screen.height < 32 {
        let (above, below) = upper(body, 63);
        let (map, code) = left(above, share(above.width, 33));
        return vec![group(&[Run, Graph], map), group(CODE, code), group(BELOW, below)];
    }
    let is_wide = screen.width >= 160;
    let (maps, rest) = left(body, share(body.width, if (160..190).contains(&screen.width) { 23 } else { 28 }));
    let (run, graph) = top(maps, share(maps.height, 40));
    let mut groups = vec![group(&[Run], run), group(&[Graph], graph)];
    if is_wide {
        let (middle, values) = left(rest, share(rest.width, 64));
        let ((code, lists), (variables, state)) = (upper(middle, 74), top(values, values.height / 2));
        groups.extend([group(CODE, code), group(LISTS, lists)]);
        groups.extend([group(&[Variables, Watches], variables), group(&[State, Diff, Store], state)]);
    } else {
        let (code, below) = upper(rest, 62);
        let (values, lists) = left(below, if is_reading { share(below.width, 33) } else { below.width - 46 });
        groups.extend([
            group(CODE, code),
            group(&[Variables, State, Diff, Store, Watches], values),
            group(LISTS, lists),
        ]);
    }
    groups
}

/// The first rows of an area, and the rest.
pub fn top(area: Rect, rows: u16) -> (Rect, Rect) {
    let rows = rows.min(area.height);
    (Rect { height: rows, ..area }, Rect { y: area.y + rows, height: area.height - rows, ..area })
}

/// The first columns of an area, and the rest.
pub fn left(area: Rect, columns: u16) -> (Rect, Rect) {
    let columns = columns.min(area.width);
    (Rect { width: columns, ..area }, Rect { x: area.x + columns, width: area.width - columns, ..area })
}

/// Some columns of an area, as far as it has them.
pub fn columns(area: Rect, range: Range<usize>) -> Rect {
    let [start, end] = [range.start, range.end].map(|column| column.min(area.width.into()) as u16);
    left(left(area, end).0, start).1
}
