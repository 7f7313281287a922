//! Colours. Each can be read on white and on black, so the terminal need not be asked which it has.

use anstyle::{AnsiColor, Effects};
use ratatui::style::{Color, Modifier, Style};

/// Indexes of the 256 colours, which unlike the first sixteen are the same in every terminal.
const RED: u8 = 167;
const GREEN: u8 = 28;
const ORANGE: u8 = 166;
const BLUE: u8 = 32;
const PURPLE: u8 = 134;
const TEAL: u8 = 31;
const GREY: u8 = 244;

/// A band sets both of its colours.
const SELECTED: [u8; 2] = [231, 25];
const CURRENT: [u8; 2] = [16, 222];
const BAR: [u8; 2] = [255, 238];

#[derive(Clone, Copy)]
pub struct Theme {
    pub has_colour: bool,
}

impl Theme {
    /// How text of a page looks.
    pub fn style(self, style: anstyle::Style) -> Style {
        let effects = style.get_effects();
        let colour = match style.get_fg_color() {
            Some(anstyle::Color::Ansi(AnsiColor::Red)) => Some(RED),
            Some(anstyle::Color::Ansi(AnsiColor::Green)) => Some(GREEN),
            Some(anstyle::Color::Ansi(AnsiColor::Yellow)) => Some(ORANGE),
            Some(anstyle::Color::Ansi(AnsiColor::Blue)) => Some(BLUE),
            Some(anstyle::Color::Ansi(AnsiColor::Magenta)) => Some(PURPLE),
            Some(anstyle::Color::Ansi(AnsiColor::Cyan)) => Some(TEAL),
            _ => effects.contains(Effects::DIMMED).then_some(GREY),
        };
        let dim = if self.has_colour { Modifier::empty() } else { Modifier::DIM };
        let modifiers = [
            (Effects::BOLD, Modifier::BOLD),
            (Effects::DIMMED, dim),
            (Effects::ITALIC, Modifier::ITALIC),
            (Effects::UNDERLINE, Modifier::UNDERLINED),
            (Effects::INVERT, Modifier::REVERSED),
        ];
        let modifiers = modifiers.into_iter().filter(|(effect, _)| effects.contains(*effect)).map(|(_, it)| it);
        let colour = colour.filter(|_| self.has_colour).map_or(Color::Reset, Color::Indexed);
        Style::reset().fg(colour).add_modifier(modifiers.collect())
    }

    /// For the selected row of the pane that has the focus.
    pub fn selected(self) -> Style {
        self.band(SELECTED, Modifier::REVERSED)
    }

    /// For the line that is about to run, and the cursor on the timeline.
    pub fn current(self) -> Style {
        self.band(CURRENT, Modifier::REVERSED | Modifier::BOLD)
    }

    /// For the status line.
    pub fn bar(self) -> Style {
        self.band(BAR, Modifier::REVERSED)
    }

    fn band(self, [text, ground]: [u8; 2], instead: Modifier) -> Style {
        let style = Style::new().remove_modifier(Modifier::REVERSED | Modifier::DIM);
        if self.has_colour {
            style.fg(Color::Indexed(text)).bg(Color::Indexed(ground))
        } else {
            style.add_modifier(instead)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As the WCAG define it.
    fn luminance(index: u8) -> f64 {
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        let [red, green, blue] = match index {
            232.. => [8 + 10 * (index - 232); 3],
            _ => [(index - 16) / 36, (index - 16) / 6 % 6, (index - 16) % 6].map(level),
        };
        let linear = |value: u8| ((f64::from(value) / 255.0 + 0.055) / 1.055).powf(2.4);
        0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue)
    }

    fn contrast([a, b]: [u8; 2]) -> f64 {
        let (a, b) = (luminance(a) + 0.05, luminance(b) + 0.05);
        a.max(b) / a.min(b)
    }

    #[test]
    fn every_colour_can_be_read_on_white_and_on_black() {
        for colour in [RED, GREEN, ORANGE, BLUE, PURPLE, TEAL, GREY] {
            assert!(contrast([colour, 231]) > 3.5 && contrast([colour, 16]) > 3.5, "{colour}");
        }
        assert!([SELECTED, CURRENT, BAR].into_iter().all(|band| contrast(band) > 6.0));
    }
}
