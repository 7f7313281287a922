//! `unparsed-reply`.

use adb_expr::Datum;
use adb_trace::{Outcome, SpanId, SpanKind};

use super::parsing::{Verdict, refusal, verdicts};
use super::retries::Successes;
use super::{ended_with, given, phrases, spans};
use crate::findings::{Rule, Sighting, words};
use crate::shown::{part, text_of};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "unparsed-reply",
    level: Severity::Problem,
    summary: "Structured output was asked for and the reply did not parse.",
    fix: "Check `parsing_error` and a result of `None`, and ask again with the error in the prompt. \
          Use the provider's strict mode, or allow more tokens if the reply was cut off.",
    find,
};

fn find(session: &Session) -> Result<Vec<Sighting>> {
    if spans(session, &[SpanKind::Model]).next().is_none() {
        return Ok(Vec::new());
    }
    let verdicts = verdicts(session)?;
    if verdicts.values().all(|verdict| matches!(verdict, Verdict::Parsed)) {
        return Ok(Vec::new());
    }
    let is_parsed = |call| matches!(verdicts.get(&call), Some(Verdict::Parsed));
    let done = spans(session, &[SpanKind::Model]).filter(|(_, span)| span.outcome == Some(Outcome::Done));
    let good = done.map(|(call, _)| call).filter(|&call| is_parsed(call) || !verdicts.contains_key(&call));
    let (successes, mut sightings) = (Successes::new(session, good)?, Vec::new());
    for (&call, verdict) in &verdicts {
        if !is_parsed(call) && !successes.make_good_model(call, is_parsed)? {
            sightings.push(sighting(session, call, verdict)?);
        }
    }
    Ok(sightings)
}

fn sighting(session: &Session, call: SpanId, verdict: &Verdict) -> Result<Sighting> {
    let (heap, callee) = (session.heap(), phrases::callee(session, call)?);
    let wanted = given(session, &heap, call, "structured_output")?.unwrap_or(Datum::None);
    let title = text_of(&heap, &part(&heap, &wanted, "schema")?.unwrap_or(Datum::None), "title")?;
    let schema = title.map(|title| format!(" as `{title}`")).unwrap_or_default();
    let outcome = match (verdict, refusal(session, &heap, call)?) {
        (Verdict::Raised(error), _) => format!("parsing raised {}", words::exception(&heap, error)?),
        (Verdict::Missing, Some(error)) => {
            format!("the agent ended with no `structured_response` after \"{}\"", words::gist(&error))
        }
        (Verdict::Missing, None) => "the agent ended with no `structured_response`".into(),
        _ => "the parser found nothing in it and gave `None`, without an error".into(),
    };
    let reply = ended_with(session, &heap, call, "output")?.map(|reply| phrases::said(&heap, &reply)).transpose()?;
    let reply = reply.map(|reply| format!(" The reply was {reply}.")).unwrap_or_default();
    Ok(Sighting {
        position: session.timeline.trace.span(call)?.end.unwrap_or_default(),
        message: format!("A reply of the {callee} did not parse{schema}: {outcome}.{reply}"),
        subject: callee + &schema,
        doubt: heap.doubt(),
    })
}
