//! Whether two traces are of one program at all.

use std::hash::Hash;

use adb_trace::{SpanKind, Trace};
use rustc_hash::FxHashSet;

use super::script::Source;
use super::{Difference, DifferenceKind};
use crate::info::is_user_task;
use crate::suggest::some_of;

/// Names that most agents have.
const STOCK_NAMES: [&str; 5] = ["agent", "tools", "model", "State", "main"];

/// The one difference of two traces that share few of their names and few of their statements.
pub fn unrelated(traces: [&Trace; 2], sources: &[Source; 2]) -> Option<Difference> {
    let ran = traces.map(|trace| {
        let spans = trace.spans().iter().filter(|span| is_user_task(span) || span.kind == SpanKind::Tool);
        FxHashSet::from_iter(spans.map(|span| span.name.as_str()))
    });
    let names = [0, 1].map(|side| {
        let all = sources[side].statements().filter_map(|it| it.phrase.defines()).chain(ran[side].iter().copied());
        FxHashSet::from_iter(all.filter(|name| !name.starts_with("__") && !STOCK_NAMES.contains(name)))
    });
    let statements = sources.each_ref().map(|source| {
        let own = source.statements().filter(|it| !matches!(it.phrase.words.first(), Some(word) if is_import(word)));
        FxHashSet::from_iter(own.map(|statement| statement.key))
    });
    let (are_strangers, known_by) = match statements.iter().any(FxHashSet::is_empty) {
        true => (share_little(&ran), &ran),
        false => (share_little(&names) && share_little(&statements), &names),
    };
    let [ours, theirs] = [0, 1].map(|side| {
        let mut own = Vec::from_iter(if ran[side].is_empty() { &known_by[side] } else { &ran[side] });
        own.sort();
        some_of(&own)
    });
    let message = format!("These traces are of different programs: A has {ours}, and B has {theirs}.");
    are_strangers.then(|| Difference::new(DifferenceKind::Unrelated, "program", message))
}

fn is_import(first_word: &str) -> bool {
    matches!(first_word, "from" | "import")
}

/// Whether most of the smaller set is not in the larger.
fn share_little<T: Eq + Hash>([ours, theirs]: &[FxHashSet<T>; 2]) -> bool {
    ours.intersection(theirs).count() * 2 < ours.len().min(theirs.len())
}
