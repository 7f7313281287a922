//! Diff: what each step so far changed in the state.

use adb_engine::browse::{StateStep, StateSteps};
use adb_engine::{Change, Difference, Error, Result};
use adb_text::{FAINT, NAME, PLAIN, Page, STRONG, WARNING};

use super::{Content, Context, Item, Listing, Subject, Whole, loaded, signs};

#[derive(Default)]
pub struct Diff(Option<StateSteps>);

impl Content for Diff {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        let steps = match context.session.state_steps() {
            Err(Error::NotFound(_)) => return Ok(Listing::of(0, "No graph has a state here.")),
            steps => self.0.insert(steps?),
        };
        Ok(Listing {
            current: Some(steps.count().saturating_sub(2)),
            margin: 1,
            title: steps.graph.clone(),
            ..Listing::of(steps.count(), "")
        })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let (step, mut page) = (loaded(&self.0)?.step(context.session, index, context.effort)?, context.page());
        write(&mut page, &step, index);
        let item = Item::cut(page).with_aside(|page| signs::tag(page, step.certainty));
        Ok(Item { is_rough: step.is_rough, ..item.about(Subject { position: step.checkpoint, ..Subject::default() }) })
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        let (steps, mut page) = (loaded(&self.0)?, Page::new(false, None));
        let step = steps.whole_step(context.session, index)?;
        write(&mut page, &step, index);
        Ok(Some(Whole { title: steps.graph.clone(), text: page.into_text(), certainty: step.certainty }))
    }
}

fn write(page: &mut Page, step: &StateStep, index: usize) {
    let is_quiet = step.differences.is_empty() && !step.is_rough;
    match (step.checkpoint, step.step) {
        (None, _) if is_quiet => page.put(FAINT, "Nothing was changed in place since."),
        (None, _) if step.differences.is_empty() => page.put(FAINT, "Since then"),
        (None, _) => page.put(WARNING.bold(), "Changed in place since"),
        _ if index == 0 => page.put(STRONG, "At the start"),
        (_, number) => page.put(STRONG, format!("Step {}", number.map(|it| it.to_string()).unwrap_or_default())),
    };
    page.put(PLAIN, if step.writers.is_empty() { "" } else { "  " }).put(PLAIN, step.writers.join(", "));
    let is_idle = is_quiet && step.checkpoint.is_some() && step.unchanged.is_empty();
    page.put(
        FAINT,
        if step.is_rough {
            " …"
        } else if is_idle {
            "  no change"
        } else {
            ""
        },
    )
    .end();
    for Difference { path, before, after } in &step.differences {
        for (change, value) in [(Change::Removed, before), (Change::Added, after)] {
            let (Some(value), (style, sign)) = (value, adb_text::sign(change)) else { continue };
            let equals = if value.certainty.certain { " = " } else { " ≈ " };
            page.tab(1).put(style, sign).put(NAME, path).put(FAINT, equals).put(style, &value.repr).end();
        }
    }
    if step.has_more {
        page.tab(3).put(FAINT, "… and more; v shows them").end();
    }
    for key in &step.unchanged {
        page.tab(1).put(WARNING, "= ").put(NAME, key).put(WARNING, " was written, and is as it was").end();
    }
}
