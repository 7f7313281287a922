//! Console: the commands that were typed, with their replies as the prompt gives them.

use adb_engine::Result;
use adb_text::{Line, Page};
use adb_trace::Position;

use super::{Content, Context, Item, Listing, Subject, Whole};
use crate::state::Exchange;

#[derive(Default)]
pub struct Console {
    rows: Vec<Row>,
    /// The width that they were written for.
    width: usize,
}

struct Row {
    /// The number of its command.
    exchange: usize,
    line: Line,
    /// The position that it or the nearest row above it names.
    position: Option<Position>,
}

impl Content for Console {
    fn load(&mut self, context: Context<'_>, selected: usize) -> Result<Listing> {
        let (exchanges, seen) = (&context.board.console, self.rows.last().map_or(0, |row| row.exchange));
        let (selected, first) =
            (self.rows.get(selected).map(|row| row.exchange), exchanges.first().map_or(0, |it| it.number));
        let is_resized = std::mem::replace(&mut self.width, context.width) != context.width;
        self.rows.retain(|row| row.exchange >= first && !is_resized);
        for exchange in exchanges.iter().filter(|exchange| is_resized || exchange.number > seen) {
            let mut position = None;
            for line in write(context.page(), exchange).into_lines() {
                position = named_position(&line).or(position);
                let rows = line.hanging(context.width, 6).into_iter();
                self.rows.extend(rows.map(|line| Row { exchange: exchange.number, line, position }));
            }
        }
        let fresh =
            exchanges.last().map(|last| last.number).filter(|&last| last > seen).or(selected.filter(|_| is_resized));
        let kept = fresh.map(|number| self.rows.partition_point(|row| row.exchange < number));
        let absence = ": runs any command of the prompt, and `help` lists them.";
        Ok(Listing { kept, starts_afresh: true, ..Listing::of(self.rows.len(), absence) })
    }

    fn item(&self, _: Context<'_>, index: usize) -> Result<Item> {
        let Row { line, position, .. } = &self.rows[index];
        Ok(Item { lines: vec![line.clone()], ..Item::default() }
            .about(Subject { position: *position, ..Subject::default() }))
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        let exchange = context.board.console.iter().find(|exchange| exchange.number == self.rows[index].exchange);
        Ok(exchange.map(|exchange| {
            let text = write(Page::new(false, None), exchange).into_text();
            Whole { title: exchange.command.clone(), text, certainty: None.into() }
        }))
    }
}

fn write(mut page: Page, Exchange { command, reply, .. }: &Exchange) -> Page {
    adb_text::echo(&mut page, ": ", command);
    match reply {
        Ok(reply) => adb_text::reply(&mut page, reply),
        Err(message) => adb_text::error(&mut page, message),
    }
    page
}

/// The first position that begins a piece of a line, as adb writes them and a quoted value does not.
fn named_position(line: &Line) -> Option<Position> {
    line.pieces().find_map(|(_, piece)| piece.trim_start().strip_prefix('@')?.split(' ').next()?.parse().ok())
}
