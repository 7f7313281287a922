//! Keys and the mouse go where the commands do.

use adb_tui::{Options, Request};
use crossterm::event::{KeyCode, KeyModifiers, MouseButton, MouseEventKind};

use crate::driver::{Driver, LARGE, MEDIUM, SMALL, line};

#[test]
fn it_opens_at_the_first_problem_unless_it_is_given_a_position() {
    Driver::desk(SMALL).shows(&["swallowed-error here", "raises · desk.py"]);
    assert_eq!(Driver::open("format-1-desk.adb", SMALL, Options { at: Some(7), ..Options::default() }).position(), 7);
}

#[test]
fn each_key_is_its_command() {
    use KeyCode::{Char, F};
    let (plain, shift) = (KeyModifiers::NONE, KeyModifiers::SHIFT);
    let mut driver = Driver::desk(SMALL);
    let start = driver.command("break llm").first(&line("model.invoke")).position();
    for (modifiers, key, command) in [
        (plain, Char('n'), "next"),
        (shift, Char('N'), "reverse-next"),
        (plain, Char('s'), "step"),
        (plain, Char('S'), "reverse-step"),
        (plain, Char('r'), "finish"),
        (plain, Char('R'), "reverse-finish"),
        (plain, Char('c'), "continue"),
        (plain, Char('C'), "reverse-continue"),
        (plain, Char('.'), "next-node"),
        (plain, Char(','), "reverse-next-node"),
        (plain, F(5), "continue"),
        (plain, F(10), "next"),
        (plain, F(11), "step"),
        (shift, F(11), "finish"),
    ] {
        let by_key = driver.command(&format!("goto {start}")).chord(modifiers, key).position();
        assert_eq!(by_key, driver.command(&format!("goto {start}")).command(command).position(), "{key}");
        assert_ne!(by_key, start, "{key}");
    }
}

#[test]
fn it_runs_to_the_selected_line_or_node_and_never_off_the_trace() {
    let mut driver = Driver::desk(LARGE);
    driver.first(&line("visits = len")).press("↓↓↓↓↓").chord(KeyModifiers::CONTROL, KeyCode::F(10));
    driver.shows(&[&format!("greet · step 1 · {}", line(r#"note = "new""#))]);
    let position = driver.press("↑↑u").shows(&["never ran"]).position();
    assert_eq!(driver.press("↓↓U").shows(&["does not run before"]).position(), position);
    driver.tab("Graph").press("↓↓u").shows(&["approve · step 3 · starts"]);
}

#[test]
fn jumps_are_undone_and_redone_and_steps_are_not_jumps() {
    let mut driver = Driver::desk(SMALL);
    let (problem, node) = (driver.position(), driver.press(",").position());
    let stepped = driver.press("ss").position();
    assert_eq!(driver.press("<(").position(), stepped);
    assert_eq!(driver.press("(").position(), problem);
    assert_eq!(driver.press("(").shows(&["no jump to undo"]).press("))").position(), 0);
    assert_ne!(node, stepped);
}

#[test]
fn stopping_on_a_line_brings_source_and_variables_forward() {
    let mut driver = Driver::desk(MEDIUM);
    driver.first("greet").tab("Messages").tab("State").lacks("def greet").press(".,").lacks("def greet");
    driver.press("s").shows(&["def greet", "▸ state = {"]);
    // From line to line, the values that the user chose to follow stay.
    driver.tab("State").tab("Tools").press("n").shows(&["def greet", "notes = []"]).lacks("▸ state = {");
}

#[test]
fn the_timeline_is_clicked_dragged_and_zoomed() {
    let mut driver = Driver::desk(LARGE);
    let (problem, (column, row)) = (driver.position(), driver.find("‖app"));
    driver.click((column + 2, row)).shows(&["% │ approve · step 3"]);
    driver.mouse(MouseEventKind::Drag(MouseButton::Left), (199, 3)).shows(&["100% │ the end"]);
    assert_eq!(driver.mouse(MouseEventKind::Drag(MouseButton::Left), (0, 3)).position(), 0);
    assert_eq!(driver.mouse(MouseEventKind::Up(MouseButton::Left), (0, 3)).press("(").position(), problem);
    driver.press("++").shows(&["×4"]).lacks("▏greet").mouse(MouseEventKind::ScrollDown, (150, row)).lacks("×4");
    driver.press("0").shows(&["▏greet"]);
}

#[test]
fn a_click_in_the_gutter_sets_a_breakpoint_and_a_double_click_goes_to_a_row() {
    let mut driver = Driver::desk(LARGE);
    let (column, row) = driver.find("    found = ORDERS");
    driver.click((column - 2, row)).shows(&["●►", "the line ran 2 times"]);
    driver.chord(KeyModifiers::NONE, KeyCode::F(9)).lacks("●►");
    let place = driver.tab("Run").press("⇱").find("check_stock");
    driver.click(place).lacks("│ check_stock").click(place).shows(&["% │ check_stock · step 2 · starts"]);
}

#[test]
fn a_search_goes_from_match_to_match() {
    let mut driver = Driver::desk(SMALL);
    let first = driver.press("/B-2\n").shows(&["Match 1 of"]).position();
    assert!(driver.press("*").shows(&["Match 2 of"]).position() > first);
    assert_eq!(driver.press("#").position(), first);
    driver.press("/nowhere\n").shows(&["`nowhere` is in no recorded text"]);
    driver.tab("Source").chord(KeyModifiers::CONTROL, KeyCode::Char('f')).press("def triage\n").shows(&["def triage"]);
}

#[test]
fn the_console_completes_recalls_and_leads_to_positions() {
    let mut driver = Driver::desk(MEDIUM);
    driver.press(":p ord⇥ * 2\n").shows(&["'B-2B-2'"]).press(":↑").shows(&[": p order * 2"]).press("⎋");
    driver.command("tools").press("↓\n").shows(&["calls the tool look_up"]);
    assert_eq!(driver.command("quit").request, Some(Request::Quit));
}
