//! `history-lost`.

use adb_expr::{Datum, Heap};
use adb_trace::{Position, SpanId, SpanKind};
use rustc_hash::FxHashSet;

use super::letters::{self, Letters, is_message};
use super::prompts::Prompt;
use super::{around, ended_with, given, phrases};
use crate::conversation::{Envelope, Speaker, Turn};
use crate::findings::{Rule, Sighting, words};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "history-lost",
    level: Severity::Hint,
    summary: "The latest human message of an earlier prompt is absent from the same node's next one.",
    fix: "Keep the task when you trim or summarise, or make sure that the summary states it. A `messages` key needs \
          the `add_messages` reducer, and a conversation over several runs needs a checkpointer.",
    find,
};

/// How deep a task's input is searched for conversations. A `@task` has them in a tuple in a tuple.
const DEPTH: usize = 2;

/// A container that is longer than this is searched only if it is a conversation itself.
const WIDTH: usize = 64;

/// How many of the tasks before a prompt may have removed a message from it.
const SUSPECTS: usize = 64;

/// What `RemoveMessage` takes to remove every message.
const REMOVE_ALL: &str = "__remove_all__";

/// A human message.
struct Human {
    message: Datum,
    id: Option<String>,
    text: String,
}

/// Which message of a conversation may stand for a copy of it that has only its text.
#[derive(Clone, Copy)]
enum Match {
    Latest,
    Any,
}

struct Search<'s> {
    session: &'s Session,
    letters: Letters<'s>,
}

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let (mut search, mut sightings) = (Search { session, letters: Letters::new(session) }, Vec::new());
    for Turn { call, previous, .. } in session.timeline.turns()? {
        if let Some(previous) = previous.filter(|_| session.timeline.strands.task(call).is_some()) {
            sightings.extend(search.compare(previous, call)?);
        }
    }
    Ok(sightings)
}

impl Search<'_> {
    fn compare(&mut self, previous: SpanId, call: SpanId) -> Result<Option<Sighting>> {
        let (session, heap) = (self.session, self.session.heap());
        let now = Prompt::of(session, call)?;
        if now.added_to(session, Some(previous))?.is_some() || is_rewound(session, previous, call)? {
            return Ok(None);
        }
        let (before, now) = (Prompt::of(session, previous)?.all(&heap)?, now.all(&heap)?);
        let Some(human) = self.latest_human(&heap, &before)? else { return Ok(None) };
        if human.text.is_empty() || self.has(&now, &human.message, human.id.as_deref())? {
            return Ok(None);
        }
        // A prompt that is made afresh for each call is no conversation.
        let was_in_input = self.is_in_input(own_task(session, previous, call)?, &human, Match::Latest)?;
        if !(was_in_input || self.goes_on(previous, &before, &now)?) || self.quotes(&now, &human.text)? {
            return Ok(None);
        }
        let (trace, callee) = (&session.timeline.trace, phrases::callee(session, call)?);
        let (position, cause) = match self.remover(&heap, previous, call, &human)? {
            Some(found) => found,
            None if self.is_in_input(session.timeline.strands.task(call), &human, Match::Any)? => {
                (trace.span(call)?.start, " The node's input still has it, so the node left it out.".into())
            }
            None if was_in_input => (trace.span(call)?.start, " The node's input no longer has it either.".into()),
            None => (trace.span(call)?.start, String::new()),
        };
        let message = format!(
            "The human message {} was in the prompt of the {callee} at @{}, and is not in its next one at @{}.{cause}",
            words::show_text(&heap, &human.text)?,
            trace.span(previous)?.start,
            trace.span(call)?.start,
        );
        Ok(Some(Sighting { position, message, subject: callee, doubt: heap.doubt() }))
    }

    fn latest_human(&mut self, heap: &Heap<'_>, messages: &[Datum]) -> Result<Option<Human>> {
        let Some(message) = self.letters.latest_human(messages)?.and_then(|at| messages.get(at)) else {
            return Ok(None);
        };
        let envelope = Envelope::read(heap, message)?;
        Ok(Some(Human { message: message.clone(), text: envelope.text(heap)?, id: envelope.id }))
    }

    /// Whether some messages include one, or a copy of it.
    fn has(&mut self, messages: &[Datum], wanted: &Datum, id: Option<&str>) -> Result<bool> {
        if wanted.identity().is_some_and(|wanted| messages.iter().any(|message| message.identity() == Some(wanted))) {
            return Ok(true);
        }
        for message in messages.iter().rev().take_while(|_| id.is_some()) {
            if self.letters.read(message)?.envelope.id.as_deref() == id {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn quotes(&mut self, messages: &[Datum], text: &str) -> Result<bool> {
        for message in messages.iter().rev() {
            let envelope = &self.letters.read(message)?.envelope;
            if matches!(envelope.speaker(), Some(Speaker::Ai | Speaker::Tool)) {
                continue;
            }
            let whole = envelope.text(&self.session.heap())?;
            self.session.timeline.trace.spend(whole.len())?;
            if whole.contains(text) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a prompt carries the previous reply on, other than by putting a new last word in place of the old.
    fn goes_on(&mut self, previous: SpanId, before: &[Datum], now: &[Datum]) -> Result<bool> {
        let heap = self.session.heap();
        let Some(reply) = ended_with(self.session, &heap, previous, "output")? else { return Ok(false) };
        let mut ends_with_human = |prompt: &[Datum]| {
            self.letters.latest_human(prompt.last().map_or(&[], std::slice::from_ref)).map(|at| at.is_some())
        };
        let is_replaced = now.len() > before.len() && ends_with_human(before)? && ends_with_human(now)?;
        Ok(!is_replaced && self.has(now, &reply, Envelope::read(&heap, &reply)?.id.as_deref())?)
    }

    /// Whether a task was given a conversation in which the human said this.
    fn is_in_input(&mut self, task: Option<SpanId>, human: &Human, wanted: Match) -> Result<bool> {
        let (session, heap) = (self.session, self.session.heap());
        let input = task.map(|task| given(session, &heap, task, "input")).transpose()?;
        let mut pending = Vec::from_iter(input.flatten().map(|input| (input, 0)));
        while let Some((value, depth)) = pending.pop() {
            let items = heap.items(&value)?.unwrap_or_default();
            if items.last().map(|last| is_message(&heap, last)).transpose()? == Some(true) {
                if self.has(&items, &human.message, human.id.as_deref())?
                    || match wanted {
                        Match::Latest => self.latest_human(&heap, &items)?.is_some_and(|it| it.text == human.text),
                        Match::Any => self.quotes(&items, &human.text)?,
                    }
                {
                    return Ok(true);
                }
            } else if depth < DEPTH && items.len() <= WIDTH {
                let parts = parts(&heap, &value)?.into_iter().chain(items).take(WIDTH);
                pending.extend(parts.map(|part| (part, depth + 1)));
            }
        }
        Ok(false)
    }

    /// Where a task between two calls removed a message from the state, and a sentence about it.
    fn remover(
        &mut self,
        heap: &Heap<'_>,
        previous: SpanId,
        call: SpanId,
        human: &Human,
    ) -> Result<Option<(Position, String)>> {
        let (session, timeline) = (self.session, &self.session.timeline);
        let (first, last) = (timeline.strands.task(previous), timeline.strands.task(call));
        let earlier = session.tasks.iter().take(session.tasks.partition_point(|&task| Some(task) < last));
        let runs = [timeline.strands.run(previous), timeline.strands.run(call)];
        for &task in earlier.rev().take_while(|&&task| Some(task) >= first).take(SUSPECTS) {
            if !runs.contains(&timeline.strands.run(task)) {
                continue;
            }
            let (mut removes, mut substitute) = (false, None);
            for message in letters::written_by(session, heap, task)? {
                let envelope = &self.letters.read(&message)?.envelope;
                match envelope.role.as_str() {
                    "remove" => removes |= envelope.id == human.id || envelope.id.as_deref() == Some(REMOVE_ALL),
                    _ if matches!(envelope.speaker(), Some(Speaker::Human | Speaker::System)) => {
                        substitute.get_or_insert(message);
                    }
                    _ => {}
                }
            }
            if removes {
                let span = timeline.trace.span(task)?;
                let step = span.step.map(|step| format!(" in step {step}")).unwrap_or_default();
                let substitute = substitute.map(|it| words::show_text(heap, &Envelope::read(heap, &it)?.text(heap)?));
                let substitute = substitute.transpose()?.map(|text| format!(", and wrote {text} in its place"));
                let cause = format!(" Node `{}` removed it{step}{}.", span.name, substitute.unwrap_or_default());
                return Ok(Some((timeline.result_event(task)?.map_or(span.start, |event| event.position), cause)));
            }
        }
        Ok(None)
    }
}

/// The outermost task around a call that is not around the next one too, or else the task of both. A subagent that is
/// briefed afresh each time has a conversation of its own, which the task around it was not given.
fn own_task(session: &Session, call: SpanId, next: SpanId) -> Result<Option<SpanId>> {
    let shared: FxHashSet<_> = around(session, next)?.into_iter().map(|(id, _)| id).collect();
    let own =
        around(session, call)?.into_iter().rfind(|(id, span)| span.kind == SpanKind::Task && !shared.contains(id));
    Ok(own.map(|(id, _)| id).or(session.timeline.strands.task(call)))
}

/// Whether a call is the first in a run that went back to a checkpoint, and so left the later messages on purpose.
fn is_rewound(session: &Session, previous: SpanId, call: SpanId) -> Result<bool> {
    let outermost = around(session, call)?.into_iter().rfind(|(_, span)| span.kind == SpanKind::Run);
    let Some((run, _)) = outermost.filter(|&(run, _)| run > previous) else { return Ok(false) };
    Ok(given(session, &session.heap(), run, "checkpoint_id")?.is_some_and(|id| !id.is_none()))
}

/// The values of a mapping, or the attributes of an object.
fn parts(heap: &Heap<'_>, value: &Datum) -> Result<Vec<Datum>> {
    Ok(match heap.entries(value)? {
        Some(entries) => entries.into_iter().map(|(_, value)| value).collect(),
        None => heap.attributes(value)?.unwrap_or_default().into_iter().map(|(_, value)| value).collect(),
    })
}
