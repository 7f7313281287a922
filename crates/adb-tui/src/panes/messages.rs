//! Messages: the conversation in the state, by the user's turns.

use adb_engine::browse::{Authorship, Conversation};
use adb_engine::{Error, Message, Result};
use adb_text::units::count;
use adb_text::{FAINT, Line, PLAIN, Page, STRONG};

use super::{Content, Context, Item, Listing, Subject, Whole, loaded, signs};

/// The column at which a message's text begins.
const INDENT: usize = 2;

#[derive(Default)]
pub struct Messages(Option<Conversation>);

impl Content for Messages {
    fn load(&mut self, context: Context<'_>, _: usize) -> Result<Listing> {
        let absence = "The state holds no messages here. Prompt shows what a model was sent.";
        let conversation = match context.session.conversation() {
            Err(Error::NotFound(_)) => return Ok(Listing::of(0, absence)),
            conversation => self.0.insert(conversation?),
        };
        let (messages, doubt) = (conversation.count(), signs::doubt(conversation.certainty).1);
        let title = format!("{} · {}", conversation.source, count(messages, "message"));
        Ok(Listing { current: messages.checked_sub(1), title, doubt, ..Listing::of(messages, absence) })
    }

    fn item(&self, context: Context<'_>, index: usize) -> Result<Item> {
        let (conversation, mut page) = (loaded(&self.0)?, context.page());
        let said = conversation.said(context.session, index, context.effort)?;
        let author = if let Authorship::Known(author) = &said.author { Some(author) } else { None };
        said.turn.iter().for_each(|turn| _ = page.put(STRONG, format!("── Turn {turn} ── ")));
        let item = message(page, &said.message, context.height).with_aside(|page| {
            signs::tag(page, said.message.certainty.doubt.or(conversation.certainty.doubt).into());
            let Some(author) = author else { return };
            page.put(FAINT, format!(" {}", author.name));
            author.step.iter().for_each(|step| _ = page.put(FAINT, format!(" · step {step}")));
        });
        let (position, expression) = (author.map(|it| it.position), format!("{}[{index}]", conversation.source));
        let item = item.about(Subject { position, expression: Some(expression), ..Subject::default() });
        Ok(Item { is_rough: matches!(said.author, Authorship::Rough), ..item })
    }

    fn whole(&self, context: Context<'_>, index: usize) -> Result<Option<Whole>> {
        Ok(Some(whole(loaded(&self.0)?.said(context.session, index, context.effort)?.message, index)))
    }
}

/// Ends the current line with who a message is from, and goes on with as much of it as suits a pane's height.
pub fn message(mut page: Page, message: &Message, height: usize) -> Item {
    let (width, rows) = (page.width(), (height / 3).clamp(2, 12));
    adb_text::sender(&mut page, &Message { certainty: None.into(), text: String::new(), ..message.clone() }).end();
    let mut item = Item::cut(page);
    // However long the text is, only its beginning is laid out.
    let text =
        message.text.char_indices().nth((rows + 1) * width).map_or(&*message.text, |(end, _)| &message.text[..end]);
    let (mut body, mut requests) = (Page::new(false, Some(width)), Page::new(false, Some(width)));
    if !text.is_empty() {
        body.tab(INDENT).block(PLAIN, text);
    }
    adb_text::attachments(&mut requests, message, INDENT);
    item.lines.extend([body, requests].into_iter().flat_map(|page| first_rows(page, rows, 0)));
    item
}

/// The first rows of a page, and a word about any more.
pub fn first_rows(page: Page, rows: usize, hanging: usize) -> Vec<Line> {
    let width = page.width();
    let mut lines =
        Vec::from_iter(page.into_lines().into_iter().flat_map(|line| line.hanging(width, hanging)).take(rows + 2));
    if lines.len() > rows + 1 {
        lines.truncate(rows);
        lines.push(super::line(|page| _ = page.tab(INDENT).put(FAINT, "… v shows all")));
    }
    lines
}

pub fn whole(message: Message, index: usize) -> Whole {
    let mut page = Page::new(false, None);
    adb_text::attachments(&mut page, &message, 0);
    let parts = [message.text, page.into_text()].into_iter().filter(|part| !part.is_empty());
    let text = Vec::from_iter(parts).join("\n");
    Whole { title: format!("[{index}] {}", message.role), text, certainty: message.certainty }
}
