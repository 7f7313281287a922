//! The state, messages and stores.

use adb_engine::{Certainty, Change, CustomView, Message, State, StoreContents};

use super::none_if;
use super::page::*;
use super::units::count;
use super::values::{brief, mark};

pub fn state(page: &mut Page, state: &State) {
    /// How many of a list's new items are shown.
    const APPENDED: usize = 10;
    let when = match state.step {
        Some(step @ 0..) => format!("after step {step}"),
        Some(_) => "before its input".into(),
        None => "at its latest checkpoint".into(),
    };
    page.put(GRAPH, &state.graph).put(FAINT, format!(" {when} (@{})", state.checkpoint)).end();
    if custom_view(page, state.view.as_ref()) {
        return;
    }
    none_if(page, state.state.is_empty(), "There are no keys to show.");
    let width = widest(state.state.iter().map(|key| &key.key)) + 2;
    for key in &state.state {
        let (style, sign) = match key.change {
            Some(Change::Added) => (GOOD, "+ "),
            Some(Change::Removed) => (BAD, "- "),
            None if !key.mutated => (PLAIN, "  "),
            _ => (WARNING, "~ "),
        };
        page.put(style, sign).put(NAME, &key.key).tab(width).put(FAINT, " = ");
        brief(page, PLAIN, &key.value);
        match (&key.appended, &key.before) {
            (Some(items), _) => {
                for item in items.iter().take(APPENDED) {
                    brief(page.tab(width).put(GOOD, " + "), PLAIN, item);
                }
                if let Some(more @ 1..) = items.len().checked_sub(APPENDED) {
                    page.tab(width).put(GOOD, " + ").put(FAINT, count(more, "more item")).end();
                }
            }
            (None, Some(before)) => brief(page.tab(width - 2).put(FAINT, " was "), FAINT, before),
            (None, None) => {}
        }
        if key.mutated {
            page.tab(width + 3).put(WARNING, "changed in place since the checkpoint").end();
        }
    }
}

pub fn messages(page: &mut Page, source: &str, messages: &[Message], certainty: Certainty) {
    let heading = format!("{} in {source}", count(messages.len(), "message"));
    page.put(FAINT, heading).put(WARNING, mark(certainty)).end();
    let width = messages.len().to_string().len() + 3;
    for (index, message) in messages.iter().enumerate() {
        self::message(page.put(FAINT, format!("[{index}]")).tab(width), message, &message.text);
    }
}

/// A message whose lines all begin at the current column, with `text` for its content.
pub fn message(page: &mut Page, message: &Message, text: &str) {
    let indent = page.column();
    sender(page, message).end();
    if !text.is_empty() {
        page.tab(indent).block(PLAIN, text);
    }
    attachments(page, message, indent);
}

/// Who a message is from, and what it answers.
pub fn sender<'a>(page: &'a mut Page, message: &Message) -> &'a mut Page {
    let style = match message.role.as_str() {
        "human" | "user" => GOOD,
        "ai" | "assistant" => NAME,
        _ => GRAPH,
    };
    page.put(style.bold(), &message.role);
    if let Some(name) = &message.name {
        page.put(style, format!(" {name}"));
    }
    if let Some(id) = &message.tool_call_id {
        page.put(FAINT, format!("  answers {id}"));
    }
    page.put(BAD, if message.status.as_deref() == Some("error") { "  error" } else { "" });
    page.put(WARNING, mark(message.certainty))
}

/// What a message has beside its content.
pub fn attachments(page: &mut Page, message: &Message, indent: usize) {
    for call in &message.tool_calls {
        let [name, args, id] = [&call.name, &call.args, &call.id].map(|part| part.as_deref().unwrap_or(""));
        page.tab(indent).put(GRAPH, format!("→ {name} ")).put(PLAIN, args);
        page.put(FAINT, format!("  {id}")).put(BAD, if call.invalid { "  invalid" } else { "" }).end();
        call.error.iter().for_each(|error| _ = page.tab(indent + 2).block(BAD, error.trim_end()));
    }
    if let Some(extras) = &message.extras {
        page.tab(indent).put(FAINT, "additional_kwargs ").flow(PLAIN, extras).end();
    }
}

/// Writes a renderer's text, and says whether there was one; or else why it failed.
pub fn custom_view(page: &mut Page, view: Option<&CustomView>) -> bool {
    let Some(CustomView { position, text, error, certainty }) = view else { return false };
    error.iter().for_each(|error| _ = page.put(BAD, "The renderer failed: ").block(PLAIN, error));
    if let Some(text) = text {
        page.block(PLAIN, text.trim_end());
        page.put(FAINT, format!("(as rendered at @{position})")).put(WARNING, mark(*certainty)).end();
    }
    text.is_some()
}

pub fn stores(page: &mut Page, stores: &[StoreContents], view: Option<&CustomView>) {
    if custom_view(page, view) && matches!(stores, [only] if only.complete) {
        return;
    }
    for store in stores {
        page.put(FAINT, format!("Store {} holds {}", store.store, count(store.items.len(), "item")));
        if !store.complete {
            page.put(WARNING, "  (uncertain: it may hold items that are not shown)");
        }
        page.end();
        for items in store.items.chunk_by(|a, b| a.namespace == b.namespace) {
            page.put(GRAPH, items[0].namespace.join(" / ")).end();
            let width = widest(items.iter().map(|item| format!("  {}  @{}", item.key, item.position)));
            for item in items {
                page.tab(2).put(NAME, &item.key).put(FAINT, format!("  @{}", item.position));
                brief(page.tab(width).put(FAINT, " = "), PLAIN, &item.value);
            }
        }
    }
}
