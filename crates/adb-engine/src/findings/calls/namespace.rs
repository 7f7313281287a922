//! The ways in which one store namespace gets mistaken for another.

/// Longer namespaces are compared by so many of their first parts.
pub const LONGEST: usize = 12;

/// What a part is made of when the value for it is missing.
const BLANKS: [&str; 4] = ["", "none", "null", "undefined"];

/// A namespace as it was given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Namespace {
    pub parts: Vec<String>,
    /// Whether it is a bare `str`, as `("memories")` is.
    pub is_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slip {
    Text,
    Spelling,
    Order,
    Typo,
    Short,
    Blank,
    Thread,
    Part,
}

impl Slip {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Text => "one is a str, and the other a tuple",
            Self::Spelling => "they differ only in case or punctuation",
            Self::Order => "they have the same parts in another order",
            Self::Typo => "one part is spelled differently",
            Self::Short => "one part is a shorter form of the other's",
            Self::Blank => "one part is blank, as if its value had not been found",
            Self::Thread => "one has its run's `thread_id` where the other has another id",
            Self::Part => "one has a part that the other lacks",
        }
    }

    /// Whether two namespaces that differ so are often both meant.
    pub fn may_be_meant(self) -> bool {
        matches!(self, Self::Typo | Self::Short | Self::Blank | Self::Thread | Self::Part)
    }
}

impl Namespace {
    /// Its beginnings from the shortest on, the last of which is itself.
    pub fn prefixes(&self) -> impl Iterator<Item = Self> {
        (1..=self.parts.len()).map(|length| Self { parts: self.parts.iter().take(length).cloned().collect(), ..*self })
    }

    /// Keys of which two namespaces share one if there is a slip between them: all its words, and those that are
    /// left without each part.
    pub fn keys(&self) -> impl Iterator<Item = Vec<String>> {
        (0..=self.parts.len()).map(|left_out| {
            let kept = self.parts.iter().enumerate().filter(|&(index, _)| index != left_out);
            sorted(kept.flat_map(|(_, part)| words(part)))
        })
    }

    pub fn slip(&self, other: &Self) -> Option<Slip> {
        let spelled =
            |namespace: &Self| Vec::from_iter(namespace.parts.iter().map(|part| words(part).collect::<Vec<_>>()));
        let (own, others) = (spelled(self), spelled(other));
        if self == other {
            None
        } else if own.concat() == others.concat() {
            Some(if self.is_text == other.is_text { Slip::Spelling } else { Slip::Text })
        } else if sorted(own.iter()) == sorted(others.iter()) {
            Some(Slip::Order)
        } else if own.len() == others.len() {
            let differing = Vec::from_iter(own.iter().zip(&others).filter(|(a, b)| a != b));
            let [(a, b)] = differing[..] else { return None };
            let is_blank = |part: &[String]| own.len() > 1 && BLANKS.contains(&part.concat().as_str());
            let slips = [
                (Slip::Short, is_short_for(a, b) || is_short_for(b, a)),
                (Slip::Typo, is_typo(&a.concat(), &b.concat())),
                (Slip::Blank, is_blank(a) || is_blank(b)),
            ];
            slips.into_iter().find_map(|(slip, holds)| holds.then_some(slip))
        } else {
            (lacks_one(&own, &others) || lacks_one(&others, &own)).then_some(Slip::Part)
        }
    }

    /// Whether two differ in one part, which in just one of them is the thread of its run.
    pub fn has_thread_for_id(&self, thread: Option<&str>, other: &Self, others_thread: Option<&str>) -> bool {
        // Small numbers are the same by chance.
        let is_thread = |part: &str, thread| Some(part) == thread && part.parse::<u16>().is_err();
        let differing = Vec::from_iter(self.parts.iter().zip(&other.parts).filter(|(a, b)| a != b));
        self.parts.len() == other.parts.len()
            && matches!(differing[..], [(a, b)] if is_thread(a, thread) != is_thread(b, others_thread))
    }
}

fn words(part: &str) -> impl Iterator<Item = String> {
    part.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

fn lacks_one<T: PartialEq>(shorter: &[T], longer: &[T]) -> bool {
    let shared = shorter.iter().zip(longer).take_while(|(a, b)| a == b).count();
    !shorter.is_empty() && shorter.get(shared..) == longer.get(shared + 1..)
}

/// Whether a part is another without its first words, as `42` is of `user-42`, or without its middle, as `prefs` is
/// of `preferences`.
fn is_short_for(short: &[String], long: &[String]) -> bool {
    const SHORTEST_STEM: usize = 3;
    const FEWEST_LEFT_OUT: usize = 4;
    match (short, long) {
        ([], _) => false,
        ([short], [long]) => short.strip_suffix('s').is_some_and(|stem| {
            stem.len() >= SHORTEST_STEM
                && long.len() >= short.len() + FEWEST_LEFT_OUT
                && long.starts_with(stem)
                && long.ends_with('s')
        }),
        _ => long.ends_with(short),
    }
}

/// Ids and short names are near each other by design: `user1` and `user2`, `team_a` and `team_b`, `mark` and `mary`.
fn is_typo(a: &str, b: &str) -> bool {
    const SHORTEST: usize = 4;
    const SHORTEST_WITH_WRONG_LETTER: usize = 7;
    let is_near = |typed, meant| !adb_expr::nearest(typed, [meant]).is_empty();
    let has_wrong_letter = a.len() == b.len() && sorted(a.chars()) != sorted(b.chars());
    let is_word = |text: &str| text.len() >= SHORTEST && text.chars().all(char::is_alphabetic);
    let is_long_word = a.len() >= SHORTEST_WITH_WRONG_LETTER && a.chars().last() == b.chars().last();
    is_word(a) && is_word(b) && (is_near(a, b) || is_near(b, a)) && (!has_wrong_letter || is_long_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn namespace(path: &str) -> Namespace {
        Namespace { parts: path.split('/').map(Into::into).collect(), is_text: false }
    }

    #[test]
    fn slips_are_told_from_namespaces_that_are_meant_to_differ() {
        for (a, b, slip) in [
            ("memories/ada", "ada/memories", Some(Slip::Order)),
            ("memories/ada", "Memories/Ada", Some(Slip::Spelling)),
            ("users/user_1", "users/user-1", Some(Slip::Spelling)),
            ("users/7", "users:7", Some(Slip::Spelling)),
            ("memories/ada", "memory/ada", Some(Slip::Typo)),
            ("users/ada", "user/ada", Some(Slip::Typo)),
            ("preferences", "preferances", Some(Slip::Typo)),
            ("notes", "ntoes", Some(Slip::Typo)),
            ("app/memories/ada", "app/ada", Some(Slip::Part)),
            ("memories/ada", "memories", Some(Slip::Part)),
            ("memories/user-42", "memories/42", Some(Slip::Short)),
            ("user_memories/ada", "memories/ada", Some(Slip::Short)),
            ("ada/prefs", "ada/preferences", Some(Slip::Short)),
            ("memories/ada", "memories/None", Some(Slip::Blank)),
            ("memories/ada", "memories/ada", None),
            ("memories/user-42", "memories/2", None),
            ("memories/chris", "memories/christina", None),
            ("memories/ann", "memories/ann-marie", None),
            ("memories/ada", "memories/bob", None),
            ("memories/mark", "memories/mary", None),
            ("memories/user1", "memories/user12", None),
            ("memories/tenant_a", "memories/tenant_b", None),
            ("1/23", "12/3", None),
            ("a/b/c", "a", None),
        ] {
            let (a, b) = (namespace(a), namespace(b));
            assert_eq!((a.slip(&b), b.slip(&a)), (slip, slip), "{a:?} {b:?}");
            assert!(slip.is_none() || a.keys().any(|key| b.keys().any(|other| key == other)), "{a:?} {b:?}");
        }
    }
}
