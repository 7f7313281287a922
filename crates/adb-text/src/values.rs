//! Values, each with a mark if it is uncertain, and exceptions.

use adb_engine::{Certainty, Doubt, Failure, Shown, Variable};
use anstyle::Style;

use super::none_if;
use super::page::*;
use super::units::count;

/// What follows an uncertain value; nothing for a certain one.
pub fn mark(certainty: Certainty) -> &'static str {
    match certainty.doubt {
        None => "",
        Some(Doubt::Interval) => "  (uncertain: may have changed unseen)",
        Some(Doubt::Cut) => "  (uncertain: cut short)",
        Some(Doubt::Opaque) => "  (uncertain: not all recorded)",
        Some(Doubt::Redacted) => "  (uncertain: redacted)",
    }
}

/// Ends the current line with as much of a value as fits.
pub fn brief(page: &mut Page, style: Style, value: &Shown) {
    let mark = mark(value.certainty);
    page.fit(style, &value.repr, mark.len()).put(WARNING, mark).end();
}

pub fn whole(page: &mut Page, value: &Shown) {
    page.put(PLAIN, &value.repr).put(WARNING, mark(value.certainty)).end();
}

pub fn variables(page: &mut Page, variables: &[Variable]) {
    /// From how many definitions on they are named together, so that they do not bury the data.
    const CROWD: usize = 3;
    let is_definition = |variable: &&Variable| {
        ["<function ", "<built-in function ", "<class '", "<enum '", "<module '"]
            .iter()
            .any(|start| variable.value.repr.starts_with(start))
    };
    let definitions: Vec<_> = variables.iter().filter(is_definition).map(|it| &*it.name).collect();
    let is_crowded = definitions.len() >= CROWD;
    let data: Vec<_> = variables.iter().filter(|it| !(is_crowded && is_definition(it))).collect();

    none_if(page, variables.is_empty(), "No variable has a value here.");
    let width = widest(data.iter().map(|variable| &variable.name));
    for variable in data {
        page.put(NAME, &variable.name).tab(width).put(FAINT, " = ");
        brief(page, PLAIN, &variable.value);
    }
    if is_crowded {
        page.wrap(FAINT, &format!("Functions, classes and modules: {}", definitions.join(", ")));
    }
}

/// An exception, and under it the frames that it went through. Runs of library frames are folded.
pub fn failure(page: &mut Page, failure: &Failure, indent: usize) {
    brief(page, BAD, &failure.exception);
    let Some((last, outer)) = failure.traceback.split_last() else { return };
    let frames = outer.chunk_by(|a, b| a.source.is_none() && b.source.is_none());
    for frames in frames.chain([std::slice::from_ref(last)]) {
        page.tab(indent);
        let [frame] = frames else {
            page.put(FAINT, format!("… {}", count(frames.len(), "library frame"))).end();
            continue;
        };
        let place = format!("{}:{} in {}", frame.file, frame.line, frame.function);
        page.put(FAINT, place).end();
        if let Some(source) = &frame.source {
            page.tab(indent + 2).fit(PLAIN, source.trim(), 0).end();
        }
    }
}
