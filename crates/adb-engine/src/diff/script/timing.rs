//! What a statement's words say it has to do with clocks.

use std::sync::OnceLock;

use adb_expr::flow::Phrase;

/// Functions whose results differ on every run.
const CLOCKS: [&str; 21] = [
    "time",
    "time_ns",
    "perf_counter",
    "perf_counter_ns",
    "monotonic",
    "monotonic_ns",
    "process_time",
    "process_time_ns",
    "thread_time",
    "default_timer",
    "now",
    "utcnow",
    "id",
    "getpid",
    "uuid4",
    "uuid1",
    "uuid7",
    "today",
    "ctime",
    "get_ident",
    "get_native_id",
];

/// Functions that give a measured number for a measured one.
const ARITHMETIC: [&str; 14] = [
    "round",
    "int",
    "float",
    "abs",
    "min",
    "sum",
    "len",
    "append",
    "max",
    "total_seconds",
    "timestamp",
    "get",
    "get_event_loop",
    "get_running_loop",
];

/// Functions and attributes that add nothing of their own to a text.
const FORMATTING: [&str; 8] = ["str", "format", "strftime", "isoformat", "timedelta", "hex", "UTC", "utc"];

/// A longer clause is not looked into.
const CLAUSE_WORDS: usize = 64;

pub struct Timing {
    pub reads_a_clock: bool,
    /// Whether it calls nothing else but arithmetic.
    pub is_arithmetic: bool,
    /// Each expression in it that is put under a name, with that name. What is returned or appended has none.
    clauses: OnceLock<Vec<(String, Phrase)>>,
}

/// What counts as measured if a clause gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Yield {
    Number,
    /// A text too, since nothing but measurements went into it.
    Anything,
}

impl Timing {
    pub fn of(phrase: &Phrase) -> Self {
        let is_loop = phrase.words.iter().take(2).any(|word| word == "for");
        let is_arithmetic = !is_loop && phrase.calls().all(is_arithmetic);
        Self { reads_a_clock: reads_a_clock(phrase), is_arithmetic, clauses: OnceLock::new() }
    }

    /// The names under which the statement puts something measured.
    pub fn measured_clauses(&self, phrase: &Phrase, is_timer: impl Fn(&str) -> bool) -> Vec<(&str, Yield)> {
        let clauses = self.clauses.get_or_init(|| clauses(phrase)).iter();
        let fed = clauses.filter(|(_, clause)| reads_a_clock(clause) || clause.names().any(&is_timer));
        let yielded = |clause: &Phrase| match has_only_measurements(clause, &is_timer) {
            true => Some(Yield::Anything),
            false => clause.calls().all(is_arithmetic).then_some(Yield::Number),
        };
        fed.filter_map(|(label, clause)| Some((label.as_str(), yielded(clause)?))).collect()
    }
}

/// The list in a `list.append(…)`.
pub fn appended_to(phrase: &Phrase) -> Option<&str> {
    phrase.words.get(1..3).filter(|words| *words == [".", "append"]).map(|_| phrase.words[0].as_str())
}

fn reads_a_clock(phrase: &Phrase) -> bool {
    phrase.calls().any(|name| CLOCKS.contains(&name))
}

fn is_arithmetic(function: &str) -> bool {
    CLOCKS.contains(&function) || ARITHMETIC.contains(&function)
}

fn has_only_measurements(clause: &Phrase, is_timer: impl Fn(&str) -> bool) -> bool {
    let next = clause.words.iter().skip(1).map(String::as_str).chain([""]);
    let mut names = clause.words.iter().zip(next).filter(|(word, _)| Phrase::is_name(word));
    names.all(|(name, next)| match next {
        "." | "=" => true,
        _ if FORMATTING.contains(&name.as_str()) => true,
        "(" => is_arithmetic(name) && name != "get",
        _ => is_timer(name),
    })
}

fn clauses(phrase: &Phrase) -> Vec<(String, Phrase)> {
    let words = Vec::from_iter(phrase.words.iter().map(String::as_str));
    let clause = |start: usize| {
        let label = match words[..start] {
            [.., "return"] | [_, ".", "append", "("] => "",
            [.., key, ":"] | [.., "[", key, "]", "=" | "+="] => key.strip_prefix('\'')?,
            [.., name, "=" | "+="] => name,
            _ => return None,
        };
        let words = Phrase::first_item(&phrase.words[start..phrase.words.len().min(start + CLAUSE_WORDS)]);
        (words.len() < CLAUSE_WORDS).then(|| (label.into(), Phrase { words: words.into(), lines: 0..=0, depth: 0 }))
    };
    (1..words.len()).filter_map(clause).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_that_get_a_measurement_count() {
        let source = "return {'n': len(rows), 'gap': round(time.time() - t0 + n, 2), 'at': f'{t0:.1f}', 'x': f(t0)}";
        let phrase = Phrase::all_of(source).remove(0);
        let timing = Timing::of(&phrase);
        let measured = timing.measured_clauses(&phrase, |name| name == "t0");
        assert_eq!(measured, [("gap", Yield::Number), ("at", Yield::Anything)]);
    }
}
