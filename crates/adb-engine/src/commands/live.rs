//! The arguments of the commands for a running program.

use crate::{Error, Reply, Result, Session};

pub fn evaluate(session: &mut Session, source: &str) -> Result<Reply> {
    if source.is_empty() { Err(Error::usage("the Python is missing")) } else { session.evaluate(source) }
}

pub fn set(session: &mut Session, text: &str) -> Result<Reply> {
    let pair = text.split_once('=').map(|(key, value)| (key.trim(), value.trim())).filter(|(key, _)| !key.is_empty());
    let (key, value) = pair.ok_or_else(|| Error::usage("give a key of the state and its value"))?;
    session.edit_write(key, value)
}

pub fn chat(session: &mut Session, _: &str) -> Result<Reply> {
    if !session.has_chat() {
        return Err(Error::NotFound(
            "this trace has no chat with the debugger; `messages` shows the graph's own".into(),
        ));
    }
    Ok(Reply::Chat { chat: session.chat(usize::MAX)? })
}
