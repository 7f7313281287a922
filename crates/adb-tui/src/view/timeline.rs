//! The timeline: an axis with findings, hits and bookmarks, over lanes of tasks and calls.
//!
//! It goes by positions. Lines have no times, and a model's ten seconds would leave no room for the rest.

use adb_engine::browse::WorkKind;
use adb_text::{BAD, FAINT, GRAPH, NAME, PLAIN, WARNING};
use adb_trace::{Outcome, Position};
use ratatui::layout::Rect;

use super::layout::{columns, left, top};
use super::pane::ACCENT;
use super::{Canvas, Target};
use crate::App;
use crate::panes::{line, signs};
use crate::state::{Bar, Lanes};

/// The columns for the labels at the left.
pub const LABELS: u16 = 6;

/// How many rows it takes on a screen of some height.
pub fn rows(app: &mut App, height: u16) -> u16 {
    if app.lanes.0 != height {
        app.lanes = (height, Lanes::for_screen(&app.session.outline(), height).into());
    }
    1 + app.lanes.1.iter().map(|lanes| lanes.rows.len() as u16).sum::<u16>()
}

pub fn draw(canvas: &mut Canvas<'_>, app: &mut App, area: Rect) {
    let (labels, track) = left(area, LABELS);
    app.ruler.resize(track.width);
    canvas.targets.push((area, Target::Timeline));
    axis(canvas, app, top(area, 1).0);
    let mut rows = track.rows().skip(1);
    for lanes in &app.lanes.1 {
        for (index, (layers, row)) in lanes.rows.iter().zip(&mut rows).enumerate() {
            let label = line(|page| _ = page.put(FAINT, if index == 0 { lanes.label } else { "" }));
            canvas.put(Rect { y: row.y, height: 1, ..labels }, &label);
            layers.iter().for_each(|bars| lane(canvas, app, row, bars));
        }
    }
    if let Some(column) = app.ruler.column_of(app.session.position()) {
        canvas.band(columns(track, column..column + 1), canvas.theme.current());
    }
}

fn lane(canvas: &mut Canvas<'_>, App { session, ruler, .. }: &App, row: Rect, bars: &[Bar]) {
    let (outline, position, shown, mut drawn) = (session.outline(), session.position(), ruler.shown(), 0);
    let bars = &bars[bars.partition_point(|bar| bar.extent.end <= shown.start)..];
    for bar in bars.iter().take_while(|bar| bar.extent.start < shown.end) {
        let (work, covered) = (&outline.all[bar.work], ruler.columns_of(bar.extent.clone()));
        let trouble = bar.trouble.filter(|&(end, _)| end <= position).map(|(_, outcome)| outcome);
        // Of many that share a column the first is drawn, unless a later one has gone wrong.
        if covered.end <= std::mem::replace(&mut drawn, covered.end) && trouble.is_none() {
            continue;
        }
        let (style, sign) = match (trouble, work.kind) {
            _ if position < work.start => (FAINT, "▏"),
            (Some(Outcome::Failed), _) => (BAD, "✗"),
            (Some(_), _) => (WARNING, "‖"),
            (_, WorkKind::Task) => (ACCENT, "▏"),
            (_, WorkKind::Model) => (GRAPH, "▏"),
            _ => (NAME, "▏"),
        };
        let name = match bar.count {
            1 => work.name.clone(),
            count if bar.are_alike => format!("{count}× {}", work.name),
            count => format!("{count}× {}, …", work.name),
        };
        let (area, style) = (columns(row, covered), style.invert());
        canvas.fill(area, " ", style);
        canvas.put(area, &line(|page| _ = page.put(style, sign).put(style, if area.width > 3 { &name } else { "" })));
    }
}

fn axis(canvas: &mut Canvas<'_>, App { ruler, session, board, .. }: &App, row: Rect) {
    let ((label, track), position) = (left(row, LABELS), session.position());
    let ranges = Vec::from_iter((0..track.width.into()).map(|column| ruler.positions_in(column)));
    for (x, (range, is_hit)) in (track.x..).zip(ranges.iter().zip(session.hits_within(&ranges))) {
        let (style, sign) = match range.start <= position {
            _ if is_hit => (BAD, signs::BREAKPOINT),
            _ if ruler.column_of(position) == Some(usize::from(x - track.x)) => (PLAIN, "▼"),
            true => (ACCENT, "━"),
            false => (FAINT, "─"),
        };
        canvas.sign(x, row.y, sign, style);
    }
    if ruler.magnification() > 1 {
        let [first, last] =
            [ruler.shown().start, ruler.shown().end - 1].map(|it| line(|page| _ = page.put(FAINT, format!("@{it}"))));
        canvas.put(track, &first);
        canvas.put_right(track, &last);
    }
    let bookmarks = board.bookmarks.keys().map(|&position| (position, (NAME, signs::BOOKMARK)));
    let findings = board.findings().iter().rev().map(|finding| (finding.position, signs::severity(finding.level)));
    for (position, (style, sign)) in bookmarks.chain(findings) {
        if let Some(column) = ruler.column_of(position) {
            canvas.sign(track.x + column as u16, row.y, sign, style);
        }
    }
    let zoom = match ruler.magnification() {
        1 => "run".into(),
        times @ ..10_000 => format!("×{times}"),
        times => format!("×{}k", times / 1000),
    };
    canvas.put(label, &line(|page| _ = page.put(FAINT, zoom)));
}

/// Where a click in a column goes: to a finding or a bookmark there, and otherwise to what lies under it.
pub fn position_at(app: &App, column: usize) -> Position {
    let findings = app.board.findings().iter().map(|finding| finding.position);
    let mut marked = findings.chain(app.board.bookmarks.keys().copied());
    let marked = marked.find(|&position| app.ruler.column_of(position) == Some(column));
    marked.unwrap_or_else(|| app.ruler.position_at(column))
}
