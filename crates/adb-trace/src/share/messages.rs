//! Telling the text of messages, in whatever form, from the rest.
//!
//! A program copies a reply into tokens, slices, prompts, logs and files. Following those copies would miss some, so
//! any text that has a word of any message counts as one. Only the program's own names are exempt.

use rustc_hash::FxHashSet;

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
const NAMING_FIELDS: [&str; 14] = [
    "as_node",
    "checkpointer",
    "class",
    "durability",
    "file",
    "function",
    "id",
    "level",
    "parameter",
    "parent",
    "path",
    "source",
    "task",
    "triggers",
];

/// The words of LangGraph's channels and of LangChain's keys and roles, without which a message has no structure.
const VOCABULARY: &str = "additional after ai args arguments assistant before branch cache call calls checkpoint chunk \
    chunks completion config configurable content data details developer end error finish format function generation \
    generations goto human id index input interrupt interrupts invalid join kwargs langgraph message messages metadata \
    model name next node ns output parameters parent pregel prompt pull push reason response result resume role schema \
    start status step stop success system tasks text thread to token tokens tool tools total triggers type update usage \
    use user value values writes";

/// How much of its base is read with a continuation, whose first word may begin there.
const SEAM: usize = 64;

pub struct Messages {
    spoken: Pieces,
    /// Whole texts that are names, and words that names may be made of.
    names: FxHashSet<Vec<u8>>,
    vocabulary: FxHashSet<Vec<char>>,
}

/// What the texts in a value are.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Spoken,
    Names,
    /// Its own keys are names.
    Attributes,
}

impl Messages {
    pub fn survey(trace: &Trace) -> Result<Self> {
        let (names, vocabulary, seen) = Default::default();
        let mut survey = Survey { trace, messages: Self { spoken: Pieces::new(), names, vocabulary }, seen };
        survey.definitions();
        slots::visit(trace, |slot| survey.slot(&slot))?;
        for chunk in trace.chunks(0..trace.end()) {
            chunk.events()?.iter().try_for_each(|event| survey.event(event))?;
        }
        Ok(survey.messages)
    }

    /// Whether a text may be, or have in it, some of a message.
    pub fn are_in(&self, text: &[u8]) -> bool {
        let is_special = text.starts_with(b"__") && text.ends_with(b"__");
        let is_one_name = !text.iter().any(u8::is_ascii_whitespace);
        if self.names.contains(text) || is_special && is_one_name {
            return false;
        }
        let hides_letters = memchr::memchr_iter(b'\\', text).any(|at| matches!(text.get(at + 1), Some(b'u' | b'x')));
        hides_letters
            || words::any(text, |word| self.spoken.overlap(word) && !(is_one_name && self.vocabulary.contains(word)))
    }

    fn add(&mut self, text: &[u8], role: Role) {
        match role {
            Role::Spoken => words::each(text, |word| self.spoken.insert(word)),
            _ if self.names.contains(text) => {}
            Role::Attributes => _ = self.names.insert(text.into()),
            Role::Names => {
                self.names.insert(text.into());
                words::each(text, |word| _ = self.vocabulary.insert(word.into()));
            }
        }
    }
}

struct Survey<'t> {
    trace: &'t Trace,
    messages: Messages,
    /// What was gone through. Whatever enters one of these objects later has its role too.
    seen: FxHashSet<(ObjectId, Role)>,
}

impl Survey<'_> {
    fn definitions(&mut self) {
        let tasks = self.trace.spans().iter().map(|span| span.name.as_str());
        tasks.chain([VOCABULARY]).for_each(|name| self.messages.add(name.as_bytes(), Role::Names));
        let parameters =
            self.trace.codes().iter().flat_map(|code| code.variables.iter().take(code.parameters as usize));
        parameters.for_each(|name| self.messages.add(name.as_bytes(), Role::Attributes));
    }

    fn slot(&mut self, &Slot { position, owner, kind, naming, name, value }: &Slot<'_>) -> Result<()> {
        let is_among = |role| self.seen.contains(&(owner, role));
        let holds_variables = naming == Naming::Variable && kind == Kind::Dict || kind == Kind::Namespace;
        let role = match name {
            Name::Itself if holds_variables || is_among(Role::Attributes) => Role::Attributes,
            _ if is_among(Role::Spoken) => Role::Spoken,
            Name::Key(key) if SPOKEN_KEYS.iter().any(|spoken| spoken.as_bytes() == key) => Role::Spoken,
            Name::Field(b"__dict__" | b"dtype" | b"typecode") => Role::Attributes,
            Name::Field(b"file" | b"function") if kind == Kind::Traceback => Role::Attributes,
            Name::Field(b"name") if kind == Kind::Enum => Role::Attributes,
            Name::Field(_) if kind == Kind::TimeZone => Role::Attributes,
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
                (Topology, _) | (RunStart, "namespace") => Role::Names,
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
                Value::Short(_, text) => self.messages.add(&text, role),
                Value::Long(id) if self.seen.insert((id, role)) => {
                    let text = self.trace.text(id)?.bytes;
                    let known = self.trace.continuation(id)?.filter(|(base, ..)| self.seen.contains(&(*base, role)));
                    let news =
                        known.filter(|_| role == Role::Spoken).map_or(text.len(), |(.., tail)| tail.len() + SEAM);
                    self.messages.add(&text[text.len().saturating_sub(news)..], role);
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
                        Role::Spoken | Role::Names => waiting.extend(values.cloned()),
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
