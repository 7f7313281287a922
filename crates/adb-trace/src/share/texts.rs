//! The texts of a copy, in which `[dropped:N]` may stand for one that has some of a message.

use regex::Captures;
use rustc_hash::FxHashMap;

use super::messages::Messages;
use super::words::{self, LITERALS};
use crate::redact::{append, dropped_text};
use crate::*;

pub struct Texts {
    /// What to drop, if anything.
    messages: Option<Messages>,
    /// What stands for each long text of the original.
    long: FxHashMap<ObjectId, Value>,
    /// The numbers that were given out, by a hash of what they stand for. Equal texts stay equal, and others unequal.
    numbers: FxHashMap<blake3::Hash, usize>,
}

impl Texts {
    pub fn new(messages: Option<Messages>) -> Self {
        Self { messages, long: FxHashMap::default(), numbers: FxHashMap::default() }
    }

    fn drops(&self, kind: TextKind, text: &[u8]) -> bool {
        kind != TextKind::Int && self.messages.as_ref().is_some_and(|messages| messages.are_in(text))
    }

    fn placeholder(&mut self, identity: &[u8]) -> String {
        let next = self.numbers.len() + 1;
        dropped_text(*self.numbers.entry(blake3::hash(identity)).or_insert(next))
    }

    /// What replaces a text, if it is dropped.
    pub fn stand_in(&mut self, kind: TextKind, text: &[u8]) -> Option<Value> {
        self.drops(kind, text).then(|| Value::Short(kind, self.replacement(text).into()))
    }

    /// Replaces the name or the path of a span, or the name of an event, as it would be replaced in a value.
    pub fn drop_name(&mut self, name: &mut String) {
        if self.drops(TextKind::Str, name.as_bytes()) {
            *name = String::from_utf8_lossy(&self.replacement(name.as_bytes())).into();
        }
    }

    fn replacement(&mut self, text: &[u8]) -> Vec<u8> {
        let Some(parts) = self.messages.as_ref().and_then(|messages| messages.in_address(text)) else {
            return self.placeholder(text).into_bytes();
        };
        let (mut replaced, mut done) = (Vec::new(), 0);
        for part in parts {
            replaced.extend(&text[std::mem::replace(&mut done, part.end)..part.start]);
            replaced.extend(self.placeholder(&text[part]).into_bytes());
        }
        [&replaced, &text[done..]].concat()
    }

    pub fn long(&mut self, trace: &Trace, log: &mut Log, id: ObjectId) -> Result<Value> {
        if let Some(known) = self.long.get(&id) {
            return Ok(known.clone());
        }
        let value = match self.continuation(trace, id)? {
            Some((Value::Long(base), kind, tail)) if !self.drops(kind, &tail) => {
                Value::Long(log.extended_text(kind, base, &tail))
            }
            // Reading each text of a chain whole would cost the square of its length.
            Some((_, kind, _)) => Value::Short(kind, self.placeholder(&id.0.to_le_bytes()).into_bytes().into()),
            None => {
                let Text { kind, bytes, cut_from } = trace.text(id)?;
                self.stand_in(kind, &bytes).unwrap_or_else(|| Value::Long(log.text(kind, &bytes, cut_from)))
            }
        };
        self.long.insert(id, value.clone());
        Ok(value)
    }

    /// What stands for the nearest text that this one continues and that was copied, and all that follows it.
    fn continuation(&self, trace: &Trace, mut id: ObjectId) -> Result<Option<(Value, TextKind, Vec<u8>)>> {
        let (mut tails, secrets) = (Vec::new(), trace.metadata().redactions.unwrap_or(0));
        while let Some((base, kind, tail)) = trace.continuation(id)? {
            tails.push(tail);
            if let Some(known) = self.long.get(&base) {
                let mut joined = Vec::new();
                tails.iter().rev().for_each(|tail| append(&mut joined, tail, secrets));
                return Ok(Some((known.clone(), kind, joined)));
            }
            id = base;
        }
        Ok(None)
    }

    /// Replaces the strings in some source code that would be dropped as values. Its lines stay where they are.
    pub fn drop_literals(&mut self, source: String) -> String {
        if self.messages.is_none() {
            return source;
        }
        let replace = |groups: &Captures<'_>| {
            let (whole, inner) = (groups.get_match(), groups.iter().skip(1).flatten().next());
            let Some(inner) = inner.filter(|inner| self.drops(TextKind::Str, inner.as_str().as_bytes())) else {
                return whole.as_str().to_owned();
            };
            let quote = &source[inner.end()..whole.end()];
            let breaks = if quote.len() == 1 { "\\\n" } else { "\n" }.repeat(inner.as_str().matches('\n').count());
            let text = self.placeholder(inner.as_str().as_bytes());
            // What an f-string is made from is code, which `why` follows.
            let fields = words::fields(&source[..whole.start()], inner.as_str());
            let fields = String::from_iter(fields.map(|field| self.drop_literals(field.into())));
            format!("{quote}{text}{fields}{breaks}{quote}")
        };
        LITERALS.replace_all(&source, replace).into_owned()
    }

    /// A question is often given on the command line.
    pub fn drop_arguments(&mut self, command: &mut [String]) {
        let is_name = |word: &str| word.ends_with(".py") || word.starts_with('-') && !word.contains(['=', ' ']);
        for word in command.iter_mut().skip(1) {
            if !is_name(word) && self.drops(TextKind::Str, word.as_bytes()) {
                *word = self.placeholder(word.as_bytes());
            }
        }
    }
}
