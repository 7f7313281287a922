//! A word diff of two texts.

use similar::{Algorithm, DiffTag, DiffableStr, capture_diff_slices};

use crate::Change;
use crate::diff::Words;

/// How many words and spaces are kept at each end of a stretch that both texts have.
const CONTEXT: usize = 16;

/// How many words and spaces are aligned from the first that differs. The work can grow with its square.
const ALIGNED: usize = 2_000;

/// Words that are the same by `key` count as shared, and are given as the second text has them.
pub fn word_diff<K: std::hash::Hash + Ord>(texts: [&str; 2], key: impl Fn(usize, &str) -> K) -> Vec<Words> {
    let words = texts.map(DiffableStr::tokenize_words);
    let [ours, theirs] = [0, 1].map(|side| Vec::from_iter(words[side].iter().map(|word| key(side, word))));
    let first =
        ours.iter().zip(&theirs).take_while(|(ours, theirs)| ours == theirs).count().saturating_sub(2 * CONTEXT + 1);
    let window = |keys: &[K]| first..keys.len().min(first + ALIGNED);
    let edits = capture_diff_slices(Algorithm::Myers, &ours[window(&ours)], &theirs[window(&theirs)]);

    let mut stretches = Vec::new();
    let mut push = |change, text: String| stretches.extend((!text.is_empty()).then_some(Words { change, text }));
    let is_cut = ours.len().max(theirs.len()) > first + ALIGNED;
    // Where the window ends, it cuts the texts at words that do not belong together.
    let shown = edits.len()
        - usize::from(is_cut && edits.len() > 2 && edits.last().is_some_and(|it| it.tag() != DiffTag::Equal));
    for (index, (tag, old, new)) in edits[..shown].iter().map(|edit| edit.as_tag_tuple()).enumerate() {
        let (old, new) = (&words[0][first..][old], &words[1][first..][new]);
        if tag != DiffTag::Equal {
            push(Some(Change::Removed), old.concat());
            push(Some(Change::Added), new.concat());
            continue;
        }
        let head = if index == 0 { 0 } else { CONTEXT };
        let tail = if index + 1 == shown { 0 } else { CONTEXT };
        match new.len() > head + tail + CONTEXT {
            true => push(None, format!("{}…{}", new[..head].concat(), new[new.len() - tail..].concat())),
            false => push(None, new.concat()),
        }
    }
    let mut stretches = without_lone_spaces(stretches);
    if is_cut && !stretches.last().is_some_and(|last| last.text.ends_with('…')) {
        stretches.push(Words { change: None, text: "…".into() });
    }
    stretches
}

/// Two replacements with only a space between them read better as one.
fn without_lone_spaces(stretches: Vec<Words>) -> Vec<Words> {
    let mut joined = Vec::<Words>::new();
    for stretch in stretches {
        joined.push(stretch);
        if let [.., removed, added, space, next_removed, next_added] = &mut joined[..]
            && space.change.is_none()
            && space.text == " "
            && [&removed, &added, &next_removed, &next_added].iter().all(|it| it.change.is_some())
        {
            removed.text += &format!(" {}", next_removed.text);
            added.text += &format!(" {}", next_added.text);
            joined.truncate(joined.len() - 3);
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(a: &str, b: &str) -> String {
        let mark = |words: Words| match words.change {
            Some(Change::Removed) => format!("[-{}-]", words.text),
            Some(_) => format!("{{+{}+}}", words.text),
            None => words.text,
        };
        word_diff([a, b], |_, word| word.to_owned()).into_iter().map(mark).collect()
    }

    #[test]
    fn a_change_far_into_a_long_text_is_shown_with_its_surroundings() {
        assert_eq!(marked("be very brief", "be very kind"), "be very [-brief-]{+kind+}");
        assert_eq!(marked("pay my order", "pay it now"), "pay [-my order-]{+it now+}");
        let text = |word| format!("{}{word}{}", "x ".repeat(9_000), " y".repeat(9_000));
        assert_eq!(
            marked(&text("old"), &text("new")),
            format!("…{}[-old-]{{+new+}}{}…", "x ".repeat(8), " y".repeat(8))
        );
    }
}
