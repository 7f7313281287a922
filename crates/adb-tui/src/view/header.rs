//! The top of the screen: what the trace is, and what looks wrong in it.

use std::path::Path;

use adb_engine::{Finding, ProgramState, ProgramStatus, Severity, Stop};
use adb_text::{BAD, FAINT, GOOD, Line, PLAIN, Page, STRONG, WARNING, findings, overview};
use adb_trace::Status;
use ratatui::layout::Rect;

use super::pane::ACCENT;
use super::{Canvas, Target};
use crate::App;
use crate::panes::{line, signs};
use crate::state::Board;

pub fn title(canvas: &mut Canvas<'_>, App { board, session, .. }: &App, row: Rect) {
    let info = &board.info;
    let verdict = line(|page| match board.findings.as_ref().map(|all| (all, findings::totals(all))) {
        Ok((all, Some(totals))) => {
            _ = page.put(if all.count(Severity::Problem) > 0 { BAD } else { WARNING }.bold(), totals)
        }
        Ok((all, None)) if all.unchecked.is_empty() => _ = page.put(GOOD, "no findings"),
        _ => _ = page.put(WARNING, "not all checked"),
    });
    let row = canvas.put_right(row, &verdict);
    let name = Path::new(&info.path).file_name().map_or(info.path.as_str().into(), |name| name.to_string_lossy());
    let style = match info.status {
        Status::Finished => PLAIN,
        Status::Failed => BAD,
        Status::Unfinished => WARNING,
    };
    let title = line(|page| {
        page.put(ACCENT.bold().invert(), " adb ");
        match session.program() {
            Some(program) => tense(page, &program, session.position()).put(STRONG, format!("  {name}")),
            None => page.put(STRONG, format!(" {name}")),
        };
        page.put(style, if info.is_growing { String::new() } else { format!("  {}", overview::status(info)) });
        for (index, part) in overview::contents(info).split(", ").enumerate() {
            if page.column() + part.len() + 3 > row.width.into() {
                break;
            }
            page.put(FAINT, if index == 0 { " · " } else { ", " }).put(FAINT, part);
        }
    });
    canvas.put(row, &title);
}

/// Whether the screen shows the program as it is, and what that is doing. It comes first, where nothing cuts it off.
fn tense<'a>(page: &'a mut Page, program: &ProgramStatus, position: u64) -> &'a mut Page {
    let doing = match program.state {
        ProgramState::Running => "running",
        ProgramState::Stopped => "stopped",
        ProgramState::Evaluating => "running an eval",
        ProgramState::Input => "waiting for input",
        ProgramState::Turn => "waiting for a message",
        ProgramState::Ended => "ended",
        ProgramState::Detached => "detached",
    };
    match program.state.is_live() {
        true if position >= program.present => {
            page.put(GOOD.bold().invert(), " PRESENT ").put(GOOD, format!(" {doing}"))
        }
        true => page
            .put(WARNING.bold().invert(), " PAST ")
            .put(WARNING, format!(" {doing} at @{}; > goes there", program.present)),
        false => page.put(WARNING.bold().invert(), " PAST ").put(PLAIN, format!(" {doing}")),
    }
}

/// The same all through a replay, so that the panes stay where they are.
pub fn banner_rows(app: &App, screen: Rect) -> u16 {
    let rows = if screen.height >= 32 && screen.width < 160 { 3 } else { 2 };
    u16::from(nature(&app.board).is_some())
        + if app.board.findings().is_empty() || screen.height < 18 { 0 } else { rows }
}

pub fn banner(canvas: &mut Canvas<'_>, app: &App, area: Rect) {
    let (mut lines, width) = (Vec::from_iter(nature(&app.board)), usize::from(area.width));
    let all = app.board.findings();
    if let Some(finding) = all.get(app.finding) {
        let (room, more) = (usize::from(area.height).saturating_sub(lines.len()), " … e shows all");
        let mut rows = describe(finding, all.len(), app.session.position()).wrapped(width);
        let fix = (rows.len() < room).then(|| line(|page| _ = page.put(FAINT, format!("Fix: {}", finding.fix))));
        rows.extend(fix.into_iter().flat_map(|fix| fix.wrapped(width)));
        let is_cut = rows.len() > room;
        lines.extend(rows.into_iter().take(room));
        if let Some(last) = lines.pop_if(|_| is_cut && room > 0) {
            let kept = last.wrapped(width - more.len()).swap_remove(0);
            lines.push(line(|page| {
                kept.pieces().for_each(|(style, piece)| _ = page.put(style, piece));
                page.put(ACCENT, more.trim_start());
            }));
        }
        canvas.targets.push((area, Target::Finding));
    }
    area.rows().zip(lines).for_each(|(row, line)| canvas.put(row, &line));
}

fn describe(finding: &Finding, of: usize, position: u64) -> Line {
    let (style, sign) = signs::severity(finding.level);
    let number = if of > 1 { format!(" {}/{of}", finding.number) } else { String::new() };
    let place = if finding.position == position { "here".into() } else { format!("at @{}", finding.position) };
    line(|page| {
        page.put(style, format!("{sign}{number} {}", finding.kind)).put(FAINT, format!(" {place}"));
        page.put(WARNING, adb_text::mark(finding.certainty)).put(PLAIN, format!(": {}", finding.message));
    })
}

/// What makes a trace other than a whole run with its lines.
fn nature(Board { info, last_stop, .. }: &Board) -> Option<Line> {
    let mut page = Page::new(false, None);
    overview::warnings(&mut page, info);
    let warnings = page.into_lines();
    let kind = match (info.end, info.lines) {
        (..=1, _) if !info.is_growing => {
            Some("This trace is empty: no user code, graph, model or tool ran while it was recorded.")
        }
        (_, false) => Some("This trace is graph-only: it has no lines, so steps go from event to event."),
        _ => None,
    };
    (kind.is_some() || !warnings.is_empty()).then(|| {
        line(|page| {
            if let Some(Stop { node, location, .. }) = last_stop {
                let line =
                    location.short_file.as_ref().zip(location.line).map(|(file, line)| format!(" at {file}:{line}"));
                let node = node.as_ref().map(|node| format!(" in `{node}`"));
                let place = node.unwrap_or_default() + &line.unwrap_or_default();
                page.put(WARNING, format!("This trace is unfinished: it breaks off{place}. "))
                    .put(ACCENT, "> goes there. ");
                page.put(FAINT, "The program was killed, or is still running. ");
            } else if let Some(first) = warnings.first() {
                let more = if warnings.len() > 1 { " Findings lists more. " } else { " " };
                page.put(WARNING, signs::sentence(first.text().trim_start_matches("warning: "))).put(FAINT, more);
            }
            page.put(FAINT, kind.unwrap_or_default());
        })
    })
}
