//! Secrets that a text gives a name to: in source code, JSON, a `repr`, a URL, a header or a `.env` file.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{Names, Naming, Secrecy, looks_made_up, without_scheme};
use super::shapes::is_template;
use super::{Prose, built_in};

/// How far a name reaches from its stem, and a value from its name.
const NAME_REACH: usize = 64;
const VALUE_REACH: usize = 4096;

/// What follows a name that is given a quoted value. The quotes may be escaped, in JSON within JSON.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?x) ^ (?<sign> (?:\\?["']\]?)? [\ \t]* (?: [=!]?= | [:,] | :[\w\[\]|\ ]+= ) ) \s*
           (?: \(\s* | SecretStr\( | Field\((?:default=)? | [\w.]+\([^()\n]*\)\s+or\s+ )* [bfru]?
           (?: (?:"")? \\?" (?<double> (?:[^"\\\n]|\\[^"\n])+ ) \\?" | ' (?<single> (?:[^'\\\n]|\\.)+ ) ' )"#,
    )
});

/// What follows a name that is given a bare value.
static BARE: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?x) ^ (?<sign> = | :[\ \t]+ | \  ) (?<value> (?i:bearer\ |basic\ |token\ )? [^\s"'`&,;\\<>()\[\]{}]+ )
           (?<call> [(\[] )?"#,
    )
});

/// The secrets that follow a secret's name.
pub fn find(names: &Names, text: &[u8], prose: Prose) -> Vec<Range<usize>> {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let (mut found, mut done) = (Vec::new(), 0);
    for stem in names.stems().find_iter(text) {
        if stem.start() < done {
            continue;
        }
        let start = stem.start() - text[..stem.start()].iter().rev().take(NAME_REACH).take_while(is_in_name).count();
        done = stem.end() + text[stem.end()..].iter().take(NAME_REACH).take_while(is_in_name).count();
        let after = &text[done..text.len().min(done + VALUE_REACH)];
        let mention = Mention { before: &text[..start], name: &text[start..done], after };
        if let Some((secrecy, value)) = mention.value(names, prose) {
            let offset = done + value.start;
            found.extend(secrecy.parts(&after[value]).into_iter().map(|part| offset + part.start..offset + part.end));
        }
    }
    found
}

struct Mention<'a> {
    before: &'a [u8],
    name: &'a [u8],
    after: &'a [u8],
}

impl Mention<'_> {
    /// Where the name's value is in what comes after it.
    fn value(&self, names: &Names, prose: Prose) -> Option<(Secrecy, Range<usize>)> {
        // Most mentions are words in a sentence.
        let next = self.after.trim_ascii_start().first()?;
        (b"=!:\"'\\".contains(next) || self.is_option()).then_some(())?;
        let naming = match () {
            _ if self.is_option() || self.is_parameter() => Naming::Setting,
            _ if matches!(self.before.last(), Some(b'"' | b'\'' | b';')) => Naming::Key,
            _ => Naming::Variable,
        };
        let secrecy = names.secrecy(self.name, naming)?;
        let value = self.quoted().or_else(|| self.bare(prose))?;
        (!is_template(without_scheme(&self.after[value.clone()]))).then_some((secrecy, value))
    }

    fn quoted(&self) -> Option<Range<usize>> {
        let groups = QUOTED.captures(self.after)?;
        let (sign, value) = (groups["sign"].trim_ascii(), groups.name("double").or(groups.name("single"))?);
        let is_value = match sign {
            // The quote ends a text such as `"password: "`, and what seems quoted is the code that follows.
            _ if b" ,+)%.]".contains(&value.as_bytes()[0]) => false,
            // The secret is yet to be added to it.
            _ if value.as_bytes().ends_with(b" ") => false,
            b":" => !value.as_bytes().contains(&b' '),
            [.., b','] => self.is_constant() && self.is_looked_up(),
            _ => true,
        };
        is_value.then(|| value.range())
    }

    fn bare(&self, prose: Prose) -> Option<Range<usize>> {
        let groups = BARE.captures(self.after).filter(|groups| groups.name("call").is_none())?;
        let (sign, whole) = (&groups["sign"], groups.name("value")?);
        let value = whole.as_bytes().strip_suffix(b".").unwrap_or(whole.as_bytes());
        let is_identifier = |byte: &u8| byte.is_ascii_alphabetic() || b"_.".contains(byte);
        let is_value = match prose {
            _ if sign == b" " => self.is_option() && looks_made_up(value),
            _ if self.is_option() || self.is_parameter() => true,
            _ if without_scheme(value) != value => looks_made_up(without_scheme(value)),
            Prose::Source => self.is_constant() && sign == b"=" && looks_made_up(value) && !value.contains(&b'.'),
            Prose::Other => {
                (sign == b"=" && (self.is_constant() || self.follows_setting())) || !value.iter().all(is_identifier)
            }
        };
        is_value.then(|| whole.start()..whole.start() + value.len())
    }

    fn is_option(&self) -> bool {
        self.name.starts_with(b"--")
    }

    fn is_parameter(&self) -> bool {
        matches!(self.before.last(), Some(b'?' | b'&')) && self.after.starts_with(b"=")
    }

    /// Whether it is in a connection string, such as `host=db password=…`.
    fn follows_setting(&self) -> bool {
        let [earlier @ .., last, b' ' | b';'] = self.before else { return false };
        let mut setting = earlier.iter().rev().take(NAME_REACH).take_while(|byte| !byte.is_ascii_whitespace());
        *last != b',' && setting.any(|&byte| byte == b'=')
    }

    fn is_constant(&self) -> bool {
        !self.name.iter().any(u8::is_ascii_lowercase)
    }

    /// Whether it is the first argument of a look-up, whose second is then a default.
    fn is_looked_up(&self) -> bool {
        let call = &self.before[..self.before.len().saturating_sub(1)];
        ["getenv(", "get(", "setdefault(", "putenv("].iter().any(|name| call.ends_with(name.as_bytes()))
    }
}
