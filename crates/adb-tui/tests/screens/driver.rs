use std::path::Path;

use adb_engine::Session;
use adb_tui::{App, Interface, Options, Request};
use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

pub const SMALL: (u16, u16) = (80, 24);
pub const MEDIUM: (u16, u16) = (120, 36);
pub const LARGE: (u16, u16) = (200, 50);

pub struct Driver {
    app: App,
    pub buffer: Buffer,
    pub request: Option<Request>,
}

impl Driver {
    pub fn desk(size: (u16, u16)) -> Self {
        Self::open("format-1-desk.adb", size, Options { has_colour: true, ..Options::default() })
    }

    pub fn open(name: &str, (width, height): (u16, u16), options: Options) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/traces").join(name);
        let area = Rect::new(0, 0, width, height);
        let app = App::open(Session::open(&path).unwrap(), options, area, |_| {});
        let mut driver = Self { app, buffer: Buffer::empty(area), request: None };
        driver.settle();
        driver
    }

    /// Draws, as the terminal does after each event and again when the work between keys is done.
    fn settle(&mut self) {
        loop {
            self.buffer.reset();
            self.app.draw(&mut self.buffer);
            if !self.app.has_work() {
                return;
            }
            self.app.work();
        }
    }

    pub fn send(&mut self, event: &Event) -> &mut Self {
        self.request = self.app.handle(event);
        self.settle();
        self
    }

    pub fn resize(&mut self, (width, height): (u16, u16)) -> &mut Self {
        self.buffer = Buffer::empty(Rect::new(0, 0, width, height));
        self.send(&Event::Resize(width, height))
    }

    pub fn chord(&mut self, modifiers: KeyModifiers, code: KeyCode) -> &mut Self {
        self.send(&Event::Key(KeyEvent::new(code, modifiers)))
    }

    /// Types letters. Arrows, `⇥`, `⎋`, `⇱` and a line break are those keys.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        let named = [
            ('\n', KeyCode::Enter),
            ('⇥', KeyCode::Tab),
            ('⎋', KeyCode::Esc),
            ('⇱', KeyCode::Home),
            ('↑', KeyCode::Up),
            ('↓', KeyCode::Down),
            ('←', KeyCode::Left),
            ('→', KeyCode::Right),
        ];
        for letter in keys.chars() {
            let code = named.iter().find(|(sign, _)| *sign == letter).map_or(KeyCode::Char(letter), |&(_, code)| code);
            self.chord(KeyModifiers::NONE, code);
        }
        self
    }

    /// Pastes a command, which draws one frame and not one for each letter.
    pub fn command(&mut self, command: &str) -> &mut Self {
        self.press(":").send(&Event::Paste(command.into())).press("\n")
    }

    /// Goes to the first time that something ran.
    pub fn first(&mut self, place: &str) -> &mut Self {
        self.press("<").command(&format!("until {place}"))
    }

    pub fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        self.send(&Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }))
    }

    /// Clicks on a tab's name.
    pub fn tab(&mut self, name: &str) -> &mut Self {
        let rows = self.rows();
        let start = |row: &String| row.find(name).filter(|_| row.contains(['─', '━']));
        let (row, column) = (0..).zip(&rows).find_map(|(y, row)| Some((y, row[..start(row)?].width()))).unwrap();
        self.click((column as u16, row))
    }

    pub fn click(&mut self, place: (u16, u16)) -> &mut Self {
        self.mouse(MouseEventKind::Down(crossterm::event::MouseButton::Left), place)
    }

    pub fn rows(&self) -> Vec<String> {
        let row = |cells: &[Cell]| {
            let (mut text, mut column) = (String::new(), 0);
            while let Some(cell) = cells.get(column) {
                text += cell.symbol();
                column += cell.symbol().width().max(1);
            }
            text.trim_end().to_owned()
        };
        self.buffer.content.chunks(self.buffer.area.width.max(1).into()).map(row).collect()
    }

    pub fn text(&self) -> String {
        self.rows().join("\n")
    }

    /// The column and the row at which a text first stands.
    #[track_caller]
    pub fn find(&self, text: &str) -> (u16, u16) {
        let found = (0..).zip(self.rows()).find_map(|(y, row)| Some((row[..row.find(text)?].width() as u16, y)));
        found.unwrap_or_else(|| panic!("`{text}` is not in\n{}", self.text()))
    }

    #[track_caller]
    pub fn cell(&self, text: &str) -> &Cell {
        &self.buffer[self.find(text)]
    }

    #[track_caller]
    pub fn shows(&mut self, texts: &[&str]) -> &mut Self {
        texts.iter().for_each(|text| _ = self.find(text));
        self
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.text().contains(text), "`{text}` is in\n{}", self.text());
        self
    }

    /// The position in the status line.
    pub fn position(&self) -> u64 {
        let status = &self.rows()[usize::from(self.buffer.area.height) - 2];
        status.trim_start_matches([' ', '@']).split('/').next().unwrap().parse().unwrap()
    }
}

/// The place in `desk.py` of the line that has a text.
pub fn line(text: &str) -> String {
    let source = include_str!("../../../../fixtures/agents/desk.py");
    format!("desk.py:{}", source.lines().position(|line| line.contains(text)).unwrap() + 1)
}
