//! A running program, and a chat with it.

use adb_engine::{ChatEntry, ChatKind, Movement, ProgramState, ProgramStatus, Reason, Tense};

use super::page::*;
use super::values::mark;

/// How a program stands, in a sentence.
pub fn standing(ProgramStatus { pid, state, present, note }: &ProgramStatus) -> String {
    match (state, note) {
        (_, Some(note)) => format!("T{}.", note.strip_prefix('t').unwrap_or(note)),
        (ProgramState::Running, _) => format!("Process {pid} is running."),
        (ProgramState::Evaluating, _) => format!("Process {pid} is running an `eval` at @{present}."),
        (ProgramState::Input, _) => format!("Process {pid} waits for input at @{present}."),
        (ProgramState::Turn, _) => format!("Process {pid} waits for a message at @{present}."),
        _ if *present == 0 => format!("Process {pid} has run nothing yet; `continue` or `step` starts it."),
        _ => format!("Process {pid} is stopped at @{present}."),
    }
}

/// Why the program has stopped by itself, or that it has ended.
pub fn cause(Movement { stop, program, .. }: &Movement) -> Option<String> {
    Some(match stop.reason {
        Reason::Pause => "Paused.".into(),
        Reason::Timeout => "Paused, as the time that --timeout allows is up.".into(),
        Reason::Input => "The program waits for a line, which `input TEXT` gives it.".into(),
        Reason::Turn => "The graph waits for a message, which `say TEXT` gives it.".into(),
        Reason::End => standing(program.as_ref()?),
        _ => return None,
    })
}

pub(crate) fn tense(page: &mut Page, tense: Option<Tense>) {
    match tense {
        Some(Tense::Past) => page.put(WARNING, "past  "),
        Some(Tense::Present) => page.put(GOOD, "present  "),
        None => page,
    };
}

/// One entry, with its text under its speaker.
pub fn chat_entry(page: &mut Page, entry: &ChatEntry) {
    let name = entry.name.as_deref();
    let (style, speaker) = match entry.kind {
        ChatKind::User => (GOOD.bold(), "you".into()),
        ChatKind::Model => (NAME.bold(), name.unwrap_or("model").into()),
        ChatKind::Tool => (GRAPH, format!("→ {}", name.unwrap_or_default())),
        ChatKind::Interrupt => (WARNING.bold(), "interrupt".into()),
        ChatKind::Result => (NAME.bold(), "result".into()),
        ChatKind::Error => (BAD.bold(), "error".into()),
        ChatKind::Notice => (FAINT, "adb".into()),
    };
    let (body, more) = match entry.kind {
        ChatKind::Tool if entry.is_open => (FAINT, "has not returned"),
        ChatKind::Tool | ChatKind::Notice => (FAINT, ""),
        _ => (PLAIN, if entry.is_open { "▍" } else { "" }),
    };
    page.put(style, speaker).put(WARNING, mark(entry.certainty));
    if entry.kind == ChatKind::Tool { page.end().tab(2) } else { page.put(FAINT, ": ") }
        .block(body, &format!("{}{more}", entry.text));
}
