//! Messages, in each of the shapes that LangChain and the model APIs give them.

use std::collections::HashSet;

use adb_expr::{Datum, Heap};

use crate::shown::{part, text_of};
use crate::{Message, Result, ToolCall};

/// How much is shown of a content block that is not text, such as an image.
const BLOCK_LENGTH: usize = 200;

/// Who a message is from, whatever its API calls them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Speaker {
    System,
    Human,
    Ai,
    Tool,
}

impl Speaker {
    /// Reads nothing but the role.
    pub fn of_message(heap: &Heap<'_>, message: &Datum) -> Result<Option<Self>> {
        Ok(role_and_body(heap, message)?.and_then(|(role, _)| Self::of(&role)))
    }

    fn of(role: &str) -> Option<Self> {
        match role {
            "system" | "developer" | "SystemMessageChunk" => Some(Self::System),
            "human" | "user" | "HumanMessageChunk" => Some(Self::Human),
            "ai" | "assistant" | "AIMessageChunk" => Some(Self::Ai),
            "tool" | "ToolMessageChunk" => Some(Self::Tool),
            _ => None,
        }
    }
}

/// All of a message but its text, which is read only on request. Doubts are left with the heap.
#[derive(Clone, Debug)]
pub struct Envelope {
    /// Its `type` or `role` as it has it; for something that is no message, the name of its type.
    pub role: String,
    pub id: Option<String>,
    /// The tools that it asks for, validly or not.
    pub requests: Vec<Request>,
    /// The request that it answers.
    pub tool_call_id: Option<String>,
    /// A tool message's `success` or `error`.
    pub status: Option<String>,
    /// What has its fields.
    body: Datum,
}

/// A model's request for a tool.
#[derive(Clone, Debug)]
pub struct Request {
    pub name: Option<String>,
    pub id: Option<String>,
    /// A dict, or the text that the model wrote.
    pub args: Option<Datum>,
    /// Whether it is among the `invalid_tool_calls`.
    pub invalid: bool,
    /// Why, if the parser said.
    pub error: Option<String>,
}

/// The messages in a value: one message, a sequence of them, or something with `messages`.
pub fn messages_in(heap: &Heap<'_>, value: &Datum) -> Result<Option<Vec<Datum>>> {
    /// A sequence that has no message so near to an end is a table of something else, and may be very long.
    const NEAR: usize = 100;
    let value = part(heap, value, "messages")?.unwrap_or_else(|| value.clone());
    if role_and_body(heap, &value)?.is_some() {
        return Ok(Some(vec![value]));
    }
    let Some(items) = heap.items(&value)? else { return Ok(None) };
    for item in items.iter().take(NEAR).chain(items.iter().skip(NEAR).rev().take(NEAR)) {
        if role_and_body(heap, item)?.is_some() {
            return Ok(Some(items));
        }
    }
    Ok(items.is_empty().then_some(items))
}

fn role_and_body(heap: &Heap<'_>, value: &Datum) -> Result<Option<(String, Datum)>> {
    if let Some(role) = text_of(heap, value, "role")?.or(text_of(heap, value, "type")?) {
        // `messages_to_dict` puts all but the type under `data`.
        return Ok(Some((role, part(heap, value, "data")?.unwrap_or_else(|| value.clone()))));
    }
    let is_pair = heap.parts(value)?.is_some_and(|parts| parts.count() == 2);
    let items = if is_pair { heap.items(value)? } else { None };
    let Some([role, content]) = items.as_deref() else { return Ok(None) };
    Ok(heap.as_text(role)?.filter(|role| Speaker::of(role).is_some()).map(|role| (role, body_with(content))))
}

fn body_with(content: &Datum) -> Datum {
    Datum::dict(vec![(Datum::str("content"), content.clone())])
}

impl Envelope {
    /// Reads any value as a message, such as the bare text of an LLM's prompt.
    pub fn read(heap: &Heap<'_>, value: &Datum) -> Result<Self> {
        let (role, body) = match role_and_body(heap, value)? {
            Some(found) => found,
            None => (heap.type_name(value)?, body_with(value)),
        };
        let text = |name| text_of(heap, &body, name);
        let (id, tool_call_id, status) = (text("id")?, text("tool_call_id")?, text("status")?);
        let can_ask = matches!(Speaker::of(&role), Some(Speaker::Ai) | None);
        let requests = if can_ask { requests(heap, &body)? } else { Vec::new() };
        Ok(Self { role, id, requests, tool_call_id, status, body })
    }

    pub fn speaker(&self) -> Option<Speaker> {
        Speaker::of(&self.role)
    }

    /// A text, or a list of blocks.
    pub fn content(&self, heap: &Heap<'_>) -> Result<Option<Datum>> {
        part(heap, &self.body, "content")
    }

    /// Its content. Blocks that are not text are described in brackets.
    pub fn text(&self, heap: &Heap<'_>) -> Result<String> {
        self.join_blocks(heap, block_text)
    }

    /// The message as one reads it in a conversation, with all the doubt that the heap has met.
    pub fn show(&self, heap: &Heap<'_>) -> Result<Message> {
        self.show_with(heap, self.text(heap)?, None)
    }

    /// The same with nothing left out that a model may get.
    pub fn show_whole(&self, heap: &Heap<'_>) -> Result<Message> {
        let extras = part(heap, &self.body, "additional_kwargs")?.unwrap_or(Datum::None);
        self.show_with(heap, self.join_blocks(heap, whole_block)?, all_but(heap, &extras, &[])?)
    }

    fn join_blocks(&self, heap: &Heap<'_>, read: fn(&Heap<'_>, &Datum) -> Result<Option<String>>) -> Result<String> {
        let Some(content) = self.content(heap)? else { return Ok(String::new()) };
        let blocks = heap.items(&content)?.unwrap_or_else(|| vec![content]);
        let pieces = blocks.iter().filter_map(|block| read(heap, block).transpose());
        Ok(pieces.collect::<Result<Vec<_>>>()?.join("\n"))
    }

    fn show_with(&self, heap: &Heap<'_>, text: String, extras: Option<String>) -> Result<Message> {
        Ok(Message {
            role: self.role.clone(),
            name: text_of(heap, &self.body, "name")?,
            text,
            extras,
            tool_calls: self.requests.iter().map(|request| request.show(heap)).collect::<Result<_>>()?,
            tool_call_id: self.tool_call_id.clone(),
            id: self.id.clone(),
            status: self.status.clone(),
            certainty: heap.doubt().into(),
        })
    }
}

fn requests(heap: &Heap<'_>, body: &Datum) -> Result<Vec<Request>> {
    let items = |name| -> Result<Vec<Datum>> {
        Ok(part(heap, body, name)?.map(|list| heap.items(&list)).transpose()?.flatten().unwrap_or_default())
    };
    let mut requests = Vec::new();
    for (name, invalid) in [("tool_calls", false), ("invalid_tool_calls", true)] {
        for call in items(name)? {
            requests.push(Request::read(heap, &call, invalid)?);
        }
    }
    // A call is often both among the blocks and in `tool_calls`.
    let mut ids: HashSet<_> = requests.iter().filter_map(|request| request.id.clone()).collect();
    for block in items("content")? {
        if text_of(heap, &block, "type")?.is_some_and(|kind| is_request(&kind)) {
            let request = Request::read(heap, &block, false)?;
            requests.extend(request.id.clone().is_none_or(|id| ids.insert(id)).then_some(request));
        }
    }
    Ok(requests)
}

fn is_request(block_type: &str) -> bool {
    ["tool_use", "tool_call"].contains(&block_type)
}

fn block_text(heap: &Heap<'_>, block: &Datum) -> Result<Option<String>> {
    let Some(kind) = text_of(heap, block, "type")? else { return Ok(Some(heap.str(block)?)) };
    if is_request(&kind) {
        return Ok(None);
    }
    Ok(Some(match text_of(heap, block, "text")?.or(text_of(heap, block, &kind)?) {
        Some(text) if kind.ends_with("text") => text,
        Some(text) => format!("[{kind}] {text}"),
        None => format!("[{kind}] {}", heap.preview(block, BLOCK_LENGTH)?),
    }))
}

/// A block's text, and after it in brackets whatever else the block has.
fn whole_block(heap: &Heap<'_>, block: &Datum) -> Result<Option<String>> {
    let Some(kind) = text_of(heap, block, "type")? else { return Ok(Some(heap.str(block)?)) };
    Ok(Some(match text_of(heap, block, "text")?.filter(|_| kind == "text") {
        Some(text) => match all_but(heap, block, &["type", "text"])? {
            Some(rest) => format!("{text}\n[text] {rest}"),
            None => text,
        },
        None => format!("[{kind}] {}", all_but(heap, block, &["type"])?.unwrap_or_default()),
    }))
}

/// The `repr` of a dict without some keys and without its `None`s, if anything is left.
fn all_but(heap: &Heap<'_>, dict: &Datum, keys: &[&str]) -> Result<Option<String>> {
    let mut rest = Vec::new();
    for (key, value) in heap.entries(dict)?.unwrap_or_default() {
        if !value.is_none() && heap.as_text(&key)?.is_none_or(|key| !keys.contains(&key.as_str())) {
            rest.push((key, value));
        }
    }
    Ok((!rest.is_empty()).then(|| heap.repr(&Datum::dict(rest))).transpose()?)
}

impl Request {
    fn read(heap: &Heap<'_>, call: &Datum, invalid: bool) -> Result<Self> {
        // OpenAI's form has the name and the arguments one level down.
        let inner = part(heap, call, "function")?.unwrap_or_else(|| call.clone());
        let args = ["args", "arguments", "input"].iter().find_map(|name| part(heap, &inner, name).transpose());
        let (name, id) = (text_of(heap, &inner, "name")?, text_of(heap, call, "id")?);
        Ok(Self { name, id, args: args.transpose()?, invalid, error: text_of(heap, call, "error")? })
    }

    fn show(&self, heap: &Heap<'_>) -> Result<ToolCall> {
        let Self { name, id, args, invalid, error } = self.clone();
        Ok(ToolCall { name, args: args.map(|args| heap.str(&args)).transpose()?, id, invalid, error })
    }
}
