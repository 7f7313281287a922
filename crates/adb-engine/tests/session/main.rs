//! Sessions over traces that are written here, without Python.
#![cfg(test)]

mod breakpoints;
mod doubts;
mod hostile;
mod laws;
mod program;
mod script;

use std::path::Path;

#[test]
fn the_command_reference_is_current() {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/commands.md");
    if std::env::var_os("ADB_BLESS").is_some() {
        std::fs::write(&page, adb_engine::reference()).unwrap();
    }
    let written = std::fs::read_to_string(page).unwrap().replace("\r\n", "\n");
    assert!(written == adb_engine::reference(), "run: ADB_BLESS=1 cargo test -p adb-engine");
}
