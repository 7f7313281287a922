//! Which names suggest a secret, and what part of a value under such a name is one.

use std::ops::Range;

use regex::bytes::Regex;

use super::MATCHED_BY_VALUE;

/// Every name that can suggest a secret has one of these in it.
const STEMS: &str = "key|token|secret|pass|pwd|auth|cookie|credential|jwt";

/// A word that ends in one of these names a secret by itself.
const SECRET_WORDS: &str = "password passwd passphrase secret apikey accesskey secretkey privatekey authtoken \
    accesstoken jwt";

/// Before `key` or `token`, these make it a credential.
const CREDENTIALS: &str = "access account admin anthropic api app auth aws azure bearer bot client cohere csrf \
    deepseek discord encryption gemini github gitlab google groq hf huggingface jwt langchain langsmith license \
    master mistral oauth openai openrouter pinecone private refresh role secret security serpapi serper service \
    signing slack ssh stripe subscription tavily telegram";

/// Before `key` or `token`, these make it an ordinary value.
const ORDINARY: &str = "bos cache cancellation continuation current cursor end eos first foreign idempotency last \
    lookup new next pad page pagination partition prev primary public sort start state stop";

/// After a secret's name, these only tell it from another.
const VARIANTS: &str = "b backup base bytes dev hash header hex new old prod production raw staging str string \
    test value";

/// At the end of an environment variable's name, these make it a setting about a secret.
const SETTINGS: &str = "dir enabled endpoint env expiry file folder host length limit method mode name path \
    provider region sock ttl type uri url";

/// With the words above, these make up values that anyone would guess.
const FILLERS: &str =
    "authorization database here key langgraph localhost placeholder postgres postgresql token x your";

/// Annotations and schemas have these under a secret's name.
const TYPES: &str = "bytes none optional secret str string";

/// A name that begins with one of these is more often an action's than a value's.
const VERBS: &str = "ask change check forgot get has is needs reset update verify";

const SCHEMES: [&str; 3] = ["bearer ", "basic ", "token "];

const LONGEST_NAME: usize = 100;

/// Where a name was met. The same word means more in some places than in others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// A variable, where a bare `token` or `key` is most often a loop's.
    Variable,
    /// A mapping's key, an attribute, or a name inside a text.
    Key,
    /// An environment variable, a command's option or a URL's parameter.
    Setting,
}

/// How strongly a name suggests a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// Its value is a secret if it is long and unlike a word.
    Remote,
    /// Its value is a secret if it is unlike a word.
    Possible,
    /// Its value is a secret unless it is one plain word.
    Likely,
    /// Its value is a secret, and so are the items of a list.
    Certain,
    /// So are the values of a dict.
    Several,
}

/// The built-in names, and the user's.
pub struct Names {
    stems: Regex,
    own: Vec<Vec<String>>,
}

impl Names {
    pub(super) fn new(own: &[String]) -> Result<Self, regex::Error> {
        let own: Vec<_> = own.iter().map(|name| words(name)).filter(|words| !words.is_empty()).collect();
        let stems = own.iter().map(|words| format!("|(?u:{})", regex::escape(&words[words.len() - 1])));
        Ok(Self { stems: Regex::new(&format!("(?i-u){STEMS}{}", String::from_iter(stems)))?, own })
    }

    /// Finds what may be part of a secret's name.
    pub(super) fn stems(&self) -> &Regex {
        &self.stems
    }

    /// What a name says about its value.
    #[inline]
    pub fn secrecy(&self, name: &[u8], naming: Naming) -> Option<Secrecy> {
        let is_candidate =
            (3..=LONGEST_NAME).contains(&name.len()) && (naming == Naming::Setting || self.stems.is_match(name));
        is_candidate.then(|| self.judge(str::from_utf8(name).ok()?, naming))?
    }

    fn judge(&self, name: &str, naming: Naming) -> Option<Secrecy> {
        let all = words(name);
        if self.own.iter().any(|own| all.ends_with(own)) {
            return Some(Secrecy::Certain);
        }
        let named = all.iter().rposition(|word| !is_in(VARIANTS, word))?;
        let is_setting = naming == Naming::Setting;
        if let Some(secrecy) = ending(&all[..=named], naming, is_setting || !name.contains(char::is_lowercase)) {
            return Some(if is_in(VERBS, &all[0]) { secrecy.min(Secrecy::Possible) } else { secrecy });
        }
        // As in `OPENAI_API_KEY_EUROPE`.
        let mut beginnings = (0..named).filter(|_| is_setting && !is_in(SETTINGS, &all[named]));
        let is_secret = |last| ending(&all[..=last], Naming::Variable, false) == Some(Secrecy::Certain);
        beginnings.any(is_secret).then_some(Secrecy::Possible)
    }
}

/// What the last two words of a name suggest.
fn ending(words: &[String], naming: Naming, is_constant: bool) -> Option<Secrecy> {
    let (last, before) = words.split_last()?;
    let qualifier = before.last();
    let is_qualified_by = |list| qualifier.is_some_and(|word| is_in(list, word));
    let singular = last.strip_suffix('s').filter(|_| !last.ends_with("ss"));
    let certain = if singular.is_some() { Secrecy::Several } else { Secrecy::Certain };
    match singular.unwrap_or(last) {
        "authorization" | "credential" => Some(Secrecy::Likely),
        word if SECRET_WORDS.split(' ').any(|secret| word.ends_with(secret)) => Some(certain),
        "key" | "token" if is_qualified_by(CREDENTIALS) => Some(certain),
        "cookie" => Some(Secrecy::Possible),
        _ if singular.is_some() || is_qualified_by(ORDINARY) => None,
        "token" if naming == Naming::Setting => Some(Secrecy::Certain),
        "token" if qualifier.is_some() || is_constant => Some(Secrecy::Possible),
        "token" if naming == Naming::Key => Some(Secrecy::Remote),
        "key" if naming == Naming::Setting => Some(Secrecy::Possible),
        "key" if is_constant && qualifier.is_some() => Some(Secrecy::Remote),
        "pwd" if qualifier.is_some() => Some(Secrecy::Certain),
        "pass" if qualifier.is_some() && naming == Naming::Setting => Some(Secrecy::Certain),
        "pass" if is_qualified_by("db mail redis smtp user") || is_qualified_by(CREDENTIALS) => Some(Secrecy::Certain),
        "pass" | "pwd" if qualifier.is_none() && naming == Naming::Key => Some(Secrecy::Possible),
        "pat" | "sig" | "signature" if naming == Naming::Setting => Some(Secrecy::Possible),
        "auth" => Some(Secrecy::Possible),
        _ => None,
    }
}

impl Secrecy {
    /// The secrets in a value that has such a name.
    pub(super) fn parts(self, value: &[u8]) -> Vec<Range<usize>> {
        let within = |part: &[u8]| {
            let start = part.as_ptr().addr() - value.as_ptr().addr();
            start..start + part.len()
        };
        if self <= Self::Possible {
            let least = if self == Self::Remote { 2 * MATCHED_BY_VALUE } else { MATCHED_BY_VALUE };
            let words = value.split(|&byte| byte.is_ascii_whitespace() || byte == b';');
            return words.filter(|word| word.len() >= least && looks_made_up(word)).map(within).collect();
        }
        let secret = without_scheme(value.trim_ascii_start()).trim_ascii();
        let is_ordinary = secret.is_empty() || is_type(secret) || (self == Self::Likely && is_word(value));
        Vec::from_iter((!is_ordinary).then(|| within(secret)))
    }
}

fn is_word(value: &[u8]) -> bool {
    const LONGEST: usize = 12;
    let is_of = |test: fn(&u8) -> bool| value.iter().skip(1).all(test) && value.iter().all(u8::is_ascii_alphabetic);
    value.len() <= LONGEST && is_of(u8::is_ascii_lowercase)
        || value.len() < MATCHED_BY_VALUE && is_of(u8::is_ascii_uppercase)
}

/// A header's value without the word that says how to authenticate.
pub(super) fn without_scheme(value: &[u8]) -> &[u8] {
    let after = |scheme: &&str| {
        value.split_at_checked(scheme.len()).filter(|(head, _)| head.eq_ignore_ascii_case(scheme.as_bytes()))
    };
    SCHEMES.iter().find_map(after).map_or(value, |(_, rest)| rest)
}

/// Whether a run of characters is unlike any word or identifier.
pub(super) fn looks_made_up(word: &[u8]) -> bool {
    const LONGEST_WORD: usize = 24;
    let has = |test: fn(&u8) -> bool| word.iter().any(test);
    let is_mixed =
        || word[1..].iter().any(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && word.contains(&b'-');
    word.len() >= MATCHED_BY_VALUE
        && word.is_ascii()
        && !is_address(word)
        && (has(u8::is_ascii_digit) || word.len() > LONGEST_WORD || is_mixed())
}

/// Whether a value is a path or a URL, whose parts other texts have every reason to share.
pub(super) fn is_address(value: &[u8]) -> bool {
    is_path(value) || memchr::memmem::find(value, b"://").is_some()
}

/// Base64 can begin with a slash too, but has no dots, and has digits and capitals in every part.
pub(super) fn is_path(value: &[u8]) -> bool {
    let is_plain_folder = |name: &[u8]| name.len() > 2 && name.iter().all(u8::is_ascii_lowercase);
    let has_folder = || value.contains(&b'.') || value.split(|&byte| byte == b'/').any(is_plain_folder);
    [&b"/"[..], b"~/", b"./"].iter().any(|start| value.starts_with(start)) && has_folder()
}

/// Whether a value is a name such as `api_key`, or a default such as `postgres`. Looking for it everywhere
/// would hide keys and source code, and protect nothing.
pub(super) fn is_stand_in(value: &[u8]) -> bool {
    is_made_of(value, b"_-", &[SECRET_WORDS, CREDENTIALS, FILLERS])
}

fn is_type(value: &[u8]) -> bool {
    is_made_of(value, b" |[]", &[TYPES]) && !value.eq_ignore_ascii_case(b"secret")
}

fn is_made_of(value: &[u8], separators: &[u8], lists: &[&str]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphabetic() || separators.contains(byte);
    let is_known = |word: &String| lists.iter().any(|list| is_in(list, word));
    value.len() <= LONGEST_NAME
        && value.iter().all(is_plain)
        && words(&String::from_utf8_lossy(value)).iter().all(is_known)
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|member| member == word)
}

/// The words of a name in any convention, in lower case and without numbers.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in name.split(|letter: char| !letter.is_alphabetic()) {
        let letters: Vec<char> = run.chars().collect();
        let split = letters.chunk_by(|before, next| !(before.is_lowercase() && next.is_uppercase()));
        words.extend(split.map(|word| String::from_iter(word).to_lowercase()));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::Naming::*;
    use super::Secrecy::*;
    use super::*;

    fn check(naming: Naming, expected: Option<Secrecy>, names: &str) {
        let known = Names::new(&["card number".into()]).unwrap();
        for name in names.split_whitespace() {
            assert_eq!(known.secrecy(name.as_bytes(), naming), expected, "{name}");
        }
    }

    #[test]
    fn names_of_secrets_in_any_convention() {
        let names = "openai_api_key X-Api-Key apiKey APIKey db_password _secret_value client_secret \
            refresh_token password2 API_KEY_PROD aws_secret_access_key smtp_pass visaCardNumber db_pwd";
        check(Variable, Some(Certain), names);
        check(Variable, Some(Several), "api_keys passwords secrets");
        check(Variable, Some(Possible), "weather_token auth Set-Cookie reset_password");
        check(Key, Some(Likely), "Authorization credentials");
        check(Key, Some(Remote), "token WEATHER_KEY");
    }

    #[test]
    fn ordinary_names() {
        let names = "max_tokens token key tokens keys cache_key row_key next_page_token author bypass pwd \
            password_prompt api_key_name tokenizer secretary number input_tokens CACHE_KEY first_pass";
        check(Variable, None, names);
    }

    #[test]
    fn environment_variables() {
        check(Setting, Some(Certain), "SEARCH_API_KEY PGPASSWORD NPM_TOKEN TOKEN SECRET_KEY_BASE DB_PASS");
        check(Setting, Some(Possible), "WEATHER_KEY AZURE_PAT API_KEY_EU");
        check(Setting, None, "PWD OLDPWD PATH SSH_AUTH_SOCK MAX_TOKENS TOKEN_URL API_KEY_FILE TOKENIZERS_PARALLELISM");
        check(Setting, None, "TOKEN_BUDGET AWS_SECRETS_REGION AUTH_HOST");
    }
}
