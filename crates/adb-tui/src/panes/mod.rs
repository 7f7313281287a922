//! What each pane shows. A pane is a list of items, which are read only as they come into sight.
//!
//! Text reaches an item only through a [`Page`], so none of it can drive the terminal.

mod breakpoints;
mod chat;
mod console;
mod diff;
mod findings;
mod graph;
mod help;
mod list;
mod messages;
mod output;
mod pager;
mod prompt;
mod rendered;
mod run;
pub mod signs;
mod source;
mod stack;
mod tools;
mod values;

use std::ops::Range;

use adb_engine::browse::{Effort, TreeKind};
use adb_engine::{BreakpointId, BreakpointKind, Certainty, Location, Moment, Result, Session, Trigger, ViewSubject};
use adb_text::{Line, Page};
use adb_trace::Position;

pub use self::help::help;
pub use self::list::Pane;
pub use self::pager::Pager;
pub use self::source::highlight;
use crate::state::{Board, Tab};

/// What a pane is read from, and for.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub session: &'a Session,
    pub board: &'a Board,
    pub width: usize,
    pub height: usize,
    pub effort: Effort,
}

impl Context<'_> {
    fn page(&self) -> Page {
        Page::new(false, Some(self.width))
    }
}

pub trait Content {
    /// Reads the run as it is at the cursor. `selected` is an index of the previous listing.
    fn load(&mut self, context: Context<'_>, selected: usize) -> Result<Listing>;

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item>;

    /// Drops what it has worked out from the whole trace, which has grown.
    fn forget(&mut self) {}

    /// Opens or closes an item, before the next [`load`](Self::load).
    fn fold(&mut self, _: Context<'_>, _index: usize, _is_open: bool) -> Result<()> {
        Ok(())
    }

    /// The item that another is inside.
    fn parent(&self, _: Context<'_>, _index: usize) -> Result<Option<usize>> {
        Ok(None)
    }

    /// All of an item that is shown only in part.
    fn whole(&self, _: Context<'_>, _index: usize) -> Result<Option<Whole>> {
        Ok(None)
    }
}

/// What there is to say of a list as a whole.
#[derive(Default)]
pub struct Listing {
    pub count: usize,
    /// The item to select after a move.
    pub current: Option<usize>,
    /// Where the selected item has gone.
    pub kept: Option<usize>,
    /// Which of the current item's subjects to select.
    pub subject: usize,
    /// What stands beside the tabs.
    pub title: String,
    /// The tag of a doubt about all of it, which is never cut off.
    pub doubt: &'static str,
    /// What is said if there are no items.
    pub absence: String,
    /// How many items stay in sight on each side of the selected one.
    pub margin: usize,
    /// Whether the selection passes over items without a subject.
    pub is_sparse: bool,
    /// Whether the kept item goes to the top.
    pub starts_afresh: bool,
}

impl Listing {
    fn of(count: usize, absence: &str) -> Self {
        Self { count, absence: absence.into(), ..Self::default() }
    }
}

/// One entry of a list.
#[derive(Clone, Default)]
pub struct Item {
    pub lines: Vec<Line>,
    /// What stands at the right of the first line, and is never cut off.
    pub aside: Line,
    /// How many columns stay put when the rest is scrolled sideways.
    pub gutter: usize,
    /// Whether it is the line that is about to run.
    pub is_current: bool,
    /// Whether it is open, if it folds.
    pub is_open: Option<bool>,
    /// Whether more effort may change it.
    pub is_rough: bool,
    /// What keys act on. Only a row of a picture has several.
    pub subjects: Vec<Subject>,
}

impl Item {
    /// Lines that are cut at the pane's edge.
    fn cut(page: Page) -> Self {
        Self { lines: page.into_lines(), ..Self::default() }
    }

    /// Lines that go on in the next row.
    fn wrapped(page: Page) -> Self {
        let width = page.width();
        Self { lines: page.into_lines().into_iter().flat_map(|line| line.wrapped(width)).collect(), ..Self::default() }
    }

    fn with_aside(self, write: impl FnOnce(&mut Page)) -> Self {
        Self { aside: line(write), ..self }
    }

    fn about(self, subject: Subject) -> Self {
        Self { subjects: vec![subject], ..self }
    }
}

/// One line of text.
pub fn line(write: impl FnOnce(&mut Page)) -> Line {
    let mut page = Page::new(false, None);
    write(&mut page);
    page.into_lines().into_iter().next().unwrap_or_default()
}

/// What an item stands for.
#[derive(Clone, Default)]
pub struct Subject {
    /// Its columns, unless it has the whole row.
    pub columns: Option<Range<usize>>,
    /// Where Enter goes.
    pub position: Option<Position>,
    /// The level of the stack that Enter selects.
    pub level: Option<usize>,
    /// What to break on or to run to.
    pub place: Option<Trigger>,
    /// What gives its value.
    pub expression: Option<String>,
    /// The user's own thing that it is.
    pub own: Option<Own>,
}

impl Subject {
    fn at(position: Position) -> Self {
        Self { position: Some(position), ..Self::default() }
    }
}

/// Something that the user has set.
#[derive(Clone, Copy)]
pub enum Own {
    Breakpoint { id: BreakpointId, is_enabled: bool },
    Watch(u32),
    Bookmark(Position),
}

/// A text for the pager or the clipboard.
#[derive(Clone)]
pub struct Whole {
    pub title: String,
    pub text: String,
    pub certainty: Certainty,
}

/// The start of a node, or a call of a tool or a model.
fn named_place(kind: BreakpointKind, name: &str) -> Trigger {
    let when = (kind == BreakpointKind::Node).then_some(Moment::Before);
    Trigger { kind, name: Some(name.into()), when, location: Location::default() }
}

/// A pane for each tab, in the order of [`Tab::ALL`].
pub fn all() -> [Pane; Tab::ALL.len()] {
    Tab::ALL.map(|tab| match tab {
        Tab::Run => Pane::new(run::Run::default()),
        Tab::Graph => Pane::new(graph::Graph::default()),
        Tab::Source => Pane::new(source::Source::default()),
        Tab::Messages => Pane::new(messages::Messages::default()),
        Tab::Prompt => Pane::new(prompt::Prompt::default()),
        Tab::Tools => Pane::new(tools::Tools::default()),
        Tab::Variables => Pane::new(values::Values::new(TreeKind::Variables)),
        Tab::State => Pane::new(rendered::Rendered::new(ViewSubject::State, TreeKind::State)),
        Tab::Diff => Pane::new(diff::Diff::default()),
        Tab::Store => Pane::new(rendered::Rendered::new(ViewSubject::Store, TreeKind::Store)),
        Tab::Watches => Pane::new(values::Values::new(TreeKind::Watches)),
        Tab::Stack => Pane::new(stack::Stack::default()),
        Tab::Findings => Pane::new(findings::Findings),
        Tab::Breakpoints => Pane::new(breakpoints::Breakpoints),
        Tab::Output => Pane::new(output::Output::default()),
        Tab::Console => Pane::new(console::Console::default()),
        Tab::Chat => Pane::new(chat::Chat::default()),
    })
}

/// The handle that a successful load has left.
fn loaded<T>(handle: &Option<T>) -> Result<&T> {
    handle.as_ref().ok_or(adb_engine::Error::Interrupted)
}
