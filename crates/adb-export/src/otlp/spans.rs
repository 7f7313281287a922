//! A span for each run, node and call.

use adb_engine::chronicle::{Activity, ActivityId, ActivityKind, Chronicle, Ending, Json, Raised};
use adb_engine::{Info, Session};
use adb_trace::Outcome;
use opentelemetry_proto::tonic::trace::v1::span::{Event, Link, SpanKind};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use opentelemetry_proto::tonic::trace::v1::{Span, Status};

use super::{Options, attributes, genai};
use crate::Result;
use crate::record::{self, Fields, Ids, fields};

/// The most bytes of a span's name or of its status. The attributes have the whole.
const LABEL_LIMIT: usize = 1024;

/// The most retries that a span has events for: the latest.
const RETRY_LIMIT: usize = 16;

/// The W3C flag that says a span is to be kept.
const SAMPLED: u32 = 1;

pub struct Spans<'s> {
    chronicle: Chronicle<'s>,
    options: &'s Options,
    info: Info,
    ids: Ids,
}

impl<'s> Spans<'s> {
    pub fn new(session: &'s Session, options: &'s Options) -> Result<Self> {
        let info = session.info();
        Ok(Self { chronicle: session.chronicle()?, options, ids: Ids::of(&info), info })
    }

    pub fn all(&self) -> impl Iterator<Item = Result<Span>> {
        self.chronicle.activities().iter().map(|activity| self.span(activity))
    }

    fn span(&self, activity: &Activity) -> Result<Span> {
        let chronicle = &self.chronicle;
        let (name, mut fields) = self.operation(activity)?;
        fields.extend(self.whereabouts(activity)?);

        let (error, retries) = (chronicle.error(activity)?, chronicle.retries(activity)?);
        let error = error.filter(|_| activity.ending != Ending::Ended(Outcome::Cancelled));
        fields.extend(error.iter().map(|error| ("error.type", error.class.as_str().into())));
        let message = Json::object(fields! { "message": error.as_ref().map(|error| error.message.clone()) });
        let rest = Json::object(fields! { "name": chronicle.name(activity), "status": message });
        let dropped = retries.len().saturating_sub(RETRY_LIMIT);
        let events = retries[dropped..].iter().map(|retry| exception("adb.retry", retry));
        let previous = match activity.kind {
            ActivityKind::Run => chronicle.run_facts(activity)?.previous,
            _ => None,
        };
        let last_known = self.info.started_micros.saturating_add(self.info.duration_micros);
        Ok(Span {
            trace_id: self.trace_id(activity.id),
            span_id: self.span_id(activity.id),
            parent_span_id: activity.parent.map(|parent| self.span_id(parent)).unwrap_or_default(),
            flags: SAMPLED,
            name: label(&name),
            kind: match activity.kind {
                ActivityKind::Model | ActivityKind::Retriever => SpanKind::Client,
                ActivityKind::Run | ActivityKind::Node | ActivityKind::Tool => SpanKind::Internal,
            }
            .into(),
            start_time_unix_nano: nanos(activity.start_micros),
            end_time_unix_nano: nanos(activity.end_micros.unwrap_or(last_known).max(activity.start_micros)),
            attributes: attributes::encode_beside(fields, &rest),
            events: events.chain(error.iter().map(|error| exception("exception", error))).collect(),
            dropped_events_count: dropped.try_into().unwrap_or(u32::MAX),
            links: Vec::from_iter(previous.map(|run| self.link(run))),
            status: Some(error.as_ref().map(failure).unwrap_or_default()),
            ..Span::default()
        })
    }

    /// Its name, and what the conventions say of its sort.
    fn operation(&self, activity: &Activity) -> Result<(String, Fields)> {
        let (chronicle, name) = (&self.chronicle, activity.name);
        let content = |input, output| -> Result<Fields> {
            Ok(match self.options.content {
                true if activity.kind == ActivityKind::Tool => {
                    vec![(input, chronicle.input(activity)?), (output, chronicle.tool_result(activity)?)]
                }
                true => vec![(input, chronicle.input(activity)?), (output, chronicle.output(activity)?)],
                false => Vec::new(),
            })
        };
        let (operation, subject, own, content) = match activity.kind {
            ActivityKind::Node => {
                let kind: &str = chronicle.node_kind(activity).into();
                let own =
                    fields! { "adb.node.type": kind, "adb.node.step": activity.step, "adb.node.path": activity.path };
                return Ok((name.into(), [own, content("adb.input", "adb.output")?].concat()));
            }
            ActivityKind::Run => {
                let own =
                    fields! { "gen_ai.provider.name": "langgraph", "gen_ai.agent.name": chronicle.name(activity) };
                ("invoke_agent", name.into(), own, content("adb.input", "adb.output")?)
            }
            ActivityKind::Model => {
                let facts = chronicle.model_facts(activity)?;
                let dialogue = self.options.content.then(|| chronicle.dialogue(activity)).transpose()?;
                let content = dialogue.map(|dialogue| genai::messages(&dialogue, &facts)).unwrap_or_default();
                let operation = if facts.is_chat { "chat" } else { "text_completion" };
                (operation, facts.model.as_str().unwrap_or(name).to_owned(), genai::model_call(name, &facts), content)
            }
            ActivityKind::Tool => {
                let id = chronicle.tool_facts(activity)?.call_id;
                let own = fields! { "gen_ai.tool.name": chronicle.name(activity), "gen_ai.tool.type": "function", "gen_ai.tool.call.id": id };
                ("execute_tool", name.into(), own, content("gen_ai.tool.call.arguments", "gen_ai.tool.call.result")?)
            }
            ActivityKind::Retriever => {
                let own = fields! { "gen_ai.data_source.id": chronicle.name(activity) };
                ("retrieval", name.into(), own, content("gen_ai.retrieval.query.text", "adb.output")?)
            }
        };
        Ok((format!("{operation} {subject}"), [fields! { "gen_ai.operation.name": operation }, own, content].concat()))
    }

    /// How to get from the span to the line.
    fn whereabouts(&self, activity: &Activity) -> Result<Fields> {
        let chronicle = &self.chronicle;
        let function = match activity.kind {
            ActivityKind::Node | ActivityKind::Tool => chronicle.function(activity)?.map(|function| function.site),
            _ => None,
        };
        let site = match activity.kind {
            ActivityKind::Node => function,
            _ => function.or(chronicle.caller(activity)?),
        };
        let run = activity.outermost_run.map(|run| chronicle.thread_id(&chronicle[run])).transpose()?;
        Ok(fields! {
            "gen_ai.conversation.id": run.map(as_text),
            "code.function.name": site.as_ref().map(|site| site.function),
            "code.file.path": site.as_ref().map(|site| site.file),
            "code.line.number": site.as_ref().map(|site| u64::from(site.line)),
            "adb.status": activity.ending.as_str(),
            "adb.trace.file": self.options.file.as_str(),
            "adb.trace.id": self.info.id.as_str(),
            "adb.position": activity.position,
            "adb.command": format!("{} --at {}", self.options.command, activity.position),
        })
    }

    /// What ran inside no other activity is a trace of its own.
    fn trace_id(&self, activity: ActivityId) -> Vec<u8> {
        self.ids.bytes(self.chronicle[activity].root).into()
    }

    fn span_id(&self, activity: ActivityId) -> Vec<u8> {
        self.ids.bytes(activity)[..8].into()
    }

    fn link(&self, run: ActivityId) -> Link {
        Link { trace_id: self.trace_id(run), span_id: self.span_id(run), flags: SAMPLED, ..Link::default() }
    }
}

/// A thread's id may be a number.
fn as_text(id: Json) -> Json {
    match id {
        Json::Int(number) => number.to_string().into(),
        id => id,
    }
}

fn exception(name: &str, raised: &Raised) -> Event {
    let attributes = attributes::encode(fields! {
        "exception.type": raised.class.as_str(),
        "exception.message": raised.message.clone(),
        "exception.stacktrace": record::traceback(raised),
        "adb.position": raised.position,
    });
    Event { time_unix_nano: nanos(raised.micros), name: name.into(), attributes, ..Event::default() }
}

fn failure(error: &Raised) -> Status {
    Status { code: StatusCode::Error.into(), message: label(error.message.as_str().unwrap_or_default()) }
}

fn label(text: &str) -> String {
    match text.floor_char_boundary(LABEL_LIMIT) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.into(),
    }
}

fn nanos(micros: u64) -> u64 {
    micros.saturating_mul(1000)
}
