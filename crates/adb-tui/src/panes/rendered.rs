//! State and Store: what the user's own renderer made of them, if there is one, above their tree.

use adb_engine::browse::TreeKind;
use adb_engine::{Result, ViewSubject};
use adb_text::Line;

use super::values::Values;
use super::{Content, Context, Item, Listing, Whole};

pub struct Rendered {
    subject: ViewSubject,
    rows: Vec<Line>,
    tree: Values,
}

impl Rendered {
    pub fn new(subject: ViewSubject, kind: TreeKind) -> Self {
        Self { subject, rows: Vec::new(), tree: Values::new(kind) }
    }

    fn in_tree(&self, index: usize) -> Option<usize> {
        index.checked_sub(self.rows.len())
    }
}

impl Content for Rendered {
    fn load(&mut self, context: Context<'_>, selected: usize) -> Result<Listing> {
        let (selected, mut page) = (self.in_tree(selected), context.page());
        let listing = self.tree.load(context, selected.unwrap_or(0))?;
        adb_text::custom_view(&mut page, context.session.custom_view(self.subject)?.as_ref());
        self.rows = page.into_lines().into_iter().flat_map(|line| line.wrapped(context.width)).collect();
        let kept = selected.and(listing.kept).map(|kept| kept + self.rows.len());
        Ok(Listing { count: listing.count + self.rows.len(), kept, ..listing })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let own = || Ok(Item { lines: vec![self.rows[index].clone()], ..Item::default() });
        self.in_tree(index).map_or_else(own, |index| self.tree.item(context, index))
    }

    fn fold(&mut self, context: Context<'_>, index: usize, is_open: bool) -> Result<()> {
        self.in_tree(index).map_or(Ok(()), |index| self.tree.fold(context, index, is_open))
    }

    fn parent(&self, context: Context<'_>, index: usize) -> Result<Option<usize>> {
        let parent = self.in_tree(index).map_or(Ok(None), |index| self.tree.parent(context, index))?;
        Ok(parent.map(|parent| parent + self.rows.len()))
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        if let Some(index) = self.in_tree(index) {
            return self.tree.whole(context, index);
        }
        Ok(context.session.custom_view(self.subject)?.map(|view| Whole {
            title: format!("As rendered at @{}", view.position),
            text: view.text.or(view.error).unwrap_or_default(),
            certainty: view.certainty,
        }))
    }
}
