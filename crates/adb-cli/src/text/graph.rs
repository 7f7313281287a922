//! The state, messages, tasks, tool calls and stores.

use adb_engine::{
    Certainty, Change, Message, Progress, Shown, State, StoreContents, TaskDetails, TaskRow, ToolRow, Work,
};
use anstyle::Style;

use super::none_if;
use super::page::*;
use super::units::{count, duration};
use super::values::{brief, failure, mark};

/// Deeper tasks are indented no further.
const DEEPEST_INDENT: usize = 8;

pub fn state(page: &mut Page, state: &State) {
    /// How many of a list's new items are shown.
    const APPENDED: usize = 10;
    let when = match state.step {
        Some(step @ 0..) => format!("after step {step}"),
        Some(_) => "before its input".into(),
        None => "at its latest checkpoint".into(),
    };
    page.put(GRAPH, &state.graph).put(FAINT, format!(" {when} (@{})", state.checkpoint)).end();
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
        let style = match message.role.as_str() {
            "human" | "user" => GOOD,
            "ai" | "assistant" => NAME,
            _ => GRAPH,
        };
        page.put(FAINT, format!("[{index}]")).tab(width).put(style.bold(), &message.role);
        if let Some(name) = &message.name {
            page.put(style, format!(" {name}"));
        }
        if let Some(id) = &message.tool_call_id {
            page.put(FAINT, format!("  answers {id}"));
        }
        page.put(WARNING, mark(message.certainty)).end();
        if !message.text.is_empty() {
            page.tab(width).block(PLAIN, &message.text);
        }
        for call in &message.tool_calls {
            let [name, args, id] = [&call.name, &call.args, &call.id].map(|part| part.as_deref().unwrap_or(""));
            page.tab(width).put(GRAPH, format!("→ {name} ")).put(PLAIN, args);
            page.put(FAINT, format!("  {id}")).put(BAD, if call.invalid { "  invalid" } else { "" });
            page.end();
        }
    }
}

pub fn tasks(page: &mut Page, tasks: &[TaskRow]) {
    if tasks.is_empty() {
        return none_if(page, true, "No task ran in this trace.");
    }
    let cells = |task: &TaskRow| {
        let work = &task.work;
        [
            task.number.map(|number| number.to_string()).unwrap_or_default(),
            format!("@{}", work.position),
            task.step.map(|step| step.to_string()).unwrap_or_default(),
            "  ".repeat(task.depth.min(DEEPEST_INDENT)) + &work.name,
            work.duration_micros.map(duration).unwrap_or_default(),
        ]
    };
    let heading = ["task", "at", "step", "node", "took"].map(String::from);
    let rows: Vec<_> = tasks.iter().map(cells).collect();
    let widths = [0, 1, 2, 3, 4].map(|i| widest(rows.iter().chain([&heading]).map(|row| &row[i])));
    let put_cells = |page: &mut Page, style, cells: &[String; 5]| {
        for (cell, width) in cells.iter().zip(widths) {
            let next = page.column() + width;
            page.put(style, cell).tab(next).put(PLAIN, "  ");
        }
    };
    put_cells(page.tab(2), FAINT, &heading);
    page.put(FAINT, "result").end();
    for (task, cells) in tasks.iter().zip(&rows) {
        let style = progress(page, &task.work);
        put_cells(page, style, cells);
        match (&task.work.error, &task.work.output) {
            (Some(error), _) => brief(status(page, &task.work), PLAIN, &error.exception),
            (None, Some(output)) => brief(status(page, &task.work), PLAIN, output),
            (None, None) => _ = status(page, &task.work).end(),
        }
    }
}

pub fn task(page: &mut Page, task: &TaskDetails) {
    const INDENT: usize = 12;
    fn label<'a>(page: &'a mut Page, label: &str) -> &'a mut Page {
        page.tab(2).put(FAINT, label).tab(INDENT)
    }
    let (row, work) = (&task.row, &task.row.work);
    let step = row.step.map(|step| format!(" in step {step}")).unwrap_or_default();
    let took = work.duration_micros.map(|micros| format!(" after {}", duration(micros)));
    let end = work.end.map(|end| format!(" to @{end}")).unwrap_or_default();
    label(page, "node").put(GRAPH, &work.name);
    page.put(PLAIN, format!("{step}, from @{}{end}", work.position)).end();
    label(page, "status").put(status_style(work), work.status);
    page.put(PLAIN, took.unwrap_or_default()).end();
    let values: [(_, &Option<Shown>); 4] =
        [("triggers", &task.triggers), ("input", &task.input), ("output", &work.output), ("writes", &task.writes)];
    for (name, value) in values {
        value.iter().for_each(|value| brief(label(page, name), PLAIN, value));
    }
    task.retries.iter().for_each(|error| failure(label(page, "retried"), error, INDENT + 2));
    work.error.iter().for_each(|error| failure(label(page, "raised"), error, INDENT + 2));
}

pub fn tools(page: &mut Page, tools: &[ToolRow]) {
    none_if(page, tools.is_empty(), "No tool was called in this trace.");
    let indent = widest(tools.iter().map(|call| format!("> @{}  ", call.work.position)));
    for ToolRow { work, node, args } in tools {
        let style = progress(page, work);
        page.put(style, format!("@{}", work.position)).tab(indent).put(GRAPH, &work.name);
        let node = node.as_ref().map(|node| format!("  in {node}")).unwrap_or_default();
        let took = work.duration_micros.map(duration).unwrap_or_default();
        status(page.put(FAINT, format!("{node}  {took}  ")), work).end();
        for (label, value) in [("args     ", args), ("returned ", &work.output)] {
            value.iter().for_each(|value| brief(page.tab(indent).put(FAINT, label), PLAIN, value));
        }
        if let Some(error) = &work.error {
            failure(page.tab(indent).put(FAINT, "raised   "), error, indent + 11);
        }
    }
}

pub fn stores(page: &mut Page, stores: &[StoreContents]) {
    for store in stores {
        page.put(FAINT, format!("Store {} holds {}", store.store, count(store.items.len(), "item")));
        if !store.complete {
            page.put(WARNING, "  (uncertain: not all that it held at first was recorded)");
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

/// Marks the work that the position is in, and returns the style for its row.
fn progress(page: &mut Page, work: &Work) -> Style {
    let (sign, style) = match work.progress {
        Progress::Current => ("> ", STRONG),
        Progress::Running => ("· ", PLAIN),
        Progress::Past => ("  ", PLAIN),
        Progress::Future => ("  ", FAINT),
    };
    page.put(STRONG, sign);
    style
}

/// Names any outcome but the usual one.
fn status<'a>(page: &'a mut Page, work: &Work) -> &'a mut Page {
    match work.status {
        "done" => page,
        status => page.put(status_style(work), status).put(PLAIN, " "),
    }
}

fn status_style(work: &Work) -> Style {
    match work.status {
        "done" => GOOD,
        "failed" => BAD,
        _ => WARNING,
    }
}
