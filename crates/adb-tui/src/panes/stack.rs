//! Stack: Python's frames among the calls, tasks and runs.

use adb_engine::{BreakpointKind, Level, Result, Trigger};
use adb_text::{FAINT, GRAPH, NAME, PLAIN, STRONG};

use super::{Content, Context, Item, Listing, Subject, named_place, signs};

#[derive(Default)]
pub struct Stack(Vec<Level>);

impl Content for Stack {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        self.0 = context.session.stack()?;
        self.0.retain(|level| level.kind != "process");
        let current = self.0.iter().position(|level| level.selected);
        Ok(Listing { current, ..Listing::of(self.0.len(), "Nothing is running here.") })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let (level @ Level { location, .. }, mut page) = (&self.0[index], context.page());
        page.put(STRONG, if level.selected { signs::HERE } else { "" }).tab(2);
        let place = if let (Some(file), Some(line)) = (&location.short_file, location.line) {
            page.put(if level.selected { STRONG } else { PLAIN }, &level.name).put(NAME, format!("  {file}:{line}  "));
            page.put(FAINT, location.source.as_deref().unwrap_or_default().trim());
            Some(Trigger { kind: BreakpointKind::Line, name: None, when: None, location: location.clone() })
        } else {
            let kind = if level.kind == "task" { "node" } else { level.kind };
            page.put(FAINT, format!("{kind} ")).put(GRAPH, &level.name);
            level.step.iter().for_each(|step| _ = page.put(FAINT, format!("  step {step}")));
            level.task.map(|_| named_place(BreakpointKind::Node, &level.name))
        };
        Ok(Item::cut(page).about(Subject { level: Some(level.index), place, ..Subject::default() }))
    }
}
