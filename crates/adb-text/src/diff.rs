//! How two runs differ.

use std::collections::HashMap;

use adb_engine::diff::{Cost, Difference, DifferenceKind, Part, Report};
use adb_engine::{Change, Doubt, Location, Shown};
use anstyle::Style;

use super::page::*;
use super::units::{count, cut, duration, grouped};
use super::values::mark;

/// How many kinds of consequence are listed while they are folded.
const FOLDED: usize = 12;

/// What each run is called, and its colour.
pub const SIDES: [(&str, Style); 2] = [("A", BAD), ("B", GOOD)];

/// The cause in full, then the consequences, the notes and the totals. `names` are the traces' files.
pub fn report(page: &mut Page, report: &Report, names: [&str; 2], unfolded: bool) {
    for ((letter, style), name) in SIDES.into_iter().zip(names) {
        page.put(style.bold(), letter).put(PLAIN, format!(" {name}")).end();
    }
    page.end();
    match &report.differences[..] {
        [only] if only.kind == DifferenceKind::Unrelated => {
            page.wrap(PLAIN, &only.message);
            return;
        }
        [] => _ = page.put(STRONG, verdict_if_alike(report)).end(),
        [cause, rest @ ..] => {
            page.put(STRONG, "They first part here:").end().end();
            difference(page, cause);
            consequences(page, rest, unfolded);
        }
    }
    totals(page.end(), report);
    summary(page, report);
}

/// The verdict and the cause alone. `command` is what shows the rest.
pub fn briefly(page: &mut Page, report: &Report, command: &str) {
    let [cause, rest @ ..] = &report.differences[..] else {
        page.put(STRONG, verdict_if_alike(report)).end();
        return;
    };
    page.put(STRONG, "The recorded run (A) and this one (B) first part here:").end();
    difference(page, cause);
    let more = if report.has_more { "over " } else { "" };
    let sequel = match rest.len() {
        0 if !report.has_more => "Nothing else differs".into(),
        others => format!("Then {more}{}", count(others, "more difference")),
    };
    page.put(FAINT, format!("{sequel}; see ")).put(PLAIN, command).end();
}

/// What to say where there is no difference.
pub fn verdict_if_alike(report: &Report) -> &'static str {
    match report.uncompared.keys().all(|&doubt| doubt == Doubt::Opaque) {
        true => "The runs do not differ.",
        false => "The runs do not differ in what could be compared.",
    }
}

/// One difference, with all that is known of it.
pub fn difference(page: &mut Page, difference: &Difference) {
    page.put(WARNING.bold(), format!("{}: ", <&str>::from(difference.kind))).wrap(STRONG, &difference.message);
    let positions = [difference.position_a, difference.position_b];
    let mut lines = Vec::from_iter(difference.locations.iter().filter_map(|it| it.line.zip(it.source.as_deref())));
    lines.dedup_by_key(|(_, source)| source.trim());
    for (side, (letter, style)) in SIDES.into_iter().enumerate() {
        page.tab(2).put(style, letter).put(FAINT, format!(" @{}", positions[side]));
        place(page, difference, side).end();
    }
    if let [(line, source)] = lines[..] {
        page.put(FAINT, format!("{line:>6} │ ")).fit(PLAIN, source.trim(), 0).end();
    }
    values(page, difference);
}

/// What each run had, and why.
pub fn values(page: &mut Page, difference: &Difference) {
    match difference.kind {
        _ if !difference.parts.is_empty() => difference.parts.iter().for_each(|it| part(page, subject(difference), it)),
        DifferenceKind::Code | DifferenceKind::Branch => {
            for ((letter, style), repr) in SIDES.into_iter().zip([&difference.a, &difference.b]) {
                repr.iter()
                    .for_each(|repr| _ = page.tab(2).put(style, format!("{letter} ran ")).fit(PLAIN, repr, 0).end());
            }
        }
        _ => {}
    }
    for reason in &difference.because {
        let has_line = difference.locations[0].line.is_some();
        page.tab(2).put(FAINT, if has_line { "That line reads " } else { "It has the " }).put(NAME, &reason.path);
        if difference.parts.iter().any(|part| (&part.a, &part.b) == (&reason.a, &reason.b)) {
            page.put(FAINT, ", which already differed in this way.").end();
        } else {
            page.put(FAINT, ", which already differed:").end();
            sides(page, reason);
        }
    }
}

fn subject(difference: &Difference) -> &str {
    use DifferenceKind::*;
    if matches!(difference.kind, Local | Global | State) { &difference.name } else { "" }
}

fn place<'a>(page: &'a mut Page, difference: &Difference, side: usize) -> &'a mut Page {
    if let Some(node) = &difference.node {
        page.put(GRAPH, format!("  {node}"));
    }
    if let Some(step) = difference.steps[side] {
        page.put(FAINT, format!("  step {step}"));
    }
    if let Location { short_file: Some(file), line: Some(line), .. } = &difference.locations[side] {
        page.put(NAME, format!("  {file}:{line}"));
    }
    page
}

fn part(page: &mut Page, name: &str, part: &Part) {
    let label = format!("{name}{}", part.path);
    if !label.is_empty() {
        page.tab(2).put(NAME, label.trim_start_matches('.')).put(
            FAINT,
            match part.change {
                Change::Added => "  only in B",
                Change::Removed => "  only in A",
                Change::Changed => "",
            },
        );
        page.end();
    }
    sides(page, part);
}

fn sides(page: &mut Page, part: &Part) {
    if !part.words.is_empty() {
        return words(page.tab(4), part);
    }
    for ((letter, style), value) in SIDES.into_iter().zip([&part.a, &part.b]) {
        if let Some(Shown { repr, certainty }) = value {
            let mark = mark(*certainty);
            page.tab(4).put(style, format!("{letter} ")).fit(PLAIN, repr, mark.len()).put(WARNING, mark).end();
        }
    }
}

/// The marks are those of `git diff --word-diff`, and stay where there is colour too, for those who cannot tell it.
fn words(page: &mut Page, part: &Part) {
    const LONGEST: usize = 600;
    const STRETCHES: usize = 40;
    let indent = page.column();
    for stretch in part.words.iter().take(STRETCHES) {
        let text = cut(&stretch.text, LONGEST);
        let (style, text) = match stretch.change {
            Some(Change::Removed) => (BAD, format!("[-{text}-]")),
            Some(_) => (GOOD, format!("{{+{text}+}}")),
            None => (PLAIN, text),
        };
        for word in on_one_line(&text).split_inclusive(' ') {
            if page.column() > indent && page.column() + word.chars().count() > page.width() {
                page.end().tab(indent);
            }
            page.put(style, word);
        }
    }
    page.put(FAINT, if part.words.len() > STRETCHES { "…" } else { "" }).end();
}

/// One difference on one line, leaving `reserved` columns.
pub fn in_brief(page: &mut Page, difference: &Difference, reserved: usize) {
    let start = page.column();
    page.put(WARNING, <&str>::from(difference.kind)).tab(start + 10);
    let values = difference.parts.first().and_then(|part| part.a.as_ref().zip(part.b.as_ref()).map(|it| (part, it)));
    let values =
        values.filter(|(_, (a, b))| a.repr.len() + b.repr.len() <= 60 && a.certainty.certain && b.certainty.certain);
    let values = values.map(|(part, (a, b))| format!("  {} {} → {}", part.path, a.repr, b.repr).replace("   ", "  "));
    page.fit(PLAIN, &format!("{}{}", difference.message, values.unwrap_or_default()), reserved);
}

fn consequences(page: &mut Page, rest: &[Difference], unfolded: bool) {
    if rest.is_empty() {
        return;
    }
    page.end().put(STRONG, format!("{} followed:", count(rest.len(), "difference"))).end();
    if unfolded {
        return rest.iter().for_each(|it| difference(page.end(), it));
    }
    let (mut groups, mut indexes) = (Vec::<(&Difference, usize)>::new(), HashMap::new());
    for difference in rest {
        let index = *indexes.entry((difference.kind, &difference.name, &difference.node)).or_insert(groups.len());
        groups.extend((index == groups.len()).then_some((difference, 0)));
        groups[index].1 += 1;
    }
    let positions = |it: &Difference| format!("@{} @{}", it.position_a, it.position_b);
    let width = widest(groups.iter().take(FOLDED).map(|(first, _)| positions(first)));
    for &(first, times) in groups.iter().take(FOLDED) {
        let times = if times > 1 { format!("  ×{}", grouped(times)) } else { String::new() };
        in_brief(page.tab(2).put(FAINT, positions(first)).tab(width + 4), first, times.len());
        page.put(FAINT, times).end();
    }
    let hidden: usize = groups.iter().skip(FOLDED).map(|(_, times)| times).sum();
    let more = if hidden > 0 { format!("{} more. ", grouped(hidden)) } else { String::new() };
    page.tab(2).put(FAINT, format!("{more}--all shows each in full.")).end();
}

/// What each node cost, between a row of titles and a row of sums. It is empty if no node ran.
pub fn costs(report: &Report) -> Vec<Vec<String>> {
    type Column = (&'static str, fn(&Cost) -> Option<String>);
    const COLUMNS: [Column; 5] = [
        ("Tasks", |cost| Some(grouped(cost.tasks))),
        ("Model calls", |cost| (cost.tokens.calls > 0).then(|| grouped(cost.tokens.calls))),
        ("Tool calls", |cost| (cost.tool_calls > 0).then(|| grouped(cost.tool_calls))),
        ("Tokens", |Cost { tokens, .. }| {
            let least = if tokens.reported < tokens.calls { "≥" } else { "" };
            (tokens.reported > 0).then(|| format!("{least}{}", grouped(tokens.input.saturating_add(tokens.output))))
        }),
        ("Time", |cost| (cost.tasks > 0).then(|| duration(cost.micros))),
    ];
    if report.totals.is_empty() {
        return Vec::new();
    }
    let costs = report.totals.iter().map(|row| (row.node.as_str(), &row.costs)).chain([("Total", &report.total)]);
    let columns =
        Vec::from_iter(COLUMNS.iter().filter(|(_, cell)| report.total.iter().any(|cost| cell(cost).is_some())));
    let mut rows =
        vec![Vec::from_iter(["Node".into()].into_iter().chain(columns.iter().map(|(title, _)| title.to_string())))];
    rows.extend(costs.map(|(node, costs)| {
        let cells = columns.iter().map(|(_, cell)| match costs.each_ref().map(cell) {
            [ours, theirs] if ours == theirs => ours.unwrap_or_default(),
            both => both.map(|it| it.unwrap_or("–".into())).join(" → "),
        });
        [node.into()].into_iter().chain(cells).collect()
    }));
    rows
}

/// The table of what each node cost.
pub fn totals(page: &mut Page, report: &Report) {
    let rows = costs(report);
    let Some(titles) = rows.first() else { return };
    let widths = Vec::from_iter((0..titles.len()).map(|column| widest(rows.iter().map(|row| &row[column])) + 3));
    for (number, row) in rows.iter().enumerate() {
        let mut edge = 0;
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let style = match column {
                _ if number == 0 => STRONG,
                0 if number + 1 < rows.len() => GRAPH,
                _ if cell.contains('→') && titles[column] != "Time" => WARNING,
                _ => PLAIN,
            };
            // A name that is too long for its column has a line to itself.
            if page.column() > edge {
                page.end();
            }
            page.tab(edge).put(style, cell).put(PLAIN, " ");
            edge += width;
        }
        page.end();
    }
    page.end();
}

/// The notes, and what was and was not compared.
pub fn summary(page: &mut Page, report: &Report) {
    if report.differences.first().is_some_and(|only| only.kind == DifferenceKind::Unrelated) {
        return;
    }
    report.notes.iter().for_each(|note| _ = page.put(FAINT, "Note: ").wrap(PLAIN, note));
    let mut text = format!("Compared {} and {}.", count(report.tasks, "task"), count(report.statements, "statement"));
    let reasons = Vec::from_iter(report.uncompared.iter().map(|(&doubt, places)| {
        let reason = match doubt {
            Doubt::Interval => "uncertain",
            Doubt::Opaque => "not recorded",
            doubt => doubt.as_str(),
        };
        format!("{} {reason}", grouped(places))
    }));
    if !reasons.is_empty() {
        let places = count(report.uncompared.values().sum::<u64>(), "place");
        text += &format!(" At {places} a value could not be compared: {}.", reasons.join(", "));
    }
    if report.differences.is_empty() && !report.is_strict {
        text += " Ids, times and ports were ignored; --strict counts them.";
    }
    if report.has_more {
        text += &format!(" It stopped at {}; --limit finds more.", count(report.differences.len(), "difference"));
    }
    page.wrap(FAINT, &text);
}
