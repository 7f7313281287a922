//! The places at which the program called `breakpoint()` or `adb.set_trace()`.

use adb_trace::{Event, EventKind, Position, Value};
use rustc_hash::FxHashMap;

use super::Breakpoint;
use super::sites::Sites;
use crate::scope::field;
use crate::sources::file_name;
use crate::{BreakpointId, BreakpointKind, Location, Result, Session, Trigger};

impl Session {
    /// A breakpoint for each line that made marks, in the order of their first ones.
    pub(super) fn marks(&self) -> Result<Vec<Breakpoint>> {
        let (mut lines, mut indexes) = (Vec::<(Location, Vec<Position>, bool)>::new(), FxHashMap::default());
        for event in self.timeline.events(self.timeline.whole(), |kind| kind == EventKind::Mark) {
            let event = event?;
            let is_quiet = self.live.is_some() && event.field("paused") == Some(&Value::Bool(false));
            let index =
                *indexes.entry((self.text_in(&event, "file")?, line_of(&event), is_quiet)).or_insert(lines.len());
            match lines.get_mut(index) {
                Some((_, positions, _)) => positions.push(event.position),
                None => lines.push((self.locate_mark(&event)?, vec![event.position], is_quiet)),
            }
        }
        let marks = (BreakpointId::MIN..0).rev().zip(lines).map(|(id, (location, positions, is_quiet))| {
            let trigger = Trigger { kind: BreakpointKind::Mark, name: None, when: None, location };
            let mut mark = Breakpoint::new(trigger, Sites::listed(positions));
            (mark.id, mark.is_quiet) = (id, is_quiet);
            mark
        });
        Ok(marks.collect())
    }

    /// The line that made a mark, whether or not its file was recorded.
    pub(crate) fn locate_mark(&self, mark: &Event) -> Result<Location> {
        let (path, line) = (self.text_in(mark, "file")?, line_of(mark));
        let location = match self.texts.at_path(&self.timeline.trace, &path) {
            Some(source) => self.locate_line(source, line)?,
            None => {
                let short_file = Some(file_name(&path).into());
                Location { file: Some(path), short_file, line: Some(line), ..Location::default() }
            }
        };
        Ok(Location { function: Some(self.text_in(mark, "function")?), ..location })
    }

    fn text_in(&self, mark: &Event, name: &str) -> Result<String> {
        let heap = self.heap();
        let text = field(&heap, mark, name, 0)?.map(|value| heap.as_text(&value)).transpose()?;
        let text = text.flatten().unwrap_or_default();
        self.timeline.trace.spend(text.len())?;
        Ok(text)
    }
}

fn line_of(mark: &Event) -> u32 {
    match mark.field("line") {
        Some(&Value::Int(line)) => line.try_into().unwrap_or(0),
        _ => 0,
    }
}
