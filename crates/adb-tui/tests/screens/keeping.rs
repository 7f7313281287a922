//! What was set comes back.

use std::fs;
use std::path::{Path, PathBuf};

use adb_tui::Options;

use crate::driver::{Driver, LARGE, line};

fn open(folder: &Path) -> Driver {
    Driver::open("format-1-desk.adb", LARGE, Options { state_folder: Some(folder.into()), ..Options::default() })
}

fn saved(folder: &Path) -> PathBuf {
    let mut files = fs::read_dir(folder.join("traces")).unwrap().map(|file| file.unwrap().path());
    files.find(|file| file.extension().is_some()).unwrap()
}

#[test]
fn every_kind_of_breakpoint_comes_back_with_watches_and_bookmarks() {
    let folder = tempfile::tempdir().unwrap();
    let mut driver = open(folder.path());
    let on_a_line = format!(r#"{} hit 2 log "said \"{{ORDERS["A-17"]}}\" if so" if order != 'x'"#, line("found = "));
    for place in [
        &on_a_line,
        "node",
        "node think error",
        "tool look_up",
        "llm",
        "state notes",
        "transition",
        "exception KeyError",
    ] {
        driver.command(&format!("break {place}"));
    }
    driver.command("disable 3").command("watch order * 2").press("mseen in 東京\n");
    let listing = |driver: &mut Driver| driver.tab("Watches").tab("Breakpoints").text();
    let before = listing(&mut driver);
    let mut driver = open(folder.path());
    assert_eq!(listing(&mut driver), before);
    driver.shows(&["○ 3 on node think error", "● 8 on exception", "order * 2 = 'B-2B-2'", "◆ @", "seen in 東京"]);

    driver.command("delete").command("unwatch").tab("Breakpoints").press("d");
    open(folder.path()).tab("Watches").tab("Breakpoints").shows(&["Nothing is watched", "b sets a breakpoint"]);
}

#[test]
fn two_windows_lose_nothing_to_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let (mut one, mut other) = (open(folder.path()), open(folder.path()));
    one.command("break llm").command("break transition").press("mfirst\n");
    other.command("break tool").command("watch 1 + 1");
    one.command("delete 2");
    let mut again = open(folder.path());
    again.tab("Watches").tab("Breakpoints").shows(&["any llm", "any tool", "first", "1 + 1 = 2"]).lacks("transition");
}

#[test]
fn another_recording_has_its_own() {
    let folder = tempfile::tempdir().unwrap();
    open(folder.path()).command("break llm");
    let options = Options { state_folder: Some(folder.path().into()), ..Options::default() };
    Driver::open("format-1-graph.adb", LARGE, options).tab("Breakpoints").shows(&["b sets a breakpoint"]);
}

#[test]
fn what_cannot_come_back_is_named_and_not_lost() {
    let folder = tempfile::tempdir().unwrap();
    open(folder.path()).command("break llm");
    let file = saved(folder.path());
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("llm", "node gone")).unwrap();
    open(folder.path()).shows(&["`break node gone` did not come back"]).command("break tool");
    assert!(fs::read_to_string(&file).unwrap().contains("node gone"));

    fs::write(&file, "{ half").unwrap();
    open(folder.path()).shows(&["its file is damaged"]).command("break tool");
    assert_eq!(fs::read_to_string(file.with_extension("damaged")).unwrap(), "{ half");
}

#[test]
fn a_folder_that_cannot_be_written_costs_only_the_saving() {
    let file = tempfile::NamedTempFile::new().unwrap();
    open(file.path()).command("break llm").shows(&["will not come back"]).press("c").shows(&["Breakpoint 1."]);
}
