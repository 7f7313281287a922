//! The interface without its terminal: events in, a buffer out.

mod actions;
mod commands;
mod keeping;
mod live;
mod mouse;
mod notice;
mod rows;
mod typing;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use adb_engine::browse::{Effort, WorkKind};
use adb_engine::live::Edition;
use adb_engine::{Error, ProgramState, Session};
use adb_text::{BAD, Line, PLAIN};
use adb_trace::Position;
use crossterm::event::{Event, KeyEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use self::commands::Call;
use self::keeping::Keeper;
use crate::panes::{self, Context, Pane, line, signs};
use crate::state::{Board, Entry, Jumps, Lanes, Purpose, Ruler, Tab, Tabs};
use crate::terminal::{Change, Interface};
use crate::view::layout::{Layout, text_area};
use crate::view::{self, Target, Theme};

/// How long hits are counted before it is seen whether a key has come.
const SLICE: Duration = Duration::from_millis(20);

/// How to open a trace.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where to begin, instead of at the first problem or the first node.
    pub at: Option<Position>,
    /// Whether to use colours.
    pub has_colour: bool,
    /// The folder in which breakpoints, watches and bookmarks are kept. Without one they are not.
    pub state_folder: Option<PathBuf>,
    /// Something to tell the user at the start.
    pub warning: Option<String>,
}

/// What only the terminal can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Put this on the clipboard.
    Copy(String),
    /// Draw every cell again.
    Redraw,
    /// Give the terminal back to the shell for a while.
    Suspend,
    /// End.
    Quit,
}

/// What keys go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Tab(Tab),
    Pager,
}

/// A session on a screen.
pub struct App {
    pub(crate) session: Session,
    pub(crate) board: Board,
    pub(crate) tabs: Tabs,
    panes: [Pane; Tab::ALL.len()],
    pub(crate) pager: Option<Pane>,
    pub(crate) entry: Option<Entry>,
    /// What the last key has to say.
    pub(crate) notice: Option<Line>,
    pub(crate) ruler: Ruler,
    /// With the height of the screen that they are for.
    pub(crate) lanes: (u16, Vec<Lanes>),
    /// The index of the finding that was last visited.
    pub(crate) finding: usize,
    pub(crate) theme: Theme,
    /// These two are as they were last drawn.
    pub(crate) layout: Layout,
    pub(crate) targets: Vec<(Rect, Target)>,
    jumps: Jumps,
    history: Vec<String>,
    /// The last search, and whether it has found something in the pager.
    sought: Option<(Purpose, String)>,
    has_match: bool,
    is_scrubbing: bool,
    /// What was last clicked, and when.
    clicked: Option<(Target, Instant)>,
    is_on_a_line: bool,
    has_hits_to_count: bool,
    needs_check: bool,
    /// The command that a running program has yet to finish.
    underway: Option<Call>,
    /// That of the trace, as the board and the panes have it.
    edition: Edition,
    /// What the program was doing when that was last seen to.
    standing: Option<(ProgramState, Edition)>,
    keeper: Keeper,
    interrupter: Arc<AtomicBool>,
    request: Option<Request>,
}

impl App {
    /// Checks the trace, brings back what was set in it, and goes to where it opens.
    /// The check of a long trace takes a while, so `preview` can draw what there is before it.
    pub fn open(mut session: Session, options: Options, screen: Rect, preview: impl FnOnce(&mut Self)) -> Self {
        session.shorten_values(adb_text::PREVIEW_LENGTH);
        session.read_watches_on_request();
        session.follow_program();
        let (info, mut tabs) = (session.info(), Tabs::default());
        tabs.has_chat = session.has_chat();
        let mut app = Self {
            ruler: ruler_for(&session, info.end),
            edition: session.edition(),
            needs_check: false,
            underway: None,
            standing: None,
            lanes: (0, Vec::new()),
            keeper: Keeper::new(options.state_folder.as_deref(), &info),
            board: Board::new(info, &session),
            interrupter: session.interrupter(),
            session,
            layout: Layout::new(screen, &tabs, 0, 0),
            tabs,
            panes: panes::all(),
            pager: None,
            entry: None,
            notice: None,
            finding: 0,
            theme: Theme { has_colour: options.has_colour },
            targets: Vec::new(),
            jumps: Jumps::default(),
            history: Vec::new(),
            sought: None,
            has_match: false,
            is_scrubbing: false,
            clicked: None,
            is_on_a_line: false,
            has_hits_to_count: true,
            request: None,
        };
        match app.session.program() {
            Some(_) => app.meet_program(),
            None => app.find_opening(options.at, preview),
        }
        options.warning.iter().for_each(|warning| app.complain(warning));
        app.restore();
        app.forget_interruption();
        app
    }

    fn find_opening(&mut self, at: Option<Position>, preview: impl FnOnce(&mut Self)) {
        self.step(&match at {
            Some(position) => format!("goto {position}"),
            None if self.board.info.tasks > 0 => "next-node".into(),
            None => "step".into(),
        });
        self.notice = None;
        preview(self);
        self.check();
        if let Some(position) = self.session.point_of_interest(self.board.findings()).filter(|_| at.is_none()) {
            self.step(&format!("goto {position}"));
        }
        self.session.forget_previous_stop();
        self.notice = None;
    }
}

fn ruler_for(session: &Session, end: Position) -> Ruler {
    Ruler::new(end, session.outline().all.iter().filter(|it| it.kind != WorkKind::Run).map(|it| it.start).collect())
}

impl Interface for App {
    fn handle(&mut self, event: &Event) -> Option<Request> {
        self.forget_interruption();
        match *event {
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            Event::Key(key) => {
                self.notice = None;
                match self.entry.take() {
                    Some(entry) => self.type_key(entry, key),
                    None => crate::keys::action(key).into_iter().for_each(|action| self.perform(action)),
                }
            }
            Event::Mouse(mouse) => self.point(mouse),
            Event::Paste(ref text) => self.entry.iter_mut().for_each(|entry| entry.insert(text)),
            _ => {}
        }
        self.forget_interruption();
        self.request.take()
    }

    fn draw(&mut self, buffer: &mut Buffer) -> Option<ratatui::layout::Position> {
        view::draw(self, buffer)
    }

    fn has_work(&self) -> bool {
        self.has_chores() || self.session.is_growing()
    }

    fn work(&mut self) -> Change {
        match self.attend() {
            Change::None if self.has_chores() => {
                self.do_a_chore();
                if self.has_chores() { Change::Slight } else { Change::Awaited }
            }
            change => change,
        }
    }

    fn complain(&mut self, message: &str) {
        self.notice = Some(line(|page| _ = page.put(BAD, format!(" {}", signs::sentence(message)))));
    }
}

impl App {
    /// A program that is running would have them all done again at its next halt.
    fn has_chores(&self) -> bool {
        (self.has_hits_to_count || self.needs_check) && self.underway.is_none() || self.rough_tab().is_some()
    }

    fn do_a_chore(&mut self) {
        if let Some(tab) = self.rough_tab() {
            let (pane, context) = self.pane(Focus::Tab(tab));
            return pane.refine(context);
        }
        if self.needs_check && !self.has_hits_to_count {
            return self.check_again();
        }
        match self.session.count_hits(SLICE) {
            Ok(is_done) => self.has_hits_to_count = !is_done,
            Err(Error::Interrupted) => {}
            Err(error) => {
                self.has_hits_to_count = false;
                self.complain(&format!("the hits cannot be counted: {error}"));
            }
        }
        self.panes[Tab::Breakpoints as usize].outdate(false);
    }

    fn say(&mut self, message: &str) {
        self.notice = Some(line(|page| _ = page.put(PLAIN, format!(" {message}"))));
    }

    fn rough_tab(&self) -> Option<Tab> {
        let shown = self.layout.groups.iter().filter(|group| self.pager.is_none() && !group.area.is_empty());
        shown.map(|group| self.tabs.front(group.tabs)).find(|&tab| self.panes[tab as usize].is_rough())
    }

    /// Runs the rules.
    fn check(&mut self) {
        self.board.findings = self.session.findings().cloned().map_err(|error| match error {
            Error::Interrupted => "The check was cancelled. f runs it again.".into(),
            error => signs::sentence(&error.to_string()),
        });
        self.finding = self.finding.min(self.board.findings().len().saturating_sub(1));
        self.outdate(false);
    }

    fn forget_interruption(&self) {
        self.interrupter.store(false, Ordering::Relaxed);
    }

    fn outdate(&mut self, has_moved: bool) {
        self.panes.iter_mut().for_each(|pane| pane.outdate(has_moved));
    }

    pub(crate) fn focus(&self) -> Focus {
        if self.pager.is_some() { Focus::Pager } else { Focus::Tab(self.tabs.focus) }
    }

    /// The pager scrolls, and selects only what a search has found.
    pub(crate) fn shows_selection(&self, focus: Focus) -> bool {
        focus == self.focus() && (focus != Focus::Pager || self.has_match)
    }

    /// A pane, with what it is read from at the size that it has.
    pub(crate) fn pane(&mut self, focus: Focus) -> (&mut Pane, Context<'_>) {
        let tab = if let Focus::Tab(tab) = focus { tab } else { self.tabs.focus };
        let (pane, area) = match (focus, &mut self.pager) {
            (Focus::Pager, Some(pager)) => (pager, self.layout.pager()),
            _ => (&mut self.panes[tab as usize], self.layout.groups[self.layout.group_of(tab)].area),
        };
        let text = text_area(area);
        let (width, height) = (usize::from(text.width).max(8), usize::from(text.height).max(1));
        (pane, Context { session: &self.session, board: &self.board, width, height, effort: Effort::Quick })
    }
}
