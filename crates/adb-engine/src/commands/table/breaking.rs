//! Breakpoints and watches.

use super::ROW;
use crate::commands::*;

const BY_IDS: Command = Command { arguments: "[ID...]", completion: Completion::Breakpoints, ..ROW };

pub const ROWS: &[Command] = &[
    Command {
        name: "break",
        aliases: &["b"],
        arguments: "[FILE:]LINE | KIND [NAME] [hit N] [log \"TEXT\"] [if EXPR]",
        summary: "Break on a line, node, tool, llm, state key, change, transition or exception.",
        details: "The kinds are `node NAME` (then `before`, `after` or `error`), `tool NAME`, `llm`, `state KEY`, \
                  `change EXPR`, `transition` and `exception TYPE`; without its name, a kind means any. FILE is any \
                  unambiguous end of a path, and by default the current file. `hit N` keeps only the Nth hit of the \
                  whole run whose condition held, and `hit N+` the later ones too. `log \"n is {n}\"` prints a \
                  message and does not stop. A hit at which the condition fails does not stop, and the movement says \
                  so. Example: `break tool search if $args['page'] > 3`.",
        completion: Completion::Breakpoint,
        run: breakpoints::set,
        ..ROW
    },
    Command {
        name: "breakpoints",
        summary: "List the breakpoints.",
        details: "Those with ids below zero are the program's own calls of `breakpoint()` and `adb.set_trace()`.",
        run: breakpoints::list,
        ..ROW
    },
    Command {
        name: "hits",
        arguments: "ID [EXPR]",
        summary: "List every hit of a breakpoint, with values.",
        details: "It shows the breakpoint's message and EXPR. Without either it shows what says most there, such as \
                  the variables that the line names or a tool's arguments. It does not move.",
        completion: Completion::BreakpointAndExpression,
        run: breakpoints::hits,
        ..ROW
    },
    Command {
        name: "edit",
        arguments: "ID... | all [hit [N]] [log [\"TEXT\"]] [if [EXPR]]",
        summary: "Change the hit count, message or condition of breakpoints.",
        details: "A word without its value clears that option: `edit 1 hit if n > 2` drops the hit count and sets \
                  the condition.",
        completion: Completion::Edit,
        run: breakpoints::edit,
        ..ROW
    },
    Command {
        name: "condition",
        arguments: "ID [EXPR]",
        summary: "Set or clear a breakpoint's condition.",
        completion: Completion::BreakpointAndExpression,
        run: breakpoints::condition,
        ..ROW
    },
    Command {
        name: "disable",
        summary: "Switch off some breakpoints, or all.",
        run: |session, ids| breakpoints::enable(session, ids, false),
        ..BY_IDS
    },
    Command {
        name: "enable",
        summary: "Switch on some breakpoints, or all.",
        run: |session, ids| breakpoints::enable(session, ids, true),
        ..BY_IDS
    },
    Command {
        name: "delete",
        aliases: &["del", "clear", "cl"],
        summary: "Delete some breakpoints, or all.",
        run: breakpoints::delete,
        ..BY_IDS
    },
    Command {
        name: "watch",
        aliases: &["display"],
        arguments: "[EXPR]",
        summary: "Show an expression at each stop, and flag its changes.",
        details: "A watch stops nothing. Without an expression, it lists the watches.",
        completion: Completion::Expression,
        run: watches::watch,
        ..ROW
    },
    Command {
        name: "unwatch",
        aliases: &["undisplay"],
        arguments: "[ID... | EXPR]",
        summary: "End some watches, or all.",
        completion: Completion::Watches,
        run: watches::unwatch,
        ..ROW
    },
];
