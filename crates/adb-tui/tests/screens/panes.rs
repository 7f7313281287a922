//! Each pane shows the run as it was at the cursor.

use adb_tui::{Options, Request};
use ratatui::style::{Color, Modifier};

use crate::driver::{Driver, LARGE, MEDIUM, SMALL, line};

fn graph(driver: &mut Driver) -> &mut Driver {
    driver.tab("Graph").press("z")
}

#[test]
fn each_node_has_its_status() {
    let mut driver = Driver::desk(LARGE);
    graph(&mut driver).first("greet").shows(&["► greet", "· check_stock", "· turn_away", "· approve"]);
    driver.first("check_account").shows(&["✓ greet", "→ check_stock", "- turn_away", "· approve"]);
    driver.first("check_stock").shows(&["✓ check_account", "► check_stock", "◔ approve"]);
    driver.first("node check_stock after").shows(&["→ approve", "· answer"]);
    driver.first("approve").press("r").shows(&["‖ approve", "· answer"]);
    driver.first("tools").shows(&["► answer", "✓ approve ×2", "⊞ answer agent", "✓ think", "► tools"]);
    driver.press(">").shows(&["✓ END", "✓ think ×2", "- turn_away"]).lacks("►");
}

#[test]
fn the_edge_that_led_here_stands_out_and_a_breakpoint_shows_on_its_node() {
    let mut driver = Driver::desk(LARGE);
    let arrow_over = |driver: &Driver, node: &str| {
        let (column, row) = driver.find(node);
        let mut above = (column - 2..column + 14).map(|column| &driver.buffer[(column, row - 1)]);
        above.find(|cell| ["▼", "▽"].contains(&cell.symbol())).unwrap().clone()
    };
    graph(&mut driver).first("check_stock");
    let [here, earlier, never] = ["► check_stock", "✓ greet", "- turn_away"].map(|node| arrow_over(&driver, node));
    assert!(here.modifier.contains(Modifier::BOLD) && !earlier.modifier.contains(Modifier::BOLD));
    assert_eq!([here.symbol(), earlier.symbol(), never.symbol()], ["▼", "▼", "▽"]);
    driver.lacks("●  ►").press("b").shows(&["●  ► check_stock", "Breakpoint 1 on node check_stock"]);
}

#[test]
fn a_narrow_graph_is_a_list_until_it_is_maximised() {
    let mut driver = Driver::desk(SMALL);
    driver.first("check_stock").tab("Graph").shows(&["► check_stock ┄▹approve", "◔ approve"]);
    driver.press("z").shows(&["║  ► check_stock  ║", "⊞ answer agent"]).press("b").shows(&["on node check_stock"]);
}

#[test]
fn the_source_has_values_and_dims_what_this_call_does_not_run() {
    let mut driver = Driver::desk(LARGE);
    driver.first(&line("if visits > 10")).shows(&["if visits > 10:  ‹ visits = 1"]);
    let colour = |text| driver.cell(text).fg;
    assert_ne!(colour(r#"note = "regular""#), Color::Reset);
    assert_eq!(colour(r#"note = "new""#), Color::Reset);
    assert_ne!(colour(r#""new""#), colour("else:"));
    assert_ne!(driver.cell("if visits > 10").bg, Color::Reset);
}

#[test]
fn a_node_without_code_shows_its_input_and_output() {
    let mut driver = Driver::desk(LARGE);
    driver.first("tools").shows(&["tools · no user code", "▾ input = ", "▾ output (not until @"]);
    driver.first("node tools after").shows(&["▾ output = {'messages': [ToolMessage('2 items, in 東京'"]);
}

#[test]
fn a_tree_keeps_its_folds_and_marks_what_changed() {
    let mut driver = Driver::desk(LARGE);
    driver.first("check_stock").tab("State").press("↓→").shows(&["▾ notes", "     [0] = 'new'"]).lacks("[1] =");
    driver.press(".").shows(&["~▾ notes", "     [0] = 'new'", "+    [1] = 'account'"]).lacks("~▸ messages");
    driver.press("s").shows(&[" ▾ notes", "     [1] = 'account'"]);
}

#[test]
fn one_key_asks_for_the_last_change_and_another_why() {
    let mut driver = Driver::desk(LARGE);
    driver
        .first("approve")
        .tab("State")
        .press("↓→↓↓l")
        .shows(&["$state['notes'][1] changes here: nothing → 'account'"]);
    driver
        .shows(&[&line(r#"["account"]"#)])
        .press("(w")
        .shows(&[": why $state['notes'][1]", "to the state by check_account"]);
    driver.tab("Graph").press("w").shows(&[": why node approve"]);
}

#[test]
fn a_value_is_watched_copied_and_paged() {
    let mut driver = Driver::desk(MEDIUM);
    driver.first(&line("found['items']")).tab("Variables").press("↓→↓");
    assert_eq!(driver.press("y").request, Some(Request::Copy("東京".into())));
    assert_eq!(driver.press("v").rows()[1], "東京");
    driver.press("qW").tab("Watches").shows(&["found['city'] = '東京'"]).press("<").shows(&["the name `found` is"]);
    driver.press("d").shows(&["Nothing is watched"]);
}

#[test]
fn a_redacted_value_says_so_with_or_without_colour() {
    for has_colour in [true, false] {
        let mut driver = Driver::open("format-1-desk.adb", LARGE, Options { has_colour, ..Options::default() });
        driver.first(&line("logging.warning")).shows(&["login ≈ {"]).tab("Variables").press("↓→⇱");
        let ((_, certain), (_, redacted)) = (driver.find("'user' = 'ada'"), driver.find("'password' = '[redacted"));
        assert_eq!(
            [certain, redacted].map(|row| driver.rows()[usize::from(row)].ends_with("■ redacted")),
            [false, true]
        );
        assert_eq!(
            driver.buffer.content.iter().any(|cell| (cell.fg, cell.bg) != (Color::Reset, Color::Reset)),
            has_colour
        );
    }
}

#[test]
fn selecting_a_frame_shows_its_code_and_variables() {
    let mut driver = Driver::desk(LARGE);
    driver
        .lacks("question = ")
        .tab("Stack")
        .press("↓↓↓↓↓↓↓↓\n")
        .shows(&["desk.py · <module>", "question = 'And B-2?'"]);
}

#[test]
fn messages_are_grouped_by_turn_and_keep_their_authors_across_runs() {
    let mut driver = Driver::desk(LARGE);
    let author = |driver: &Driver, text| {
        let heading = &driver.rows()[usize::from(driver.find(text).1) - 1];
        heading.rsplit("  ").next().unwrap().trim().to_owned()
    };
    driver.press(">").tab("Messages").press("z").shows(&["── Turn 1 ── human", "── Turn 2 ── human"]);
    let authors = ["Where is A-17?", "It is in 東京.", "I cannot find it."].map(|text| author(&driver, text));
    assert_eq!(authors, ["input", "answer · step 4", "answer · step 10"]);
    driver.first("node tools after").lacks("answers call_A-17").press(".").lacks("Turn 2");
    assert_eq!(author(&driver, "2 items, in 東京"), "tools · step 2");
    // What a subgraph is given keeps the author that it has outside.
    driver.press("f");
    assert_eq!(["It is in 東京.", "And B-2?"].map(|text| author(&driver, text)), ["answer · step 4", "input"]);
}

#[test]
fn nothing_is_shown_before_it_has_happened() {
    let mut driver = Driver::desk(LARGE);
    driver.first("llm").tab("Prompt").shows(&["No reply yet"]).lacks("tokens").lacks("call_A-17");
    driver.first("tool look_up").shows(&["── Reply ── ai", "call_A-17", "100 tokens"]);
    driver
        .tab("Tools")
        .shows(&["► look_up", "tools · step 2", "1 call to come"])
        .lacks("returned ")
        .lacks("args     {'order': 'B-2");
    driver.press(">").tab("Tools").shows(&["returned ToolMessage('2 items", "raised   KeyError('B-2')", "400 tokens"]);
    driver.first("greet").tab("Store").shows(&["No store holds anything"]).tab("Output").shows(&["Nothing has been"]);
    driver.first("approve").shows(&["'profile' = {'visits': 1}", "WARNING root: checked ada"]);
    driver.tab("Diff").shows(&["Step 2  check_account, check_stock", "+ notes[2] = 'stock'"]).lacks("Step 3");
}

#[test]
fn enter_on_output_goes_to_its_printing() {
    Driver::desk(LARGE).press(">").tab("Output").press("↑↑↑\n").shows(&["output stdout", &line("print(graph.invoke")]);
}

#[test]
fn breakpoints_count_their_hits_and_mark_the_timeline() {
    let mut driver = Driver::desk(LARGE);
    let marks = |driver: &Driver| driver.rows()[usize::from(driver.find("nodes ").1) - 1].matches('●').count();
    driver.command("break node think if len($input.messages) > 1").first("think").press("c").tab("Breakpoints");
    assert_eq!(marks(driver.shows(&["1 of 3 hits"])), 3);
    assert_eq!(marks(driver.press(" ").shows(&["○ 1 on node think"])), 0);
}
