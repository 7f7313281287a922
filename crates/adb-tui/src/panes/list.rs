//! Selecting and scrolling, which is the same in every pane.

use std::collections::HashMap;

use adb_engine::browse::Effort;
use adb_engine::{Error, Result};
use adb_text::{BAD, FAINT};

use super::{Content, Context, Item, Listing, Subject, Whole};
use crate::state::Sense;

/// How many columns one key scrolls sideways.
const STRIDE: usize = 8;

pub struct Pane {
    content: Box<dyn Content>,
    pub listing: Listing,
    /// The size that it was read for, unless it is out of date.
    size: Option<(usize, usize)>,
    has_moved: bool,
    items: HashMap<usize, Item>,
    pub selected: usize,
    /// The index of the selected item's selected subject.
    pub subject: usize,
    /// The first item in sight.
    pub top: usize,
    /// How many columns are scrolled out to the left.
    pub column: usize,
    /// Whether the selection is to be brought into sight. The wheel leaves it behind.
    seeks_selection: bool,
}

impl Pane {
    pub fn new(content: impl Content + 'static) -> Self {
        let (listing, size, items, selected, subject, top, column) = Default::default();
        let (content, has_moved, seeks_selection) = (Box::new(content), true, true);
        Self { content, listing, size, has_moved, items, selected, subject, top, column, seeks_selection }
    }

    /// Has it read again when it is next shown. After a move it also goes to its current item.
    pub fn outdate(&mut self, has_moved: bool) {
        self.size = None;
        self.has_moved |= has_moved;
    }

    /// The trace has grown, or its findings have changed.
    pub fn forget(&mut self) {
        self.content.forget();
        self.outdate(false);
    }

    /// Reads it if it is out of date. What goes wrong is said in its place.
    pub fn update(&mut self, context: Context<'_>) {
        let size = (context.width, context.height);
        match self.size.replace(size) {
            Some(old) if old == size => return,
            old => self.seeks_selection |= old.is_some(),
        }
        self.items.clear();
        self.listing = match self.content.load(context, self.selected) {
            Ok(listing) => listing,
            Err(error) => return self.listing = Listing::of(0, &complaint(&error)),
        };
        match (self.listing.current.filter(|_| self.has_moved), self.listing.kept) {
            (Some(current), _) => {
                self.select(current);
                (self.subject, self.column) = (self.listing.subject, 0);
            }
            (_, Some(kept)) if self.listing.starts_afresh => (self.selected, self.top) = (kept, kept),
            (_, Some(kept)) if kept != self.selected => {
                self.select(kept);
                (self.subject, self.column) = (self.listing.subject, 0);
            }
            _ => self.selected = self.selected.min(self.last()),
        }
        self.has_moved = false;
    }

    pub fn item(&mut self, context: Context<'_>, index: usize) -> &Item {
        self.items.entry(index).or_insert_with(|| {
            let mut item = self.content.item(context, index).unwrap_or_else(|error| {
                let (mut page, style) = (context.page(), if matches!(error, Error::Interrupted) { FAINT } else { BAD });
                page.put(style, complaint(&error));
                Item::wrapped(page)
            });
            item.lines.resize(item.lines.len().max(1), <_>::default());
            item
        })
    }

    /// Scrolls as far as is needed, and returns the items in sight, each with how many rows it gets.
    pub fn arrange(&mut self, context: Context<'_>) -> Vec<(usize, usize)> {
        self.update(context);
        let (height, last) = (context.height, self.last());
        if self.listing.count == 0 {
            return Vec::new();
        }
        if std::mem::take(&mut self.seeks_selection) {
            self.bring_into_sight(context);
        }
        // The end of a list stays at the bottom.
        self.top = self.top.min(last);
        if last - self.top < height {
            self.top = self.top.min(self.top_for(context, last));
        }
        let (mut shown, mut room) = (Vec::new(), height);
        for index in (self.top..=last).take(height) {
            let rows = if room > 0 { self.item(context, index).lines.len().min(room) } else { break };
            shown.push((index, rows));
            room -= rows;
        }
        // What is left over at the end goes to the beginning of the item above.
        shown.splice(..0, self.top.checked_sub(1).filter(|_| room > 0).map(|above| (above, room)));
        shown
    }

    fn bring_into_sight(&mut self, context: Context<'_>) {
        let half = context.height.saturating_sub(1) / 2;
        let is_far = self.selected + 1 < self.top || self.selected > self.top + context.height;
        let margin = if is_far && self.listing.margin > 0 { half } else { self.listing.margin.min(half) };
        let least = self.top_for(context, self.last().min(self.selected + margin));
        self.top = self.top.min(self.selected.saturating_sub(margin)).max(least.min(self.selected));
        if let Some(columns) = self.chosen(context).and_then(|subject| subject.columns) {
            let least = (columns.end + 2).saturating_sub(context.width);
            self.column = self.column.max(least).min(columns.start.saturating_sub(2));
        }
    }

    /// The first item from which another is still wholly in sight.
    fn top_for(&mut self, context: Context<'_>, bottom: usize) -> usize {
        let mut rows = 0;
        let fitting = (0..=bottom).rev().take_while(|&index| {
            rows += self.item(context, index).lines.len();
            rows <= context.height
        });
        fitting.last().unwrap_or(bottom)
    }

    fn last(&self) -> usize {
        self.listing.count.saturating_sub(1)
    }

    pub fn select(&mut self, index: usize) {
        (self.selected, self.subject, self.seeks_selection) = (index.min(self.last()), 0, true);
    }

    /// Moves the selection by some items, or as near to that as one with a subject is.
    pub fn step(&mut self, context: Context<'_>, sense: Sense, items: usize) {
        let from = self.selected;
        let target = sense.choose(self.last().min(from.saturating_add(items)), from.saturating_sub(items));
        if !self.listing.is_sparse || self.listing.count == 0 {
            return self.select(target);
        }
        let (before, after) = (Vec::from_iter((0..=target).rev()), Vec::from_iter(target..self.listing.count));
        let mut nearest = sense.choose(after.iter().chain(&before), before.iter().chain(&after)).copied();
        let found = nearest.find(|&index| !self.item(context, index).subjects.is_empty());
        self.select(found.unwrap_or(from));
    }

    /// Moves the selection by about a screenful.
    pub fn turn_page(&mut self, context: Context<'_>, sense: Sense) {
        let items = self.arrange(context).len().saturating_sub(1).max(1);
        self.scroll(sense, items);
        self.step(context, sense, items);
    }

    pub fn scroll(&mut self, sense: Sense, items: usize) {
        self.top = sense.choose(self.last().min(self.top.saturating_add(items)), self.top.saturating_sub(items));
    }

    /// Unfolds or folds, or else goes to another subject or to the parent, or else scrolls.
    pub fn sideways(&mut self, context: Context<'_>, sense: Sense) -> Result<()> {
        let Some((is_open, subjects)) = self.selection(context).map(|it| (it.is_open, it.subjects.len())) else {
            return Ok(());
        };
        let (opens, selected) = (sense == Sense::Forward, self.selected);
        let widest = self.items.values().flat_map(|item| &item.lines).map(|line| line.width()).max().unwrap_or(0);
        match is_open {
            Some(is_open) if is_open != opens => return self.fold(context, opens),
            Some(true) => self.select(selected + 1),
            _ if subjects > 1 => (self.subject, self.seeks_selection) = (sense.around(self.subject, subjects), true),
            _ if opens => {
                self.column = (self.column + STRIDE).min(widest.saturating_sub(context.width)).max(self.column)
            }
            _ if self.column > 0 => self.column = self.column.saturating_sub(STRIDE),
            _ => self.content.parent(context, selected)?.into_iter().for_each(|parent| self.select(parent)),
        }
        Ok(())
    }

    pub fn fold(&mut self, context: Context<'_>, is_open: bool) -> Result<()> {
        self.outdate(false);
        self.content.fold(context, self.selected, is_open)
    }

    pub fn selection(&mut self, context: Context<'_>) -> Option<&Item> {
        self.update(context);
        (self.listing.count > 0).then(|| self.item(context, self.selected))
    }

    /// What keys act on.
    pub fn chosen(&mut self, context: Context<'_>) -> Option<Subject> {
        self.update(context);
        let index = self.subject;
        self.selection(context)?.subjects.get(index).cloned()
    }

    /// All of the selected item.
    pub fn whole(&mut self, context: Context<'_>) -> Result<Option<Whole>> {
        let Some(item) = self.selection(context) else { return Ok(None) };
        let mut lines = Vec::from_iter(item.lines.iter().map(|line| line.text().to_owned()));
        lines[0] = format!("{}  {}", lines[0], item.aside.text()).trim_end().into();
        let as_shown = Whole { title: String::new(), text: lines.join("\n"), certainty: None.into() };
        Ok(Some(self.content.whole(context, self.selected)?.unwrap_or(as_shown)))
    }

    /// Selects the next item that shows a text, going round at the end. Case matters only if the text has a capital.
    pub fn search(&mut self, context: Context<'_>, text: &str, sense: Sense) -> Result<bool> {
        self.update(context);
        let heeds_case = text.contains(char::is_uppercase);
        let has_it = |line: &str| if heeds_case { line.contains(text) } else { line.to_lowercase().contains(text) };
        let mut index = self.selected;
        for _ in 0..self.listing.count {
            index = sense.around(index, self.listing.count);
            if self.content.item(context, index)?.lines.iter().any(|line| has_it(line.text())) {
                self.select(index);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether an item may change with more effort.
    pub fn is_rough(&self) -> bool {
        self.size.is_some() && self.items.values().any(|item| item.is_rough)
    }

    /// Reads one such item thoroughly, unless that is interrupted.
    pub fn refine(&mut self, context: Context<'_>) {
        let rough = self.items.iter_mut().filter(|(_, item)| item.is_rough);
        let Some((&index, item)) = rough.min_by_key(|(index, _)| index.abs_diff(self.selected)) else { return };
        match self.content.item(Context { effort: Effort::Thorough, ..context }, index) {
            Ok(refined) => {
                self.seeks_selection |= refined.lines.len() != item.lines.len() && self.selected >= self.top;
                *item = Item { is_rough: false, ..refined };
            }
            Err(error) => item.is_rough = matches!(error, Error::Interrupted),
        }
    }
}

fn complaint(error: &Error) -> String {
    match error {
        Error::Interrupted => "Reading this was cancelled. It is read again after a move.".into(),
        error => super::signs::sentence(&error.to_string()),
    }
}
