//! The session itself.

use super::ROW;
use crate::commands::*;

pub const ROWS: &[Command] = &[
    Command {
        name: "info",
        aliases: &["i"],
        arguments: "[breakpoints | locals | args]",
        summary: "Say what the trace holds; with a word, as in gdb.",
        completion: Completion::Words(&["args", "breakpoints", "locals"]),
        run: help::info,
        ..ROW
    },
    Command {
        name: "rerun",
        aliases: &["fork"],
        summary: "Print the commands that run this trace again, or fork it here.",
        details: "It runs nothing itself. See [Re-running](rerun.md).",
        run: rerun::rerun,
        ..ROW
    },
    Command {
        name: "help",
        aliases: &["h", "?"],
        arguments: "[COMMAND]",
        summary: "List the commands, or explain one.",
        completion: Completion::Commands,
        run: help::help,
        ..ROW
    },
    Command { name: "quit", aliases: &["q", "exit"], summary: "End the session.", ..ROW },
];
