//! `why`.

use adb_engine::{Link, LinkKind, Location, Origin, OtherRead, Source, SourceKind};

use super::page::*;
use super::units::{count, cut};
use super::{code, values};

/// Where the text of a source line begins.
const INDENT: usize = 8;

/// How many characters are shown of a statement, and of an expression within a sentence.
const STATEMENT_LENGTH: usize = 150;
const EXPRESSION_LENGTH: usize = 48;

pub fn show(page: &mut Page, origin: &Origin) {
    values::brief(page.put(NAME, &origin.expression).put(FAINT, " = "), PLAIN, &origin.value);
    origin.others.iter().for_each(|it| other(page, it));
    let width = widest(origin.chain.iter().map(|link| format!("@{}  ", link.position)));
    let mut previous: Option<&Link> = None;
    for it in origin.chain.iter().filter(|link| link.branch == 0) {
        link(page, it, previous, width);
        previous = Some(it);
    }
    source(page, &origin.source, previous);
}

/// The source line and the value are left out where they are those of the link before.
fn link(page: &mut Page, link: &Link, previous: Option<&Link>, width: usize) {
    if link.skipped > 0 {
        page.tab(width).put(FAINT, format!("… back over {} of a loop", count(link.skipped, "round"))).end();
    }
    page.put(STRONG, format!("@{}", link.position)).tab(width).put(PLAIN, what(link)).put(PLAIN, "  ");
    if link.location.line.is_some() {
        code::place(page, &link.location).put(PLAIN, "  ");
    }
    if let Some(node) = &link.node {
        page.put(GRAPH, link.step.map_or_else(|| format!("[{node}]  "), |step| format!("[{node}, step {step}]  ")));
    }
    match (&link.from, link.exact) {
        (Some(from), _) => page.put(WARNING, format!("(inferred: made from {})", shortened(&squeezed(from)))),
        (None, false) => page.put(WARNING, "(inferred)"),
        (None, true) => page,
    };
    page.end();
    let line = |link: &Link| (link.location.file.clone(), link.location.line);
    if previous.is_none_or(|previous| line(previous) != line(link)) {
        let source = link.statement.as_ref().or(link.location.source.as_ref());
        let source = source.map(|source| cut(&squeezed(source), STATEMENT_LENGTH));
        code::source_line(page, &Location { source, ..link.location.clone() });
    }
    if let Some(value) = link.value.as_ref().filter(|_| previous.is_some_and(|it| it.value != link.value)) {
        values::brief(page.tab(INDENT).put(FAINT, "= "), PLAIN, value);
    }
    link.others.iter().for_each(|it| other(page, it));
    if link.omitted > 0 {
        page.tab(width).put(FAINT, format!("… and {} like these", count(link.omitted, "more link"))).end();
    }
}

fn what(link: &Link) -> String {
    let (part, name) = (&link.part, link.name.as_deref().unwrap_or_default());
    let within = if part.is_empty() || (link.kind == LinkKind::Assigned && part == name) {
        String::new()
    } else {
        format!(", as {part}")
    };
    match link.kind {
        LinkKind::Assigned if link.times > 1 => {
            format!("assigned to {part}, the last of {}", count(link.times, "time"))
        }
        LinkKind::Assigned => format!("assigned to {name}{within}"),
        LinkKind::Changed if part.is_empty() => "changed in place".into(),
        LinkKind::Changed => format!("put in place as {part}"),
        LinkKind::Argument => format!("passed to {name}{within}"),
        LinkKind::Default => format!("the default of {part}"),
        LinkKind::Returned => format!("returned by {name}{within}"),
        LinkKind::Yielded => format!("yielded by {name}{within}"),
        LinkKind::Raised => "raised".into(),
        LinkKind::Written => format!("written to the state by {name}{within}"),
        LinkKind::Unchanged => format!("left unchanged by the reducer when {name} wrote to {part}"),
        LinkKind::Reduced => format!("merged by the reducer into {part}"),
        LinkKind::Restored => format!("restored from the thread's checkpoint{within}"),
        LinkKind::Updated => format!("given to update_state{within}"),
        LinkKind::Sent => format!("sent to {name}{within}"),
        LinkKind::Input => format!("in the input of the graph {name}{within}"),
        LinkKind::Output => format!("in the output of the graph {name}{within}"),
        LinkKind::Resumed => format!("given as the answer to an interrupt{within}"),
        LinkKind::TaskResult => format!("the result of the task {name}{within}"),
        LinkKind::CallArgument => format!("in the arguments of {name}{within}"),
        LinkKind::ToolResult => format!("the result of the call of {name}{within}"),
        LinkKind::Prompt => format!("in the prompt of {name}{within}"),
        LinkKind::ModelReply => format!("in the reply of {name}{within}"),
        LinkKind::StoreRead => format!("read from the store{within}"),
        LinkKind::StoreWrite => format!("put into the store at {name}{within}"),
    }
}

/// Its branch is only summed up, with the commands that show it.
fn other(page: &mut Page, other: &OtherRead) {
    let expression = squeezed(&other.expression);
    let source = other.source.as_ref().filter(|source| source.kind != SourceKind::Stopped);
    let source = source.map(|source| format!(", from {}", shortened(&origin(source)))).unwrap_or_default();
    let command = other.position.map(|at| format!("  (goto {at}, why {expression})")).unwrap_or_default();
    page.tab(INDENT).put(FAINT, "also read ").put(NAME, shortened(&expression));
    if let Some(value) = &other.value {
        let mark = values::mark(value.certainty);
        page.put(FAINT, " = ").fit(PLAIN, &value.repr, mark.len() + source.len() + command.len()).put(WARNING, mark);
    }
    page.put(PLAIN, source).put(FAINT, command).end();
}

fn source(page: &mut Page, source: &Source, last: Option<&Link>) {
    let after = match (&source.missing, last) {
        (Some(missing), _) => format!(", because {}.", squeezed(missing)),
        (_, Some(last)) if source.kind == SourceKind::Model => {
            format!("; `goto {}` and `prompt` show what it was asked.", last.position)
        }
        _ => ".".into(),
    };
    match source.kind {
        SourceKind::Stopped => page.wrap(WARNING, &format!("The chain stops here: {}.", squeezed(&source.detail))),
        _ => page.fit(GOOD, &format!("It comes from {}", origin(source)), after.len()).put(GOOD, after).end(),
    };
}

fn origin(source: &Source) -> String {
    let detail = squeezed(&source.detail);
    match source.kind {
        SourceKind::Literal => format!("the literal {detail}"),
        SourceKind::Constant => format!("the call {detail}, which reads no variable"),
        SourceKind::Definition => format!("the definition of {detail}"),
        SourceKind::Model => format!("a reply of the model {detail}"),
        SourceKind::Tool => format!("the tool {detail}, whose code was not recorded"),
        SourceKind::Library if detail.is_empty() => "code that was not recorded".into(),
        SourceKind::Library => format!("{detail}, whose code was not recorded"),
        SourceKind::Input => "the graph's input".into(),
        SourceKind::Resume => "the answer that the run was resumed with".into(),
        SourceKind::Update => "update_state".into(),
        SourceKind::Initial => format!("the default that {detail} has until it is written"),
        SourceKind::Store => format!("the store: {detail}"),
        SourceKind::BeforeRecording => format!("before the recording: {detail}"),
        SourceKind::Stopped => detail,
    }
}

fn shortened(text: &str) -> String {
    cut(text, EXPRESSION_LENGTH)
}

/// Source that spans lines, on one.
fn squeezed(source: &str) -> String {
    source.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
