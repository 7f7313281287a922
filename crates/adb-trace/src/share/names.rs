//! The names that stay where messages are dropped.
//!
//! A program may name a run, a node or a tool after a message. So a name stays only if it is LangChain's or Python's,
//! or if the program's source spells it out. Any other is a text like the rest.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::words::{self, LITERALS};
use crate::*;

/// The words of LangGraph's channels and of LangChain's keys and roles, without which a message has no structure.
const VOCABULARY: &str = "additional after ai args arguments assistant before branch cache call calls checkpoint chunk \
    chunks completion config configurable content data details developer end error finish format function generation \
    generations goto handler human id index input interrupt interrupts invalid join kwargs langgraph message messages \
    metadata model name next node ns output parameters parent pregel prompt pull push reason response result resume \
    role schema start status step stop success system tasks text thread to token tokens tool tools total triggers type \
    update usage use user value values writes";

/// Names that the libraries give, whose words mean something else by themselves.
const STOCK: &str = "__main__ __no_writes__ __overwrite__ __previous__ __remove_all__ __return__ __root__ agent \
    condition main unnamed JsonOutputKeyToolsParser JsonOutputParser JsonOutputToolsParser PydanticOutputParser \
    PydanticToolsParser RunnableCallable RunnableLambda RunnableSequence RunnableWithFallbacks StrOutputParser";

#[derive(Default)]
pub struct Names {
    whole: FxHashSet<Vec<u8>>,
    /// The words that other names may be made of.
    vocabulary: FxHashSet<Vec<char>>,
}

impl Names {
    pub fn built_in() -> Self {
        let mut names = Self::default();
        names.add_with_words(VOCABULARY.as_bytes());
        STOCK.split(' ').for_each(|name| names.add(name.as_bytes()));
        names
    }

    pub fn add(&mut self, name: &[u8]) {
        if !self.has(name) {
            self.whole.insert(name.into());
        }
    }

    pub fn add_with_words(&mut self, name: &[u8]) {
        self.add(name);
        words::each(name, |word| {
            if !self.has_word(word) {
                self.vocabulary.insert(word.into());
            }
        });
    }

    pub fn has(&self, text: &[u8]) -> bool {
        self.whole.contains(text)
    }

    pub fn has_word(&self, word: &[char]) -> bool {
        self.vocabulary.contains(word)
    }

    /// Adds those of some names that the source has as an identifier, or as a string without spaces.
    pub fn add_if_in_source(&mut self, trace: &Trace, names: &FxHashSet<Vec<u8>>) -> Result<()> {
        let mut meet = |token: &str| {
            if names.contains(token.as_bytes()) && is_one_name(token.as_bytes()) {
                self.add_with_words(token.as_bytes());
            }
        };
        for source in (0..).map(SourceId).take(trace.sources().len()) {
            let text = trace.source_text(source)?.unwrap_or_default();
            let strings = LITERALS.captures_iter(&text).filter_map(|groups| groups.iter().skip(1).flatten().next());
            strings.for_each(|string| meet(string.as_str()));
            LITERALS.split(&text).flat_map(words::identifiers).for_each(&mut meet);
        }
        Ok(())
    }
}

pub fn is_one_name(text: &[u8]) -> bool {
    !text.iter().any(u8::is_ascii_whitespace)
}

/// `setattr` and `TypedDict` take any text for a name, but code can spell only these.
pub fn is_identifier(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok_and(|text| text.chars().all(|letter| letter == '_' || letter.is_alphanumeric()))
}

/// Where some names stand in a channel's name, a path or a namespace, which LangGraph joins from those of nodes.
pub fn find_in(address: &[u8], names: &FxHashSet<Vec<u8>>) -> Vec<Range<usize>> {
    /// A name may have some of these in it too.
    const JOINTS: &[u8] = b":|+/[#";
    let longest = names.iter().map(Vec::len).max().unwrap_or(0);
    let is_end = |&index: &usize| address.get(index).is_none_or(|byte| JOINTS.contains(byte));
    let ends = Vec::from_iter((0..=address.len()).filter(is_end));
    let (mut found, mut start, mut next) = (Vec::new(), 0, 0);
    while next < ends.len() {
        let within = next..ends.partition_point(|&end| end <= start + longest);
        let last = within.rev().find(|&end| names.contains(&address[start..ends[end]]));
        found.extend(last.map(|last| start..ends[last]));
        let last = last.unwrap_or(next);
        (start, next) = (ends[last] + 1, last + 1);
    }
    found
}
