//! No keys, clicks or sizes break it.

use adb_trace::is_hidden;
use adb_tui::Options;
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::driver::{Driver, LARGE, SMALL};

fn events() -> impl Strategy<Value = Event> {
    use KeyCode::*;
    let letters =
        prop::sample::select(Vec::from_iter("nNsSrRcCuU.,fF'<>()bBlwWvyd ][123456z+-0*mq/:".chars())).prop_map(Char);
    let named = prop::sample::select(vec![Enter, Esc, Tab, Up, Down, Left, Right, Home, End, PageUp, PageDown]);
    let (left, wheel) = (MouseButton::Left, [MouseEventKind::ScrollUp, MouseEventKind::ScrollDown]);
    let kinds = prop::sample::select([[MouseEventKind::Down(left), MouseEventKind::Drag(left)], wheel].concat());
    let mouse = |(kind, column, row)| Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE });
    prop_oneof![
        12 => prop_oneof![letters, named].prop_map(|code| Event::Key(KeyEvent::from(code))),
        3 => (kinds, 0..130_u16, 0..40_u16).prop_map(mouse),
        1 => (0..170_u16, 0..45_u16).prop_map(|(width, height)| Event::Resize(width, height)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn anything_may_be_pressed(
        trace in prop::sample::select(vec!["desk", "graph", "agent", "kinds", "heap"]),
        events in prop::collection::vec(events(), 120),
    ) {
        let mut driver = Driver::open(&format!("format-1-{trace}.adb"), SMALL, Options::default());
        for event in events {
            match event {
                Event::Resize(width, height) => driver.resize((width, height)),
                event => driver.send(&event),
            };
            prop_assert!(!driver.text().contains(is_hidden));
        }
    }
}

#[test]
fn every_key_may_be_pressed_in_an_empty_pane() {
    let mut driver = Driver::open("format-1-heap.adb", SMALL, Options::default());
    for tabs in ["1]", "1]", "2]", "]", "]", "3]", "]", "]", "]", "]", "]", "]", "]", "]"] {
        driver.press(tabs).press("↓↑→←⇱ dy");
    }
    driver.tab("Graph").press("↓↑").shows(&["No graph ran"]);
}

#[test]
fn a_resize_keeps_the_tabs_and_the_current_line() {
    let mut driver = Driver::desk(LARGE);
    let texts = ["'profile' = ", "►27     found = ORDERS"];
    driver.tab("Store").resize(SMALL).shows(&texts).resize((30, 8)).shows(&["too small"]).resize(LARGE).shows(&texts);
}

#[test]
fn the_docs_list_every_key() {
    let (page, keys) = (include_str!("../../../../docs/tui.md"), adb_tui::reference());
    assert!(page.contains(&keys), "docs/tui.md should have these tables:\n\n{keys}");
}
