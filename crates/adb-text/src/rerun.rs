//! The commands that run a trace again.

use adb_engine::{Edit, Rerun};

use super::page::*;
use super::units::shell_word;

pub fn show(page: &mut Page, rerun: &Rerun) {
    offer(page, "To run today's code on this trace's answers:", &rerun.command);
    for fork in &rerun.forks {
        let what = match fork.edit {
            Edit::Set => "write",
            Edit::Reply => "reply",
            Edit::ToolResult => "result",
        };
        offer(page, &format!("To change the {what} of `{}` at @{}:", fork.name, fork.position), &fork.command);
    }
    if rerun.forks.is_empty() {
        page.wrap(FAINT, "To fork the run, first go to a node, a model call or a tool call.");
    }
}

fn offer(page: &mut Page, purpose: &str, command: &[String]) {
    let words = Vec::from_iter(command.iter().map(|word| shell_word(word)));
    page.wrap(FAINT, purpose).tab(2).put(STRONG, words.join(" ")).end();
}
