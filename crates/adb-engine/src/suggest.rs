//! What a mistyped name was probably meant to be.

use crate::Error;

/// The end of an error message: the names nearest to `typed`, or else `fallback`.
pub fn nearest_or<T: AsRef<str>>(typed: &str, names: &[T], fallback: &str) -> String {
    match &adb_expr::nearest(typed, names.iter().map(AsRef::as_ref))[..] {
        [] => fallback.into(),
        nearest => format!("did you mean `{}`?", nearest.join("` or `")),
    }
}

/// Whether a message ends in a guess at what was meant, as [`nearest_or`] makes one.
pub fn ends_in_a_guess(message: &str) -> bool {
    message.ends_with("`?")
}

/// The first few of some names, for a message.
pub fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<_> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The error for an id that no breakpoint or watch has.
pub fn no_such_id(noun: &str, typed: &str, ids: impl Iterator<Item = impl ToString>) -> Error {
    let remedy = match &Vec::from_iter(ids.map(|id| id.to_string()))[..] {
        [] => "none is set".into(),
        ids => format!("the ids are {}", some_of(ids)),
    };
    Error::NotFound(format!("there is no {noun} {typed}; {remedy}"))
}
