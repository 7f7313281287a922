//! Breakpoints and watches.

use super::ROW;
use crate::commands::*;

pub const ROWS: &[Command] = &[
    Command {
        name: "break",
        aliases: &["b"],
        arguments: "[FILE:]LINE [hit N] [if EXPR]",
        summary: "Set a breakpoint.",
        details: "FILE is any unambiguous end of a path, and by default the current file. `hit N` \
                  stops only at the Nth hit of the whole run whose condition held, from whichever \
                  side it is reached. A hit at which the condition fails does not stop; the \
                  movement reports those hits, and the ones that read an uncertain value. Example: \
                  `break agent.py:42 if len(state['messages']) > 3`.",
        completion: Completion::Location,
        run: breakpoints::set,
        ..ROW
    },
    Command { name: "breakpoints", summary: "List the breakpoints.", run: breakpoints::list, ..ROW },
    Command {
        name: "delete",
        aliases: &["del", "clear", "cl"],
        arguments: "[ID...]",
        summary: "Delete some breakpoints, or all.",
        run: breakpoints::delete,
        ..ROW
    },
];
