//! Sending frames to the terminal, each as its difference from the one before.

use std::io::{self, Write};

use crossterm::clipboard::CopyToClipboard;
use crossterm::terminal::{self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use crossterm::{cursor, execute, queue};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::modes;

/// What a terminal that does not tell its size is taken to have.
const USUAL_SIZE: (u16, u16) = (80, 24);

#[derive(Default)]
pub struct Screen {
    /// What the terminal shows.
    shown: Buffer,
    /// What progress is first drawn over, if the first frame keeps the user waiting.
    pub backdrop: Option<Buffer>,
}

impl Screen {
    pub fn area(&self) -> io::Result<Rect> {
        let (width, height) =
            Some(terminal::size()?).filter(|&(width, height)| width > 0 && height > 0).unwrap_or(USUAL_SIZE);
        Ok(Rect::new(0, 0, width, height))
    }

    /// Writes a frame at one go, so that it is never seen half drawn.
    pub fn show(&mut self, frame: Buffer, cursor: Option<Position>) -> io::Result<()> {
        let mut bytes = Vec::new();
        queue!(bytes, BeginSynchronizedUpdate, cursor::Hide)?;
        if self.shown.area != frame.area {
            self.shown = Buffer::empty(frame.area);
            queue!(bytes, Clear(ClearType::All))?;
        }
        CrosstermBackend::new(&mut bytes).draw(self.shown.diff(&frame).into_iter())?;
        cursor.into_iter().try_for_each(|at| queue!(bytes, cursor::MoveTo(at.x, at.y), cursor::Show))?;
        queue!(bytes, EndSynchronizedUpdate)?;
        (self.shown, self.backdrop) = (frame, None);
        let mut output = io::stdout().lock();
        if modes::is_taken() { output.write_all(&bytes).and_then(|()| output.flush()) } else { Ok(()) }
    }

    /// Shows the last frame again, with something drawn over it.
    pub fn overlay(&mut self, draw: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        let (frame, area) = (self.backdrop.take().unwrap_or_else(|| self.shown.clone()), self.area()?);
        let mut frame = if frame.area == area { frame } else { Buffer::empty(area) };
        draw(&mut frame);
        self.show(frame, None)
    }

    /// Has the next frame drawn whole.
    pub fn start_afresh(&mut self) -> io::Result<()> {
        self.shown = Buffer::default();
        modes::take()
    }

    /// Asks the terminal to set the clipboard, which also works through SSH.
    pub fn copy(&self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }
}
