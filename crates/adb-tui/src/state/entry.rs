//! The line that is being typed.

use adb_engine::Completions;
use adb_trace::{Position, is_hidden};
use tui_input::{Input, InputRequest};

use super::Sense;

/// What is being typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Command,
    Find,
    FindInPane,
    Note(Position),
    /// A message to the graph.
    Say,
    /// A line of the program's input.
    Input,
}

pub struct Entry {
    pub purpose: Purpose,
    pub input: Input,
    /// What Tab goes through, and the index of the one that is in the line.
    pub choices: Option<(Completions, Option<usize>)>,
    /// How many commands back in the history the line is.
    recalled: usize,
}

impl Entry {
    pub fn new(purpose: Purpose, text: &str) -> Self {
        let mut entry = Self { purpose, input: Input::default(), choices: None, recalled: 0 };
        entry.insert(text);
        entry
    }

    /// Text may come from a trace or a paste, and the line is shown as it is.
    pub fn insert(&mut self, text: &str) {
        let letters = text.trim_end_matches(['\r', '\n']).chars();
        let letters = letters.map(|letter| if letter.is_control() || is_hidden(letter) { ' ' } else { letter });
        let (before, after) = self.halves();
        let before: String = before.chars().chain(letters).collect();
        self.input = Input::new(format!("{before}{after}")).with_cursor(before.chars().count());
    }

    pub fn is_for_the_program(&self) -> bool {
        matches!(self.purpose, Purpose::Say | Purpose::Input)
    }

    /// What lies before the cursor, and after it.
    pub fn halves(&self) -> (&str, &str) {
        let text = self.input.value();
        text.split_at(text.char_indices().nth(self.input.cursor()).map_or(text.len(), |(start, _)| start))
    }

    /// Puts in all that the ways to go on share, and after that each of them in turn.
    pub fn complete(&mut self, sense: Sense, complete: impl FnOnce(&str) -> Completions) {
        let (found, chosen) = match self.choices.take() {
            Some((found, chosen)) => {
                let count = found.candidates.len();
                (found, Some(chosen.map_or(sense.choose(0, count - 1), |index| sense.around(index, count))))
            }
            None => (complete(self.halves().0), None),
        };
        let Some(first) = found.candidates.first() else { return };
        let is_shared = |prefix: &&str| found.candidates.iter().all(|other| other.starts_with(prefix));
        let mut prefixes = (0..=first.len()).rev().filter_map(|end| first.get(..end));
        let word =
            chosen.map_or_else(|| prefixes.find(is_shared).unwrap_or_default(), |index| &found.candidates[index]);
        while self.halves().0.len() > found.start {
            self.input.handle(InputRequest::DeletePrevChar);
        }
        self.insert(word);
        self.choices = (found.candidates.len() > 1).then_some((found, chosen));
    }

    /// Shows an earlier or a later command.
    pub fn recall(&mut self, sense: Sense, history: &[String]) {
        self.recalled = sense.choose(self.recalled.saturating_sub(1), history.len().min(self.recalled + 1));
        self.input = Input::new(history.get(history.len() - self.recalled).cloned().unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tab_puts_in_what_is_shared_and_then_each_choice() {
        let mut entry = Entry::new(Purpose::Command, "p é");
        let found = || Completions { start: 2, candidates: vec!["état_a".into(), "état_b".into()] };
        let lines = [(); 4].map(|()| {
            entry.complete(Sense::Forward, |_| found());
            entry.input.value().to_owned()
        });
        assert_eq!(lines, ["p état_", "p état_a", "p état_b", "p état_a"]);
    }

    #[test]
    fn a_paste_brings_nothing_hidden() {
        assert_eq!(Entry::new(Purpose::Find, "a\x1b[2J\u{202e}b\r\n").input.value(), "a [2J b");
    }
}
