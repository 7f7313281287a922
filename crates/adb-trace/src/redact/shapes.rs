//! Secrets that can be told by their form.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::built_in;

/// How a well-known kind of key begins, and what follows.
const KEYS: &[(&str, &str)] = &[
    ("sk-|tvly-|pplx-|nvapi-|glpat-|GOCSPX-|pypi-AgE", r"[\w-]{20,}"),
    ("[sr]k_live_|[sr]k_test_|whsec_|lsv2_|ls__|pcsk_|github_pat_", r"\w{16,}"),
    ("gh[pousr]_|hf_|gsk_|xai-|r8_|npm_", "[[:alnum:]]{24,}"),
    ("AKIA|ASIA", r"[A-Z0-9]{16}\b"),
    (r"AIza|ya29\.", r"[\w-]{30,}"),
    ("xox[abeprs]-|xapp-", "[[:alnum:]-]{10,}"),
    (r"SG\.", r"[\w-]{16,}\.[\w-]{16,}"),
    ("eyJ", r"[\w-]{8,}\.[\w-]{2,}\.[\w-]{4,}"),
];

/// What comes before a secret, and then the secret in a group.
const SETTINGS: &[(&str, &str)] = &[
    ("://", r#"[^\s/:@"']*:([^\s/"']+)@"#),
    // With a slash in it, unless that could follow a port.
    ("://", r#"[^\s/:@"']*:([^\s/"'\d][^\s"'@]*)@"#),
    ("://", "([[:alnum:]_]{20,})@"),
    (r"SecretStr\(", r#"(?:"([^"\n]+)"|'([^'\n]+)')\)"#),
    ("Bearer ", r"([\w.~+/=-]{16,})"),
    (r"hooks\.slack\.com/services/", r"([\w/]{20,})"),
    // In source code the lines of a key have quotes and escapes between them.
    (
        "PRIVATE KEY",
        r#"(?: BLOCK)?-----(?:[\s"']|\\[nr])*((?:[[:alnum:]+/=\s"'\\:,]|-[[:alnum:]]){16,}?[[:alnum:]=])(?:[\s"']|\\[nr])*(?:--|$)"#,
    ),
];

/// A key begins a word, or follows an escape such as `\n` or `%3D`.
const BOUNDARY: &str = r"(?:^|[[:^alnum:]]|\\[nrt]|%[[:xdigit:]]{2})";

static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let keys: Vec<_> = KEYS.iter().map(|(start, rest)| format!("(?:{start}){rest}")).collect();
    let settings: Vec<_> = SETTINGS.iter().map(|(start, rest)| format!("{start}{rest}")).collect();
    built_in(&format!("{}|{BOUNDARY}({})", settings.join("|"), keys.join("|")))
});

/// A pattern for how any of the shapes begins.
pub fn beginnings() -> String {
    KEYS.iter().chain(SETTINGS).map(|(start, _)| *start).collect::<Vec<_>>().join("|")
}

/// The secrets of a well-known form in a text.
pub fn find(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    matches(&SHAPES, text).filter(|range| !is_template(&text[range.clone()]))
}

/// What a pattern's first group that took part matched, or else the whole pattern.
pub fn matches(pattern: &Regex, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let secrets = pattern.captures_iter(text).map(|groups| {
        let secret = groups.iter().skip(1).flatten().next();
        secret.unwrap_or_else(|| groups.get_match()).range()
    });
    secrets.filter(|range| !range.is_empty())
}

/// Whether something in a secret's place only says that one goes there.
pub fn is_template(value: &[u8]) -> bool {
    let is_between = |open, close| memchr::memchr(open, value).is_some_and(|start| value[start..].contains(&close));
    is_between(b'{', b'}')
        || (value.starts_with(b"<") && value.ends_with(b">"))
        || value
            .strip_prefix(b"$")
            .is_some_and(|name| name.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_'))
        || value == b"%s"
        || value.iter().all(|byte| b"*.".contains(byte))
        || super::placeholders(value).next().is_some()
}
