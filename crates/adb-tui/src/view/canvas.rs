//! Putting lines on the screen. It takes only a [`Line`] or a fixed sign, so no recorded text reaches it unescaped.

use adb_text::{FAINT, Line};
use anstyle::Effects;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::{Target, Theme};

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: Theme,
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Target)>,
}

impl Canvas<'_> {
    /// Puts a line in a row, with `…` at the end if it does not fit.
    pub fn put(&mut self, row: Rect, line: &Line) {
        self.put_scrolled(row, line, 0, 0);
    }

    /// The same, leaving out so many columns after a gutter.
    pub fn put_scrolled(&mut self, row: Rect, line: &Line, gutter: usize, skipped: usize) {
        let (width, mut column) = (usize::from(row.width), 0);
        let mut last = None;
        for (own, piece) in line.pieces() {
            let style = self.theme.style(own);
            for character in piece.graphemes(true).filter(|character| character.width() > 0) {
                let start = column;
                column += character.width();
                let Some(x) =
                    (if start < gutter { Some(start) } else { start.checked_sub(skipped).filter(|&x| x >= gutter) })
                else {
                    continue;
                };
                if x + character.width() > width {
                    let x = if x < width { Some(x) } else { last };
                    return x.into_iter().for_each(|x| {
                        self.sign(
                            row.x + x as u16,
                            row.y,
                            "…",
                            if own.get_effects().contains(Effects::INVERT) { own } else { FAINT },
                        )
                    });
                }
                let is_cut_off = skipped > 0 && start >= gutter && last.is_none_or(|last| last < gutter);
                let character = if is_cut_off && character != " " { "…" } else { character };
                self.buffer.set_stringn(row.x + x as u16, row.y, character, width - x, style);
                last = Some(x);
            }
        }
    }

    /// Puts a line at the right of a row, and returns what is left of the row.
    pub fn put_right(&mut self, row: Rect, line: &Line) -> Rect {
        let width = line.width().min(row.width.into()) as u16;
        self.put(Rect { x: row.right() - width, width, ..row }, line);
        Rect { width: row.width.saturating_sub(width + u16::from(width > 0)), ..row }
    }

    pub fn sign(&mut self, x: u16, y: u16, sign: &'static str, style: anstyle::Style) {
        if let Some(cell) = self.buffer.cell_mut((x, y)) {
            cell.set_symbol(sign).set_style(self.theme.style(style));
        }
    }

    pub fn fill(&mut self, area: Rect, sign: &'static str, style: anstyle::Style) {
        area.positions().for_each(|at| self.sign(at.x, at.y, sign, style));
    }

    /// Lays a band's colours over what is there.
    pub fn band(&mut self, area: Rect, style: Style) {
        self.buffer.set_style(area, style);
    }
}
