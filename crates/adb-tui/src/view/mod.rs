//! Drawing the screen.

mod canvas;
mod footer;
mod header;
pub mod layout;
mod pane;
mod theme;
pub mod timeline;

use adb_text::FAINT;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

pub use self::canvas::Canvas;
pub use self::footer::{in_words, progress};
use self::layout::Layout;
pub use self::theme::Theme;
use crate::App;
use crate::app::Focus;
use crate::keys::Action;
use crate::panes::line;
use crate::state::Tab;

/// What a click finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Tab(Tab),
    Body(Focus),
    /// With the column of the pane's text at which it begins.
    Item(Focus, usize, u16),
    Timeline,
    /// A hint.
    Action(Action),
    Finding,
}

/// Draws everything, and returns where the cursor goes if something is being typed.
pub fn draw(app: &mut App, buffer: &mut Buffer) -> Option<Position> {
    let area = buffer.area;
    let mut canvas = Canvas { buffer, theme: app.theme, targets: Vec::new() };
    let (banner, timeline) = (header::banner_rows(app, area), timeline::rows(app, area.height));
    app.layout = Layout::new(area, &app.tabs, banner, timeline);
    if !app.layout.fits() {
        let text = line(|page| _ = page.put(FAINT, "The terminal is too small. q quits."));
        (area.rows().zip(text.wrapped(area.width.into()))).for_each(|(row, line)| canvas.put(row, &line));
        app.targets.clear();
        return None;
    }
    let layout = app.layout.clone();
    if app.pager.is_some() {
        pane::pager(&mut canvas, app, layout.pager());
    } else {
        header::title(&mut canvas, app, layout.title);
        header::banner(&mut canvas, app, layout.banner);
        // From the right, as a scroll bar is drawn over its neighbour's rule.
        for (number, group) in layout.groups.iter().enumerate().rev().filter(|(_, group)| group.area != Rect::ZERO) {
            pane::group(&mut canvas, app, number, group);
        }
        timeline::draw(&mut canvas, app, layout.timeline);
        footer::status(&mut canvas, app, layout.status);
    }
    let cursor = footer::last_row(&mut canvas, app, layout.hints);
    app.targets = canvas.targets;
    cursor
}
