//! How the parsing of each reply went, whichever of LangChain's ways it took.

use std::collections::BTreeMap;

use adb_expr::{Datum, Heap};
use adb_trace::{Outcome, Place, Position, Span, SpanId, SpanKind, StepKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prompts::Prompt;
use super::{around, ended_with, given, letters, spans};
use crate::conversation::Envelope;
use crate::findings::raises::{Raise, Raises};
use crate::shown::{part, text_of};
use crate::timeline::is_any;
use crate::{Result, Session, routes};

const PARSING_ERRORS: [&str; 2] = ["OutputParserException", "StructuredOutputError"];

/// What is raised by an SDK, or by user code, that parses the reply itself.
const SDK_ERRORS: [&str; 3] = ["ValidationError", "JSONDecodeError", "LengthFinishReasonError"];

/// In a stream these give nothing for a reply that is no JSON.
const JSON_PARSERS: [&str; 2] = ["JsonOutputParser", "PydanticOutputParser"];

/// A line with one of these parses a text itself.
const PARSING_CALLS: [&str; 7] =
    ["loads(", ".parse(", "parse_json", "repair_json(", "raw_decode(", "literal_eval(", "model_validate"];

/// How many steps after a failure to parse are searched for another attempt.
const RESCUE_STEPS: usize = 200;

/// How the parsing of a reply ended.
pub enum Verdict {
    Parsed,
    Raised(Datum),
    /// The parser gave `None`.
    Empty,
    /// `create_agent` ended without a structured response.
    Missing,
}

/// Whether a model call raised because its own SDK could not parse the reply.
pub fn failed_in_parsing(session: &Session, call: SpanId) -> Result<bool> {
    let heap = session.heap();
    let Some(error) = ended_with(session, &heap, call, "error")? else { return Ok(false) };
    Ok(is_any(&heap, &error, &SDK_ERRORS)? && asks_for_structure(session, &heap, call)?)
}

fn asks_for_structure(session: &Session, heap: &Heap<'_>, call: SpanId) -> Result<bool> {
    let parameters = given(session, heap, call, "parameters")?.unwrap_or(Datum::None);
    Ok(given(session, heap, call, "structured_output")?.or(part(heap, &parameters, "response_format")?).is_some())
}

/// The last verdict on each reply that anything tried to parse.
pub fn verdicts(session: &Session) -> Result<BTreeMap<SpanId, Verdict>> {
    let (replies, mut all) = (Replies::new(session)?, Vec::new());
    // An exception goes on through the chains around its parser, which may have other replies nearer.
    let mut met = FxHashSet::default();
    let mut ended = Vec::from_iter(spans(session, &[SpanKind::Chain, SpanKind::Model, SpanKind::Run]));
    ended.sort_by_key(|(_, span)| span.end);
    for (id, span) in ended {
        session.timeline.check_interrupt()?;
        let (Some(end), heap) = (span.end, session.heap()) else { continue };
        let found = match span.kind {
            SpanKind::Chain => of_parser(session, &heap, &replies, id, span)?,
            SpanKind::Run => of_agent(session, &heap, &replies, id, span)?,
            _ if span.outcome == Some(Outcome::Failed) && failed_in_parsing(session, id)? => {
                ended_with(session, &heap, id, "error")?.map(|error| (id, Verdict::Raised(error)))
            }
            _ => None,
        };
        match found {
            Some((_, Verdict::Raised(error))) if !met.insert(error.identity()) => {}
            found => all.extend(found.map(|found| (end, found))),
        }
    }
    for (error, raise) in Raises::new(session)?.all().filter(|(error, _)| !met.contains(&error.identity())) {
        all.extend(of_line(session, &replies, error, raise)?.map(|found| (raise.position, found)));
    }
    all.sort_by_key(|&(position, _)| position);
    let mut verdicts = BTreeMap::new();
    for (_, (call, verdict)) in all {
        // An error says more than the absence that it led to.
        if !matches!((&verdict, verdicts.get(&call)), (Verdict::Missing, Some(Verdict::Raised(_)))) {
            verdicts.insert(call, verdict);
        }
    }
    Ok(verdicts)
}

type Judged = Option<(SpanId, Verdict)>;

/// A parser's `parse` is no chain, and nor is `json.loads`, so only the line that called it sees its error.
fn of_line(session: &Session, replies: &Replies, error: Datum, raise: Raise) -> Result<Judged> {
    let heap = &session.heap();
    let is_of_a_parser = is_any(heap, &error, &PARSING_ERRORS)?;
    if !is_of_a_parser && !is_any(heap, &error, &SDK_ERRORS)? {
        return Ok(None);
    }
    let Some(call) = replies.before(session, raise.span, raise.position)? else { return Ok(None) };
    if !is_of_a_parser && !is_about_the_reply(session, heap, call, &error, raise)? {
        return Ok(None);
    }
    Ok(Some((call, if is_tried_another_way(session, raise)? { Verdict::Parsed } else { Verdict::Raised(error) })))
}

/// Whether an error of `json` or pydantic came from reading a reply that was meant to be read so.
fn is_about_the_reply(session: &Session, heap: &Heap<'_>, call: SpanId, error: &Datum, raise: Raise) -> Result<bool> {
    // With `with_structured_output` the parsing is LangChain's, and a later error is about something else.
    if given(session, heap, call, "structured_output")?.is_some() {
        return Ok(false);
    }
    let is_in_its_task = session.timeline.strands.parent(call) == Some(raise.span);
    if is_in_its_task && asks_for_structure(session, heap, call)? {
        return Ok(true);
    }
    let text = |message: &Datum| -> Result<String> {
        let text = Envelope::read(heap, message)?.text(heap)?;
        session.timeline.trace.spend(text.len())?;
        Ok(text)
    };
    let is_of_the_reply = match text_of(heap, error, "doc")? {
        Some(document) => {
            let reply = text(&ended_with(session, heap, call, "output")?.unwrap_or(Datum::None))?;
            if document.is_empty() { is_in_its_task } else { reply.contains(&document) }
        }
        None => is_in_its_task && parses(session, raise.place)?,
    };
    let prompt = Prompt::of(session, call)?;
    let ends = prompt.first(heap)?.into_iter().chain(prompt.tail(heap, 1)?).map(|message| text(&message));
    Ok(is_of_the_reply && ends.collect::<Result<String>>()?.to_lowercase().contains("json"))
}

/// Whether the task went on to another line that parses, as one does that strips a code fence. If that one raises too,
/// its verdict is the later.
fn is_tried_another_way(session: &Session, raise: Raise) -> Result<bool> {
    let trace = &session.timeline.trace;
    for position in (raise.position..trace.end()).take(RESCUE_STEPS) {
        if let Some(step) = trace.step(position)?.filter(|step| step.span == raise.span && step.kind == StepKind::Line)
            && let Some(place) = step.place.filter(|it| (it.code, it.line) != (raise.place.code, raise.place.line))
            && parses(session, place)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn parses(session: &Session, place: Place) -> Result<bool> {
    let line = session.locate(Some(place))?.source.unwrap_or_default();
    Ok(PARSING_CALLS.iter().any(|call| line.contains(call)))
}

fn of_parser(session: &Session, heap: &Heap<'_>, replies: &Replies, id: SpanId, chain: &Span) -> Result<Judged> {
    // A node has a chain of its own name.
    let is_parser = ["Parser", "_parser"].iter().any(|end| chain.name.ends_with(end))
        && session.timeline.node(id)?.as_ref() != Some(&chain.name);
    if !is_parser && chain.outcome != Some(Outcome::Failed) {
        return Ok(None);
    }
    let Some(call) = replies.before(session, id, chain.end.unwrap_or_default())? else { return Ok(None) };
    let verdict = match (ended_with(session, heap, id, "error")?, ended_with(session, heap, id, "output")?) {
        (Some(error), _) if chain.outcome == Some(Outcome::Failed) => {
            // A parser of a stream also fails when the model before it does.
            let is_own = is_parser && given(session, heap, id, "input")?.map_or(Ok(false), |it| is_reply(heap, &it))?;
            (is_own || is_any(heap, &error, &PARSING_ERRORS)?).then_some(Verdict::Raised(error))
        }
        (_, Some(Datum::None)) => {
            // A fake model's `bind_tools` may drop the schema, which leaves only the parser to tell.
            let is_unbound = chain.name.ends_with("ToolsParser") && given(session, heap, call, "tools")?.is_none();
            let is_needed = is_unbound || JSON_PARSERS.contains(&&*chain.name);
            (is_needed || asks_for_structure(session, heap, call)?).then_some(Verdict::Empty)
        }
        (_, output) => output.map(|_| Verdict::Parsed),
    };
    Ok(verdict.map(|verdict| (call, verdict)))
}

fn is_reply(heap: &Heap<'_>, input: &Datum) -> Result<bool> {
    is_any(heap, input, &["BaseMessage", "str"])
}

/// `create_agent` writes `None` as the structured response until it has one.
fn of_agent(session: &Session, heap: &Heap<'_>, replies: &Replies, id: SpanId, run: &Span) -> Result<Judged> {
    let timeline = &session.timeline;
    let last = replies.0.get(&id).and_then(|calls| calls.last()).filter(|_| run.outcome == Some(Outcome::Done));
    let Some(&(_, call)) = last.filter(|&&(_, call)| timeline.strands.run(call) == Some(id)) else { return Ok(None) };
    let end = timeline.strands.task(call).map(|task| timeline.end_event(task)).transpose()?.flatten();
    let writes = end.map(|end| routes::writes(heap, &end)).transpose()?.unwrap_or_default();
    if !writes.iter().any(|(key, value)| key == "structured_response" && value.is_none()) {
        return Ok(None);
    }
    // A reply that calls a real tool is no attempt at an answer.
    let reply = Envelope::read(heap, &ended_with(session, heap, call, "output")?.unwrap_or(Datum::None))?;
    let is_attempt = reply.requests.iter().all(|request| request.invalid) || refusal(session, heap, call)?.is_some();
    Ok(is_attempt.then_some((call, Verdict::Missing)))
}

/// The error with which `create_agent` answered a reply's call of the schema's tool.
pub fn refusal(session: &Session, heap: &Heap<'_>, call: SpanId) -> Result<Option<String>> {
    let reply = Envelope::read(heap, &ended_with(session, heap, call, "output")?.unwrap_or(Datum::None))?;
    let id = reply.requests.into_iter().find_map(|request| request.id);
    let Some((task, id)) = session.timeline.strands.task(call).zip(id) else { return Ok(None) };
    letters::answer_by(session, heap, task, &id)?.map(|answer| answer.text(heap)).transpose()
}

/// For each span, the model calls within it that replied, with their ends, in that order.
struct Replies(FxHashMap<SpanId, Vec<(Position, SpanId)>>);

impl Replies {
    fn new(session: &Session) -> Result<Self> {
        let mut replies = FxHashMap::<_, Vec<_>>::default();
        for (call, span) in spans(session, &[SpanKind::Model]) {
            let Some(end) = span.end else { continue };
            around(session, call)?.into_iter().for_each(|(id, _)| replies.entry(id).or_default().push((end, call)));
        }
        replies.values_mut().for_each(|calls| calls.sort_unstable());
        Ok(Self(replies))
    }

    /// The call whose reply is being parsed: the latest one in the nearest span that has any.
    fn before(&self, session: &Session, span: SpanId, position: Position) -> Result<Option<SpanId>> {
        let trace = &session.timeline.trace;
        for (id, span) in [(span, trace.span(span)?)].into_iter().chain(around(session, span)?) {
            let calls = self.0.get(&id).map_or(&[][..], Vec::as_slice);
            let latest = calls.partition_point(|&(end, _)| end < position).checked_sub(1);
            if let Some(&(_, call)) = latest.and_then(|index| calls.get(index)) {
                return Ok((trace.span(call)?.outcome == Some(Outcome::Done)).then_some(call));
            } else if span.kind == SpanKind::Run {
                break;
            }
        }
        Ok(None)
    }
}
