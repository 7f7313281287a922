//! Model and tool calls.

use adb_expr::{Datum, Heap};

use super::{Activity, Chronicle, Json};
use crate::conversation::{Envelope, ModelCall, Speaker};
use crate::shown::part;
use crate::{Doubt, Result, Tokens};

/// A model call without its messages. What it did not report is `null`.
#[derive(Default)]
pub struct ModelFacts {
    /// Whether it takes messages, and not bare texts.
    pub is_chat: bool,
    /// The path of its class.
    pub class: Json,
    /// The model that was asked for.
    pub model: Json,
    /// What it was invoked with, such as `temperature`.
    pub parameters: Json,
    /// The model that answered.
    pub response_model: Json,
    /// The id that the provider gave the reply.
    pub response_id: Json,
    /// Why it stopped, in its provider's word.
    pub finish_reason: Json,
    /// The tokens of its prompt.
    pub input_tokens: Json,
    /// The tokens of its reply.
    pub output_tokens: Json,
    /// All that it reported of its tokens.
    pub usage: Json,
}

/// A model call's messages, in one shape whatever theirs was.
#[derive(Default)]
pub struct Dialogue {
    /// What it was given.
    pub prompt: Vec<Utterance>,
    /// Why that may not be the list that it got.
    pub doubt: Option<Doubt>,
    /// Each reply that was asked for.
    pub replies: Vec<Utterance>,
}

/// One message.
pub struct Utterance {
    /// `system`, `user`, `assistant`, `tool`, or a role of the program's own.
    pub role: String,
    /// Its content. Blocks that are not text are described in brackets.
    pub text: String,
    /// The tools that it asks for.
    pub requests: Vec<ToolRequest>,
    /// The request that it answers.
    pub tool_call_id: Option<String>,
    /// Why it may be wrong.
    pub doubt: Option<Doubt>,
}

/// A model's request for a tool.
pub struct ToolRequest {
    /// What the answer refers to it by.
    pub id: Option<String>,
    /// The tool's name.
    pub name: Option<String>,
    /// An object, or the text that the model wrote.
    pub arguments: Json,
}

/// A tool call without its arguments and its result.
pub struct ToolFacts {
    /// The path of the tool's class.
    pub class: Json,
    /// The id of the model's request.
    pub call_id: Json,
}

impl Chronicle<'_> {
    /// Describes a model call.
    pub fn model_facts(&self, activity: &Activity) -> Result<ModelFacts> {
        let Some(call) = self.model_call(activity)? else { return Ok(ModelFacts::default()) };
        let (heap, mut tokens) = (&self.session.heap(), Tokens::default());
        call.count(heap, &mut tokens)?;
        let doubt = heap.take_doubt();
        let counted = |count: u64| Json::from((tokens.reported > 0).then_some(count)).doubted(doubt);
        let finish_reason = Json::from(call.finish_reason(heap)?).doubted(heap.take_doubt());
        let reply = call.reply(heap)?.unwrap_or(Datum::None);
        let of_reply = |name| -> Result<Json> {
            let value = part(heap, &reply, name)?.map(|value| heap.json(&value)).transpose()?;
            Ok(Json::from(value).doubted(heap.take_doubt()))
        };
        let (parameters, metadata) = (self.field(Some(&call.start), "parameters")?, of_reply("response_metadata")?);
        Ok(ModelFacts {
            is_chat: call.start.field("prompts").is_none(),
            class: self.field(Some(&call.start), "class")?,
            model: model_in(&parameters),
            parameters,
            response_model: model_in(&metadata),
            response_id: metadata.get("id").or(Some(of_reply("id")?).filter(|id| !is_made_up(id)).into()),
            finish_reason,
            input_tokens: counted(tokens.input),
            output_tokens: counted(tokens.output),
            usage: self.field(call.end.as_ref(), "usage")?,
        })
    }

    /// The messages of a model call.
    pub fn dialogue(&self, activity: &Activity) -> Result<Dialogue> {
        let Some(call) = self.model_call(activity)? else { return Ok(Dialogue::default()) };
        let heap = &self.session.heap();
        let (prompt, replies) = (call.prompt(heap)?, call.replies(heap)?);
        let doubt = heap.take_doubt();
        let read = |all: &[Datum], role| all.iter().map(|it| utterance(heap, it, role)).collect::<Result<_>>();
        Ok(Dialogue { prompt: read(&prompt, "user")?, doubt, replies: read(&replies, "assistant")? })
    }

    /// Describes a tool call.
    pub fn tool_facts(&self, activity: &Activity) -> Result<ToolFacts> {
        let start = self.start_event(activity)?;
        let field = |name| self.field(start.as_ref(), name);
        Ok(ToolFacts { class: field("class")?, call_id: field("tool_call_id")? })
    }

    /// What a tool returned, without the message that LangChain wraps it in for a model.
    pub fn tool_result(&self, activity: &Activity) -> Result<Json> {
        let output = self.output(activity)?;
        let is_wrapped = output.get("type").as_str() == Some("tool") && !output.get("tool_call_id").is_null();
        Ok(if is_wrapped { output.get("content") } else { output })
    }

    fn model_call(&self, activity: &Activity) -> Result<Option<ModelCall>> {
        self.session.timeline.pass(activity.position)?;
        activity.span.map_or(Ok(None), |span| self.session.timeline.model_call(span))
    }
}

/// LangChain names a reply after its own run if the provider gave no id.
fn is_made_up(id: &Json) -> bool {
    id.as_str().is_some_and(|id| id.starts_with("lc_run-") || id.starts_with("run-"))
}

/// Providers differ in what they call it.
fn model_in(details: &Json) -> Json {
    ["model_name", "model", "model_id"].into_iter().map(|key| details.get(key)).fold(Json::Null, Json::or)
}

/// `bare_role` is for the bare text that an LLM takes and gives.
fn utterance(heap: &Heap<'_>, message: &Datum, bare_role: &str) -> Result<Utterance> {
    let envelope = Envelope::read(heap, message)?;
    let role = match envelope.speaker() {
        Some(Speaker::System) => "system",
        Some(Speaker::Human) => "user",
        Some(Speaker::Ai) => "assistant",
        Some(Speaker::Tool) => "tool",
        None if matches!(message, Datum::Str(_)) => bare_role,
        None => &envelope.role,
    };
    let (role, text, mut requests) = (role.into(), envelope.text(heap)?, Vec::new());
    for request in envelope.requests {
        let arguments = request.args.map(|arguments| heap.json(&arguments)).transpose()?.into();
        requests.push(ToolRequest { id: request.id, name: request.name, arguments });
    }
    Ok(Utterance { role, text, requests, tool_call_id: envelope.tool_call_id, doubt: heap.take_doubt() })
}
