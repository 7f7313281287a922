//! The stack, the source and variables.

use super::ROW;
use crate::commands::*;

pub const ROWS: &[Command] = &[
    Command {
        name: "where",
        aliases: &["w", "backtrace", "bt"],
        summary: "Show the stack of frames, calls, tasks and runs.",
        run: stack::show,
        ..ROW
    },
    Command {
        name: "up",
        aliases: &["u"],
        arguments: "[COUNT]",
        summary: "Select the calling frame.",
        details: "Names, `list`, `next` and `finish` follow the selection, and so do the `$` names: \
                  above a subgraph, `$state` is the outer graph's.",
        run: stack::up,
        ..ROW
    },
    Command {
        name: "down",
        aliases: &["d"],
        arguments: "[COUNT]",
        summary: "Select the called frame.",
        run: stack::down,
        ..ROW
    },
    Command {
        name: "frame",
        aliases: &["f"],
        arguments: "[N]",
        summary: "Select a level by its number in `where`, or show the selected one.",
        run: stack::select,
        ..ROW
    },
    Command {
        name: "list",
        aliases: &["l"],
        arguments: "[. | FILE | [FILE:]LINE[,LAST]]",
        summary: "Show the source, with how often each line ran.",
        details: "Without an argument it begins around the current line and then goes on. `list .` \
                  returns to the current line.",
        repeat: Repeat::Name,
        completion: Completion::Location,
        run: listing::list,
        ..ROW
    },
    Command {
        name: "print",
        aliases: &["p", "pp"],
        arguments: "EXPR",
        summary: "Show the whole value of a Python expression.",
        details: "Names resolve as in Python. At an event they are the nearest frame's, and at the \
                  end they are the script's globals. No code of the program is run.",
        completion: Completion::Expression,
        run: variables::print,
        ..ROW
    },
    Command { name: "locals", summary: "Show the selected frame's variables.", run: variables::locals, ..ROW },
    Command {
        name: "args",
        aliases: &["a"],
        summary: "Show the selected frame's parameters.",
        run: variables::parameters,
        ..ROW
    },
    Command {
        name: "globals",
        summary: "Show the globals of the selected frame's module.",
        run: variables::globals,
        ..ROW
    },
    Command { name: "output", summary: "Show what was printed and logged up to here.", run: output::output, ..ROW },
];
