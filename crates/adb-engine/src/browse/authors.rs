//! Which node put each message into the state.
//!
//! A message is mostly the very object that a node wrote. A reducer may have converted it, and a checkpointer copies
//! it from one run to the next, so it is then known by its id, its text or its place.

use std::rc::Rc;

use adb_expr::{Datum, Heap};
use adb_trace::{Event, ObjectId, Position, SpanId, Value};
use rustc_hash::FxHashMap;

use crate::changes::{Write, Writer, state_keys};
use crate::conversation::{Envelope, messages_in};
use crate::{Result, Session};

/// Who wrote a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    /// A node, `input` or `update_state`.
    pub name: String,
    /// A node's step.
    pub step: Option<i64>,
    /// The checkpoint that took it in.
    pub position: Position,
}

/// The authors of the messages under one key, in one run.
#[derive(Default)]
pub(super) struct Authors {
    by_object: FxHashMap<ObjectId, Option<Author>>,
    by_id: FxHashMap<String, Author>,
    /// The messages at the run's last checkpoint.
    last: Vec<Datum>,
}

/// What the writes of one commit hold.
#[derive(Default)]
struct Written {
    by_object: FxHashMap<ObjectId, Author>,
    by_id: FxHashMap<String, Author>,
    /// None where two writers said the same.
    by_text: FxHashMap<String, Option<Author>>,
}

impl Authors {
    pub fn of(&self, message: &Datum) -> Option<&Author> {
        self.by_object.get(&message.identity()?)?.as_ref()
    }
}

impl Session {
    pub(super) fn authors(&self, run: SpanId, key: &str) -> Result<Rc<Authors>> {
        let (routes, known) = (self.routes()?, &self.browsed.authors);
        let previous = |&run: &SpanId| routes.runs.get(&run)?.previous.filter(|&previous| previous < run);
        // From the oldest on, as each run needs the one before it.
        let thread = std::iter::successors(Some(run), previous);
        let unknown = Vec::from_iter(thread.take_while(|&run| known.get(&(run, key.into())).is_none()));
        for run in unknown.into_iter().rev() {
            let inherited = previous(&run).and_then(|previous| known.get(&(previous, key.into()))).unwrap_or_default();
            known.get_or((run, key.into()), || self.read_authors(run, key, &inherited).map(Rc::new))?;
        }
        Ok(known.get(&(run, key.into())).unwrap_or_default())
    }

    fn read_authors(&self, run: SpanId, key: &str, inherited: &Authors) -> Result<Authors> {
        let mut authors = Authors { by_id: inherited.by_id.clone(), ..Authors::default() };
        for (number, commit) in self.commits_of(run)?.iter().enumerate() {
            let (Some(checkpoint), heap) = (&commit.checkpoint, self.heap()) else { continue };
            self.timeline.trace.renew_allowance();
            self.timeline.pass(checkpoint.position)?;
            let value = state_keys(&heap, checkpoint, 0)?.into_iter().find(|binding| binding.name == key);
            let messages = value.map(|key| messages_in(&heap, &key.value)).transpose()?.flatten().unwrap_or_default();
            let kept = authors.last.iter().zip(&messages).take_while(|(a, b)| a.identity() == b.identity()).count();
            let written = self.written(&heap, checkpoint, &commit.writes, key, &authors)?;
            let is_loaded = number == 0 && messages.len() >= inherited.last.len();
            for (index, message) in messages.iter().enumerate().skip(kept) {
                let Some(object) = message.identity().filter(|it| !authors.by_object.contains_key(it)) else {
                    continue;
                };
                let envelope = Envelope::read(&heap, message)?;
                let (id, text) = (envelope.id.as_ref(), envelope.text(&heap)?);
                let in_its_place = match inherited.last.get(index).filter(|_| is_loaded && id.is_none()) {
                    Some(old) if Envelope::read(&heap, old)?.text(&heap)? == text => inherited.of(old),
                    _ => None,
                };
                let author = (written.by_object.get(&object).or_else(|| written.by_id.get(id?)))
                    .or_else(|| authors.by_id.get(id?))
                    .or(in_its_place)
                    .or_else(|| written.by_text.get(&text)?.as_ref())
                    .cloned();
                authors.by_id.extend(envelope.id.zip(author.clone()));
                authors.by_object.insert(object, author);
            }
            authors.last = messages;
        }
        Ok(authors)
    }

    fn written(
        &self,
        heap: &Heap<'_>,
        checkpoint: &Event,
        writes: &[Write],
        key: &str,
        known: &Authors,
    ) -> Result<Written> {
        let mut written = Written::default();
        for write in writes.iter().filter(|write| write.is_for(key)) {
            let (author, value) = (author(write, checkpoint), self.timeline.written(heap, write)?);
            let messages = messages_in(heap, &value)?.or(heap.items(&value)?).unwrap_or_else(|| vec![value]);
            // A subgraph hands the whole history back.
            let is_new = |message: &&Datum| message.identity().is_none_or(|it| !known.by_object.contains_key(&it));
            for message in messages.iter().filter(is_new) {
                let envelope = Envelope::read(heap, message)?;
                let same_text = written.by_text.entry(envelope.text(heap)?).or_insert_with(|| Some(author.clone()));
                same_text.take_if(|other| *other != author);
                written.by_object.extend(message.identity().map(|object| (object, author.clone())));
                written.by_id.extend(envelope.id.map(|id| (id, author.clone())));
            }
        }
        Ok(written)
    }
}

fn author(write: &Write, checkpoint: &Event) -> Author {
    let step = match (&write.writer, checkpoint.field("step")) {
        (Writer::Node(_), Some(&Value::Int(step))) => Some(step),
        _ => None,
    };
    Author { name: write.writer.name().into(), step, position: checkpoint.position }
}
