//! Commands: one [`table`], and a handler for each row, by topic.

mod breakpoints;
mod complete;
mod course;
mod drawing;
mod find;
mod findings;
mod help;
mod history;
mod listing;
mod live;
mod messages;
mod movement;
mod node;
mod output;
mod prompt;
mod rerun;
mod runs;
mod scheduling;
mod stack;
mod state;
mod table;
mod tasks;
mod variables;
mod watches;

use std::num::NonZeroUsize;

pub use self::complete::{Completions, complete};
pub use self::course::{Course, Taking};
pub use self::help::reference;
pub use self::history::{Trail, change_positions};
pub use self::messages::in_the_state as messages_in_the_state;
pub use self::output::row as output_row;
pub use self::prompt::{bound_tools, model_parameters, streamed, streamed_text, whole_message};
pub use self::rerun::as_argument;
pub use self::runs::numbered_runs;
pub use self::stack::{levels, levels_from};
pub(crate) use self::state::appended;
pub use self::tasks::{Lineage, lineage, tool_row};
use crate::suggest::nearest_or;
use crate::{Error, Reply, Result, Session};

/// Runs a command, given the text after its name.
type Handler = fn(&mut Session, &str) -> Result<Reply>;

/// One row of the table.
struct Command {
    name: &'static str,
    aliases: &'static [&'static str],
    /// How its arguments are written. A command without any is refused some.
    arguments: &'static str,
    summary: &'static str,
    details: &'static str,
    /// Whether the spaces around its argument belong to that, but for the one after its name.
    keeps_spaces: bool,
    repeat: Repeat,
    completion: Completion,
    run: Handler,
}

/// What Enter does after a command.
#[derive(Clone, Copy)]
enum Repeat {
    /// What it did before the command.
    Unchanged,
    /// The same again.
    Whole,
    /// The command without its arguments.
    Name,
}

/// What a command's arguments are completed from.
#[derive(Clone, Copy)]
enum Completion {
    Nothing,
    Commands,
    Expression,
    Location,
    Breakpoint,
    Goal,
    Breakpoints,
    BreakpointAndExpression,
    Edit,
    Watches,
    Names(adb_trace::SpanKind),
    Words(&'static [&'static str]),
}

impl Command {
    fn all() -> impl Iterator<Item = &'static Self> {
        table::TOPICS.iter().flat_map(|(_, commands)| *commands)
    }

    fn named(name: &str) -> Result<&'static Self> {
        let found = Self::all().find(|row| row.name == name || row.aliases.contains(&name));
        found.ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|command| command.name).collect();
            let remedy = "`help` lists them, and `print` shows a value";
            Error::NotFound(format!("`{name}` is not a command; {}", nearest_or(name, &names, remedy)))
        })
    }

    fn usage(&self) -> String {
        format!("{} {}", self.name, self.arguments).trim_end().into()
    }
}

/// Whether a line begins with the name of a command.
pub fn is_command(line: &str) -> bool {
    Command::named(split(line).0).is_ok()
}

/// A position as people write it: `120` or `@120`.
pub fn parse_position(text: &str) -> Option<adb_trace::Position> {
    text.strip_prefix('@').unwrap_or(text).parse().ok()
}

pub fn execute(session: &mut Session, line: &str) -> Result<Reply> {
    let (name, arguments) = split(line);
    let command = Command::named(name)?;
    let after_name = line.split_once(name).map_or("", |(_, rest)| rest.strip_prefix([' ', '\t']).unwrap_or(rest));
    let arguments = if command.keeps_spaces { after_name } else { arguments };
    let outcome = match command.arguments.is_empty() && !arguments.is_empty() {
        true => Err(Error::usage(format!("unexpected `{arguments}`"))),
        false => (command.run)(session, arguments),
    };
    let reply = outcome.map_err(|error| match error {
        Error::Usage { problem, .. } => Error::Usage { problem, usage: command.usage() },
        error => error,
    })?;
    match command.repeat {
        Repeat::Unchanged => {}
        Repeat::Whole => session.repetition = Some(line.into()),
        Repeat::Name => session.repetition = Some(command.name.into()),
    }
    Ok(reply)
}

/// A command's name, without any `/` before it, and the rest. No space is needed before punctuation, as in `print(x)`.
fn split(line: &str) -> (&str, &str) {
    let line = without_slash(line.trim());
    let is_in_name = |letter: char| letter.is_alphanumeric() || "-_?".contains(letter);
    let end = match line.find(|letter| !is_in_name(letter)) {
        Some(0) => line.find(char::is_whitespace),
        end => end,
    };
    let (name, rest) = line.split_at(end.unwrap_or(line.len()));
    (name, rest.trim_start())
}

/// People who are used to chat tools begin a command with one.
fn without_slash(line: &str) -> &str {
    line.strip_prefix('/').unwrap_or(line)
}

/// An optional count, which is 1 by default.
fn count(text: &str) -> Result<usize> {
    if text.is_empty() {
        return Ok(1);
    }
    let count = text.parse().map(NonZeroUsize::get);
    count.map_err(|_| Error::usage(format!("`{text}` is not a number from 1 up")))
}

/// The item that a number from 1 stands for, in the list that the command `listing` shows.
fn numbered<'a, T>(items: &'a [T], text: &str, listing: &str) -> Result<&'a T> {
    let index = text.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    index.and_then(|index| items.get(index)).ok_or_else(|| match items.len() {
        0 => Error::NotFound(format!("this trace has no {listing}, as no graph ran; try `step`")),
        last => Error::usage(format!("give a number from 1 to {last}, as `{listing}` lists them")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_a_space_or_at_punctuation() {
        assert_eq!(split("  reverse-step\t 3 "), ("reverse-step", "3"));
        assert_eq!(split("print(x)"), ("print", "(x)"));
        assert_eq!(split("p$state"), ("p", "$state"));
        assert_eq!(split("$state x"), ("$state", "x"));
        assert_eq!(split("/b /app/a.py:3"), ("b", "/app/a.py:3"));
        assert_eq!(split(""), ("", ""));
    }

    #[test]
    fn no_two_commands_share_a_name() {
        for command in Command::all() {
            for name in command.aliases.iter().chain([&command.name]) {
                assert!(std::ptr::eq(Command::named(name).unwrap(), command), "{name}");
            }
        }
    }
}
