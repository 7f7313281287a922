//! Keeping secrets out of a trace. `docs/secrets.md` says what counts as one.
//!
//! A secret is *recognised* once, by its [name](names), its [shape](shapes) or the [text around it](assignments).
//! From then on it is [known], and is *masked* wherever it occurs, also when it is spread over the pieces of a
//! [stream](streams). The program's threads only look at names. The rest happens on the writer's thread, between a
//! batch's arrival and its hashing.

mod assignments;
mod chunk;
mod known;
mod lanes;
mod lookout;
mod names;
mod placeholder;
mod reading;
mod shapes;
mod spellings;
mod streams;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::bytes::{Regex, RegexBuilder};

pub(crate) use self::chunk::{Chunks, Opened, Renamed};
use self::known::{Known, Secret};
pub use self::lookout::Lookout;
pub(crate) use self::lookout::Sightings;
use self::names::{Names, is_stand_in};
pub use self::names::{Naming, Secrecy};
use self::placeholder::Found;
pub(crate) use self::placeholder::{Numbers, append, dropped_text, has_dropped_text, is_dropped_text};
pub use self::placeholder::{placeholder, placeholders};

/// A shorter secret is hidden only where it is recognised, since the same characters elsewhere may be chance.
const MATCHED_BY_VALUE: usize = 8;

/// The built-in rules find nothing in a shorter text.
const SHORTEST_HINTED: usize = MATCHED_BY_VALUE - 2;

/// What a text is written in.
#[derive(Clone, Copy)]
pub(crate) enum Prose {
    /// Python, where what follows `password=` is a name unless it is quoted.
    Source,
    Other,
}

/// Recognises secrets and masks them.
pub struct Redactor {
    names: Arc<Names>,
    /// Every text in which a built-in rule can find something has a match of this.
    hints: Arc<Regex>,
    patterns: Vec<Regex>,
    /// For each of them, whether it has matched.
    matched: Arc<[AtomicBool]>,
    known: Known,
    numbers: Numbers,
    has_news: bool,
    memory: Option<&'static Memory>,
}

/// Keeps the secrets that one recording knew for the process's next.
#[derive(Default)]
pub struct Memory(Mutex<Known>);

impl Drop for Redactor {
    fn drop(&mut self) {
        self.swap_with_memory();
    }
}

impl Redactor {
    /// With the user's own names and regular expressions, beside the built-in rules.
    pub fn new(names: &[String], patterns: &[String]) -> Result<Self, regex::Error> {
        /// Compiling takes longer than a short recording, of which a process may make many.
        static BUILT_IN: LazyLock<Result<Rules, regex::Error>> = LazyLock::new(|| compile(&[]));
        let (names, hints) = if names.is_empty() { BUILT_IN.clone() } else { compile(names) }?;
        Ok(Self {
            names,
            hints,
            patterns: patterns.iter().map(|pattern| Regex::new(pattern)).collect::<Result<_, _>>()?,
            matched: patterns.iter().map(|_| AtomicBool::new(false)).collect(),
            known: Known::default(),
            numbers: Numbers::default(),
            has_news: false,
            memory: None,
        })
    }

    /// For each of the user's patterns, whether it has matched anything. It can be read after the redactor has gone.
    pub fn matched(&self) -> Arc<[AtomicBool]> {
        self.matched.clone()
    }

    /// Starts from what a memory has, and leaves there what it knows in the end.
    pub fn remembering(mut self, memory: &'static Memory) -> Self {
        self.memory = Some(memory);
        self.swap_with_memory();
        self
    }

    fn swap_with_memory(&mut self) {
        if let Some(Memory(known)) = self.memory {
            std::mem::swap(&mut self.known, &mut known.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// The part that the program's threads use. It is for one trace, whose numbers the redactor must [`follow`](Self::follow).
    pub(crate) fn lookout(&self) -> Lookout {
        Lookout::new(self.names.clone())
    }

    pub(crate) fn follow(&mut self, numbers: Numbers) {
        self.numbers = numbers;
    }

    /// How many secrets have placeholders in this trace.
    pub(crate) fn count(&self) -> u32 {
        self.numbers.count()
    }

    /// Whether a secret has become known since this was last asked.
    pub(crate) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// Learns what the program's threads have seen.
    pub(crate) fn hear(&mut self, sightings: Sightings) {
        self.known.forget_some();
        sightings.named.iter().for_each(|value| self.learn(value, false));
        for setting in &sightings.settings {
            self.learn_from(setting, Prose::Other);
        }
    }

    /// `may_grow` says that it may be what has arrived so far of a secret, or more of one that is known.
    fn learn(&mut self, value: &[u8], may_grow: bool) {
        if !is_matched_by_value(value) {
            return;
        }
        let beginning = self.known.find(value).into_iter().find(|found| found.range.start == 0);
        let identity = match beginning {
            Some(found) if found.range.end == value.len() => return,
            Some(found) if may_grow && value.starts_with(&found.secret) => found.secret,
            _ => value.into(),
        };
        let spellings = spellings::of(value).into_iter().filter(|spelling| is_matched_by_value(spelling));
        for value in std::iter::once(value.to_vec()).chain(spellings) {
            self.known.insert(Secret { value: value.into(), identity: identity.clone() });
        }
        self.has_news = true;
    }

    fn recognise(&self, text: &[u8], prose: Prose) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (pattern, matched) in self.patterns.iter().zip(&*self.matched) {
            found.extend(shapes::matches(pattern, text).inspect(|_| matched.store(true, Ordering::Relaxed)));
        }
        if text.len() >= SHORTEST_HINTED && self.hints.is_match(text) {
            found.extend(shapes::find(text));
            found.extend(assignments::find(&self.names, text, prose));
        }
        found.retain(|range| !is_dropped_text(&text[range.clone()]));
        found
    }

    /// Learns the secrets that a text reveals. Those that [`mask`](Self::mask) will not find again are masked now.
    #[inline]
    pub(crate) fn study(&mut self, text: &[u8], prose: Prose) -> Option<Vec<u8>> {
        // Most texts are keys, too short for a built-in rule.
        if text.len() < SHORTEST_HINTED && self.patterns.is_empty() {
            return None;
        }
        let unmatched = self.learn_from(text, prose);
        self.numbers.mask(text, unmatched)
    }

    /// Learns the secrets that a text reveals which is not being written.
    pub(crate) fn overhear(&mut self, text: &[u8], prose: Prose) {
        self.known.forget_some();
        self.learn_from(text, prose);
    }

    fn learn_from(&mut self, text: &[u8], prose: Prose) -> Vec<Found> {
        let mut unmatched = Vec::new();
        for range in self.recognise(text, prose) {
            match &text[range.clone()] {
                value if is_matched_by_value(value) => self.learn(value, true),
                value => unmatched.push(Found { range, secret: value.into() }),
            }
        }
        unmatched
    }

    /// The text without the secrets that are known, if it has any.
    pub(crate) fn mask(&self, text: &[u8]) -> Option<Vec<u8>> {
        self.numbers.mask(text, self.known.find(text))
    }

    /// Whether some bytes, which may be many texts in a row, can have a secret in them.
    pub(crate) fn may_have_secret(&self, bytes: &[u8]) -> bool {
        !self.patterns.is_empty() || self.hints.is_match(bytes) || self.has_known_secret(bytes)
    }

    pub(crate) fn has_known_secret(&self, bytes: &[u8]) -> bool {
        !self.known.find(bytes).is_empty()
    }
}

type Rules = (Arc<Names>, Arc<Regex>);

fn compile(own_names: &[String]) -> Result<Rules, regex::Error> {
    let names = Names::new(own_names)?;
    let hints = RegexBuilder::new(&format!("{}|{}", shapes::beginnings(), names.stems())).unicode(false).build()?;
    Ok((names.into(), hints.into()))
}

fn is_matched_by_value(value: &[u8]) -> bool {
    value.len() >= MATCHED_BY_VALUE && !is_stand_in(value) && placeholders(value).next().is_none()
}

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests compile each")]
fn built_in(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("a built-in pattern is valid")
}
