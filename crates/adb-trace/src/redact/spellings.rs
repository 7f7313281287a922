//! The other forms in which a secret turns up.

use std::fmt::Write;

use super::names::looks_made_up;

/// As `repr`, JSON and a URL spell it, and its parts if it is a header's value, a cookie or several lines.
pub fn of(secret: &[u8]) -> Vec<Vec<u8>> {
    let is_unreserved = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~".contains(byte);
    if secret.iter().all(is_unreserved) {
        return Vec::new();
    }
    let mut spellings = Vec::new();
    if let Ok(text) = str::from_utf8(secret) {
        let in_repr = text.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t");
        let in_json = in_repr.replace('"', "\\\"");
        let (mut in_ascii, mut in_url) = (String::new(), String::new());
        for unit in in_json.encode_utf16() {
            _ = if unit < 0x80 {
                in_ascii.write_char(char::from(unit as u8))
            } else {
                write!(in_ascii, "\\u{unit:04x}")
            };
        }
        for byte in secret {
            _ = if is_unreserved(byte) { in_url.write_char(char::from(*byte)) } else { write!(in_url, "%{byte:02X}") };
        }
        let in_query = in_url.replace("%20", "+");
        spellings.extend(
            [in_repr.replace('\'', r"\'"), in_repr, in_json, in_ascii, in_url, in_query].map(String::into_bytes),
        );
    }
    let parts = secret.split(|byte| byte.is_ascii_whitespace() || b"=;".contains(byte));
    spellings.extend(parts.filter(|part| looks_made_up(part)).map(<[u8]>::to_vec));
    spellings.retain(|spelling| spelling != secret);
    spellings.dedup();
    spellings
}
