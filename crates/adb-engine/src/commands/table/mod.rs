//! Every command. Parsing, help, completion and `docs/commands.md` all come from here.

mod breaking;
mod code;
mod findings;
mod graph;
mod live;
mod moving;
mod origins;
mod session;

use super::{Command, Completion, Repeat};
use crate::Reply;

/// The commands under their headings.
pub static TOPICS: [(&str, &[Command]); 8] = [
    ("What looks wrong", findings::ROWS),
    ("Moving", moving::ROWS),
    ("Breakpoints and watches", breaking::ROWS),
    ("Code and variables", code::ROWS),
    ("The graph", graph::ROWS),
    ("Origins", origins::ROWS),
    ("A running program", live::ROWS),
    ("The session", session::ROWS),
];

/// What a row leaves unsaid. Only `quit` keeps this handler.
const ROW: Command = Command {
    name: "",
    aliases: &[],
    arguments: "",
    summary: "",
    details: "",
    keeps_spaces: false,
    repeat: Repeat::Unchanged,
    completion: Completion::Nothing,
    run: |_, _| Ok(Reply::Quit {}),
};
