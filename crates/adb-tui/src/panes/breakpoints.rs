//! Breakpoints with their hits, and then the bookmarks.

use adb_engine::{BreakpointCount, Error, Result};
use adb_text::units::{count, grouped};
use adb_text::{BAD, FAINT, NAME, PLAIN, WARNING};

use super::{Content, Context, Item, Listing, Own, Subject, signs};

pub struct Breakpoints;

impl Content for Breakpoints {
    fn load(&mut self, Context { session, board, .. }: Context<'_>, _: usize) -> Result<Listing> {
        let absence = "b sets a breakpoint on the selected line, node or call, and m a bookmark.";
        Ok(Listing::of(session.triggers().count() + board.bookmarks.len(), absence))
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let (session, mut page) = (context.session, context.page());
        let Some(BreakpointCount { row, passed, total, next }) = session.breakpoint_count(index) else {
            let bookmark = context.board.bookmarks.iter().nth(index - session.triggers().count());
            let (&position, note) = bookmark.ok_or(Error::Interrupted)?;
            page.put(NAME, signs::BOOKMARK).put(FAINT, format!(" @{position} ")).put(PLAIN, note);
            return Ok(
                Item::wrapped(page).about(Subject { own: Some(Own::Bookmark(position)), ..Subject::at(position) })
            );
        };
        page.put(BAD, if row.enabled { signs::BREAKPOINT } else { signs::DISABLED }).put(FAINT, format!(" {}", row.id));
        adb_text::definition(&mut page, &row).end();
        let stale = row.stale.as_ref().map(|edit| format!("stale: {edit}"));
        for warning in [&stale, &row.warning, &row.suspicion, &row.caution].into_iter().flatten() {
            page.tab(2).wrap(WARNING, &signs::sentence(warning));
        }
        let hits = match passed.zip(total) {
            Some((passed, total)) => format!("{} of {}", grouped(passed), count(total, "hit")),
            None => "counting…".into(),
        };
        let own = Some(Own::Breakpoint { id: row.id, is_enabled: row.enabled });
        let subject = Subject { position: next, place: Some(row.trigger), own, ..Subject::default() };
        Ok(Item::cut(page).with_aside(|page| _ = page.put(FAINT, hits)).about(subject))
    }
}
