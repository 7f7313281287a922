//! A running program.

use super::ROW;
use crate::commands::*;

pub const ROWS: &[Command] = &[
    Command {
        name: "pause",
        aliases: &["interrupt"],
        summary: "Stop the program where it is.",
        details: "At the prompt, Ctrl-C does the same. See [Live debugging](live.md).",
        run: |session, _| session.pause(),
        ..ROW
    },
    Command {
        name: "eval",
        aliases: &["exec"],
        arguments: "PYTHON",
        summary: "Run real Python in the selected frame, at the present.",
        details: "It takes an expression or statements, can assign to variables, and is noted in the trace.",
        completion: Completion::Expression,
        run: live::evaluate,
        ..ROW
    },
    Command {
        name: "set",
        arguments: "KEY=VALUE",
        summary: "Have the running node write this, before the run goes on.",
        details: "VALUE is JSON, a Python literal or text. It works up to the stop of `break node NAME after`, and is \
                  noted in the trace.",
        run: live::set,
        ..ROW
    },
    Command {
        name: "say",
        arguments: "[TEXT]",
        summary: "Give the graph a message, its input as JSON, or the answer to an interrupt.",
        run: |session, text| session.say(text),
        ..ROW
    },
    Command { name: "chat", summary: "Show the chat with the graph so far.", run: live::chat, ..ROW },
    Command {
        name: "input",
        arguments: "[TEXT]",
        summary: "Write a line to the program's standard input.",
        keeps_spaces: true,
        run: |session, text| session.feed(Some(text)),
        ..ROW
    },
    Command {
        name: "close-input",
        summary: "Close the program's standard input.",
        run: |session, _| session.feed(None),
        ..ROW
    },
    Command {
        name: "restart",
        summary: "Start the program afresh, with the same breakpoints and watches.",
        details: "The trace so far is renamed and kept. A breakpoint follows its line through an edit, and is flagged \
                  as stale if that has moved or changed.",
        run: |session, _| session.restart(),
        ..ROW
    },
    Command {
        name: "stop",
        aliases: &["kill"],
        summary: "End the program, and go on as a replay.",
        details: "No more of its code runs. From a process that adb has only joined, it detaches.",
        run: |session, _| session.stop_program(),
        ..ROW
    },
    Command { name: "detach", summary: "Let the program run on by itself.", run: |session, _| session.detach(), ..ROW },
];
