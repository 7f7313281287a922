//! A value in one short line. A message's own `repr` buries what it says under its empty fields.

use adb_expr::{Datum, Heap};

use crate::Result;
use crate::shown::{part, text_of};

/// How deep messages are looked for. An agent's node returns them in a list, in a dict, in a `Command`, in a list.
const DEPTH: usize = 4;

/// Longer containers are not searched for messages.
const LONGEST: usize = 2_000;

/// About `length` characters of a value's `repr`, with each message as its content and tool calls.
pub fn digest(heap: &Heap<'_>, value: &Datum, length: usize) -> Result<String> {
    let mut digest = Digest { heap, text: String::new(), length, has_message: false };
    digest.add(value, DEPTH)?;
    if digest.has_message { Ok(digest.text) } else { Ok(heap.preview(value, length)?) }
}

struct Digest<'a> {
    heap: &'a Heap<'a>,
    text: String,
    length: usize,
    has_message: bool,
}

impl Digest<'_> {
    fn add(&mut self, value: &Datum, depth: usize) -> Result<()> {
        let (heap, name) = (self.heap, self.heap.type_name(value)?);
        if heap.is_instance(value, "BaseMessage")? {
            return self.add_message(&name, value);
        }
        let is_open = || depth > 0 && heap.len(value).is_ok_and(|length| length <= LONGEST);
        let items = || Ok::<_, crate::Error>(heap.items(value)?.unwrap_or_default());
        let add_item = |digest: &mut Self, item: &Datum| digest.add(item, depth - 1);
        match name.as_str() {
            "list" if is_open() => self.add_all(["[", "]"], &items()?, add_item),
            "tuple" if is_open() => match &items()?[..] {
                only @ [_] => self.add_all(["(", ",)"], only, add_item),
                items => self.add_all(["(", ")"], items, add_item),
            },
            "dict" if is_open() => {
                let entries = heap.entries(value)?.unwrap_or_default();
                self.add_all(["{", "}"], &entries, |digest, (key, value)| {
                    digest.add_plain(key)?;
                    digest.text += ": ";
                    add_item(digest, value)
                })
            }
            "Command" if depth > 0 => self.add_command(value, depth - 1),
            _ => self.add_plain(value),
        }
    }

    fn add_command(&mut self, command: &Datum, depth: usize) -> Result<()> {
        let heap = self.heap;
        let mut given = heap.attributes(command)?.unwrap_or_default();
        given.retain(|(name, value)| !(value.is_none() || name == "goto" && heap.len(value).is_ok_and(|it| it == 0)));
        self.add_all(["Command(", ")"], &given, |digest, (name, value)| {
            digest.text += &format!("{name}=");
            digest.add(value, depth)
        })
    }

    fn add_plain(&mut self, value: &Datum) -> Result<()> {
        self.text += &self.heap.preview(value, self.length)?;
        Ok(())
    }

    fn add_all<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: &[T],
        add: impl Fn(&mut Self, &T) -> Result<()>,
    ) -> Result<()> {
        self.text += open;
        for (index, item) in items.iter().enumerate() {
            self.text += if index > 0 { ", " } else { "" };
            if self.text.chars().count() > self.length {
                self.text += "…";
                break;
            }
            add(self, item)?;
        }
        self.text += close;
        Ok(())
    }

    fn add_message(&mut self, class: &str, message: &Datum) -> Result<()> {
        let heap = self.heap;
        self.has_message = true;
        self.text += &format!("{class}(");
        let essence = if class == "RemoveMessage" { "id" } else { "content" };
        self.add_plain(&part(heap, message, essence)?.unwrap_or(Datum::None))?;
        for field in ["tool_calls", "invalid_tool_calls"] {
            let calls = part(heap, message, field)?.map(|calls| heap.items(&calls)).transpose()?.flatten();
            let Some(calls) = calls.filter(|calls| !calls.is_empty()) else { continue };
            self.add_all([&format!(", {field}=["), "]"], &calls, |digest, call| {
                let args = Vec::from_iter(part(heap, call, "args")?);
                digest.text += &text_of(heap, call, "name")?.unwrap_or_default();
                digest.add_all(["(", ")"], &args, Self::add_plain)
            })?;
        }
        self.text += ", …)";
        Ok(())
    }
}
