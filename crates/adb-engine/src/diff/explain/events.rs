//! Differences in what the graph and LangChain reported: inputs, prompts, replies, results, writes and the state.

use adb_expr::{Datum, Heap};
use adb_trace::{Event, EventKind, Position, SpanKind, Value};

use super::shape::in_words;
use super::{Explainer, LETTERS, PARTS};
use crate::Change;
use crate::Result;
use crate::changes::{ROOT, state_keys};
use crate::diff::align::Bags;
use crate::diff::pairing::{Suspect, What};
use crate::diff::script::{compared_fields, is_side_effect};
use crate::diff::values::{Contrast, Found, Held};
use crate::diff::{DifferenceKind, Part};
use crate::routes::{self, END, START};

/// The channel of what a `@task` returned.
const RETURNED: &str = "__return__";

impl<'a> Explainer<'a, '_> {
    pub(super) fn fields(&mut self, suspect: &Suspect<'a>, positions: [Position; 2]) -> Result<()> {
        let events = (self.sides[0].trace.event(positions[0])?, self.sides[1].trace.event(positions[1])?);
        let (Some(ours), Some(theirs)) = events else { return Ok(()) };
        match ours.kind {
            kind if kind == EventKind::Checkpoint || matches!(suspect.what, What::Writes(_)) => {
                self.state(suspect, [&ours, &theirs])
            }
            kind => compared_fields(kind).iter().try_for_each(|field| self.field(suspect, [&ours, &theirs], field)),
        }
    }

    fn field(&mut self, suspect: &Suspect<'a>, events: [&Event; 2], field: &str) -> Result<()> {
        use {DifferenceKind as Kind, EventKind::*};
        let values =
            events.map(|it| Held { value: it.field(field).cloned().unwrap_or(Value::None), position: it.position });
        let Contrast { found, doubt, .. } = Contrast::of(self.readers, [&values[0], &values[1]], b"", PARTS)?;
        let (name, span) = (&events[0].name, self.sides[0].span(suspect.units[0]));
        if events[0].position == span.start && (!found.is_empty() || doubt.is_some()) {
            self.given_otherwise.insert(suspect.units[0]);
        }
        let is_passed_on = matches!(events[0].kind, NodeStart | RunEnd)
            || (events[0].kind == RunStart && !self.differences.is_empty());
        if found.is_empty() || (is_passed_on && self.is_echo(&found)) {
            return Ok(());
        }
        let is_sure = self.sides[0].script.digests.get(&span.start).is_some_and(|digest| digest.doubt.is_none());
        let same = |words| if is_sure && !self.given_otherwise.contains(&suspect.units[0]) { words } else { "" };
        let outer = span.parent.and_then(|parent| self.sides[0].session.timeline.strands.task(parent));
        let under = outer.map(|task| format!(" under `{}`", self.sides[0].span(task).name)).unwrap_or_default();
        let (kind, message) = match (events[0].kind, field) {
            (_, "error") => (Kind::Error, format!("`{name}` raised another exception.")),
            (_, "interrupts") => (Kind::Error, format!("`{name}` paused with another value.")),
            (RunStart, _) => (Kind::Input, format!("The graph `{name}`{under} was given another input.")),
            (Resume, _) => (Kind::Input, format!("The graph `{name}`{under} was resumed with another value.")),
            (UpdateState, "values") => (Kind::Input, "`update_state` was given other values.".into()),
            (UpdateState, _) => (Kind::Input, "`update_state` wrote as another node.".into()),
            (CustomStream, _) => (Kind::Output, format!("`{}` wrote something else to the custom stream.", span.name)),
            (CustomEvent, _) => (Kind::Output, format!("The custom event `{name}` had other data.")),
            (NodeStart, _) => (Kind::Input, format!("`{name}` was sent another input.")),
            (ToolStart | RetrieverStart | EmbeddingStart, _) => {
                (Kind::Input, format!("`{name}` was called with other arguments."))
            }
            (LlmStart, "messages" | "prompts") => {
                (Kind::Prompt, format!("`{name}` got another prompt: {}.", tally(&found)))
            }
            (LlmStart, _) => (Kind::Prompt, format!("`{name}` was called with other {}.", field.replace('_', " "))),
            (LlmEnd, _) => (Kind::Reply, format!("`{name}` gave another reply{}.", same(" to the same prompt"))),
            (StoreRead | StoreWrite, _) => (Kind::Store, format!("The store's `{name}` had another {field}.")),
            _ => (Kind::Result, format!("`{name}` gave another result{}.", same(" for the same arguments"))),
        };
        let mut draft = self.draft(suspect, kind, if name.is_empty() { &span.name } else { name }, message)?;
        if events[0].position == span.start || is_side_effect(events[0].kind) {
            draft.because = self.reasons(suspect.sites)?;
        }
        self.tell(draft, [Some(&values[0]), Some(&values[1])], &found)?;
        if let Some(told) = self.differences.last_mut().filter(|_| span.kind == SpanKind::Model && kind == Kind::Prompt)
        {
            told.parts.iter_mut().for_each(|part| part.path.insert_str(0, field));
        }
        Ok(())
    }

    /// A key is told at each write that differs, and at a checkpoint only if no write has explained it.
    fn state(&mut self, suspect: &Suspect<'a>, events: [&Event; 2]) -> Result<()> {
        let is_write = events[0].kind != EventKind::Checkpoint;
        let keys =
            [keys_of(&self.sides[0].session.heap(), events[0])?, keys_of(&self.sides[1].session.heap(), events[1])?];
        let [Some(ours), Some(theirs)] = &keys else { return Ok(()) };
        let Bags { pairs, rest } =
            Bags::of([ours, theirs].map(|keys| keys.iter().collect())).pair_by(|_, (key, _)| Some(key));
        let lone =
            (0..2).flat_map(|side| rest[side].iter().map(move |&key| [0, 1].map(|it| (it == side).then_some(key))));
        let (run, writer) = (self.sides[0].session.timeline.strands.run(suspect.units[0]), &events[0].name);
        for pair in pairs.into_iter().map(|pair| pair.map(Some)).chain(lone) {
            let Some((key, _)) = pair[0].or(pair[1]) else { continue };
            if self.readers[0].noise.ignores(key.as_bytes()) || (!is_write && self.keys.contains(&(run, key.clone()))) {
                continue;
            }
            let values = pair.map(|it| it.map(|(_, held)| held));
            let found = self.contrast_either(values, key.as_bytes())?;
            if found.is_empty() {
                continue;
            }
            self.keys.insert((run, key.clone()));
            if (!is_write || writer == START) && self.is_echo(&found) {
                continue;
            }
            let subject = if key == ROOT || key == END { "the state".into() } else { format!("`{key}`") };
            let message = match values {
                _ if key == RETURNED => format!("`{writer}` gave another result."),
                [Some(_), Some(_)] if is_write => format!("`{writer}` wrote another value to {subject}."),
                [_, theirs] if is_write => {
                    format!("`{writer}` wrote to {subject} only in {}.", LETTERS[usize::from(theirs.is_some())])
                }
                _ => match &self.last_nodes(suspect)[..] {
                    [] => format!("The run began with another value for {subject}."),
                    nodes => format!("After {}, there was another value for {subject}.", in_words(nodes, " and ")),
                },
            };
            let (kind, name) =
                if key == RETURNED { (DifferenceKind::Result, writer) } else { (DifferenceKind::State, key) };
            let mut draft = self.draft(suspect, kind, name, message)?;
            draft.because = if is_write { self.reasons(suspect.sites)? } else { self.threads(suspect)? };
            self.tell(draft, values, &found)?;
        }
        Ok(())
    }

    /// The nodes of the step that a checkpoint commits.
    fn last_nodes(&self, suspect: &Suspect<'a>) -> Vec<&'a str> {
        let routes = self.sides[0].routes;
        let steps = routes.runs.get(&suspect.units[0]).into_iter().flat_map(|run| routes.steps(run));
        let last = steps.take_while(|turns| routes[turns[0]].position < suspect.positions[0]).last();
        last.unwrap_or_default().iter().map(|&turn| routes[turn].node.as_str()).collect()
    }

    /// Another thread is no difference, but explains another state.
    fn threads(&mut self, suspect: &Suspect<'a>) -> Result<Vec<Part>> {
        const FIELD: &str = "thread_id";
        let thread = |side: usize| -> Result<_> {
            let start = self.sides[side].trace.event(self.sides[side].span(suspect.units[side]).start)?;
            Ok(start.and_then(|it| Some(Held { value: it.field(FIELD)?.clone(), position: it.position })))
        };
        let (Some(ours), Some(theirs)) = (thread(0)?, thread(1)?) else { return Ok(Vec::new()) };
        self.contrast([&ours, &theirs], b"")?.iter().map(|found| self.part(FIELD, found)).collect()
    }

    /// One value that only one side has is one differing part.
    pub(super) fn contrast_either(&mut self, values: [Option<&Held>; 2], name: &[u8]) -> Result<Vec<Found>> {
        match values {
            [Some(ours), Some(theirs)] => self.contrast([ours, theirs], name),
            [None, None] => Ok(Vec::new()),
            _ => Ok(vec![Found::whole(self.readers, values.map(Option::<&Held>::cloned))?]),
        }
    }
}

/// The keys in a checkpoint or in a task's writes, unless it is uncertain which there are.
fn keys_of(heap: &Heap<'_>, event: &Event) -> Result<Option<Vec<(String, Held)>>> {
    let is_key = |name: &str| {
        [ROOT, END, RETURNED].contains(&name) || !["__", "branch:", "join:"].iter().any(|it| name.starts_with(it))
    };
    let keys: Vec<(String, Datum)> = match event.kind {
        EventKind::Checkpoint => state_keys(heap, event, 0)?.into_iter().map(|key| (key.name, key.value)).collect(),
        _ => routes::writes(heap, event)?,
    };
    // What is unbound is not compared.
    let held = |(key, value): (String, Datum)| {
        (key, Held { value: value.stored().unwrap_or(Value::Unbound), position: event.position })
    };
    Ok(heap.doubt().is_none().then(|| keys.into_iter().filter(|(key, _)| is_key(key)).map(held).collect()))
}

/// How many messages were added, dropped and changed.
fn tally(found: &[Found]) -> String {
    let mut messages = Vec::from_iter(found.iter().map(|part| {
        let (message, inside) = part.path.split_once(']').unwrap_or_default();
        let change = match &part.sides {
            [None, _] if inside.is_empty() => Change::Added,
            [_, None] if inside.is_empty() => Change::Removed,
            _ => Change::Changed,
        };
        (change, message)
    }));
    messages.dedup();
    let counts =
        [(Change::Changed, "changed"), (Change::Added, "added"), (Change::Removed, "dropped")].map(|(change, word)| {
            match messages.iter().filter(|(it, _)| *it == change).count() {
                0 => None,
                1 => Some(format!("1 message {word}")),
                count => Some(format!("{count} messages {word}")),
            }
        });
    let least = if found.len() >= PARTS { "at least " } else { "" };
    format!("{least}{}", Vec::from_iter(counts.into_iter().flatten()).join(", "))
}
