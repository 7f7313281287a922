//! `messages`: conversations, in each of the shapes that LangChain and the model APIs give them.

use std::collections::HashSet;

use adb_expr::{Datum, Expr, Heap};
use adb_trace::SpanKind;

use super::state::{ROOT, keys};
use crate::scope::field;
use crate::shown::{part, text_of};
use crate::{Error, Message, Reply, Result, Session, ToolCall};

/// How much is shown of a content block that is not text, such as an image.
const BLOCK_LENGTH: usize = 200;

pub fn messages(session: &mut Session, text: &str) -> Result<Reply> {
    let heap = session.heap();
    let (source, items) = match text {
        "" => prompt(session, &heap)?.map_or_else(|| in_the_state(session, &heap), Ok)?,
        _ => {
            let value = session.view().evaluate(&heap, &Expr::parse(text)?)?;
            let items = conversation(&heap, &value)?
                .ok_or_else(|| Error::NotFound(format!("`{text}` holds no messages; `print {text}` shows it")))?;
            (text.into(), items)
        }
    };
    let messages = items.iter().map(|item| {
        let message = read(&session.heap(), item)?;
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
    let Some(call) = timeline.strands.call(cursor.entry.span()) else { return Ok(None) };
    let span = timeline.trace.span(call)?;
    let Some(start) = timeline.start_event(call)?.filter(|_| span.kind == SpanKind::Model) else {
        return Ok(None);
    };
    let prompt = field(heap, &start, "messages", 0)?.or(field(heap, &start, "prompts", 0)?);
    let mut items = prompt.map(|list| heap.items(&list)).transpose()?.flatten().unwrap_or_default();
    let end = timeline.end_event(call)?.filter(|end| end.position <= cursor.position);
    let reply = end.map(|end| field(heap, &end, "output", 0)).transpose()?.flatten();
    let what = if reply.is_some() { "prompt and reply" } else { "prompt" };
    items.extend(reply);
    Ok(Some((format!("the {what} of {}", span.name), items)))
}

/// The state's `messages`, or else its first key that holds some.
fn in_the_state(session: &Session, heap: &Heap<'_>) -> Result<(String, Vec<Datum>)> {
    let mut keys = keys(session, &session.view().checkpoint()?, session.cursor.position)?;
    keys.sort_by_key(|key| key.name != "messages");
    for key in keys {
        // A heap of its own, so that the keys that are passed over leave no doubt behind.
        let probe = session.heap();
        let items = conversation(&probe, &key.value)?;
        if let Some(items) = items.filter(|items| key.name == "messages" || !items.is_empty()) {
            key.doubt.or(probe.doubt()).into_iter().for_each(|doubt| heap.note(doubt));
            let source = match key.name.as_str() {
                ROOT => "$state".into(),
                name => format!("$state['{name}']"),
            };
            return Ok((source, items));
        }
    }
    Err(Error::NotFound("the state holds no messages here; name some with `messages EXPR`".into()))
}

/// The messages in a value: one message, a sequence of them, or something with `messages`.
fn conversation(heap: &Heap<'_>, value: &Datum) -> Result<Option<Vec<Datum>>> {
    let value = part(heap, value, "messages")?.unwrap_or_else(|| value.clone());
    if role_and_content(heap, &value)?.is_some() {
        return Ok(Some(vec![value]));
    }
    let Some(items) = heap.items(&value)? else { return Ok(None) };
    for item in &items {
        if role_and_content(heap, item)?.is_some() {
            return Ok(Some(items));
        }
    }
    Ok(items.is_empty().then_some(items))
}

fn role_and_content(heap: &Heap<'_>, value: &Datum) -> Result<Option<(String, Option<Datum>)>> {
    const ROLES: [&str; 7] = ["human", "user", "ai", "assistant", "system", "developer", "tool"];
    if let Some(role) = text_of(heap, value, "role")?.or(text_of(heap, value, "type")?) {
        // `messages_to_dict` puts all but the type under `data`.
        let body = part(heap, value, "data")?.unwrap_or_else(|| value.clone());
        return Ok(Some((role, part(heap, &body, "content")?)));
    }
    Ok(match heap.items(value)?.as_deref() {
        Some([role, content]) => (heap.as_text(role)?)
            .filter(|role| ROLES.contains(&role.as_str()))
            .map(|role| (role, Some(content.clone()))),
        _ => None,
    })
}

fn read(heap: &Heap<'_>, value: &Datum) -> Result<Message> {
    let (role, content) = match role_and_content(heap, value)? {
        Some(found) => found,
        None => (heap.type_name(value)?, Some(value.clone())),
    };
    let body = part(heap, value, "data")?.unwrap_or_else(|| value.clone());
    let mut tool_calls = Vec::new();
    for (name, invalid) in [("tool_calls", false), ("invalid_tool_calls", true)] {
        let calls = part(heap, &body, name)?.map(|calls| heap.items(&calls)).transpose()?;
        for call in calls.flatten().unwrap_or_default() {
            tool_calls.push(tool_call(heap, &call, invalid)?);
        }
    }
    let mut pieces = Vec::new();
    let mut ids: HashSet<_> = tool_calls.iter().filter_map(|call| call.id.clone()).collect();
    if let Some(content) = content {
        for block in heap.items(&content)?.unwrap_or_else(|| vec![content.clone()]) {
            match read_block(heap, &block)? {
                Block::Text(text) => pieces.push(text),
                // A call is often both among the blocks and in `tool_calls`.
                Block::Call(call) => tool_calls.extend(call.id.clone().is_none_or(|id| ids.insert(id)).then_some(call)),
            }
        }
    }
    Ok(Message {
        role,
        name: text_of(heap, &body, "name")?,
        text: pieces.join("\n"),
        tool_calls,
        tool_call_id: text_of(heap, &body, "tool_call_id")?,
        certainty: heap.doubt().into(),
    })
}

enum Block {
    Text(String),
    Call(ToolCall),
}

fn read_block(heap: &Heap<'_>, block: &Datum) -> Result<Block> {
    let Some(kind) = text_of(heap, block, "type")? else { return Ok(Block::Text(heap.str(block)?)) };
    if ["tool_use", "tool_call"].contains(&kind.as_str()) {
        return tool_call(heap, block, false).map(Block::Call);
    }
    Ok(Block::Text(match text_of(heap, block, "text")?.or(text_of(heap, block, &kind)?) {
        Some(text) if kind.ends_with("text") => text,
        Some(text) => format!("[{kind}] {text}"),
        None => format!("[{kind}] {}", heap.preview(block, BLOCK_LENGTH)?),
    }))
}

fn tool_call(heap: &Heap<'_>, call: &Datum, invalid: bool) -> Result<ToolCall> {
    // OpenAI's form has the name and the arguments one level down.
    let inner = part(heap, call, "function")?.unwrap_or_else(|| call.clone());
    let args = ["args", "arguments", "input"].iter().find_map(|name| part(heap, &inner, name).transpose());
    Ok(ToolCall {
        name: text_of(heap, &inner, "name")?,
        args: args.transpose()?.map(|args| heap.str(&args)).transpose()?,
        id: text_of(heap, call, "id")?,
        invalid,
    })
}
