//! `unanswered-tool-call`.

use std::rc::Rc;

use adb_expr::{Datum, Heap};
use adb_trace::{Position, SpanId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::letters::{Letter, Letters};
use super::prompts::Prompt;
use super::{ended_with, given, phrases};
use crate::conversation::{Envelope, Turn};
use crate::findings::{Rule, Sighting, words};
use crate::shown::{part, text_of};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "unanswered-tool-call",
    level: Severity::Problem,
    summary: "A prompt holds a tool call with no tool message, or the reverse.",
    fix: "Answer every tool call with a tool message that has its id, even after an error or an interrupt. \
          Trim a history only between whole turns, as `trim_messages(start_on=\"human\")` does.",
    find,
};

/// Half of a pair.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Half {
    Call(String),
    Answer(String),
}

/// For each call's id, its tool and where a model asked for it.
type Asked = FxHashMap<String, (Option<String>, Position)>;

struct Search<'s> {
    session: &'s Session,
    letters: Letters<'s>,
    asked: Asked,
    /// A fault stays in the history, and is reported once for each node.
    reported: FxHashSet<(Option<String>, Half)>,
}

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let (asked, reported) = Default::default();
    let (mut search, mut sightings) = (Search { session, letters: Letters::new(session), asked, reported }, Vec::new());
    for Turn { call, previous, .. } in session.timeline.turns()? {
        let prompt = Prompt::of(session, call)?;
        let added = prompt.added_to(session, previous)?.map(|added| search.letters.read_all(&added)).transpose()?;
        if added.is_none_or(|added| !unpaired(&added).is_empty()) {
            sightings.extend(search.examine(call, &prompt)?);
        }
        search.note_requests(call)?;
    }
    Ok(sightings)
}

impl Search<'_> {
    fn examine(&mut self, call: SpanId, prompt: &Prompt) -> Result<Vec<Sighting>> {
        let (session, heap) = (self.session, self.session.heap());
        let (prompt, node) = (prompt.all(&heap)?, session.timeline.node(call)?);
        let mut letters = self.letters.read_all(&prompt)?;
        let mut halves = unpaired(&letters);
        halves.retain(|(_, half)| !self.reported.contains(&(node.clone(), half.clone())));
        if halves.is_empty() || is_continuation(session, call)? {
            return Ok(Vec::new());
        }
        for (index, _) in halves {
            if let Some((letter, message)) = letters.get_mut(index).zip(prompt.get(index)) {
                *letter = self.letters.read_again(&heap, message)?;
            }
        }
        let new = unpaired(&letters).into_iter().filter(|(_, half)| self.reported.insert((node.clone(), half.clone())));
        let sightings = new.map(|(index, half)| sighting(session, &heap, call, &prompt, index, &half, &self.asked));
        sightings.filter_map(Result::transpose).collect()
    }

    fn note_requests(&mut self, call: SpanId) -> Result<()> {
        let (heap, end) = (self.session.heap(), self.session.timeline.trace.span(call)?.end);
        if let Some((reply, end)) = ended_with(self.session, &heap, call, "output")?.zip(end) {
            let requests = Envelope::read(&heap, &reply)?.requests.into_iter();
            self.asked.extend(requests.filter_map(|request| Some((request.id?, (request.name, end)))));
        }
        Ok(())
    }
}

/// The halves that lack their other, each with the index of its message. An invalid call has a rule of its own.
fn unpaired(prompt: &[Rc<Letter>]) -> Vec<(usize, Half)> {
    // For each id, the message of a call that is still waiting.
    let mut calls = FxHashMap::<&str, Option<usize>>::default();
    let mut halves = Vec::new();
    for (index, letter) in prompt.iter().enumerate() {
        for request in &letter.envelope.requests {
            let Some(id) = &request.id else { continue };
            let replaced = calls.insert(id, (!request.invalid).then_some(index)).flatten();
            halves.extend(replaced.filter(|&earlier| earlier < index).map(|earlier| (earlier, Half::Call(id.clone()))));
        }
        for id in &letter.answers {
            match calls.get_mut(id.as_str()) {
                Some(waiting) => *waiting = None,
                None => halves.push((index, Half::Answer(id.clone()))),
            }
        }
    }
    halves.extend(calls.into_iter().filter_map(|(id, waiting)| Some((waiting?, Half::Call(id.into())))));
    halves.sort_by_key(|&(index, _)| index);
    halves
}

/// Whether the provider keeps the earlier messages, so that the prompt has only the new ones.
fn is_continuation(session: &Session, call: SpanId) -> Result<bool> {
    let heap = session.heap();
    let Some(parameters) = given(session, &heap, call, "parameters")? else { return Ok(false) };
    Ok(part(&heap, &parameters, "previous_response_id")?.or(part(&heap, &parameters, "conversation")?).is_some())
}

fn sighting(
    session: &Session,
    heap: &Heap<'_>,
    call: SpanId,
    prompt: &[Datum],
    index: usize,
    half: &Half,
    asked: &Asked,
) -> Result<Option<Sighting>> {
    let Some(culprit) = prompt.get(index) else { return Ok(None) };
    let (envelope, callee) = (Envelope::read(heap, culprit)?, phrases::callee(session, call)?);
    let (Half::Call(id) | Half::Answer(id)) = half;
    let request = envelope.requests.iter().find(|request| request.id.as_ref() == Some(id));
    let (tool, asked_at) = asked.get(id).cloned().unzip();
    let tool = request.and_then(|request| request.name.clone()).or(tool.flatten()).or(text_of(heap, culprit, "name")?);
    let tool = phrases::tool(tool.as_ref());
    let (id, number, length) = (words::show_text(heap, id)?, index + 1, prompt.len());
    let fault = match request {
        Some(request) => {
            let arguments = phrases::arguments(heap, request)?;
            format!("calls {tool} with {arguments} (id {id}), and no tool message answers it")
        }
        None => {
            let result = words::show_text(heap, &envelope.text(heap)?)?;
            format!("is the result {result} of {tool} (id {id}), and no message before it makes that call")
        }
    };
    let asked_at = asked_at.map(|position| format!(" The model asked for it at @{position}.")).unwrap_or_default();
    Ok(Some(Sighting {
        position: session.timeline.trace.span(call)?.start,
        message: format!("In the prompt of the {callee}, message {number} of {length} {fault}.{asked_at}"),
        subject: format!("{callee} {tool} {}", request.is_some()),
        doubt: heap.doubt(),
    }))
}
