//! Drawing two runs side by side: the differences above, and under them each run's place, source and variables.

use adb_engine::Session;
use adb_engine::browse::Situation;
use adb_engine::diff::PairedVariable;
use adb_text::diff::SIDES;
use adb_text::units::{count, grouped};
use adb_text::{BAD, FAINT, GRAPH, Line, NAME, PLAIN, Page, STRONG, WARNING};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};

use super::{Overlay, SideBySide, Target};
use crate::panes::{highlight, line, signs};
use crate::view::{Canvas, in_words};

const HINTS: [(&str, &str); 6] = [
    ("d D", "difference"),
    ("n s r", "step"),
    ("Tab", "other run"),
    ("Enter", "in full"),
    ("?", "help"),
    ("q", "quit"),
];

const KEYS: [(&str, &str); 11] = [
    ("d / D", "The next / the previous difference"),
    ("n / N", "Next line, forward / backward"),
    ("s / S", "Step into a call"),
    ("r / R", "Return from this call"),
    (". / ,", "Next node"),
    ("> / <", "The end / the start"),
    ("Tab", "Let the other run lead. The one that follows waits where it has no such place."),
    ("Enter", "The difference in full"),
    ("↑ ↓ PgUp PgDn", "Scroll the variables, or this text"),
    ("Click", "Go to a difference, or let a run lead"),
    ("q", "Quit"),
];

pub fn draw(screen: &mut SideBySide, buffer: &mut Buffer) {
    let area = buffer.area;
    let mut canvas = Canvas { buffer, theme: screen.theme, targets: Vec::new() };
    screen.targets.clear();
    if area.width < 40 || area.height < 14 {
        return area
            .rows()
            .take(1)
            .for_each(|row| canvas.put(row, &line(|page| _ = page.put(FAINT, "Too small. q quits."))));
    }
    let [body, last_row] = Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]).areas(area);
    footer(&mut canvas, screen, last_row);
    if screen.overlay.is_some() {
        return overlay(&mut canvas, screen, body);
    }
    let listed = screen.comparison.report().differences.len().min(usize::from(area.height / 8).max(2));
    let detail = detail(screen, area.width);
    let heights = [1 + listed as u16, (detail.len() as u16).min(area.height / 5)];
    let [list, details, runs] =
        Layout::vertical([Constraint::Length(heights[0]), Constraint::Length(heights[1]), Constraint::Fill(1)])
            .areas(body);
    differences(&mut canvas, screen, list);
    details.rows().zip(&detail).for_each(|(row, line)| canvas.put(row, line));

    let [left, rule, right] =
        Layout::horizontal([Constraint::Fill(1), Constraint::Length(1), Constraint::Fill(1)]).areas(runs);
    canvas.fill(rule, "│", FAINT);
    let Some((standpoint, variables)) = &screen.here else { return };
    let room = (variables.len() as u16 + 1).clamp(3, runs.height * 2 / 5);
    screen.scrolled = screen.scrolled.min(variables.len().saturating_sub(usize::from(room) - 1));
    for (side, column) in [left, right].into_iter().enumerate() {
        let parts = [Constraint::Length(1), Constraint::Length(1), Constraint::Fill(1), Constraint::Length(room)];
        let ([title, status, code, values], session) =
            (Layout::vertical(parts).areas(column), &screen.comparison.sessions()[side]);
        let (letter, style) = SIDES[side];
        let role = match (side == screen.leader, standpoint.is_paired) {
            (true, true) => (FAINT, " leads "),
            (true, false) => (WARNING, " leads, unpaired "),
            (false, true) => (FAINT, ""),
            (false, false) => (WARNING, " waits "),
        };
        canvas.fill(title, if side == screen.leader { "━" } else { "─" }, style);
        let title = canvas.put_right(title, &line(|page| _ = page.put(role.0, role.1)));
        canvas.put(title, &line(|page| _ = page.put(style.bold(), format!(" {letter} {} ", session.info().path))));
        canvas.put(status, &place(&standpoint.situations[side]));
        source(&mut canvas, session, code);
        values_of(&mut canvas, variables, screen.scrolled, side, values);
        screen.targets.push((column, Target::Side(side)));
    }
}

fn footer(canvas: &mut Canvas<'_>, screen: &SideBySide, row: Rect) {
    canvas.put(
        row,
        &line(|page| match &screen.notice {
            Some(notice) => _ = page.put(BAD, format!(" {}", signs::sentence(notice))),
            None if screen.overlay.is_some() => _ = page.put(STRONG, " Esc").put(FAINT, " close"),
            None => HINTS
                .iter()
                .for_each(|(keys, word)| _ = page.put(STRONG, format!(" {keys}")).put(FAINT, format!(" {word} "))),
        }),
    );
}

fn differences(canvas: &mut Canvas<'_>, screen: &mut SideBySide, area: Rect) {
    let (report, mut rows) = (screen.comparison.report(), area.rows());
    let Some(title) = rows.next() else { return };
    canvas.put(
        title,
        &line(|page| match report.differences.len() {
            0 => _ = page.put(STRONG, format!(" {}", adb_text::diff::verdict_if_alike(report))),
            all => {
                let (more, role) = (
                    if report.has_more { "+" } else { "" },
                    if screen.selected == 0 { "  where the runs first part" } else { "" },
                );
                page.put(STRONG, format!(" Difference {} of {}{more}", grouped(screen.selected + 1), grouped(all)))
                    .put(FAINT, role);
            }
        }),
    );
    let shown = usize::from(area.height) - 1;
    let first = screen.selected.saturating_sub(shown / 2).min(report.differences.len().saturating_sub(shown));
    for ((index, difference), row) in report.differences.iter().enumerate().skip(first).zip(rows) {
        canvas.put(
            row,
            &line(|page| {
                page.put(STRONG, format!(" {} ", if index == screen.selected { signs::HERE } else { " " }));
                adb_text::diff::in_brief(page, difference, 0);
            }),
        );
        screen.targets.push((row, Target::Difference(index)));
    }
}

/// The values of the selected difference.
fn detail(screen: &SideBySide, width: u16) -> Vec<Line> {
    let mut page = Page::new(true, Some(width.into()));
    screen
        .comparison
        .report()
        .differences
        .get(screen.selected)
        .into_iter()
        .for_each(|it| adb_text::diff::values(&mut page, it));
    page.into_lines()
}

fn overlay(canvas: &mut Canvas<'_>, screen: &mut SideBySide, area: Rect) {
    let Some((overlay, scrolled)) = &mut screen.overlay else { return };
    let (mut page, report) = (Page::new(true, Some(area.width.into())), screen.comparison.report());
    match overlay {
        Overlay::Help => {
            KEYS.iter().for_each(|(keys, help)| _ = page.put(STRONG, format!(" {keys}")).tab(16).wrap(PLAIN, help))
        }
        Overlay::Difference => {
            report
                .differences
                .get(screen.selected)
                .into_iter()
                .for_each(|it| adb_text::diff::difference(&mut page, it));
            adb_text::diff::totals(page.end(), report);
            adb_text::diff::summary(&mut page, report);
        }
    }
    let lines = page.into_lines();
    *scrolled = (*scrolled).min(lines.len().saturating_sub(area.height.into()));
    area.rows().zip(&lines[*scrolled..]).for_each(|(row, line)| canvas.put(row, line));
}

fn place(Situation { stop, step, .. }: &Situation) -> Line {
    line(|page| {
        page.put(FAINT, format!(" @{}", stop.position));
        stop.node.iter().for_each(|node| _ = page.put(GRAPH, format!("  {node}")));
        step.iter().for_each(|step| _ = page.put(FAINT, format!("  step {step}")));
        match (stop.kind, &stop.location.short_file) {
            (Some("line"), Some(file)) => _ = page.put(NAME, format!("  {file}")),
            (Some(kind), _) => {
                _ = page.put(
                    PLAIN,
                    format!(
                        "  {} {}",
                        in_words(kind),
                        stop.name.as_ref().filter(|&name| Some(name) != stop.node.as_ref()).map_or("", String::as_str)
                    ),
                )
            }
            (None, _) => _ = page.put(FAINT, if stop.position == 0 { "  the start" } else { "  the end" }),
        }
    })
}

fn source(canvas: &mut Canvas<'_>, session: &Session, area: Rect) {
    let code = match session.source() {
        Ok(Some(code)) => code,
        other => {
            let absence = other.err().map_or("There is no user code here.".into(), |error| error.to_string());
            return area
                .rows()
                .take(1)
                .for_each(|row| canvas.put(row, &line(|page| _ = page.put(FAINT, format!(" {absence}")))));
        }
    };
    let (last, height) = (code.file.count() as u32, u32::from(area.height));
    let first = code.line.saturating_sub(height / 2).min((last + 1).saturating_sub(height)).max(1);
    for (number, row) in (first..=last).zip(area.rows()) {
        canvas.put(
            row,
            &line(|page| {
                let sign = [" ", if code.is_current { signs::HERE } else { "▻" }][usize::from(number == code.line)];
                page.put(STRONG, sign).put(FAINT, format!("{number:>0$} ", last.to_string().len()));
                highlight(page, &code, number);
            }),
        );
        if code.is_current && number == code.line {
            canvas.band(row, canvas.theme.current());
        }
    }
}

fn values_of(canvas: &mut Canvas<'_>, variables: &[PairedVariable], scrolled: usize, side: usize, area: Rect) {
    let mut rows = area.rows();
    let Some(title) = rows.next() else { return };
    let differing = variables.iter().filter(|it| it.differs).count();
    canvas.fill(title, "─", FAINT);
    canvas.put(
        title,
        &line(|page| {
            page.put(FAINT, format!(" {} ", count(variables.len(), "variable")))
                .put(WARNING, if differing > 0 { format!("≠ {differing} ") } else { String::new() });
        }),
    );
    for (variable, row) in variables.iter().skip(scrolled).zip(rows) {
        canvas.put(
            row,
            &line(|page| {
                page.put(WARNING, if variable.differs { "≠" } else { " " }).put(NAME, &variable.name);
                match &variable.values[side] {
                    None => page.put(FAINT, " has no value"),
                    Some(value) if !value.certainty.certain => page.put(WARNING, format!(" ≈ {}", value.repr)),
                    Some(value) => {
                        page.put(FAINT, " = ").put(if variable.differs { SIDES[side].1 } else { PLAIN }, &value.repr)
                    }
                };
            }),
        );
    }
}
