//! JSON as OpenTelemetry's attributes, which are bounded and flat.

use std::rc::Rc;

use adb_engine::Doubt;
use adb_engine::chronicle::Json;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::common::v1::{AnyValue, ArrayValue, KeyValue};

/// About the most bytes in one attribute, before JSON's escapes.
pub const LIMIT: usize = 256 << 10;

/// What a part is taken to cost beside its text. A number may take this much.
const PART: usize = 24;

/// Past so many, the doubts are told for whole attributes.
const DOUBT_LIMIT: usize = 64;

/// Attributes whose value is a JSON document, even if it is only a string.
const DOCUMENTS: [&str; 6] = [
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.call.result",
    "adb.input",
    "adb.output",
];

/// The attributes that are not `null`, each cut to the limit, and then `adb.doubts` if there are any.
pub fn encode<K: Into<Rc<str>>>(fields: impl IntoIterator<Item = (K, Json)>) -> Vec<KeyValue> {
    encode_beside(fields, &Json::Null)
}

/// The same for an owner that has recorded text outside its attributes. Only the doubts about `rest` are told.
pub fn encode_beside<K: Into<Rc<str>>>(fields: impl IntoIterator<Item = (K, Json)>, rest: &Json) -> Vec<KeyValue> {
    let fields = fields.into_iter().filter(|(_, value)| !value.is_null());
    let mut fields = Vec::from_iter(fields.map(|(key, value)| (key.into(), clip(&value, &mut { LIMIT }))));
    let mut doubts = Json::object(fields.clone()).doubts();
    if doubts.len() > DOUBT_LIMIT {
        doubts.iter_mut().for_each(|(path, _)| path.truncate(path[1..].find('/').map_or(path.len(), |end| end + 1)));
        doubts.sort_unstable();
        doubts.dedup();
    }
    doubts.extend(rest.doubts());
    if !doubts.is_empty() {
        let doubts = doubts.iter().map(|(path, doubt)| format!("{} {path}", doubt.as_str()));
        fields.push(("adb.doubts".into(), doubts.collect()));
    }
    let attribute = |(key, json): (Rc<str>, Json)| {
        let value = if DOCUMENTS.contains(&&*key) { document(&json) } else { flat(&json) };
        KeyValue { key: key.to_string(), value: Some(AnyValue { value: Some(value) }), ..Default::default() }
    };
    fields.into_iter().map(attribute).collect()
}

/// Many back ends take no nested attributes, for which case the conventions ask for JSON in a string.
fn document(json: &Json) -> Value {
    // A tree of JSON has nothing that could fail to be written.
    Value::StringValue(serde_json::to_string(json).unwrap_or_default())
}

fn flat(json: &Json) -> Value {
    match json.bare() {
        Json::Bool(value) => Value::BoolValue(*value),
        Json::Int(value) => Value::IntValue(*value),
        Json::Float(value) => Value::DoubleValue(*value),
        Json::Text(text) => Value::StringValue(text.to_string()),
        Json::Array(items) if items.iter().all(|item| item.as_str().is_some()) => {
            let values = items.iter().map(|item| AnyValue { value: Some(flat(item)) });
            Value::ArrayValue(ArrayValue { values: values.collect() })
        }
        other => document(other),
    }
}

/// As much of a value as there is room for, from its beginning. It is still JSON, and marked where it was cut.
pub fn clip(json: &Json, room: &mut usize) -> Json {
    let cut_if = |is_cut: bool| is_cut.then_some(Doubt::Cut);
    if let Json::Doubtful(doubt, value) = json {
        return clip(value, room).doubted(Some(*doubt));
    }
    *room = room.saturating_sub(PART);
    match json {
        Json::Text(text) if text.len() > *room => {
            Json::from(&text[..text.floor_char_boundary(std::mem::take(room))]).doubted(Some(Doubt::Cut))
        }
        Json::Text(text) => {
            *room -= text.len();
            json.clone()
        }
        Json::Array(items) => {
            let kept = Vec::from_iter(items.iter().map_while(|item| (*room > 0).then(|| clip(item, room))));
            let doubt = cut_if(kept.len() < items.len());
            Json::Array(kept.into()).doubted(doubt)
        }
        Json::Object(entries) => {
            let kept = Vec::from_iter(entries.iter().map_while(|(key, value)| {
                *room = room.saturating_sub(key.len());
                (*room > 0).then(|| (key.clone(), clip(value, room)))
            }));
            let doubt = cut_if(kept.len() < entries.len());
            Json::Object(kept.into()).doubted(doubt)
        }
        _ => json.clone(),
    }
}
