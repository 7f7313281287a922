//! Variables, State, Store and Watches: trees of values.

use adb_engine::browse::{Effort, Folds, TreeKind, ValuePath, ValueTree};
use adb_engine::{Error, Result};
use adb_text::units::grouped;
use adb_text::{FAINT, NAME, PLAIN};

use super::{Content, Context, Item, Listing, Own, Subject, Whole, loaded, signs};

pub struct Values {
    kind: TreeKind,
    folds: Folds,
    tree: Option<ValueTree>,
    /// What the user last selected, and the row that stood for it. It is selected again when it comes back into scope.
    wanted: Option<(ValuePath, usize)>,
}

impl Values {
    pub fn new(kind: TreeKind) -> Self {
        Self { kind, folds: Folds::default(), tree: None, wanted: None }
    }

    fn absence(&self, context: Context<'_>) -> &'static str {
        match self.kind {
            TreeKind::Variables if context.board.info.line_steps == 0 => {
                "This trace has no variables. State has the graph's."
            }
            TreeKind::Variables | TreeKind::Locals | TreeKind::Globals | TreeKind::Input | TreeKind::Work => {
                "No variable has a value here."
            }
            TreeKind::State if context.board.info.runs == 0 => "There is no state, as no graph ran.",
            TreeKind::State => "The state holds nothing yet.",
            TreeKind::Store => "No store holds anything here.",
            TreeKind::Watches => "Nothing is watched. W watches the selected value, or an expression.",
        }
    }
}

impl Content for Values {
    fn load(&mut self, context: Context<'_>, selected: usize) -> Result<Listing> {
        let session = context.session;
        if let Some(old) = self.tree.take().filter(|old| selected < old.count())
            && self.wanted.as_ref().map_or(0, |(_, row)| *row) != selected
        {
            self.wanted = Some((old.path(session, selected)?, selected));
        }
        let tree = match session.value_tree(self.kind, &self.folds) {
            Err(Error::NotFound(_)) => return Ok(Listing::of(0, self.absence(context))),
            tree => self.tree.insert(tree?),
        };
        let mut kept = None;
        if let Some((path, row)) = &mut self.wanted {
            *row = tree.find(session, path)?.unwrap_or(0);
            kept = Some(*row);
        }
        Ok(Listing { kept, ..Listing::of(tree.count(), self.absence(context)) })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let (row, mut page) = (loaded(&self.tree)?.row(context.session, index, context.effort)?, context.page());
        let (change, sign) = row.change.map_or((PLAIN, " "), adb_text::sign);
        let (mut label, mut value) = (NAME, signs::doubt(row.certainty).0);
        if row.change.is_some() {
            label = change.bold().invert();
            value = if row.certainty.certain { change.bold() } else { value.bold() };
        }
        page.put(change.bold(), &sign[..1]).tab(1 + (2 * row.depth).min(context.width / 2));
        page.put(FAINT, row.is_open.map_or("  ", |is_open| if is_open { "▾ " } else { "▸ " }));
        page.put(if row.repr.is_some() || row.watch.is_some() { label } else { FAINT }, &row.label);
        let length = row.length.filter(|&length| length > 3 || row.repr.is_none());
        length.iter().for_each(|length| _ = page.put(FAINT, format!(" ({})", grouped(length))));
        row.note.iter().for_each(|note| _ = page.put(FAINT.italic(), format!(" {note}")));
        row.repr.iter().for_each(|repr| _ = page.put(FAINT, " = ").put(value, repr));

        let subject = Subject { expression: row.expression, own: row.watch.map(Own::Watch), ..Subject::default() };
        let item = Item::cut(page).with_aside(|page| signs::tag(page, row.certainty)).about(subject);
        Ok(Item { is_open: row.is_open, is_rough: row.is_rough, ..item })
    }

    fn fold(&mut self, context: Context<'_>, index: usize, is_open: bool) -> Result<()> {
        let path = loaded(&self.tree)?.path(context.session, index)?;
        self.folds.set(&path, is_open);
        self.wanted = Some((path, index));
        Ok(())
    }

    fn parent(&self, Context { session, .. }: Context<'_>, index: usize) -> Result<Option<usize>> {
        let tree = loaded(&self.tree)?;
        tree.path(session, index)?.parent().map_or(Ok(None), |parent| tree.find(session, &parent))
    }

    fn whole(&self, Context { session, .. }: Context<'_>, index: usize) -> Result<Option<Whole>> {
        let tree = loaded(&self.tree)?;
        let row = tree.row(session, index, Effort::Quick)?;
        let title = row.expression.unwrap_or(row.label);
        Ok(tree.whole(session, index)?.map(|value| Whole { title, text: value.repr, certainty: value.certainty }))
    }
}
