//! A file's statements as words, without what a formatter may change.

use std::ops::RangeInclusive;

use ruff_python_ast::token::TokenKind;
use ruff_text_size::Ranged;

use super::tokens;

/// A simple statement, or the header of a compound one.
#[derive(Clone, Debug)]
pub struct Phrase {
    /// The lines that it is written on, counted from 1.
    pub lines: RangeInclusive<u32>,
    /// How many blocks it is in.
    pub depth: usize,
    /// Its tokens. Comments, trailing commas and brackets that only wrap are left out. Strings that touch are
    /// one, and all are quoted alike.
    pub words: Vec<String>,
}

impl Phrase {
    /// Those of a file, in order. One that is too large to parse has none.
    pub fn all_of(source: &str) -> Vec<Self> {
        let breaks = Vec::from_iter(source.match_indices('\n').map(|(offset, _)| offset));
        let line_of = |offset| breaks.partition_point(|&end| end < offset) as u32 + 1;
        let (mut phrases, mut open, mut depth) = (Vec::new(), None::<Self>, 0_usize);
        for token in tokens(source) {
            let bytes = std::ops::Range::<usize>::from(token.range());
            match token.kind() {
                TokenKind::Indent => depth += 1,
                TokenKind::Dedent => depth = depth.saturating_sub(1),
                TokenKind::Newline | TokenKind::EndOfFile => phrases.extend(open.take()),
                TokenKind::Comment | TokenKind::NonLogicalNewline => {}
                kind => {
                    let (first, last) = (line_of(bytes.start), line_of(bytes.end.saturating_sub(1)));
                    let phrase = open.get_or_insert_with(|| Self { lines: first..=last, depth, words: Vec::new() });
                    phrase.lines = *phrase.lines.start()..=last;
                    let closes = matches!(kind, TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace);
                    phrase.words.pop_if(|word| closes && word == ",");
                    match (phrase.words.last_mut(), word(kind, source.get(bytes).unwrap_or_default())) {
                        (Some(text), more) if text.starts_with('\'') && more.starts_with('\'') => *text += &more[1..],
                        (_, word) => phrase.words.push(word),
                    }
                }
            }
        }
        phrases.extend(open);
        phrases.iter_mut().for_each(|phrase| drop_wrapping(&mut phrase.words));
        phrases
    }

    /// The name that it defines, if it is the header of a function or a class.
    pub fn defines(&self) -> Option<&str> {
        let keyword = self.words.iter().take(2).position(|word| word == "def" || word == "class")?;
        self.words.get(keyword + 1).map(String::as_str)
    }

    /// The last name of each thing that it calls.
    pub fn calls(&self) -> impl Iterator<Item = &str> {
        let is_call = |pair: &&[String]| pair[1] == "(" && Self::is_name(&pair[0]);
        self.words.windows(2).filter(is_call).map(|pair| pair[0].as_str())
    }

    /// The names in it that are not attributes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let before = [""].into_iter().chain(self.words.iter().map(String::as_str));
        before
            .zip(&self.words)
            .filter(|(before, word)| *before != "." && Self::is_name(word))
            .map(|(_, word)| word.as_str())
    }

    /// Whether a word names something.
    pub fn is_name(word: &str) -> bool {
        const KEYWORDS: [&str; 12] =
            ["and", "await", "elif", "else", "for", "if", "in", "is", "not", "or", "return", "while"];
        let is_identifier = word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        is_identifier && word.starts_with(|letter: char| !letter.is_ascii_digit()) && !KEYWORDS.contains(&word)
    }

    /// The words up to the comma or the closing bracket that ends an argument or an item.
    pub fn first_item(words: &[String]) -> &[String] {
        let mut depth = 0;
        let end = words.iter().position(|word| {
            depth += i64::from(matches!(&**word, "(" | "[" | "{")) - i64::from(matches!(&**word, ")" | "]" | "}"));
            depth < 0 || (depth == 0 && word == ",")
        });
        &words[..end.unwrap_or(words.len())]
    }
}

/// Drops the parentheses around a whole value, condition or argument, which a formatter adds to break its line.
fn drop_wrapping(words: &mut Vec<String>) {
    const ASSIGNING: [&str; 5] = ["=", "+=", "-=", "*=", "|="];
    const LEADING: [&str; 9] = ["return", "if", "elif", "while", "assert", ":", ",", "(", "["];
    // Each open bracket's index, and whether it has a comma.
    let (mut open, mut is_dropped) = (Vec::<(usize, bool)>::new(), vec![false; words.len()]);
    for (index, word) in words.iter().enumerate() {
        match word.as_str() {
            "(" | "[" | "{" => open.push((index, false)),
            "," => open.last_mut().into_iter().for_each(|bracket| bracket.1 = true),
            ")" | "]" | "}" => {
                let Some((start @ 1.., has_comma)) = open.pop().filter(|_| word == ")") else { continue };
                let (before, after) = (words[start - 1].as_str(), words.get(index + 1).map(String::as_str));
                let is_led = ASSIGNING.contains(&before) || LEADING.contains(&before);
                let wraps = match has_comma {
                    true => after.is_none() && (before == "=" || before == "return"),
                    false => is_led && index > start + 1 && matches!(after, None | Some(":" | "," | ")" | "]" | "}")),
                };
                (is_dropped[start], is_dropped[index]) = (wraps, wraps);
            }
            _ => {}
        }
    }
    let mut is_dropped = is_dropped.into_iter();
    words.retain(|_| is_dropped.next() != Some(true));
}

fn word(kind: TokenKind, text: &str) -> String {
    match kind {
        TokenKind::FStringStart | TokenKind::FStringEnd => "'".into(),
        TokenKind::String => {
            let (prefix, quoted) = text.split_at(text.find(['"', '\'']).unwrap_or(0));
            let width = if quoted.starts_with("\"\"\"") || quoted.starts_with("'''") { 3 } else { 1 };
            format!("{prefix}'{}", quoted.get(width..quoted.len().saturating_sub(width)).unwrap_or_default())
        }
        TokenKind::FStringMiddle => format!("'{text}"),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::Phrase;

    fn words(source: &str) -> Vec<Vec<String>> {
        Phrase::all_of(source).into_iter().map(|phrase| phrase.words).collect()
    }

    #[test]
    fn formatting_changes_no_word() {
        let formatted = "# why\nx = f(\n    \"a\",  # first\n    f\"{b}\",\n)\n";
        assert_eq!(words(formatted), words("x=f('a',f'{b}')"));
        assert_eq!(Phrase::all_of(formatted)[0].lines, 2..=5);
        assert_eq!(words("if (\n a and b\n): x = (\n 'a '\n f'b{c}'\n)"), words("if a and b: x = f'a b{c}'"));
        assert_ne!(words("x = (a + b) * c"), words("x = a + b * c"));
        assert_ne!(words("f((a, b))"), words("f(a, b)"));
        assert_ne!(words("x = 'a b'"), words("x = 'a  b'"));
    }

    #[test]
    fn calls_and_names_are_told_apart() {
        let phrase = Phrase::all_of("return [time.time() - start, 'x']").remove(0);
        assert_eq!(
            (Vec::from_iter(phrase.calls()), Vec::from_iter(phrase.names())),
            (vec!["time"], vec!["time", "start"])
        );
    }
}
