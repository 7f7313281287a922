//! `unanswered-tool-call`.

use std::rc::Rc;

use adb_expr::{Datum, Heap};
use adb_trace::{Position, SpanId, SpanKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::letters::{self, Letter, Letters};
use super::{ended_with, given, spans, words};
use crate::conversation::Envelope;
use crate::findings::{Rule, Sighting};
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

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let (mut letters, mut asked) = (Letters::new(session), Asked::default());
    let (mut reported, mut sightings) = (FxHashSet::default(), Vec::new());
    for (call, span) in spans(session, &[SpanKind::Model]) {
        let heap = session.heap();
        let prompt = letters::prompt(session, &heap, call)?;
        let mut read = prompt.iter().map(|message| letters.read(message)).collect::<Result<Vec<_>>>()?;
        let node = session.timeline.node(call)?;
        let mut halves = unpaired(&read);
        halves.retain(|(_, half)| !reported.contains(&(node.clone(), half.clone())));
        if !halves.is_empty() && !is_continuation(session, call)? {
            for &(index, _) in &halves {
                if let Some((letter, message)) = read.get_mut(index).zip(prompt.get(index)) {
                    *letter = letters.read_again(&heap, message)?;
                }
            }
            for (index, half) in unpaired(&read) {
                if reported.insert((node.clone(), half.clone())) {
                    sightings.extend(sighting(session, &heap, call, &prompt, index, &half, &asked)?);
                }
            }
        }
        if let Some(reply) = ended_with(session, &heap, call, "output")? {
            for request in Envelope::read(&heap, &reply)?.requests {
                asked.extend(request.id.map(|id| (id, (request.name, span.end.unwrap_or(span.start)))));
            }
        }
    }
    Ok(sightings)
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
    let (envelope, callee) = (Envelope::read(heap, culprit)?, words::callee(session, call)?);
    let (Half::Call(id) | Half::Answer(id)) = half;
    let request = envelope.requests.iter().find(|request| request.id.as_ref() == Some(id));
    let (tool, asked_at) = asked.get(id).cloned().unzip();
    let tool = request.and_then(|request| request.name.clone()).or(tool.flatten()).or(text_of(heap, culprit, "name")?);
    let tool = words::tool(tool.as_ref());
    let (id, number, length) = (words::quoted_text(heap, id)?, index + 1, prompt.len());
    let fault = match request {
        Some(request) => {
            let arguments = words::arguments(heap, request)?;
            format!("calls {tool} with {arguments} (id {id}), and no tool message answers it")
        }
        None => {
            let result = words::quoted_text(heap, &envelope.text(heap)?)?;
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
