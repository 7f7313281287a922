//! `messages`.

use adb_expr::{Datum, Expr, Heap};

use super::state::keys;
use crate::changes::state_expression;
use crate::conversation::{Envelope, messages_in};
use crate::{Error, Reply, Result, Session};

pub fn messages(session: &mut Session, text: &str) -> Result<Reply> {
    let heap = session.heap();
    let (source, items) = match text {
        "" => match prompt(session, &heap)? {
            Some(prompt) => prompt,
            None => {
                in_the_state(session, &heap).and_then(|(key, items)| Ok((state_expression(&heap, &key)?, items)))?
            }
        },
        _ => {
            let value = session.view().evaluate(&heap, &Expr::parse(text)?)?;
            let items = messages_in(&heap, &value)?
                .ok_or_else(|| Error::NotFound(format!("`{text}` holds no messages; `print {text}` shows it")))?;
            (text.into(), items)
        }
    };
    let messages = items.iter().map(|item| {
        let heap = session.heap();
        let message = Envelope::read(&heap, item)?.show(&heap)?;
        session.timeline.check_interrupt()?;
        session.timeline.trace.spend(message.text.len())?;
        Ok(message)
    });
    let messages = messages.collect::<Result<_>>()?;
    Ok(Reply::Messages { source, messages, certainty: heap.doubt().into() })
}

/// The prompt of the model call that is running, and its reply once that has come.
fn prompt(session: &Session, heap: &Heap<'_>) -> Result<Option<(String, Vec<Datum>)>> {
    let (timeline, cursor) = (&session.timeline, session.cursor);
    let Some(span) = timeline.strands.call(cursor.entry.span()) else { return Ok(None) };
    let Some(mut call) = timeline.model_call(span)? else { return Ok(None) };
    call.end.take_if(|end| end.position > cursor.position);
    let (mut items, reply) = (call.prompt(heap)?, call.reply(heap)?);
    let what = if reply.is_some() { "prompt and reply" } else { "prompt" };
    items.extend(reply);
    Ok(Some((format!("the {what} of {}", timeline.trace.span(span)?.name), items)))
}

/// The state's `messages`, or else its first key that holds some, with that key.
pub fn in_the_state(session: &Session, heap: &Heap<'_>) -> Result<(String, Vec<Datum>)> {
    let mut keys = keys(session, &session.view().checkpoint()?, session.cursor.position)?;
    keys.sort_by_key(|key| key.name != "messages");
    for key in keys {
        // A heap of its own, so that the keys that are passed over leave no doubt behind.
        let probe = session.heap();
        let items = messages_in(&probe, &key.value)?;
        if let Some(items) = items.filter(|items| key.name == "messages" || !items.is_empty()) {
            key.doubt.or(probe.doubt()).into_iter().for_each(|doubt| heap.note(doubt));
            return Ok((key.name, items));
        }
    }
    Err(Error::NotFound("the state holds no messages here; name some with `messages EXPR`".into()))
}
