//! Tools: each call so far, with its arguments and how it ended.

use adb_engine::browse::ToolCalls;
use adb_engine::{BreakpointKind, Result, Shown, ToolRow};
use adb_text::units::{count, duration};
use adb_text::{BAD, FAINT, NAME, PLAIN, Page, WARNING, mark};

use super::{Content, Context, Item, Listing, Subject, Whole, loaded, named_place, signs};

#[derive(Default)]
pub struct Tools(Option<ToolCalls>);

impl Content for Tools {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        let calls = self.0.insert(context.session.tool_calls());
        let (title, absence) = match calls.later {
            0 => (String::new(), "No tool was called in this trace."),
            later => (format!("{} to come", count(later, "call")), "No tool has been called yet."),
        };
        Ok(Listing {
            current: calls.current.or(calls.count().checked_sub(1)),
            title,
            ..Listing::of(calls.count(), absence)
        })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let ((row, step, standing), mut page) = (loaded(&self.0)?.call(context.session, index, false)?, context.page());
        let (style, sign) = signs::standing(standing);
        page.put(style, sign).put(NAME.bold(), format!(" {}", row.work.name)).end();
        for (label, value) in values(&row) {
            let style = if label == "raised" { BAD } else { signs::doubt(value.certainty).0 };
            signs::tag(page.tab(2).put(FAINT, label).tab(11), value.certainty);
            page.put(PLAIN, if value.certainty.certain { "" } else { " " }).put(style, &value.repr).end();
        }
        let notes = [row.node, step.map(|step| format!("step {step}")), row.work.duration_micros.map(duration)];
        let item = Item::cut(page)
            .with_aside(|page| _ = page.put(FAINT, Vec::from_iter(notes.into_iter().flatten()).join(" · ")));
        let place = Some(named_place(BreakpointKind::Tool, &row.work.name));
        Ok(item.about(Subject { place, ..Subject::at(row.work.position) }))
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        let ((row, ..), mut page) = (loaded(&self.0)?.call(context.session, index, true)?, Page::new(false, None));
        for (label, value) in values(&row) {
            page.put(FAINT, label).put(WARNING, mark(value.certainty)).end().tab(2).put(PLAIN, &value.repr).end().end();
        }
        row.work.error.iter().for_each(|error| adb_text::failure(&mut page, error, 2));
        Ok(Some(Whole { title: row.work.name, text: page.into_text(), certainty: None.into() }))
    }
}

fn values(row: &ToolRow) -> impl Iterator<Item = (&'static str, &Shown)> {
    let raised = row.work.error.as_ref().map(|error| &error.exception);
    let all = [("args", row.args.as_ref()), ("returned", row.output.as_ref()), ("raised", raised)];
    all.into_iter().filter_map(|(label, value)| Some((label, value?)))
}
