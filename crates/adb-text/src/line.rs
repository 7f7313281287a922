//! One finished line of a page, for a front end that places it on a screen.

use std::ops::Range;

use anstyle::Style;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Styled text in which nothing is hidden. Only a [`Page`](crate::Page) makes one that is not empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    text: String,
    /// Each style, with the byte at which it ends.
    styles: Vec<(Style, usize)>,
}

impl Line {
    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// How many columns it takes.
    pub fn width(&self) -> usize {
        self.text.width()
    }

    /// Its text in pieces of one style each.
    pub fn pieces(&self) -> impl Iterator<Item = (Style, &str)> {
        self.pieces_in(0..self.text.len())
    }

    /// The line broken to a width, between words where it can be. Later lines keep its indent.
    pub fn wrapped(self, width: usize) -> Vec<Self> {
        self.hanging(width, 0)
    }

    /// The same, with later lines indented further.
    pub fn hanging(self, width: usize, further: usize) -> Vec<Self> {
        if self.text.len() <= width || self.width() <= width {
            return vec![self];
        }
        let indent = (self.text.len() - self.text.trim_start_matches(' ').len() + further).min(width / 2);
        let (mut lines, mut start) = (Vec::new(), 0);
        while start < self.text.len() {
            let margin = if start == 0 { 0 } else { indent };
            let end = start + first_row(&self.text[start..], width - margin);
            let mut line = Self::default();
            line.push(Style::new(), &" ".repeat(margin));
            self.pieces_in(start..end).for_each(|(style, piece)| line.push(style, piece));
            lines.push(line);
            start = end;
        }
        lines
    }

    fn pieces_in(&self, bytes: Range<usize>) -> impl Iterator<Item = (Style, &str)> {
        let mut start = bytes.start;
        let later = &self.styles[self.styles.partition_point(|&(_, end)| end <= bytes.start)..];
        later.iter().map_while(move |&(style, end)| {
            let piece = std::mem::replace(&mut start, end)..end.min(bytes.end);
            (!piece.is_empty()).then(|| (style, &self.text[piece]))
        })
    }

    pub(crate) fn push(&mut self, style: Style, text: &str) {
        if !text.is_empty() {
            self.text += text;
            self.styles.pop_if(|(last, _)| *last == style);
            self.styles.push((style, self.text.len()));
        }
    }

    pub(crate) fn trim_end(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
    }
}

/// How many bytes of a text go on its first row. That is at least one character, however narrow the row.
fn first_row(text: &str, width: usize) -> usize {
    let (mut used, mut gap) = (0, None);
    for (start, character) in text.grapheme_indices(true) {
        used += character.width();
        if used > width && start > 0 {
            return gap.unwrap_or(start);
        }
        // A break that leaves most of the row empty is worse than one within a word.
        if character == " " && used > width / 2 {
            gap = Some(start + 1);
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{BAD, PLAIN};

    fn line(pieces: &[&str]) -> Line {
        let mut line = Line::default();
        [PLAIN, BAD].iter().cycle().zip(pieces).for_each(|(&style, piece)| line.push(style, piece));
        line
    }

    #[test]
    fn rows_break_between_words_and_keep_indent_and_style() {
        let rows = line(&["  one two ", "three four"]).wrapped(12);
        assert_eq!(Vec::from_iter(rows.iter().map(Line::text)), ["  one two ", "  three four"]);
        assert_eq!(Vec::from_iter(rows[1].pieces()), [(PLAIN, "  "), (BAD, "three four")]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn wrapping_fits_and_loses_nothing(a in "[a 東é]{0,40}", b in "[b 京]{0,40}", width in 4..30_usize) {
            let rows = line(&[&a, &b]).wrapped(width);
            prop_assert!(rows.iter().all(|row| row.width() <= width));
            let joined: String = rows.iter().flat_map(Line::pieces).map(|(_, piece)| piece).collect();
            prop_assert_eq!(joined.replace(' ', ""), (a + &b).replace(' ', ""));
        }
    }
}
