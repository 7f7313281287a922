//! What is not alike about two recordings, apart from what they did.

use adb_trace::{Metadata, SourceId, SpanKind, Trace};

use super::Scope;
use super::align::Bags;
use super::script::Source;
use crate::Result;
use crate::sources::file_name;
use crate::suggest::some_of;

pub fn notes(traces: [&Trace; 2], sources: &[Source; 2], scope: Scope) -> Result<Vec<String>> {
    let metadata = traces.map(Trace::metadata);
    let mut notes = if scope.source { edits(traces, sources)? } else { Vec::new() };
    let mut differ = |what: &str, [ours, theirs]: [String; 2]| {
        notes.extend((ours != theirs).then(|| format!("{what} {ours} in A and {theirs} in B.")));
    };
    differ("The command is", metadata.map(|it| format!("`{}`", it.command.get(1..).unwrap_or_default().join(" "))));
    differ("Python is", metadata.map(|it| it.python_version.clone()));
    for (package, ours) in &metadata[0].packages {
        differ(&format!("{package} is"), [ours, metadata[1].packages.get(package).unwrap_or(ours)].map(String::clone));
    }
    let minor = |it: &Metadata| it.python_version.split('.').nth(1).map(String::from);
    let has_a_run = traces.iter().any(|trace| trace.spans().iter().any(|span| span.kind == SpanKind::Run));
    let remarks = [
        (metadata[0].id == metadata[1].id, "Both traces are of one recording."),
        (
            minor(metadata[0]) != minor(metadata[1]) && !scope.lines && metadata.iter().all(|it| it.lines),
            "Python 3.11 takes other steps through the same code than later ones, so lines were not compared.",
        ),
        (
            metadata.iter().any(|it| !it.dropped.all_but_runs.is_empty()),
            "A shared copy has only some runs, so the others and the code around them were not compared.",
        ),
        (metadata.iter().any(|it| !it.lines), "Lines were not compared, since not both traces have them."),
        (
            scope.lines && !scope.source,
            "Some source is missing, so lines were paired by their places in their functions.",
        ),
        (
            metadata.iter().any(|it| !it.gaps.is_empty()),
            "Something could not be recorded, which may show as a difference; see `adb info`.",
        ),
        (
            scope.lines && !scope.outside && !has_a_run,
            "No graph ran. `--outside` compares the lines outside any graph.",
        ),
    ];
    notes.extend(remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| remark.into()));
    Ok(notes)
}

/// The files that were edited or moved, and those that only one trace has.
fn edits(traces: [&Trace; 2], sources: &[Source; 2]) -> Result<Vec<String>> {
    let path = |side: usize, index: usize| {
        let (path, directory) = (&traces[side].sources()[index].path, &traces[side].metadata().directory);
        path.strip_prefix(directory).and_then(|rest| rest.strip_prefix(['/', '\\'])).unwrap_or(path)
    };
    let keys = |side: usize, index: usize| {
        Vec::from_iter(sources[side].files[index].iter().map(|it| (it.key, it.phrase.depth)))
    };
    let bags = Bags::of(traces.map(|trace| (0..trace.sources().len()).collect()))
        .pair_by(|side, index| Some(path(side, index)))
        .pair_by(|side, index| Some(keys(side, index)))
        .pair_by(|side, index| Some(file_name(path(side, index))));
    let is_one_left = bags.rest.iter().all(|rest| rest.len() == 1);
    let Bags { pairs, rest } = bags.pair_by(|_, _| is_one_left.then_some(()));
    let mut notes = Vec::new();
    for pair in pairs {
        let text = |side: usize| traces[side].source_text(SourceId(pair[side] as u32));
        let (ours, theirs) = (path(0, pair[0]), path(1, pair[1]));
        let moved = if ours == theirs { String::new() } else { format!(", and is {theirs} in B") };
        notes.extend(match (keys(0, pair[0]) == keys(1, pair[1]), text(0)? == text(1)?) {
            (false, _) => Some(format!("{ours} was edited{moved}.")),
            (true, false) => Some(format!("{ours} differs only in its comments, its layout or a secret{moved}.")),
            (true, true) => (ours != theirs).then(|| format!("{ours} is {theirs} in B.")),
        });
    }
    for (side, letter) in ["A", "B"].into_iter().enumerate().filter(|&(side, _)| !rest[side].is_empty()) {
        let paths = Vec::from_iter(rest[side].iter().map(|&index| path(side, index)));
        notes.push(format!("Only {letter} ran code in {}.", some_of(&paths)));
    }
    Ok(notes)
}
