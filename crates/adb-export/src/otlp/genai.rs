//! A model call in the words of the GenAI semantic conventions.

use adb_engine::Doubt;
use adb_engine::chronicle::{Dialogue, Json, ModelFacts, Utterance};

use super::attributes::{LIMIT, clip};
use crate::record::{Fields, fields};

/// A part of a LangChain class's name, with the conventions' name for its provider. The first that matches counts.
const PROVIDERS: [(&str, &str); 14] = [
    ("AzureAI", "azure.ai.inference"),
    ("Azure", "azure.ai.openai"),
    ("Bedrock", "aws.bedrock"),
    ("Vertex", "gcp.vertex_ai"),
    ("GoogleGenerativeAI", "gcp.gemini"),
    ("Anthropic", "anthropic"),
    ("Cohere", "cohere"),
    ("DeepSeek", "deepseek"),
    ("Groq", "groq"),
    ("Mistral", "mistral_ai"),
    ("Perplexity", "perplexity"),
    ("Watsonx", "ibm.watsonx.ai"),
    ("XAI", "x_ai"),
    ("OpenAI", "openai"),
];

pub fn model_call(name: &str, facts: &ModelFacts) -> Fields {
    let class = facts.class.as_str().and_then(|path| path.rsplit('.').next()).unwrap_or(name);
    let known = PROVIDERS.iter().find(|(part, _)| class.contains(part)).map(|&(_, provider)| provider);
    let (parameter, details) = (|key| facts.parameters.get(key), facts.usage.get("input_token_details"));
    fields! {
        "gen_ai.provider.name": Json::from(known).or(parameter("_type")).or(class.into()),
        "gen_ai.request.model": facts.model.clone(),
        "gen_ai.request.temperature": double(parameter("temperature")),
        "gen_ai.request.top_p": double(parameter("top_p")),
        "gen_ai.request.top_k": double(parameter("top_k")),
        "gen_ai.request.frequency_penalty": double(parameter("frequency_penalty")),
        "gen_ai.request.presence_penalty": double(parameter("presence_penalty")),
        "gen_ai.request.max_tokens": parameter("max_tokens").or(parameter("max_completion_tokens")),
        "gen_ai.request.seed": parameter("seed"),
        "gen_ai.request.stop_sequences": listed(parameter("stop").or(parameter("stop_sequences"))),
        "gen_ai.response.model": facts.response_model.clone(),
        "gen_ai.response.id": facts.response_id.clone(),
        "gen_ai.response.finish_reasons": listed(facts.finish_reason.clone()),
        "gen_ai.usage.input_tokens": facts.input_tokens.clone(),
        "gen_ai.usage.output_tokens": facts.output_tokens.clone(),
        "gen_ai.usage.cache_read.input_tokens": details.get("cache_read"),
        "gen_ai.usage.cache_creation.input_tokens": details.get("cache_creation"),
    }
}

/// Python lets `temperature=0` pass for a float.
fn double(number: Json) -> Json {
    match number {
        Json::Int(value) => Json::Float(value as f64),
        Json::Doubtful(doubt, value) => double(Json::clone(&value)).doubted(Some(doubt)),
        other => other,
    }
}

fn listed(value: Json) -> Json {
    if value.as_str().is_some() { Json::from_iter([value]) } else { value }
}

pub fn messages(dialogue: &Dialogue, facts: &ModelFacts) -> Fields {
    let reply = |reply: &Utterance| {
        let usual = if reply.requests.is_empty() { "stop" } else { "tool_call" };
        message(reply, Some(facts.finish_reason.clone().or(usual.into())))
    };
    let replies = (!dialogue.replies.is_empty()).then(|| Json::from_iter(dialogue.replies.iter().map(reply)));
    fields! {
        "gen_ai.input.messages": newest(&dialogue.prompt).doubted(dialogue.doubt),
        "gen_ai.output.messages": replies,
    }
}

/// The latest whole messages that fit an attribute, and at least the last. Earlier calls' spans have the others.
fn newest(prompt: &[Utterance]) -> Json {
    let (mut kept, mut room) = (Vec::new(), LIMIT - 1024);
    for message in prompt.iter().rev().map(|utterance| message(utterance, None)) {
        clip(&message, &mut room);
        if room == 0 && !kept.is_empty() {
            break;
        }
        kept.push(message);
    }
    let doubt = (kept.len() < prompt.len()).then_some(Doubt::Cut);
    Json::from_iter(kept.into_iter().rev()).doubted(doubt)
}

/// What may be long comes last, so that a message that is cut keeps its shape.
fn message(utterance: &Utterance, finish_reason: Option<Json>) -> Json {
    let text = utterance.text.as_str();
    let content = match &utterance.tool_call_id {
        Some(id) => Some(fields! { "type": "tool_call_response", "id": id.as_str(), "response": text }),
        None => (!text.is_empty()).then(|| fields! { "type": "text", "content": text }),
    };
    let requests = utterance.requests.iter().map(|request| {
        fields! {
            "type": "tool_call",
            "id": request.id.as_deref(),
            "name": request.name.as_deref(),
            "arguments": request.arguments.clone(),
        }
    });
    let mut message = fields! { "role": utterance.role.as_str() };
    message.extend(finish_reason.map(|reason| ("finish_reason", reason)));
    message.push(("parts", content.into_iter().chain(requests).map(Json::object).collect()));
    Json::object(message).doubted(utterance.doubt)
}
