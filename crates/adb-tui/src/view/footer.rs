//! The bottom of the screen: the status line, and under it hints, a notice or what is being typed.

use std::time::Duration;

use adb_engine::browse::Situation;
use adb_engine::{ProgramState, Reason, Result};
use adb_text::units::duration;
use adb_text::{FAINT, Line, PLAIN, STRONG, WARNING};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::layout::left;
use super::pane::ACCENT;
use super::{Canvas, Target, Theme};
use crate::App;
use crate::keys::{Action, label};
use crate::panes::{Own, line, signs};
use crate::state::Sense::{Backward, Forward};
use crate::state::{Entry, Purpose, Tab};

pub fn status(canvas: &mut Canvas<'_>, app: &App, row: Rect) {
    let (position, end) = (app.session.position(), app.board.info.end);
    let percent = (u128::from(position) * 100).checked_div(end.into()).unwrap_or(0);
    let (place, totals) = situation(app).unwrap_or_else(|error| (error.to_string(), String::new()));
    let rest = canvas.put_right(row, &line(|page| _ = page.put(PLAIN, totals)));
    let text = line(|page| {
        page.put(STRONG, format!(" @{position}")).put(PLAIN, format!("/{end} {percent}% │ "));
        app.board
            .bookmarks
            .get(&position)
            .iter()
            .for_each(|note| _ = page.put(STRONG, format!("{} {note} │ ", signs::BOOKMARK)));
        page.put(PLAIN, place);
    });
    canvas.put(rest, &text);
    canvas.band(row, canvas.theme.bar());
}

/// Where the cursor is, and the tokens and the time so far.
fn situation(App { session, .. }: &App) -> Result<(String, String)> {
    let Situation { stop, step, micros } = session.situation(session.position())?;
    let what = match (stop.reason, stop.kind) {
        (Reason::Start, _) => Some("the start".into()),
        (Reason::End, _) => Some("the end".into()),
        (_, None | Some("line")) => None,
        (_, Some("pause")) if stop.name.as_deref() == Some("turn") => Some("waits for a message".into()),
        (_, Some("pause")) if stop.name.as_deref() == Some("input") => Some("waits for input".into()),
        (_, Some(kind)) => {
            let name = stop.name.filter(|name| Some(name) != stop.node.as_ref());
            Some(format!("{} {}", in_words(kind), name.unwrap_or_default()).trim_end().into())
        }
    };
    let line = stop.location.short_file.zip(stop.location.line).map(|(file, line)| format!("{file}:{line}"));
    let parts = [stop.node, step.map(|step| format!("step {step}")), what, line];
    let tokens = signs::tokens(session.tokens_so_far(0..usize::MAX)?).map(|tokens| format!("{tokens} tokens · "));
    // Lines have no times, so none is known before the first event.
    let totals =
        format!("{}{} ", tokens.unwrap_or_default(), if micros > 0 { duration(micros) } else { String::new() });
    Ok((Vec::from_iter(parts.into_iter().flatten()).join(" · "), totals))
}

/// A kind of step or event.
pub fn in_words(kind: &str) -> String {
    match kind {
        "node_start" => "starts",
        "node_return" => "has returned",
        "node_end" => "ends",
        "llm_start" => "calls the model",
        "llm_token" => "a token from",
        "llm_end" => "a reply from",
        "llm_error" | "tool_error" => "an error from",
        "tool_start" => "calls the tool",
        "tool_end" => "a result from",
        "task" => "schedules",
        "task_result" => "has the result of",
        "writes" => "takes the writes of",
        "checkpoint" => "new state of",
        "chain_start" | "run_start" => "enters",
        "chain_end" | "run_end" => "leaves",
        "pause" => "paused",
        "call" | "return" | "raise" | "yield" | "resume" | "unwind" => return format!("{kind}s"),
        kind => return kind.replace('_', " "),
    }
    .into()
}

/// Returns where the cursor goes if something is being typed.
pub fn last_row(canvas: &mut Canvas<'_>, app: &mut App, row: Rect) -> Option<Position> {
    if let Some(entry) = &app.entry {
        app.notice.iter().for_each(|notice| self::notice(canvas, notice, Rect { y: row.y - 1, ..row }));
        return Some(typed(canvas, entry, row));
    }
    let Some(notice) = &app.notice else {
        let last = if app.pager.is_some() {
            vec![(Action::Cancel, "close")]
        } else {
            vec![(Action::Help, "help"), (Action::Quit, "quit")]
        };
        let width = last.iter().map(|&(action, word)| label(action).len() + word.len() + 3).sum::<usize>();
        let (rest, end) = left(row, row.width.saturating_sub(width as u16));
        hints(canvas, end, &last);
        hints(canvas, rest, &useful(app));
        return None;
    };
    self::notice(canvas, notice, row);
    None
}

/// A long one covers the rows above, until the next key.
fn notice(canvas: &mut Canvas<'_>, notice: &Line, row: Rect) {
    let lines = notice.clone().wrapped(row.width.into());
    let height = (lines.len() as u16).min(4);
    let area = Rect { y: row.bottom() - height, height, ..row };
    canvas.fill(area, " ", PLAIN);
    area.rows().zip(lines).for_each(|(row, line)| canvas.put(row, &line));
}

/// The keys to name, the most useful first.
fn useful(app: &mut App) -> Vec<(Action, &'static str)> {
    if app.pager.is_some() {
        return vec![
            (Action::Page(Forward), "page"),
            (Action::Find, "search"),
            (Action::FindAgain(Forward), "next match"),
            (Action::Copy, "copy"),
        ];
    }
    let (pane, context) = app.pane(app.focus());
    let (subject, folds) =
        (pane.chosen(context).unwrap_or_default(), pane.selection(context).is_some_and(|it| it.is_open.is_some()));
    let (is_value, goes) = (
        subject.expression.is_some() && subject.place.is_none(),
        subject.position.is_some() || subject.level.is_some(),
    );
    let is_breakpoint = matches!(subject.own, Some(Own::Breakpoint { .. }));
    let state = app.session.program().map(|program| program.state);
    let all = [
        (matches!(state, Some(ProgramState::Running | ProgramState::Evaluating)), Action::Jump("pause"), "pause"),
        (matches!(state, Some(ProgramState::Turn | ProgramState::Input)), Action::Speak, "type"),
        (state == Some(ProgramState::Stopped), Action::Jump("continue"), "continue"),
        (state == Some(ProgramState::Ended), Action::Jump("restart"), "restart"),
        (true, Action::Step("next"), "next"),
        (true, Action::Step("reverse-next"), "back"),
        (goes, Action::Enter, "go"),
        (app.tabs.focus == Tab::Console && !app.tabs.is_maximised, Action::Cancel, "leave"),
        (folds && !goes, Action::Enter, "unfold"),
        (is_value, Action::Last, "last change"),
        (is_value, Action::Why, "why"),
        (is_breakpoint, Action::Toggle, "on/off"),
        (subject.own.is_some(), Action::Remove, "delete"),
        (!is_value, Action::Step("step"), "step"),
        (true, Action::Group(Forward), "pane"),
        (true, Action::Tab(Forward), "tab"),
        (subject.place.is_some() && !is_breakpoint, Action::Break, "break"),
        (!app.board.findings().is_empty(), Action::Finding(Forward), "finding"),
        (state != Some(ProgramState::Stopped), Action::Jump("continue"), "continue"),
        (state == Some(ProgramState::Stopped), Action::Command("eval "), "eval"),
        (true, Action::Find, "search"),
        (true, Action::Command(""), "command"),
        (app.board.info.tasks > 0, Action::Jump("next-node"), "next node"),
        (subject.place.is_some(), Action::RunTo(Forward), "run to"),
        (subject.place.is_none() || goes, Action::View, "view"),
        (is_value, Action::Watch, "watch"),
        (true, Action::Maximise, if app.tabs.is_maximised { "restore" } else { "maximise" }),
        (true, Action::Retrace(Backward), "undo jump"),
    ];
    all.into_iter().filter(|(is_useful, ..)| *is_useful).map(|(_, action, word)| (action, word)).collect()
}

fn hints(canvas: &mut Canvas<'_>, mut row: Rect, hints: &[(Action, &str)]) {
    for &(action, word) in hints {
        let hint =
            line(|page| _ = page.put(ACCENT.bold(), format!(" {}", label(action))).put(FAINT, format!(" {word} ")));
        if hint.width() > row.width.into() {
            return;
        }
        let area;
        (area, row) = left(row, hint.width() as u16);
        canvas.put(area, &hint);
        canvas.targets.push((area, Target::Action(action)));
    }
}

fn typed(canvas: &mut Canvas<'_>, entry: &Entry, row: Rect) -> Position {
    let (prompt, hint) = match entry.purpose {
        Purpose::Command => (": ".into(), "Tab completes, and `help` lists the commands"),
        Purpose::Find => ("Search the run: ".into(), "a text or a number; Ctrl+F searches a pane"),
        Purpose::FindInPane => ("Search here: ".into(), "* and # go on"),
        Purpose::Note(position) => (format!("Note at @{position}: "), "Enter saves the bookmark"),
        Purpose::Say => ("You: ".into(), "a message, JSON or /command; Esc gives the keys back"),
        Purpose::Input => {
            ("Input: ".into(), "a line for the program; Ctrl+D closes its input, and Esc gives the keys back")
        }
    };
    let (label, field) = left(row, prompt.len() as u16);
    canvas.put(label, &line(|page| _ = page.put(ACCENT.bold(), prompt)));
    let (text, scroll) = (entry.input.value(), entry.input.visual_scroll(field.width.saturating_sub(2).into()));
    let shown = line(|page| _ = page.put(PLAIN, text).put(FAINT, if text.is_empty() { hint } else { "" }));
    canvas.put_scrolled(field, &shown, 0, scroll);
    if let Some((found, chosen)) = &entry.choices {
        let (above, first) = (Rect { y: row.y - 1, ..row }, chosen.unwrap_or(0).saturating_sub(2));
        let choices = found.candidates.iter().enumerate().skip(first).take(row.width.into());
        canvas.fill(above, " ", PLAIN);
        canvas.put(
            above,
            &line(|page| {
                choices.for_each(|(index, it)| {
                    _ = page.put(if Some(index) == *chosen { ACCENT.invert() } else { PLAIN }, format!(" {it} "))
                });
            }),
        );
    }
    Position::new(field.x + entry.input.visual_cursor().saturating_sub(scroll) as u16, row.y)
}

/// Says in the last row that adb is at work. `reached` is 0 unless a search has told how far it is.
pub fn progress(buffer: &mut Buffer, theme: Theme, doing: &str, elapsed: Duration, reached: u64, end: u64) {
    const BAR: u128 = 20;
    let Some(row) = buffer.area.rows().next_back() else { return };
    let mut canvas = Canvas { buffer, theme, targets: Vec::new() };
    let spinner = ["◐", "◓", "◑", "◒"][(elapsed.as_millis() / 100 % 4) as usize];
    let text = line(|page| {
        page.put(WARNING.bold(), format!(" {spinner} {doing} ")).put(PLAIN, format!("{:.1} s ", elapsed.as_secs_f64()));
        if let Some(done) = (u128::from(reached.min(end)) * BAR).checked_div(end.into()).filter(|_| reached > 0) {
            page.put(ACCENT, "━".repeat(done as usize)).put(FAINT, "─".repeat((BAR - done) as usize));
            page.put(PLAIN, format!(" at @{reached} "));
        }
        page.put(ACCENT.bold(), " Esc").put(FAINT, " cancels");
    });
    canvas.fill(row, " ", PLAIN);
    canvas.put(row, &text);
}
