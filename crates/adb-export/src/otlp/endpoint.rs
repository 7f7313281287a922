//! Where spans are sent and how, from flags and OpenTelemetry's variables.
//!
//! Headers and URLs may hold keys, so no message quotes them.

use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};

use crate::{Error, Result};

const DEFAULT_PATH: &str = "/v1/traces";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// An OTLP/HTTP server.
pub struct Endpoint {
    pub(super) url: Uri,
    pub(super) headers: HeaderMap,
    pub(super) timeout: Option<Duration>,
    pub(super) retries: u32,
}

impl Endpoint {
    /// A URL without a path gets the standard one. `headers` are `NAME=VALUE`, and replace those of the variables.
    pub fn new(url: &str, headers: &[String], retries: u32) -> Result<Self> {
        Ok(Self { url: parse_url(url)?, headers: all_headers(headers)?, timeout: timeout()?, retries })
    }

    /// The URL without its password and its query.
    pub fn name(&self) -> String {
        let host = self.url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        format!("{}://{}{}", self.url.scheme_str().unwrap_or_default(), host.unwrap_or_default(), self.url.path())
    }

    /// rustls on ring, which builds with a C compiler alone. The roots are the system's, where a company has its own.
    pub(super) fn tls(&self) -> Result<TlsConfig> {
        let roots = match exporter_variable("CERTIFICATE") {
            _ if self.url.scheme_str() != Some("https") => Vec::new(),
            Some((name, path)) => certificates_in(&path).map_err(|cause| {
                Error::Setting(format!("cannot use {path}: {cause}; set {name} to a PEM file of certificates"))
            })?,
            None => {
                let found = rustls_native_certs::load_native_certs().certs;
                found.iter().map(|root| Certificate::from_der(root).to_owned()).collect()
            }
        };
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, which is the price of the small build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        Ok(config.root_certs(RootCerts::Specific(roots.into())).build())
    }
}

fn parse_url(text: &str) -> Result<Uri> {
    let wrong = || Error::Setting("--endpoint needs an http or https URL, such as http://localhost:4318".into());
    let url: Uri = text.parse().map_err(|_| wrong())?;
    let (Some(scheme @ ("http" | "https")), Some(authority)) = (url.scheme_str(), url.authority()) else {
        return Err(wrong());
    };
    // A port that is no number would be passed over, and the spans sent to the scheme's own.
    let has_port = !authority.as_str().ends_with(authority.host());
    if authority.host().is_empty() || has_port && authority.port().is_none() {
        return Err(wrong());
    }
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    match url.path() {
        "/" => format!("{scheme}://{authority}{DEFAULT_PATH}{query}").parse().map_err(|_| wrong()),
        _ => Ok(url),
    }
}

fn all_headers(flags: &[String]) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    let mut add = |source: &str, pair: Option<(&str, &str)>| {
        let parse = |(name, value): (&str, &str)| {
            HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok())
        };
        let (name, value) = pair.and_then(parse).ok_or_else(|| {
            Error::Setting(format!("{source} has something that is no HTTP header; write NAME=VALUE on one line"))
        })?;
        headers.insert(name, value);
        Ok::<_, Error>(())
    };
    if let Some((variable, _)) = exporter_variable("HEADERS") {
        pairs_in(&variable)?.iter().try_for_each(|(name, value)| add(&variable, Some((name, value))))?;
    }
    flags.iter().try_for_each(|flag| add("--header", flag.split_once('=')))?;
    Ok(headers)
}

fn timeout() -> Result<Option<Duration>> {
    let Some((name, text)) = exporter_variable("TIMEOUT") else { return Ok(Some(DEFAULT_TIMEOUT)) };
    match text.trim().parse::<u32>() {
        Ok(milliseconds) => Ok((milliseconds > 0).then(|| Duration::from_millis(milliseconds.into()))),
        Err(_) => Err(Error::Setting(format!("{name} is `{text}`; set it to a number of milliseconds, such as 10000"))),
    }
}

fn certificates_in(path: &str) -> Result<Vec<Certificate<'static>>, String> {
    let pem = std::fs::read(path).map_err(|error| error.to_string())?;
    let mut certificates = Vec::new();
    for item in ureq::tls::parse_pem(&pem) {
        if let PemItem::Certificate(certificate) = item.map_err(|error| error.to_string())? {
            certificates.push(certificate);
        }
    }
    if certificates.is_empty() { Err("it holds no certificate".into()) } else { Ok(certificates) }
}

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The name and the value of an exporter's setting: the one for traces, or else the one for all signals.
fn exporter_variable(setting: &str) -> Option<(String, String)> {
    let names = ["OTEL_EXPORTER_OTLP_TRACES_", "OTEL_EXPORTER_OTLP_"].map(|prefix| format!("{prefix}{setting}"));
    names.into_iter().find_map(|name| variable(&name).map(|value| (name, value)))
}

/// A variable of the form `a=1,b=2`, whose values are percent-encoded.
pub fn pairs_in(name: &str) -> Result<Vec<(String, String)>> {
    let pair = |item: &str| {
        let (key, value) = item.split_once('=').filter(|(key, _)| !key.trim().is_empty())?;
        Some((key.trim().into(), percent_decode_str(value.trim()).decode_utf8().ok()?.into()))
    };
    let text = variable(name).unwrap_or_default();
    let pairs: Option<_> = text.split(',').filter(|item| !item.trim().is_empty()).map(pair).collect();
    pairs.ok_or_else(|| Error::Setting(format!("{name} cannot be read; write it as NAME=VALUE,NAME=VALUE")))
}
