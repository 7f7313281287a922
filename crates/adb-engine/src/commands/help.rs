//! `help`, `info` and the command reference.

use super::table::TOPICS;
use super::{Command, breakpoints, variables, without_slash};
use crate::scope::GRAPH_NAMES;
use crate::{CommandHelp, Error, NameHelp, Reply, Result, Session};

pub fn help(_: &mut Session, name: &str) -> Result<Reply> {
    let wanted = (!name.is_empty()).then(|| Command::named(without_slash(name))).transpose()?;
    let commands = rows().filter(|row| wanted.is_none_or(|command| command.name == row.name));
    let names = GRAPH_NAMES.iter().filter(|_| wanted.is_none_or(|command| command.name == "print"));
    Ok(Reply::Help {
        commands: commands.collect(),
        names: names.map(|&(name, summary)| NameHelp { name, summary }).collect(),
    })
}

pub fn info(session: &mut Session, word: &str) -> Result<Reply> {
    match word {
        "" => {
            session.timeline.trace.verify()?;
            Ok(Reply::Info(session.info().into()))
        }
        "locals" => variables::locals(session, ""),
        "args" => variables::parameters(session, ""),
        _ if "breakpoints".starts_with(word) => breakpoints::list(session, ""),
        _ => Err(Error::usage(format!("unexpected `{word}`"))),
    }
}

/// The text of `docs/commands.md`.
pub fn reference() -> String {
    let mut page = String::from(include_str!("reference/introduction.md"));
    for (topic, _) in TOPICS {
        page += &format!("\n## {topic}\n\n| Command | Also | What it does |\n|---|---|---|\n");
        for row in rows().filter(|row| row.topic == topic) {
            let aliases: Vec<_> = row.aliases.iter().map(|alias| format!("`{alias}`")).collect();
            let (usage, aliases) = (row.usage.replace('|', "\\|"), aliases.join(", "));
            let text = format!("{} {}", row.summary, row.details);
            page += &format!("| `{usage}` | {aliases} | {} |\n", text.trim_end());
        }
    }
    page += "\n## The graph in expressions\n\n| Name | Value |\n|---|---|\n";
    for (name, summary) in GRAPH_NAMES {
        page += &format!("| `{name}` | {summary} |\n");
    }
    page + "\n" + include_str!("reference/scripting.md")
}

fn rows() -> impl Iterator<Item = CommandHelp> {
    TOPICS.iter().flat_map(|&(topic, commands)| {
        commands.iter().map(move |command| CommandHelp {
            name: command.name,
            aliases: command.aliases,
            topic,
            usage: command.usage(),
            summary: command.summary,
            details: command.details,
        })
    })
}
