//! Prompt: what the latest model call received and returned.

use adb_engine::browse::{Part, PromptView, Standing};
use adb_engine::{BreakpointKind, Result};
use adb_text::units::count;
use adb_text::{BAD, FAINT, GRAPH, NAME, PLAIN, Page, STRONG, WARNING, mark};

use super::messages::{first_rows, message, whole};
use super::{Content, Context, Item, Listing, Subject, Whole, loaded, named_place, signs};

/// Its items are a heading, the messages, and for a call without a reply what came instead.
#[derive(Default)]
pub struct Prompt(Option<PromptView>);

impl Content for Prompt {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        let call = self.0.insert(context.session.latest_prompt()?);
        let count = 1 + call.count() + usize::from(call.count_in(Part::Reply) == 0);
        let (title, doubt) = (format!("call {} of {}", call.number, call.of), signs::doubt(call.certainty).1);
        let dropped = Some(call.count_in(Part::Dropped)).filter(|&dropped| dropped > 0);
        let title = title + &dropped.map(|dropped| format!(" · {dropped} dropped")).unwrap_or_default();
        Ok(Listing { current: Some(count - 1), title, doubt, ..Listing::of(count, "") })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let (call, mut page) = (loaded(&self.0)?, context.page());
        let subject =
            Subject { place: Some(named_place(BreakpointKind::Llm, &call.model)), ..Subject::at(call.position) };
        let Some(index) = index.checked_sub(1).filter(|&index| index < call.count()) else {
            if index == 0 {
                heading(&mut page, call)
            } else {
                ending(&mut page, call)
            }
            return Ok(
                Item { lines: first_rows(page, context.height.max(2) / 2 + 1, 2), ..Item::default() }.about(subject)
            );
        };
        let entry = call.entry(context.session, index)?;
        let (style, sign) = entry.change.map_or((PLAIN, ""), adb_text::sign);
        match entry.part {
            Part::Dropped => page.put(style.bold(), format!("{sign}dropped ")),
            Part::Received => page.put(style.bold(), sign).put(FAINT, format!("[{}] ", entry.index)),
            Part::Reply => page.put(STRONG, "── Reply ── "),
        };
        let certainty = entry.message.certainty.doubt.or(call.certainty.doubt).into();
        Ok(message(page, &entry.message, context.height).with_aside(|page| signs::tag(page, certainty)).about(subject))
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        let (call, mut page) = (loaded(&self.0)?, Page::new(false, None));
        match index.checked_sub(1) {
            Some(index) if index < call.count() => {
                return call.entry(context.session, index).map(|entry| Some(whole(entry.message, entry.index)));
            }
            Some(_) => ending(&mut page, call),
            None => {
                heading(&mut page, call);
                call.tools.iter().for_each(|it| {
                    _ = page.end().put(PLAIN, &it.value.repr).put(PLAIN, mark(it.value.certainty)).end()
                });
            }
        }
        Ok(Some(Whole { title: call.model.clone(), text: page.into_text(), certainty: call.certainty }))
    }
}

fn heading(page: &mut Page, call: &PromptView) {
    let (style, sign) = signs::standing(call.standing);
    page.put(style, sign).put(GRAPH.bold(), format!(" {}", call.model));
    call.node.iter().for_each(|node| _ = page.put(FAINT, " in ").put(PLAIN, node));
    page.put(FAINT, format!("  @{}  {}", call.position, count(call.count_in(Part::Received), "message")));
    call.previous.iter().for_each(|previous| _ = page.put(FAINT, format!(", marked against call {previous}")));
    page.end();
    if !call.tools.is_empty() {
        page.tab(2)
            .put(FAINT, "tools ")
            .put(NAME, Vec::from_iter(call.tools.iter().map(|it| &*it.name)).join(", "))
            .end();
    }
    for setting in call.parameters.iter().filter(|setting| setting.value.repr != "None") {
        let sign = if setting.value.certainty.certain { "=" } else { "≈" };
        page.tab(2).put(FAINT, format!("{}{sign}", setting.name)).put(PLAIN, &setting.value.repr).put(PLAIN, "  ");
    }
}

fn ending(page: &mut Page, call: &PromptView) {
    match &call.error {
        Some(error) => adb_text::failure(page.put(BAD.bold(), "── Raised ── "), error, 2),
        None if call.standing == Standing::Running => _ = page.put(FAINT, "── No reply yet ──").end(),
        None => _ = page.put(FAINT, "── No reply was recorded ──").end(),
    }
    if let Some(text) = &call.streamed {
        page.tab(2).put(FAINT, "streamed").put(WARNING, mark(text.certainty)).put(PLAIN, format!(" {}", text.repr));
    }
}
