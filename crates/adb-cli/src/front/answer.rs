//! Running one command, and printing its reply.

use std::io::{self, BufWriter, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use adb_engine::{Error, Reply, Result, Session};
use serde::Serialize;

use crate::console;

/// How long the program is waited for, before it is seen whether Ctrl-C has come.
const SLICE: Duration = Duration::from_millis(50);

/// How one command went.
#[derive(PartialEq, Eq)]
pub enum Outcome {
    Succeeded,
    Failed,
    Quit,
}

#[derive(Serialize)]
struct JsonReply<'a> {
    ok: bool,
    #[serde(flatten)]
    reply: Option<&'a Reply>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
}

pub fn answer(session: &mut Session, command: &str, json: bool) -> io::Result<Outcome> {
    // A fault in adb costs one command, not the user's position and breakpoints.
    let run = || session.execute(command).and_then(|reply| see_through(session, reply, |_| false));
    match panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(result) => print(result.map_err(|error| error.to_string()), json),
        Err(_) => print(Err(adb_text::BUG.into()), json),
    }
}

pub fn print(result: Result<Reply, String>, json: bool) -> io::Result<Outcome> {
    let mut output = BufWriter::new(io::stdout().lock());
    match &result {
        _ if json => {
            let (reply, error) = (result.as_ref().ok(), result.as_ref().err());
            console::write_json(&mut output, &JsonReply { ok: result.is_ok(), reply, error })?;
        }
        Ok(reply) => {
            let mut page = console::page_for(&io::stdout());
            adb_text::reply(&mut page, reply);
            page.write_to(&mut output)?;
        }
        Err(message) => {
            let mut page = console::page_for(&io::stderr());
            adb_text::error(&mut page, message);
            page.write_to(&mut io::stderr())?;
        }
    }
    output.flush()?;
    Ok(match result {
        Ok(Reply::Quit {}) => Outcome::Quit,
        Ok(_) => Outcome::Succeeded,
        Err(_) => Outcome::Failed,
    })
}

/// Waits until a command that has set the program running has its reply, or `is_enough`. Ctrl-C pauses the program.
pub fn see_through(session: &mut Session, mut reply: Reply, is_enough: impl Fn(&Session) -> bool) -> Result<Reply> {
    let (interrupter, mut is_pausing) = (session.interrupter(), false);
    while matches!(reply, Reply::Underway { .. }) && !is_enough(session) {
        if interrupter.swap(false, Ordering::Relaxed) {
            if std::mem::replace(&mut is_pausing, true) {
                return Err(Error::Program(
                    "the program is in a call that cannot be interrupted; wait for that, or `stop` ends it".into(),
                ));
            }
            reply = session.pause()?;
        } else if let Some(later) = session.wait(SLICE)? {
            reply = later;
            if let Reply::Underway { .. } = reply {
                // Where there is no reader for messages, the reply will fail too.
                _ = print(Ok(reply.clone()), false);
            }
        }
    }
    Ok(reply)
}

/// Waits for what another thread reads from the user. Meanwhile a program must not be kept waiting at a halt.
pub fn receive<T>(
    session: &mut Session,
    typed: &Receiver<T>,
    mut attend: impl FnMut(&mut Session, Duration),
) -> Option<T> {
    while let Some(turns) = session.turns() {
        match typed.recv_timeout(turns.user) {
            Err(RecvTimeoutError::Timeout) => attend(session, turns.program),
            outcome => return outcome.ok(),
        }
    }
    typed.recv().ok()
}
