//! `why`.

use adb_engine::{Link, LinkKind, Origin, OtherRead, Source, SourceKind};

use super::page::*;
use super::units::count;
use super::{code, values};

/// Where the text of a source line begins.
const INDENT: usize = 8;

pub fn show(page: &mut Page, origin: &Origin) {
    values::brief(page.put(NAME, &origin.expression).put(FAINT, " = "), PLAIN, &origin.value);
    origin.others.iter().for_each(|it| other(page, it));
    let width = widest(origin.chain.iter().map(|link| format!("@{}  ", link.position)));
    let mut previous: Option<&Link> = None;
    for it in &origin.chain {
        link(page, it, previous, width);
        previous = Some(it);
    }
    source(page, &origin.source);
}

/// The source line and the value are left out where they are those of the link before.
fn link(page: &mut Page, link: &Link, previous: Option<&Link>, width: usize) {
    page.put(STRONG, format!("@{}", link.position)).tab(width).put(PLAIN, what(link)).put(PLAIN, "  ");
    if link.location.line.is_some() {
        code::place(page, &link.location).put(PLAIN, "  ");
    }
    if let Some(node) = &link.node {
        page.put(GRAPH, link.step.map_or_else(|| format!("[{node}]  "), |step| format!("[{node}, step {step}]  ")));
    }
    match (&link.from, link.exact) {
        (Some(from), _) => page.fit(WARNING, &format!("(inferred: made from {})", squeezed(from)), 0),
        (None, false) => page.put(WARNING, "(inferred)"),
        (None, true) => page,
    };
    page.end();
    let line = |link: &Link| (link.location.file.clone(), link.location.line);
    if previous.is_none_or(|previous| line(previous) != line(link)) {
        let source = link.location.source.as_ref().map(|source| source.trim().into());
        code::source_line(page, &adb_engine::Location { source, ..link.location.clone() });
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
    let within = if part.is_empty() { String::new() } else { format!(", as {part}") };
    match link.kind {
        LinkKind::Assigned if link.times > 1 => {
            format!("assigned to {part}, the last of {}", count(link.times, "time"))
        }
        LinkKind::Assigned => format!("assigned to {part}"),
        LinkKind::Changed if part.is_empty() => "changed in place".into(),
        LinkKind::Changed => format!("put in place as {part}"),
        LinkKind::Argument => format!("passed to {name}{within}"),
        LinkKind::Default => format!("the default of {part}"),
        LinkKind::Returned => format!("returned by {name}{within}"),
        LinkKind::Yielded => format!("yielded by {name}{within}"),
        LinkKind::Raised => "raised".into(),
        LinkKind::Written => format!("written to the state by {name}{within}"),
        LinkKind::Unchanged => format!("left as it was by the reducer, when {name} wrote {part}"),
        LinkKind::Reduced => format!("merged by the reducer into {part}"),
        LinkKind::Restored => format!("restored from the thread's checkpoint{within}"),
        LinkKind::Updated => format!("given to update_state{within}"),
        LinkKind::Sent => format!("sent to {name}{within}"),
        LinkKind::Input => format!("in the input of the graph {name}{within}"),
        LinkKind::Output => format!("in the output of the graph {name}{within}"),
        LinkKind::Resumed => format!("given as the answer to an interrupt{within}"),
        LinkKind::TaskResult => format!("the result of the task {name}{within}"),
        LinkKind::CallArgument => format!("in the arguments of {name}{within}"),
        LinkKind::ToolResult => format!("the result of {name}{within}"),
        LinkKind::Prompt => format!("in the prompt of {name}{within}"),
        LinkKind::ModelReply => format!("in the reply of {name}{within}"),
        LinkKind::StoreRead => format!("read from the store{within}"),
        LinkKind::StoreWrite => format!("put into the store at {name}{within}"),
    }
}

fn other(page: &mut Page, other: &OtherRead) {
    let expression = squeezed(&other.expression);
    let command = format!("  (goto {}, why {expression})", other.position);
    let mark = values::mark(other.value.certainty);
    page.tab(INDENT).put(FAINT, "also read ").put(NAME, &expression).put(FAINT, " = ");
    page.fit(PLAIN, &other.value.repr, mark.len() + command.len()).put(WARNING, mark).put(FAINT, command).end();
}

fn source(page: &mut Page, source: &Source) {
    let detail = squeezed(&source.detail);
    let text = match source.kind {
        SourceKind::Literal => format!("It comes from the literal {detail}"),
        SourceKind::Definition => format!("It comes from the definition of {detail}"),
        SourceKind::Model => format!("It comes from a reply of the model {detail}"),
        SourceKind::Tool => format!("It comes from the tool {detail}, whose code was not recorded"),
        SourceKind::Library if detail.is_empty() => "It comes from code that was not recorded".into(),
        SourceKind::Library => format!("It comes from {detail}, whose code was not recorded"),
        SourceKind::Input => "It comes from the graph's input".into(),
        SourceKind::Resume => "It comes from the answer that the run was resumed with".into(),
        SourceKind::Update => "It comes from update_state".into(),
        SourceKind::Initial => format!("It is what {detail} holds until something is written to it"),
        SourceKind::Store => format!("It comes from the store: {detail}"),
        SourceKind::BeforeRecording => format!("It comes from before the recording: {detail}"),
        SourceKind::Stopped => format!("The chain stops here: {detail}"),
    };
    let because = source.missing.as_ref().map(|missing| format!(", because {}", squeezed(missing))).unwrap_or_default();
    let style = if source.kind == SourceKind::Stopped { WARNING } else { GOOD };
    page.fit(style, &text, because.len() + 1).put(style, because).put(style, ".").end();
}

/// Source that spans lines, on one.
fn squeezed(source: &str) -> String {
    source.lines().map(str::trim).collect::<Vec<_>>().join(" ")
}
