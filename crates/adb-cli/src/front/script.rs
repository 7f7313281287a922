//! Commands from arguments or from a pipe.

use std::io::{self, BufRead};
use std::sync::mpsc::sync_channel;

use adb_engine::Session;

use super::answer::{Outcome, answer, receive};
use super::{Front, PROMPT, is_blank};
use crate::{FOUND_SOMETHING, SUCCESS, console};

/// Returns the exit status.
pub fn run(session: &mut Session, front: &Front) -> anyhow::Result<i32> {
    console::warn_about(&session.info());
    if !front.commands.is_empty() {
        let mut commands = front.commands.iter().cloned();
        return run_all(session, front, |_| commands.next().map(Ok));
    }
    if session.program().is_none() {
        let mut commands = piped_commands();
        return run_all(session, front, |_| commands.next());
    }
    let (sender, commands) = sync_channel(0);
    adb_trace::spawn_quietly("adb-commands", move || piped_commands().try_for_each(|command| sender.send(command)))?;
    run_all(session, front, |session| {
        receive(session, &commands, |session, patience| {
            session.attend(patience).unwrap_or_else(|error| console::say(&error.to_string()));
        })
    })
}

fn run_all(
    session: &mut Session,
    front: &Front,
    mut next: impl FnMut(&mut Session) -> Option<io::Result<String>>,
) -> anyhow::Result<i32> {
    let mut status = SUCCESS;
    while let Some(command) = next(session).transpose()? {
        if front.echo {
            let mut page = console::page_for(&io::stdout());
            adb_text::echo(&mut page, PROMPT, &command);
            page.write_to(&mut io::stdout())?;
        }
        match answer(session, &command, front.json)? {
            Outcome::Succeeded => {}
            Outcome::Failed => status = FOUND_SOMETHING,
            Outcome::Quit => break,
        }
    }
    Ok(status)
}

/// The lines of standard input, read one at a time, without blanks and comments.
fn piped_commands() -> impl Iterator<Item = io::Result<String>> {
    let lines = io::stdin().lock().split(b'\n');
    lines
        .map(|line| Ok(String::from_utf8_lossy(&line?).trim_start_matches('\u{feff}').trim_end_matches('\r').into()))
        .filter(|line| !line.as_ref().is_ok_and(|line: &String| is_blank(line)))
}
