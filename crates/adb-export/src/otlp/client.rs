//! OTLP/HTTP: what is tried again, after how long, and what an answer means.

use std::io::{ErrorKind, Read};
use std::time::Duration;

use adb_text::units::cut;
use jiff::Timestamp;
use opentelemetry_proto::tonic::collector::trace::v1::{ExportTracePartialSuccess, ExportTraceServiceResponse};
use prost::Message;
use ureq::Agent;
use ureq::http::header::{CONTENT_TYPE, RETRY_AFTER};
use ureq::http::{HeaderValue, Response, StatusCode};

use super::Endpoint;
use crate::{Error, Result};

/// Every server takes this encoding, which cannot be said of JSON.
const PROTOBUF: &str = "application/x-protobuf";

/// The specification forbids a retry after any other status.
const RETRYABLE: [u16; 4] = [429, 502, 503, 504];

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// A server that asks for more patience than this is given up on, rather than asked early.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

const ANSWER_LIMIT: u64 = 1 << 20;
const QUOTE_LIMIT: usize = 300;

/// What became of the spans.
#[derive(Clone, Copy, Debug, Default)]
pub struct Delivery {
    /// How many the server took.
    pub accepted: usize,
    /// How many it said that it dropped.
    pub rejected: usize,
}

pub struct Client<'a> {
    agent: Agent,
    endpoint: &'a Endpoint,
    notify: &'a dyn Fn(&str),
    /// A server that warns about one batch tends to say the same of each.
    last_warning: String,
    pub delivery: Delivery,
}

/// Why one attempt failed.
struct Setback {
    cause: String,
    remedy: &'static str,
    is_transient: bool,
    retry_after: Option<Duration>,
}

/// The part of `google.rpc.Status` that a person can use.
#[derive(Message)]
struct RpcStatus {
    #[prost(string, tag = "2")]
    message: String,
}

impl<'a> Client<'a> {
    pub fn new(endpoint: &'a Endpoint, notify: &'a dyn Fn(&str)) -> Result<Self> {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would take the spans and the keys in the headers to a place that the user did not name.
            .max_redirects(0)
            .timeout_global(endpoint.timeout)
            .user_agent(concat!("adb/", env!("CARGO_PKG_VERSION")))
            .tls_config(endpoint.tls()?);
        let (last_warning, delivery) = Default::default();
        Ok(Self { agent: config.build().into(), endpoint, notify, last_warning, delivery })
    }

    /// Sends one batch until the server answers for it. A partial success is an answer.
    pub fn deliver(&mut self, body: &[u8], spans: usize) -> Result<()> {
        let (retries, mut retried) = (self.endpoint.retries, 0);
        let partial = loop {
            let setback = match self.attempt(body) {
                Ok(partial) => break partial,
                Err(setback) => setback,
            };
            let wait = setback.retry_after.unwrap_or_else(|| backoff(retried));
            if !setback.is_transient || retried == retries {
                return Err(self.give_up(setback.cause, setback.remedy));
            } else if wait > LONGEST_WAIT {
                let cause = format!("{}, and asks for a wait of {} s", setback.cause, wait.as_secs());
                return Err(self.give_up(cause, setback.remedy));
            }
            retried += 1;
            (self.notify)(&format!("{}; retry {retried} of {retries} in {:.1} s", setback.cause, wait.as_secs_f64()));
            std::thread::sleep(wait);
        };
        let rejected = usize::try_from(partial.rejected_spans).unwrap_or(0).min(spans);
        self.delivery.accepted += spans - rejected;
        self.delivery.rejected += rejected;
        if !partial.error_message.is_empty() && partial.error_message != self.last_warning {
            (self.notify)(&format!("the server says: {}", quote(&partial.error_message)));
            self.last_warning = partial.error_message;
        }
        Ok(())
    }

    fn give_up(&self, cause: String, remedy: &'static str) -> Error {
        Error::Undelivered { endpoint: self.endpoint.name(), cause, remedy, accepted: self.delivery.accepted }
    }

    fn attempt(&self, body: &[u8]) -> Result<ExportTracePartialSuccess, Setback> {
        let mut request = self.agent.post(&self.endpoint.url);
        if let Some(headers) = request.headers_mut() {
            headers.extend(self.endpoint.headers.clone());
            headers.insert(CONTENT_TYPE, HeaderValue::from_static(PROTOBUF));
        }
        let (head, answer) = request.send(body).map_err(unanswered)?.into_parts();
        let mut bytes = Vec::new();
        // A success that is cut short may have been a partial one.
        answer.into_reader().take(ANSWER_LIMIT).read_to_end(&mut bytes).map_err(|error| unanswered(error.into()))?;
        let answer = Response::from_parts(head, bytes);
        if answer.status().is_success() { acceptance(&answer) } else { Err(refusal(&answer)) }
    }
}

/// It doubles each time. The jitter keeps machines that failed together from returning together.
fn backoff(retried: u32) -> Duration {
    let longest = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(retried)).min(LONGEST_BACKOFF);
    longest.mul_f64(0.5 + fastrand::f64() / 2.0)
}

fn unanswered(error: ureq::Error) -> Setback {
    use ureq::Error::{BodyStalled, ConnectionFailed, HostNotFound, Io, Protocol, Rustls, Timeout, Tls};
    const TLS: &str = "check that the port speaks TLS, and for a private authority set OTEL_EXPORTER_OTLP_CERTIFICATE";
    const LISTENING: &str = "check that an OTLP/HTTP server listens there, usually on port 4318; 4317 is for gRPC";
    let (is_transient, remedy) = match &error {
        // This is how a failed handshake comes.
        Io(error) if error.kind() == ErrorKind::InvalidData => (false, TLS),
        Tls(_) | Rustls(_) => (false, TLS),
        Timeout(_) => (true, "check the server, or raise OTEL_EXPORTER_OTLP_TIMEOUT"),
        Io(_) | ConnectionFailed | HostNotFound | BodyStalled => (true, LISTENING),
        Protocol(_) => (false, LISTENING),
        _ => (false, "check the URL, the headers and any proxy"),
    };
    let cause = match error {
        Io(error) => error.to_string(),
        Timeout(_) => "no answer came in time".into(),
        error => error.to_string(),
    };
    Setback { cause, remedy, is_transient, retry_after: None }
}

/// Some servers answer in JSON or in plain text whatever they were sent.
fn acceptance(answer: &Response<Vec<u8>>) -> Result<ExportTracePartialSuccess, Setback> {
    let foreign = || Setback {
        cause: "the answer is not an OTLP server's".into(),
        remedy: "give the URL that takes traces, which usually ends in /v1/traces",
        is_transient: false,
        retry_after: None,
    };
    match media_type(answer) {
        "text/html" => Err(foreign()),
        "application/json" => {
            let json: serde_json::Value = serde_json::from_slice(answer.body()).unwrap_or_default();
            let (count, message) = (&json["partialSuccess"]["rejectedSpans"], &json["partialSuccess"]["errorMessage"]);
            let rejected_spans = count.as_i64().or_else(|| count.as_str()?.parse().ok()).unwrap_or(0);
            Ok(ExportTracePartialSuccess { rejected_spans, error_message: message.as_str().unwrap_or("").into() })
        }
        media_type => match ExportTraceServiceResponse::decode(&answer.body()[..]) {
            Ok(response) => Ok(response.partial_success.unwrap_or_default()),
            Err(_) if media_type == PROTOBUF => Err(foreign()),
            Err(_) => Ok(ExportTracePartialSuccess::default()),
        },
    }
}

fn refusal(answer: &Response<Vec<u8>>) -> Setback {
    let (status, is_transient) = (answer.status(), RETRYABLE.contains(&answer.status().as_u16()));
    let said = match media_type(answer) {
        PROTOBUF => RpcStatus::decode(&answer.body()[..]).unwrap_or_default().message,
        "text/html" => String::new(),
        _ => String::from_utf8_lossy(answer.body()).into(),
    };
    let said = if said.trim().is_empty() { String::new() } else { format!(" ({})", quote(&said)) };
    let remedy = match status {
        _ if is_transient => "try again later, or raise --retries",
        _ if status.is_redirection() => "adb follows no redirect, so give the URL that it leads to",
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "give its key with --header or OTEL_EXPORTER_OTLP_HEADERS",
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            "give the whole URL, which usually ends in /v1/traces"
        }
        StatusCode::PAYLOAD_TOO_LARGE => "raise its limit on a request's size, or leave out --content",
        _ => "see the server's log",
    };
    let retry_after =
        answer.headers().get(RETRY_AFTER).and_then(|value| wait_in(value.to_str().ok()?, Timestamp::now()));
    Setback { cause: format!("the server answered {status}{said}"), remedy, is_transient, retry_after }
}

/// `Retry-After` is a number of seconds or a date.
fn wait_in(header: &str, now: Timestamp) -> Option<Duration> {
    header.trim().parse().ok().map(Duration::from_secs).or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        Some(date.duration_since(now).try_into().unwrap_or_default())
    })
}

fn media_type(answer: &Response<Vec<u8>>) -> &str {
    let header = answer.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    header.and_then(|header| header.split(';').next()).unwrap_or_default().trim()
}

/// A server's words, on one line and short enough to leave the remedy in sight.
fn quote(text: &str) -> String {
    cut(&Vec::from_iter(text.split_whitespace()).join(" "), QUOTE_LIMIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_backoff_doubles_up_to_a_limit_and_is_jittered() {
        for (retried, longest) in [(0, 1.0), (1, 2.0), (4, 16.0), (5, 30.0), (u32::MAX, 30.0)] {
            let waits = Vec::from_iter((0..100).map(|_| backoff(retried).as_secs_f64()));
            assert!(waits.iter().all(|wait| (longest / 2.0..=longest).contains(wait)), "{waits:?}");
            assert!(waits.iter().any(|&wait| wait != waits[0]));
        }
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2015-10-21T07:28:00Z".parse().unwrap();
        let headers = ["7", "Wed, 21 Oct 2015 07:28:30 GMT", "Wed, 21 Oct 2015 07:00:00 GMT", "-1", "soon"];
        let waits = headers.map(|header| wait_in(header, now).map(|wait| wait.as_secs()));
        assert_eq!(waits, [Some(7), Some(30), Some(0), None, None]);
    }
}
