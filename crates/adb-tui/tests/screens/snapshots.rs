//! Whole screens. `INSTA_UPDATE=always cargo test` accepts changes.

use adb_tui::Options;
use insta::assert_snapshot;

use crate::driver::{Driver, LARGE, MEDIUM, SMALL, line};

/// One snapshot for each size, with a screen for each scene.
fn at_three_sizes(name: &str, open: impl Fn((u16, u16)) -> Driver, scenes: &[fn(&mut Driver) -> &mut Driver]) {
    for size @ (width, height) in [SMALL, MEDIUM, LARGE] {
        let mut driver = open(size);
        let screens = Vec::from_iter(scenes.iter().map(|scene| scene(&mut driver).text()));
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            assert_snapshot!(format!("{name}-{width}x{height}"), screens.join("\n\n\n"));
        });
    }
}

#[test]
fn a_session() {
    at_three_sizes(
        "session",
        Driver::desk,
        &[
            |it| it,
            |it| {
                it.command("break node approve").first(&line("logging.warning")).tab("Graph").press("m").press("hm\n+")
            },
            |it| it.press("0>").tab("Messages").tab("Diff"),
            |it| it.press("f").tab("Prompt").tab("Findings"),
            |it| it.press(">").tab("Tools").tab("Store").tab("Output"),
            |it| it.first("tools").tab("Source").tab("Breakpoints"),
            |it| it.command("why $input.messages[-1]"),
            |it| it.press("?"),
        ],
    );
}

#[test]
fn a_trace_without_lines() {
    at_three_sizes("graph-only", |size| Driver::open("format-1-graph.adb", size, Options::default()), &[|it| it]);
}
