//! The top of the screen: what the trace is, and what looks wrong in it.

use std::path::Path;

use adb_engine::{Finding, Severity};
use adb_text::{BAD, FAINT, GOOD, Line, PLAIN, Page, STRONG, WARNING, findings, overview};
use adb_trace::Status;
use ratatui::layout::Rect;

use super::pane::ACCENT;
use super::{Canvas, Target};
use crate::App;
use crate::panes::{line, signs};
use crate::state::Board;

pub fn title(canvas: &mut Canvas<'_>, App { board, .. }: &App, row: Rect) {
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
        page.put(ACCENT.bold().invert(), " adb ").put(STRONG, format!(" {name}  ")).put(style, overview::status(info));
        page.put(FAINT, format!(" · {}", overview::contents(info)));
    });
    canvas.put(row, &title);
}

/// The same all through a session, so that the panes stay where they are.
pub fn banner_rows(app: &App, screen: Rect) -> u16 {
    let rows = if screen.height >= 32 && screen.width < 160 { 3 } else { 2 };
    u16::from(nature(&app.board).is_some())
        + if app.board.findings().is_empty() || screen.height < 18 { 0 } else { rows }
}

pub fn banner(canvas: &mut Canvas<'_>, app: &App, area: Rect) {
    let (mut lines, width) = (Vec::from_iter(nature(&app.board)), usize::from(area.width));
    let all = app.board.findings();
    let index = all.iter().position(|finding| finding.position == app.session.position());
    let index = index
        .filter(|_| all.get(app.finding).is_none_or(|it| it.position != app.session.position()))
        .unwrap_or(app.finding);
    if let Some(finding) = all.get(index) {
        let room = usize::from(area.height).saturating_sub(lines.len());
        let mut rows = describe(finding, all.len(), app.session.position()).wrapped(width);
        if rows.len() > room {
            rows.truncate(room);
            rows.last_mut()
                .into_iter()
                .for_each(|last| *last = line(|page| _ = page.put(PLAIN, last.text().trim_end()).put(FAINT, " …")));
        }
        rows.extend(line(|page| _ = page.tab(2).put(FAINT, format!("Fix: {}", finding.fix))).wrapped(usize::MAX));
        lines.extend(rows);
        canvas.targets.push((area, Target::Finding(index)));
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
fn nature(Board { info, .. }: &Board) -> Option<Line> {
    let mut page = Page::new(false, None);
    overview::warnings(&mut page, info);
    let warnings = page.into_lines();
    let kind = match (info.end, info.lines) {
        (..=1, _) => Some("This trace is empty: no user code, graph, model or tool ran while it was recorded."),
        (_, false) => Some("This trace is graph-only: it has no lines, so steps go from event to event."),
        _ => None,
    };
    (kind.is_some() || !warnings.is_empty()).then(|| {
        line(|page| {
            if let Some(first) = warnings.first() {
                let more = if warnings.len() > 1 { " Findings lists more. " } else { " " };
                page.put(WARNING, signs::sentence(first.text().trim_start_matches("warning: "))).put(FAINT, more);
            }
            page.put(FAINT, kind.unwrap_or_default());
        })
    })
}
