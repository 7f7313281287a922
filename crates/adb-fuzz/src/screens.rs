//! Looking at every pane of the full screen.

use adb_engine::Session;
use adb_engine::diff::Comparison;
use adb_trace::is_hidden;
use adb_tui::{App, Interface, Options, SideBySide};
use crossterm::event::{Event, KeyCode};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

/// On this screen `]` goes through three groups of two, four and ten tabs.
const SCREEN: Rect = Rect::new(0, 0, 80, 24);
const TOUR: &str = "]]]]1]]3 j ] j ]]]]]]]]v";

/// Opens a session so many 255ths of the way through its trace.
pub fn every_pane(session: Session, place: u8) {
    let at = Some(session.info().end * u64::from(place) / 255);
    let mut app = App::open(session, Options { at, ..Options::default() }, SCREEN, |_| {});
    press(&mut app, TOUR);
}

/// Steps through both runs, and from difference to difference.
pub fn side_by_side(comparison: Comparison) {
    press(&mut SideBySide::open(comparison, true), "vdsnddvDNR");
}

fn press(screen: &mut impl Interface, keys: &str) {
    for key in keys.chars() {
        screen.handle(&Event::Key(KeyCode::Char(key).into()));
        let mut frame = Buffer::empty(SCREEN);
        screen.draw(&mut frame);
        assert!(!frame.content.iter().any(|cell| cell.symbol().contains(is_hidden)));
        if screen.has_work() {
            screen.work();
        }
    }
}
