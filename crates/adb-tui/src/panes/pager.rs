//! A long text on the whole screen.

use adb_engine::Result;
use adb_text::{Line, PLAIN, Page};

use super::{Content, Context, Item, Listing, Whole, signs};

pub struct Pager {
    whole: Whole,
    /// For a text of adb's own, what writes it with its styles.
    write: Option<fn(&mut Page)>,
    rows: Vec<Line>,
    width: usize,
}

impl Pager {
    pub fn new(whole: Whole) -> Self {
        Self { whole, write: None, rows: Vec::new(), width: 0 }
    }

    pub fn of_page(title: &str, write: fn(&mut Page)) -> Self {
        let mut page = Page::new(false, None);
        write(&mut page);
        Self {
            write: Some(write),
            ..Self::new(Whole { title: title.into(), text: page.into_text(), certainty: None.into() })
        }
    }
}

impl Content for Pager {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        if std::mem::replace(&mut self.width, context.width) != context.width {
            let mut page = context.page();
            match self.write {
                Some(write) => write(&mut page),
                None => _ = page.block(PLAIN, &self.whole.text),
            }
            self.rows = Item::wrapped(page).lines;
        }
        let (title, doubt) = (self.whole.title.clone(), signs::doubt(self.whole.certainty).1);
        Ok(Listing { title, doubt, margin: 2, ..Listing::of(self.rows.len(), "It is empty.") })
    }

    fn item(&self, _: Context<'_>, index: usize) -> Result<Item> {
        Ok(Item { lines: vec![self.rows[index].clone()], ..Item::default() })
    }

    fn whole(&self, _: Context<'_>, _: usize) -> Result<Option<Whole>> {
        Ok(Some(self.whole.clone()))
    }
}
