//! The interactive prompt.

use std::io;
use std::time::Duration;

use adb_engine::{ProgramState, Session};
use adb_text::{FAINT, live};

use super::answer::{Outcome, answer, receive};
use super::editor::{Editor, Typing};
use super::{PROMPT, is_blank};
use crate::{console, glance};

/// The prompts while the program waits for the user.
const SAY: &str = "you> ";
const INPUT: &str = "input> ";

pub fn run(session: &mut Session, editor: &Editor) -> anyhow::Result<()> {
    greet(session)?;
    session.follow_program();
    // Where the program was waiting when Ctrl-C asked for the debugger's own prompt.
    let mut declined = None;
    loop {
        let waiting = session.program().filter(|it| session.position() == it.present && declined != Some(it.present));
        let prompt = match waiting.as_ref().map(|program| program.state) {
            Some(ProgramState::Turn) => SAY,
            Some(ProgramState::Input) => INPUT,
            _ => PROMPT,
        };
        let commands = match (read(session, editor, prompt), prompt) {
            (Typing::Line(line), INPUT) => format!("input {line}"),
            (Typing::Line(line), SAY) if line.starts_with("//") => format!("say {}", &line[1..]),
            (Typing::Line(line), SAY) if !line.starts_with('/') => format!("say {}", line.replace('\n', " ")),
            (Typing::Line(line), _) if line.trim().is_empty() => session.repetition().unwrap_or_default().into(),
            (Typing::Line(line), _) => line,
            (Typing::Closed, INPUT) => "close-input".into(),
            (Typing::Closed, _) => return Ok(()),
            (Typing::Failed(error), _) => return Err(error.into()),
            (Typing::Cancelled | Typing::Complete(..), _) => {
                declined = waiting.as_ref().map(|program| program.present);
                if session.program().is_some_and(|program| program.state == ProgramState::Running) {
                    "pause"
                } else {
                    ""
                }
                .into()
            }
        };
        // A paste can bring several lines at once.
        for command in commands.lines().filter(|line| !is_blank(line)) {
            if answer(session, command, false)? == Outcome::Quit {
                return Ok(());
            }
        }
    }
}

fn greet(session: &mut Session) -> io::Result<()> {
    let mut page = console::page_for(&io::stdout());
    if let Some(program) = session.program() {
        let hint = match program.state {
            ProgramState::Turn => "Begin a command with /, as in /help. Ctrl-C gives the debugger's own prompt.",
            _ => "Ctrl-C pauses the program, and `help` lists the commands.",
        };
        page.wrap(FAINT, &format!("{} {hint}", live::standing(&program)));
    } else {
        let info = session.info();
        let findings = glance::remark(&info, "findings", || glance::without_delay(session));
        adb_text::overview::greeting(&mut page, &info, session.position(), findings.as_deref());
    }
    page.write_to(&mut io::stdout())
}

/// Reads to the end of a line, and tells meanwhile what the program comes to.
fn read(session: &mut Session, editor: &Editor, prompt: &'static str) -> Typing {
    editor.ask(prompt);
    let attend = |session: &mut Session, patience: Duration| {
        let mut page = console::page_for(&io::stdout());
        match session.wait(patience) {
            Ok(None) => return,
            Ok(Some(reply)) => adb_text::reply(&mut page, &reply),
            Err(error) => adb_text::error(&mut page, &error.to_string()),
        }
        _ = editor.interject(&mut page, prompt);
    };
    loop {
        match receive(session, &editor.typing, attend).unwrap_or(Typing::Closed) {
            Typing::Complete(typed, reply) => _ = reply.send(session.complete(&typed)),
            typing => return typing,
        }
    }
}
