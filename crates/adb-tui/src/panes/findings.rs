//! Findings: what looks wrong in the whole run.

use adb_engine::Result;
use adb_text::units::count;
use adb_text::{FAINT, PLAIN, STRONG, overview};

use super::{Content, Context, Item, Listing, Subject, signs};

/// Its items are the findings, and then anything that the trace or the check lacks.
pub struct Findings;

fn caveats(context: Context<'_>) -> Item {
    let mut page = context.page();
    overview::warnings(&mut page, &context.board.info);
    context.board.findings.iter().for_each(|all| adb_text::findings::warnings(&mut page, all));
    Item::wrapped(page)
}

impl Content for Findings {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        let all = match &context.board.findings {
            Ok(all) => all,
            Err(reason) => return Ok(Listing::of(0, reason)),
        };
        let rows = all.findings.len() + usize::from(!caveats(context).lines.is_empty());
        let current = all.findings.iter().position(|finding| finding.position == context.session.position());
        let silenced = (all.silenced > 0).then(|| format!("{} silenced", all.silenced));
        let title = Vec::from_iter(adb_text::findings::totals(all).into_iter().chain(silenced)).join(", ");
        Ok(Listing { current, title, ..Listing::of(rows, "No problems or hints.") })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let Some(finding) = context.board.findings().get(index) else { return Ok(caveats(context)) };
        let ((style, sign), mut page) = (signs::severity(finding.level), context.page());
        page.put(style, format!("{sign} {} ", finding.level.as_str())).put(STRONG, finding.kind);
        if finding.count > 1 {
            page.put(FAINT, format!("  {}", count(finding.count, "time")));
        }
        page.end().tab(2).wrap(PLAIN, &finding.message).tab(2).wrap(FAINT, &format!("Fix: {}", finding.fix));
        let item = Item::wrapped(page).with_aside(|page| {
            signs::tag(page, finding.certainty);
            let when = if finding.position > context.session.position() { " ahead," } else { "" };
            page.put(FAINT, format!("{when} @{}", finding.position));
        });
        Ok(item.about(Subject::at(finding.position)))
    }
}
