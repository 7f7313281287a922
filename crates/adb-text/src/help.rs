//! `help`.

use adb_engine::{CommandHelp, NameHelp};

use super::page::*;

/// Where the summaries begin.
const SUMMARY_COLUMN: usize = 26;

pub fn help(page: &mut Page, commands: &[CommandHelp], names: &[NameHelp]) {
    if let [command] = commands {
        one(page, command);
    } else {
        all(page, commands);
    }
    if !names.is_empty() {
        page.put(STRONG, "In expressions").end();
    }
    for name in names {
        page.tab(2).put(NAME, name.name).tab(11).wrap(PLAIN, name.summary);
    }
    if commands.len() > 1 {
        page.wrap(FAINT, "`help COMMAND` says more. Enter repeats the last movement or `list`.");
    }
}

fn one(page: &mut Page, command: &CommandHelp) {
    page.put(NAME, &command.usage);
    if !command.aliases.is_empty() {
        page.put(FAINT, format!("  (also {})", command.aliases.join(", ")));
    }
    let text = format!("{} {}", command.summary, command.details);
    page.end().tab(2).wrap(PLAIN, text.trim_end());
}

fn all(page: &mut Page, commands: &[CommandHelp]) {
    for topic in commands.chunk_by(|a, b| a.topic == b.topic) {
        page.put(STRONG, topic[0].topic).end();
        for command in topic {
            page.tab(2).put(NAME, command.name);
            if let Some(alias) = command.aliases.iter().min_by_key(|alias| alias.len()) {
                page.put(FAINT, format!(", {alias}"));
            }
            page.tab(SUMMARY_COLUMN).wrap(PLAIN, command.summary);
        }
    }
}
