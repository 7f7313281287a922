//! What the formats have in common: ids, times, errors, edges, and the list of a record's doubts.

use std::fmt::Write;

use adb_engine::Info;
use adb_engine::chronicle::{Activity, ActivityId, Edge, Json, Raised};
use jiff::Timestamp;

/// The entries of a JSON object, from `"key": value` pairs whose values convert to [`Json`].
macro_rules! fields {
    ($($key:literal: $value:expr),* $(,)?) => {
        vec![$(($key, adb_engine::chronicle::Json::from($value))),*]
    };
}
pub(crate) use fields;

pub type Fields = Vec<(&'static str, Json)>;

/// Ids that are the same in every export of a trace or of a copy of it, and differ from those of any other.
pub struct Ids(blake3::Hasher);

impl Ids {
    pub fn of(info: &Info) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(info.id.as_bytes()).update(&info.part.unwrap_or(0).to_le_bytes());
        Self(hasher)
    }

    /// An activity's id, laid out as a UUID of version 8.
    pub fn bytes(&self, activity: ActivityId) -> [u8; 16] {
        self.derive(activity, b"start")
    }

    pub fn text(&self, activity: ActivityId) -> String {
        hyphenated(self.bytes(activity))
    }

    /// The id of the event that ends a run.
    pub fn of_end(&self, run: ActivityId) -> String {
        hyphenated(self.derive(run, b"end"))
    }

    fn derive(&self, activity: ActivityId, purpose: &[u8]) -> [u8; 16] {
        let (mut hasher, mut bytes) = (self.0.clone(), [0; 16]);
        hasher
            .update(activity.key().map(u64::to_le_bytes).as_flattened())
            .update(purpose)
            .finalize_xof()
            .fill(&mut bytes);
        (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x80, bytes[8] & 0x3f | 0x80);
        bytes
    }
}

fn hyphenated(bytes: [u8; 16]) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

/// An object whose last field lists its doubts. No recorded value is written as JSON but in one of these.
pub fn record(mut fields: Fields) -> Json {
    let doubts = Json::object(fields.clone()).doubts().into_iter();
    let doubts = doubts.map(|(path, doubt)| Json::object(fields! { "path": path, "doubt": doubt.as_str() }));
    fields.push(("doubts", doubts.collect()));
    Json::object(fields)
}

/// RFC 3339 in UTC, of one length so that it sorts as text.
pub fn time(micros: u64) -> Json {
    let time = i64::try_from(micros).ok().and_then(|micros| Timestamp::from_microsecond(micros).ok());
    time.map(|time| format!("{time:.6}")).into()
}

pub fn milliseconds(activity: &Activity) -> Json {
    activity.duration_micros().map(|micros| micros as f64 / 1e3).into()
}

pub fn error(raised: &Raised) -> Json {
    Json::object(fields! {
        "type": &*raised.class,
        "message": raised.message.clone(),
        "traceback": traceback(raised),
        "position": raised.position,
    })
}

/// As Python prints it, causes first.
pub fn traceback(raised: &Raised) -> Json {
    let chain = Vec::from_iter(std::iter::successors(Some(raised), |raised| raised.cause.as_deref()));
    let link = |raised: &Raised| match (&raised.cause, raised.is_caused) {
        (None, _) => "",
        (_, true) => "\n\nThe above exception was the direct cause of the following exception:\n\n",
        (_, false) => "\n\nDuring handling of the above exception, another exception occurred:\n\n",
    };
    let text = String::from_iter(chain.iter().rev().flat_map(|raised| [link(raised).into(), own_traceback(raised)]));
    let of_message = |raised: &Raised| raised.message.doubts().first().map(|&(_, doubt)| doubt);
    Json::from(text).doubted(chain.iter().flat_map(|raised| [raised.doubt, of_message(raised)]).flatten().min())
}

fn own_traceback(raised: &Raised) -> String {
    let mut text = String::from(if raised.traceback.is_empty() { "" } else { "Traceback (most recent call last):\n" });
    for entry in &raised.traceback {
        // Writing to a string cannot fail.
        let _ = writeln!(text, "  File \"{}\", line {}, in {}", entry.file, entry.line, entry.function);
        text.extend(entry.source.iter().flat_map(|source| ["    ", source.trim(), "\n"]));
    }
    text += &raised.class;
    text.extend(raised.message.as_str().filter(|message| !message.is_empty()).iter().flat_map(|it| [": ", it]));
    text.extend(raised.notes.iter().flat_map(|note| ["\n", note]));
    text
}

/// LangGraph's nodes have no ports, so the handles say what chose an edge and which channel carried it.
pub fn edge(edge: &Edge) -> Json {
    let kind: &str = edge.kind.into();
    Json::object(fields! {
        "source": edge.source,
        "target": edge.target,
        "source_handle": edge.router.unwrap_or(kind),
        "target_handle": edge.channel.as_deref(),
        "kind": kind,
        "position": edge.position,
    })
}
