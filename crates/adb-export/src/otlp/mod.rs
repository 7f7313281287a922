//! `--format otlp`: spans in OpenTelemetry's GenAI conventions, to a file or over OTLP/HTTP.

mod attributes;
mod client;
mod endpoint;
mod genai;
mod spans;

use std::collections::BTreeMap;
use std::io::Write;

use adb_engine::Session;
use adb_engine::chronicle::Json;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest as Request;
use opentelemetry_proto::tonic::common::v1::InstrumentationScope;
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, ScopeSpans, Span};
use prost::Message;

use self::client::Client;
pub use self::client::Delivery;
pub use self::endpoint::Endpoint;
use self::spans::Spans;
use crate::{Result, write_json};

/// A batch ends at either of these. The bytes are far below the 4 MiB that gRPC takes, should a collector forward it.
const BATCH_SPANS: usize = 512;
const BATCH_BYTES: usize = 1 << 20;

/// What the spans say beyond the trace.
pub struct Options {
    /// Whether they hold prompts, replies, arguments and results, which the conventions leave out unless asked.
    pub content: bool,
    /// The trace's file, as another machine's user would need it.
    pub file: String,
    /// The command that opens that file. Each span adds its position.
    pub command: String,
    /// The machine that the file is on.
    pub host: Option<String>,
}

/// Writes a request a line, in OTLP's JSON encoding.
pub fn write(session: &Session, options: &Options, output: &mut impl Write) -> Result<()> {
    batches(session, options, |request, _| Ok(write_json(output, request)?))
}

/// Sends the spans, and tells `notify` of each retry and each warning of the server's.
pub fn send(session: &Session, options: &Options, endpoint: &Endpoint, notify: &dyn Fn(&str)) -> Result<Delivery> {
    let mut client = Client::new(endpoint, notify)?;
    batches(session, options, |request, spans| client.deliver(&request.encode_to_vec(), spans))?;
    Ok(client.delivery)
}

fn batches(session: &Session, options: &Options, mut take: impl FnMut(&Request, usize) -> Result<()>) -> Result<()> {
    let resource = resource(session, options)?;
    let mut flush = |spans: Vec<Span>| {
        let count = spans.len();
        if count == 0 { Ok(()) } else { take(&request(resource.clone(), spans), count) }
    };
    let (spans, mut batch, mut bytes) = (Spans::new(session, options)?, Vec::new(), 0);
    for span in spans.all() {
        let span = span?;
        let size = span.encoded_len();
        if batch.len() == BATCH_SPANS || bytes + size > BATCH_BYTES {
            flush(std::mem::take(&mut batch))?;
            bytes = 0;
        }
        bytes += size;
        batch.push(span);
    }
    flush(batch)
}

fn request(resource: Resource, spans: Vec<Span>) -> Request {
    let version = env!("CARGO_PKG_VERSION").into();
    let scope = InstrumentationScope { name: "adb".into(), version, ..Default::default() };
    let scope_spans = vec![ScopeSpans { scope: Some(scope), spans, ..Default::default() }];
    Request { resource_spans: vec![ResourceSpans { resource: Some(resource), scope_spans, ..Default::default() }] }
}

/// The standard variables have the last word, in the order that OpenTelemetry gives them.
fn resource(session: &Session, options: &Options) -> Result<Resource> {
    let info = session.info();
    let script = info.command.iter().find_map(|word| word.rsplit('/').next()?.strip_suffix(".py"));
    let mut all = BTreeMap::from([
        ("service.name".to_owned(), Json::from(script.unwrap_or("unknown_service:python"))),
        ("host.name".into(), options.host.as_deref().into()),
        ("process.runtime.version".into(), info.python_version.as_str().into()),
    ]);
    all.extend(endpoint::pairs_in("OTEL_RESOURCE_ATTRIBUTES")?.into_iter().map(|(key, value)| (key, value.into())));
    all.extend(endpoint::variable("OTEL_SERVICE_NAME").map(|name| ("service.name".into(), name.into())));
    Ok(Resource { attributes: attributes::encode(all), ..Default::default() })
}
