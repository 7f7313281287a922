//! `prompt` and `prompts`.

use adb_engine::{
    Change, Exchange, Message, MessageChange, Prompt, PromptCall, PromptChanges, PromptRow, SettingChange,
};
use anstyle::Style;

use super::graph::{attachments, message, sender};
use super::node::reason;
use super::page::*;
use super::units::count;
use super::values::{brief, failure, mark};
use super::work::{Columns, DEEPEST_INDENT, flowing, result, status, took};
use super::{code, none_if};

pub fn show(page: &mut Page, reply: &Prompt) {
    let (call, exchange, changes, stop) = match reply {
        Prompt::All { prompts } => return list(page, prompts),
        Prompt::One { call, exchange, changes, stop } => (call, exchange, changes, stop),
    };
    stop.iter().for_each(|stop| code::stop(page, stop));
    heading(page, call);
    if let Some(exchange) = exchange {
        received(page, exchange, changes.as_ref());
        returned(page.end(), call, exchange);
        page.end();
    }
    match changes {
        Some(changes) => differences(page, changes, exchange.is_none()),
        None => none_if(page, true, "There is no previous call to compare it with."),
    }
}

fn heading(page: &mut Page, PromptCall { which, work, node, path }: &PromptCall) {
    page.put(STRONG, format!("Model call {} of {}", which.number, which.of)).put(FAINT, reason(which.choice)).end();
    page.put(GRAPH, &work.name);
    if let Some(task) = path.as_ref().or(node.as_ref()) {
        page.put(PLAIN, " in ").put(GRAPH, task);
    }
    status(page.put(FAINT, format!("  @{}  {}  ", work.position, took(work))), work).end();
}

fn received(page: &mut Page, exchange: &Exchange, changes: Option<&PromptChanges>) {
    for (title, settings) in [("Parameters", &exchange.parameters), ("Tools", &exchange.tools)] {
        if !settings.is_empty() {
            page.end().put(STRONG, title).end();
        }
        for setting in settings {
            flowing(page.tab(2).put(NAME, &setting.name).put(FAINT, " = "), &setting.value);
        }
    }
    let title = format!("Received {}", count(exchange.messages.len(), "message"));
    page.end().put(STRONG, title).put(WARNING, mark(exchange.certainty)).end();
    let changes = changes.iter().flat_map(|changes| &changes.messages);
    let mut changes = changes.filter(|it| it.change != Change::Removed).peekable();
    let indent = exchange.messages.len().to_string().len() + 5;
    for (index, item) in exchange.messages.iter().enumerate() {
        let (style, sign) = changes.next_if(|it| it.index == index).map_or((PLAIN, "  "), |it| sign(it.change));
        message(page.put(style, sign).put(FAINT, format!("[{index}]")).tab(indent), item, &folded(&item.text));
    }
}

fn returned(page: &mut Page, call: &PromptCall, exchange: &Exchange) {
    match &call.work.error {
        Some(error) => failure(page.put(STRONG, "Raised "), error, 2),
        None if exchange.replies.is_empty() => _ = page.put(STRONG, "No reply was recorded.").end(),
        None => _ = page.put(STRONG, "Returned").end(),
    }
    for reply in &exchange.replies {
        message(page.tab(2), reply, &folded(&reply.text));
    }
    if let Some(reason) = &exchange.finish_reason {
        page.tab(2).put(FAINT, "finish reason ").put(PLAIN, reason).end();
    }
    for (label, value) in [("streamed until then ", &exchange.streamed), ("usage ", &exchange.usage)] {
        value.iter().for_each(|value| flowing(page.tab(2).put(FAINT, label), value));
    }
}

/// The changes. Unless they are shown `alone`, the added messages are above, and only the others are listed.
fn differences(page: &mut Page, changes: &PromptChanges, alone: bool) {
    let tally = [(Change::Added, "added"), (Change::Changed, "changed"), (Change::Removed, "dropped")]
        .map(|(kind, word)| (changes.messages.iter().filter(|it| it.change == kind).count(), word));
    let tally = tally.into_iter().filter(|(number, _)| *number > 0).chain([(changes.kept, "kept")]);
    let mut tally: Vec<_> = tally.map(|(number, word)| format!("{number} {word}")).collect();
    tally.extend(changes.reordered.then(|| "in another order".into()));
    page.put(STRONG, format!("Messages since call {}: ", changes.previous)).put(PLAIN, tally.join(", "));
    page.put(WARNING, mark(changes.certainty)).end();

    let indent = widest(changes.messages.iter().map(|it| format!("+ [{}] ", it.index)));
    for change in changes.messages.iter().filter(|it| alone || it.change != Change::Added) {
        let (style, sign) = sign(change.change);
        difference(page.put(style, sign).put(FAINT, format!("[{}]", change.index)).tab(indent), change);
    }
    changes.parameters.iter().for_each(|change| setting(page, "parameter", change));
    changes.tools.iter().for_each(|change| setting(page, "tool", change));
}

fn difference(page: &mut Page, MessageChange { message: now, before, lines, .. }: &MessageChange) {
    let Some(before) = before else { return message(page, now, &folded(&now.text)) };
    let indent = page.column();
    sender(page, now).end();
    for (change, line) in lines {
        let (style, sign) = sign(*change);
        // Blanks at the end may be all that differs.
        let blanks = line.chars().rev().take_while(|letter| letter.is_whitespace()).count();
        page.tab(indent).put(style, sign).block(style, &(folded(line.trim_end()) + &"␣".repeat(blanks)));
    }
    let rest = |it: &Message| Message { text: String::new(), id: None, ..it.clone() };
    if rest(before) != rest(now) {
        attachments(page, now, indent);
        sender(page.tab(indent).put(FAINT, "was "), before).end();
        attachments(page, before, indent + 4);
    }
}

fn setting(page: &mut Page, kind: &str, SettingChange { name, before, after }: &SettingChange) {
    let (style, sign) = sign(match (before, after) {
        (None, _) => Change::Added,
        (_, None) => Change::Removed,
        _ => Change::Changed,
    });
    page.put(style, sign).put(FAINT, format!("{kind} ")).put(NAME, name).put(FAINT, " = ");
    match (before, after) {
        (Some(before), Some(after)) => {
            let indent = page.column().saturating_sub(4);
            flowing(page, after);
            flowing(page.tab(indent).put(FAINT, "was "), before);
        }
        _ => before.iter().chain(after).for_each(|value| brief(page, PLAIN, value)),
    }
}

/// How a change is marked.
pub fn sign(change: Change) -> (Style, &'static str) {
    match change {
        Change::Added => (GOOD, "+ "),
        Change::Changed => (WARNING, "~ "),
        Change::Removed => (BAD, "- "),
    }
}

/// A text with its repeated lines and its encoded data counted instead of written out.
fn folded(text: &str) -> String {
    const FEW: usize = 4;
    let (lines, mut shown): (Vec<_>, _) = (text.split('\n').collect(), Vec::new());
    for same in lines.chunk_by(|a, b| a == b) {
        let written = if same.len() > FEW { 1 } else { same.len() };
        shown.extend(same.iter().take(written).map(|line| without_data(line)));
        shown.extend((written < same.len()).then(|| format!("⟨that line {}⟩", count(same.len() - 1, "more time"))));
    }
    shown.join("\n")
}

fn without_data(line: &str) -> String {
    const LONGEST: usize = 1_000;
    const START: usize = 40;
    let pieces = line.split_inclusive(|letter: char| !(letter.is_ascii_alphanumeric() || "+/".contains(letter)));
    let pieces = pieces.map(|piece| {
        let data = piece.trim_end_matches(|letter: char| !letter.is_ascii_alphanumeric());
        match piece.split_at_checked(data.len()).filter(|_| data.len() > LONGEST) {
            Some((data, end)) => format!("{}⟨{}⟩{end}", &data[..START], count(data.len() - START, "more character")),
            None => piece.into(),
        }
    });
    pieces.collect()
}

fn list(page: &mut Page, calls: &[PromptRow]) {
    if calls.is_empty() {
        return none_if(page, true, "There are no model calls to show.");
    }
    let cells = |call: &PromptRow| {
        let changes = [(" +", call.added), (" ~", call.changed), (" -", call.dropped)];
        let changes = changes.iter().filter(|(_, number)| *number > 0).map(|(sign, number)| format!("{sign}{number}"));
        let doubt = if call.certainty.certain { "" } else { " (uncertain)" };
        let tokens = (call.tokens.reported > 0).then(|| format!("{}+{}", call.tokens.input, call.tokens.output));
        [
            call.number.to_string(),
            format!("@{}", call.work.position),
            "  ".repeat(call.depth.min(DEEPEST_INDENT)) + call.node.as_deref().unwrap_or_default(),
            format!("{}{}{doubt}", call.messages, changes.collect::<String>()),
            tokens.unwrap_or_default(),
        ]
    };
    let columns = Columns::new(page, ["call", "at", "node", "messages", "tokens"], calls.iter().map(cells), "reply");
    for call @ PromptRow { work, output, .. } in calls {
        result(status(columns.row(page, work, &cells(call)), work), work, output.as_ref());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_lines_and_encoded_data_are_counted() {
        assert_eq!(folded("a\na\nb\nb\nb\nb\nb\né"), "a\na\nb\n⟨that line 4 more times⟩\né");
        let image = format!("'base64,{}==' é", "QUJD".repeat(300));
        assert_eq!(folded(&image), format!("'base64,{}⟨1,160 more characters⟩==' é", "QUJD".repeat(10)));
    }
}
