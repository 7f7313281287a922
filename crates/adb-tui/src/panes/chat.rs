//! Chat: what was typed to the graph, and what its models and tools have done about it.

use adb_engine::{ChatEntry, Result};
use adb_text::Line;

use super::{Content, Context, Item, Listing, Subject, Whole};

/// `chat` lists the earlier ones.
const ENTRIES: usize = 200;

/// An item is a row, so that the end of a long reply can be in sight as it streams.
#[derive(Default)]
pub struct Chat {
    entries: Vec<ChatEntry>,
    rows: Vec<(usize, Line)>,
}

impl Content for Chat {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        self.entries = context.session.chat(ENTRIES)?;
        self.rows.clear();
        for (index, entry) in self.entries.iter().enumerate() {
            let mut page = context.page();
            adb_text::live::chat_entry(&mut page, entry);
            let rows = page.into_lines().into_iter().flat_map(|line| line.hanging(context.width, 2));
            self.rows.extend(rows.map(|row| (index, row)));
        }
        Ok(Listing {
            current: self.rows.len().checked_sub(1),
            ..Listing::of(self.rows.len(), "Nothing has been said yet.")
        })
    }

    fn item(&self, _: Context<'_>, index: usize) -> Result<Item> {
        let (entry, row) = &self.rows[index];
        Ok(Item { lines: vec![row.clone()], ..Item::default() }.about(Subject::at(self.entries[*entry].position)))
    }

    fn whole(&self, _: Context<'_>, index: usize) -> Result<Option<Whole>> {
        let ChatEntry { position, text, certainty, .. } = &self.entries[self.rows[index].0];
        Ok(Some(Whole { title: format!("The chat at @{position}"), text: text.clone(), certainty: *certainty }))
    }
}
