//! A group of tabs, with the pane that is in front.

use adb_text::{FAINT, Line, Page, STRONG, WARNING};
use anstyle::{AnsiColor, Style};
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::layout::{Group, columns, left, text_area, top};
use super::{Canvas, Target};
use crate::App;
use crate::app::Focus;
use crate::panes::{Item, Listing, line};
use crate::state::Tab;

pub const ACCENT: Style = AnsiColor::Blue.on_default();

pub fn group(canvas: &mut Canvas<'_>, app: &mut App, number: usize, group: &Group) {
    let (front, (header, below)) = (app.tabs.front(group.tabs), top(group.area, 1));
    let has_focus = front == app.tabs.focus;
    canvas.fill(header, if has_focus { "━" } else { "─" }, if has_focus { ACCENT } else { FAINT });
    if group.area.x > 0 {
        canvas.fill(left(below, 1).0, "│", FAINT);
        canvas.sign(header.x, header.y, if header.y == app.layout.banner.bottom() { "┬" } else { "├" }, FAINT);
    }
    body(canvas, app, Focus::Tab(front), group.area);
    let Listing { title, doubt, .. } = &app.pane(Focus::Tab(front)).0.listing;
    let row = canvas.put_right(left(header, 1).1, &tag(doubt));
    let rest = tabs(canvas, row, number, group.tabs, front, has_focus);
    // The end of a title says most, so its first parts give way.
    let ends = title.match_indices(['·', '›']).map(|(start, sign)| title[start + sign.len()..].trim_start());
    let fitting = [&**title].into_iter().chain(ends).find(|end| end.width() + 3 <= rest.width.into());
    if let Some(title) = fitting.filter(|title| !title.is_empty()) {
        canvas.put_right(left(rest, rest.width - 1).0, &line(|page| _ = page.put(FAINT, format!(" {title} "))));
    }
}

pub fn pager(canvas: &mut Canvas<'_>, app: &mut App, area: Rect) {
    body(canvas, app, Focus::Pager, area);
    let (header, Listing { title, doubt, .. }) = (top(area, 1).0, &app.pane(Focus::Pager).0.listing);
    canvas.fill(header, "━", ACCENT);
    let row = canvas.put_right(left(header, 1).1, &tag(doubt));
    canvas.put(row, &line(|page| _ = page.put(STRONG, format!(" {title} "))));
}

fn tag(doubt: &str) -> Line {
    line(|page| _ = page.put(WARNING.bold(), if doubt.is_empty() { String::new() } else { format!(" {doubt} ") }))
}

/// Draws as many names as fit around the one in front, and returns the rest of the row.
fn tabs(canvas: &mut Canvas<'_>, row: Rect, number: usize, tabs: &[Tab], front: Tab, has_focus: bool) -> Rect {
    let width = |tabs: &[Tab], gap: usize| 3 + tabs.iter().map(|tab| tab.name().len() + gap).sum::<usize>();
    let gap = if width(tabs, 2) + 16 <= row.width.into() { 2 } else { 1 };
    let (mut first, mut end) = (0, tabs.len());
    while width(&tabs[first..end], gap) + usize::from(end - first < tabs.len()) * 2 - 1 > row.width.into()
        && end - first > 1
    {
        if tabs[end - 1] == front { first += 1 } else { end -= 1 }
    }
    let mut page = Page::new(false, None);
    page.put(FAINT, format!("{} {}", number + 1, if first > 0 { "‹ " } else { "" }));
    for &tab in &tabs[first..end] {
        let style = if has_focus { ACCENT.bold().underline() } else { STRONG.underline() };
        canvas.targets.push((left(left(row, page.column() as u16).1, tab.name().len() as u16).0, Target::Tab(tab)));
        page.put(if tab == front { style } else { FAINT }, tab.name());
        page.put(FAINT, if Some(&tab) == tabs[..end].last() { " " } else { ["·", "  "][gap - 1] });
    }
    let used = page.put(FAINT, if end < tabs.len() { "›" } else { "" }).column() as u16;
    page.into_lines().iter().for_each(|line| canvas.put(row, line));
    left(row, used).1
}

/// Draws a pane's items.
fn body(canvas: &mut Canvas<'_>, app: &mut App, focus: Focus, area: Rect) {
    let (text, shows_selection) = (text_area(area), app.shows_selection(focus));
    let (pane, context) = app.pane(focus);
    canvas.targets.push((area, Target::Body(focus)));
    let (shown, mut rest) = (pane.arrange(context), text);
    if shown.is_empty() {
        let lines = line(|page| _ = page.tab(1).put(FAINT, &pane.listing.absence)).wrapped(context.width);
        text.rows().zip(lines).for_each(|(row, line)| canvas.put(row, &line));
    }
    for &(index, rows) in &shown {
        let (column, subject) = (pane.column, (shows_selection && index == pane.selected).then_some(pane.subject));
        let area;
        (area, rest) = top(rest, rows as u16);
        item(canvas, area, pane.item(context, index), column, subject);
        canvas.targets.push((area, Target::Item(focus, index, area.x)));
    }
    if shown.len() < pane.listing.count {
        let (height, count) = (usize::from(text.height), pane.listing.count);
        let length = (height * shown.len() / count).max(1);
        let start =
            (height.saturating_sub(length) * pane.top).div_ceil(count - shown.len()).min(height.saturating_sub(length));
        // It lies on the rule of the pane to the right, where there is one, and leaves that pane's corner alone.
        let x = area.right().min(canvas.buffer.area.right() - 1);
        for y in (text.y + start as u16..text.bottom()).take(length) {
            if [" ", "│"].contains(&canvas.buffer[(x, y)].symbol()) {
                canvas.sign(x, y, "┃", FAINT);
            }
        }
    }
}

/// `selected` is the index of the subject to highlight.
fn item(canvas: &mut Canvas<'_>, area: Rect, item: &Item, column: usize, selected: Option<usize>) {
    for (index, (row, line)) in area.rows().zip(&item.lines).enumerate() {
        let room = if index == 0 { canvas.put_right(row, &item.aside) } else { row };
        canvas.put_scrolled(room, line, item.gutter, column);
        if index + 1 == usize::from(area.height) && index + 1 < item.lines.len() && line.width() + 2 < room.width.into()
        {
            canvas.sign(room.x + line.width() as u16 + 1, room.y, "…", FAINT);
        }
    }
    let (first, theme) = (top(area, 1).0, canvas.theme);
    let (gutter, text) = left(first, item.gutter as u16);
    if item.is_current {
        canvas.band(text, theme.current());
    }
    let Some(subject) = selected else { return };
    let band = match item.subjects.get(subject).and_then(|subject| subject.columns.clone()) {
        Some(range) => columns(first, range.start.saturating_sub(column)..range.end.saturating_sub(column)),
        // The code keeps its colours, and a breakpoint its own.
        None if item.gutter > 0 => left(gutter, 1).1,
        None => first,
    };
    canvas.band(band, theme.selected());
}
