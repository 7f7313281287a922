//! Output: what has been printed and logged.

use adb_engine::Result;
use adb_engine::browse::Printed;
use adb_text::{FAINT, PLAIN, Page, WARNING};

use super::messages::first_rows;
use super::{Content, Context, Item, Listing, Subject, Whole, loaded, signs};

#[derive(Default)]
pub struct Output {
    printed: Option<Printed>,
    /// What child processes and C code have written, a line to an item. It has no positions, so it comes last.
    unrecorded: Vec<String>,
}

impl Output {
    fn unrecorded_line(&self, index: usize) -> Option<&String> {
        self.unrecorded.get(index.checked_sub(self.printed.as_ref()?.count)?)
    }
}

impl Content for Output {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        let &mut Printed { count, later, .. } = self.printed.insert(context.session.printed()?);
        let unrecorded = if later == 0 { context.session.unrecorded_output() } else { String::new() };
        self.unrecorded = unrecorded.lines().map(Into::into).collect();
        let count = count + self.unrecorded.len();
        let (title, absence) = match later {
            0 => (String::new(), "Nothing was printed or logged."),
            later => (format!("{later} to come"), "Nothing has been printed or logged yet."),
        };
        Ok(Listing { current: count.checked_sub(1), title, ..Listing::of(count, absence) })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        if let Some(line) = self.unrecorded_line(index) {
            let mut page = context.page();
            page.put(FAINT, "not recorded ").put(PLAIN, line);
            return Ok(Item::wrapped(page));
        }
        let (output, mut page) = (loaded(&self.printed)?.item(context.session, index)?, context.page());
        let rows = context.height.max(3) - 2;
        signs::tag(page.put(FAINT, format!("@{} ", output.position)), output.certainty);
        match (&output.level, &output.logger) {
            (Some(level), Some(logger)) => page.put(WARNING, format!(" {level}")).put(FAINT, format!(" {logger}: ")),
            _ => page.put(WARNING, if output.stream == "stdout" { " " } else { " stderr " }),
        };
        let end = output.text.char_indices().nth((rows + 2) * context.width).map_or(output.text.len(), |(end, _)| end);
        page.block(PLAIN, &output.text[..end]);
        output.error.iter().for_each(|error| adb_text::failure(page.tab(2), error, 4));
        Ok(Item { lines: first_rows(page, rows, 6), ..Item::default() }.about(Subject::at(output.position)))
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        if self.unrecorded_line(index).is_some() {
            return Ok(Some(Whole {
                title: "Not recorded".into(),
                text: self.unrecorded.join("\n"),
                certainty: None.into(),
            }));
        }
        let (output, mut page) = (loaded(&self.printed)?.item(context.session, index)?, Page::new(false, None));
        output.error.iter().for_each(|error| adb_text::failure(page.end(), error, 2));
        let title = format!("{} at @{}", output.stream, output.position);
        Ok(Some(Whole { title, text: output.text + &page.into_text(), certainty: output.certainty }))
    }
}
