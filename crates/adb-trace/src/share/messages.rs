//! Telling the text of messages, in whatever form, from the rest.
//!
//! A program copies a reply into tokens, slices, prompts, logs and files. Following those copies would miss some, so
//! any text that has a word of any message counts as one. Only the program's own names are exempt.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::names::{self, Names};
use super::slots::{self, Name, Slot};
use super::words::{self, Pieces};
use crate::*;

/// What is under one of these keys is said to or by a model or a tool.
const SPOKEN_KEYS: [&str; 9] = [
    "args",
    "arguments",
    "artifact",
    "content",
    "messages",
    "page_content",
    "reasoning",
    "reasoning_content",
    "refusal",
];

/// The fields of events that LangGraph or adb fills in.
const NAMING_FIELDS: [&str; 11] =
    ["checkpointer", "class", "durability", "file", "function", "id", "level", "parameter", "parent", "source", "task"];

/// Those that it joins from the names of nodes.
const ADDRESS_FIELDS: [&str; 2] = ["path", "triggers"];

/// How the names of the channels begin that it joins from them.
const CHANNELS: [&[u8]; 2] = [b"branch:to:", b"join:"];

/// How much of its base is read with a continuation, whose first word may begin there.
const SEAM: usize = 64;

pub struct Messages {
    spoken: Pieces,
    names: Names,
    /// The names of nodes and tools that have some of a message, and that the source does not spell out.
    borrowed: FxHashSet<Vec<u8>>,
    /// The paths and namespaces that have one of those in them.
    addresses: FxHashSet<Vec<u8>>,
}

/// What the texts in a value are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Spoken,
    /// Names that no data can reach.
    Names,
    /// The same, whose words say nothing of other texts.
    Labels,
    /// Its own keys are names, if they are identifiers.
    Attributes,
    /// The keys of a state with their channels' classes: names, if they are identifiers.
    Keys,
    /// Names that the program chose, perhaps from its data.
    Chosen,
    /// Joined from such names.
    Addresses,
}

impl Messages {
    pub fn survey(trace: &Trace) -> Result<Self> {
        let (borrowed, addresses, chosen, joined, seen) = Default::default();
        let messages = Self { spoken: Pieces::new(), names: Names::built_in(), borrowed, addresses };
        let mut survey = Survey { trace, messages, chosen, joined, seen };
        survey.definitions();
        slots::visit(trace, |slot| survey.slot(&slot))?;
        for chunk in trace.chunks(0..trace.end()) {
            chunk.events()?.iter().try_for_each(|event| survey.event(event))?;
        }
        survey.finish()
    }

    /// Whether a text may be, or have in it, some of a message.
    pub fn are_in(&self, text: &[u8]) -> bool {
        if self.borrowed.contains(text) || self.addresses.contains(text) {
            return true;
        }
        if self.names.has(text) {
            return false;
        }
        let is_one_name = names::is_one_name(text);
        let hides_letters = memchr::memchr_iter(b'\\', text).any(|at| matches!(text.get(at + 1), Some(b'u' | b'x')));
        hides_letters
            || words::any(text, |word| self.spoken.overlap(word) && !(is_one_name && self.names.has_word(word)))
    }

    /// The parts that are all there is to drop of an address. Its shape tells which way a run took.
    pub fn in_address(&self, text: &[u8]) -> Option<Vec<Range<usize>>> {
        let is_known = self.addresses.contains(text);
        if !is_known && !CHANNELS.iter().any(|start| text.starts_with(start)) {
            return None;
        }
        let (parts, mut rest) = (names::find_in(text, &self.borrowed), text.to_vec());
        parts.iter().for_each(|part| rest[part.clone()].fill(b':'));
        (!parts.is_empty() && (is_known || !self.are_in(&rest))).then_some(parts)
    }
}

struct Survey<'t> {
    trace: &'t Trace,
    messages: Messages,
    /// The names and the addresses that can be judged only once all messages are known.
    chosen: FxHashSet<Vec<u8>>,
    joined: FxHashSet<Vec<u8>>,
    /// What was gone through. Whatever enters one of these objects later has its role too.
    seen: FxHashSet<(ObjectId, Role)>,
}

impl Survey<'_> {
    fn add(&mut self, text: &[u8], role: Role) {
        let Messages { spoken, names, .. } = &mut self.messages;
        match role {
            Role::Spoken => words::each(text, |word| spoken.insert(word)),
            Role::Attributes | Role::Keys if !names::is_identifier(text) => {}
            Role::Names | Role::Keys => names.add_with_words(text),
            Role::Attributes | Role::Labels => names.add(text),
            Role::Chosen => _ = self.chosen.insert(text.into()),
            Role::Addresses => _ = self.joined.insert(text.into()),
        }
    }

    fn definitions(&mut self) {
        let trace = self.trace;
        let functions = FxHashSet::from_iter(trace.codes().iter().map(|code| &code.name));
        for span in trace.spans() {
            match span.kind {
                _ if functions.contains(&span.name) => self.add(span.name.as_bytes(), Role::Names),
                SpanKind::Task | SpanKind::Tool => self.add(span.name.as_bytes(), Role::Chosen),
                _ => {}
            }
            span.path.iter().for_each(|path| self.add(path.as_bytes(), Role::Addresses));
        }
        let parameters = trace.codes().iter().flat_map(|code| code.variables.iter().take(code.parameters as usize));
        parameters.for_each(|name| self.add(name.as_bytes(), Role::Labels));
        let classes = (0..).map_while(|class| trace.class(ClassId(class)).ok());
        self.seen.extend(classes.flat_map(|class| &class.namespaces).map(|&namespace| (namespace, Role::Attributes)));
    }

    fn finish(self) -> Result<Messages> {
        let Self { trace, mut messages, chosen, joined, .. } = self;
        messages.names.add_if_in_source(trace, &chosen)?;
        messages.borrowed = chosen.into_iter().filter(|name| messages.are_in(name)).collect();
        for address in joined {
            match names::find_in(&address, &messages.borrowed).is_empty() {
                true => messages.names.add_with_words(&address),
                false => _ = messages.addresses.insert(address),
            }
        }
        Ok(messages)
    }

    fn slot(&mut self, &Slot { position, owner, kind, index, name, value, .. }: &Slot<'_>) -> Result<()> {
        let is_among = |role| self.seen.contains(&(owner, role));
        let role = match name {
            Name::Itself if kind == Kind::Namespace || is_among(Role::Attributes) => Role::Attributes,
            _ if is_among(Role::Spoken) => Role::Spoken,
            Name::Key(key) if SPOKEN_KEYS.iter().any(|spoken| spoken.as_bytes() == key) => Role::Spoken,
            Name::Field(b"__dict__") => Role::Attributes,
            Name::Field(b"globals" | b"namespace") if kind == Kind::Frame && index < Frame::VARIABLES => {
                Role::Attributes
            }
            Name::Field(b"dtype" | b"typecode") if matches!(kind, Kind::NdArray | Kind::Array) => Role::Labels,
            Name::Field(b"file" | b"function") if kind == Kind::Traceback => Role::Labels,
            Name::Field(b"name") if kind == Kind::Enum => Role::Attributes,
            Name::Field(_) if kind == Kind::TimeZone => Role::Labels,
            _ => return Ok(()),
        };
        // An unfinished trace may end between a reference and its object.
        let is_cut_off = position == self.trace.end() && self.trace.metadata().status == Status::Unfinished;
        if is_cut_off { Ok(()) } else { self.gather(value, position, role) }
    }

    fn event(&mut self, event: &Event) -> Result<()> {
        use EventKind::*;
        for (name, value) in &event.fields {
            let role = match (event.kind, name.as_str()) {
                (LlmStart, "messages" | "prompts") | (LlmToken, "token") | (ToolStart, "args") => Role::Spoken,
                (LlmEnd | ToolEnd | RetrieverEnd, "output") | (RetrieverStart, "query") => Role::Spoken,
                (EmbeddingStart, "texts") | (EmbeddingEnd, "vectors") | (Rerun, "edit") => Role::Spoken,
                (Topology, "channels") => Role::Keys,
                (Topology, _) => Role::Chosen,
                (RunStart, "namespace") => Role::Addresses,
                (_, name) if ADDRESS_FIELDS.contains(&name) => Role::Addresses,
                (_, name) if NAMING_FIELDS.contains(&name) => Role::Names,
                _ => continue,
            };
            self.gather(value, event.position, role)?;
        }
        Ok(())
    }

    /// Gives a role to the texts that a value reaches.
    fn gather(&mut self, value: &Value, position: Position, role: Role) -> Result<()> {
        let mut waiting = vec![value.clone()];
        while let Some(value) = waiting.pop() {
            match value {
                Value::Short(_, text) => self.add(&text, role),
                Value::Long(id) if self.seen.insert((id, role)) => {
                    let text = self.trace.text(id)?.bytes;
                    let known = self.trace.continuation(id)?.filter(|(base, ..)| self.seen.contains(&(*base, role)));
                    let news =
                        known.filter(|_| role == Role::Spoken).map_or(text.len(), |(.., tail)| tail.len() + SEAM);
                    self.add(&text[text.len().saturating_sub(news)..], role);
                }
                Value::Object(id) if !self.seen.contains(&(id, role)) => {
                    let object = self.trace.object(id, position)?;
                    let class = self.trace.class(object.class)?;
                    // A message's own keys tell its text from its id and its role.
                    if class.bases.iter().any(|base| base.ends_with(".BaseMessage")) {
                        continue;
                    }
                    self.seen.insert((id, role));
                    let values = object.values.iter();
                    match role {
                        Role::Attributes => waiting.extend(values.step_by(2).filter(|key| is_short(key)).cloned()),
                        _ => waiting.extend(values.cloned()),
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn is_short(value: &Value) -> bool {
    matches!(value, Value::Short(..))
}
