//! `find`, `find-next` and `reverse-find`.

use adb_expr::{Doubt, Expr};

use crate::search::{Pattern, Search};
use crate::timeline::Direction;
use crate::{Error, Found, Reason, Reply, Result, Session};

/// How many appearances `find` lists.
const LISTED: usize = 12;

const NEXT: &str = "find-next";
const PREVIOUS: &str = "reverse-find";

pub fn first(session: &mut Session, text: &str) -> Result<Reply> {
    find(session, text, None)
}

pub fn next(session: &mut Session, text: &str) -> Result<Reply> {
    find(session, text, Some(Direction::Forward))
}

pub fn previous(session: &mut Session, text: &str) -> Result<Reply> {
    find(session, text, Some(Direction::Backward))
}

fn find(session: &mut Session, text: &str, direction: Option<Direction>) -> Result<Reply> {
    let text = if text.is_empty() && direction.is_some() { &session.sought } else { text }.to_owned();
    let (string, here) = (unquoted(session, &text), session.cursor.position);
    let (as_number, as_text) = (Pattern::number(&text)?, Pattern::text(string.as_ref().unwrap_or(&text))?);
    let search = match as_number.as_ref().map(|number| Search::run(&session.timeline, number)).transpose()? {
        Some(search) if search.positions().len() > 0 => search,
        _ => Search::run(&session.timeline, &as_text)?,
    };
    let (total, unsearched) = (search.positions().len(), search.unsearched());
    let mut positions = direction.unwrap_or(Direction::Forward).walk(search.positions().enumerate());
    let target = positions.find(|&(_, position)| direction.is_none_or(|direction| direction.is_past(position, here)));
    let (index, position) = target.ok_or_else(|| not_found(&text, total, unsearched))?;
    drop(positions);

    let listed = index..index + if direction.is_some() { 1 } else { LISTED };
    let appearances =
        listed.filter_map(|index| search.appearance(session, index).transpose()).collect::<Result<_>>()?;
    let stop = session.go_to(position, Reason::Found)?;
    let command = if direction == Some(Direction::Backward) { PREVIOUS } else { NEXT };
    (session.repetition, session.sought) = (Some(command.into()), text);
    Ok(Reply::Found(Found { stop, total, appearances, unsearched }.into()))
}

/// What a Python string stands for. Anything else is taken as it was typed, quotes and all.
fn unquoted(session: &Session, text: &str) -> Option<String> {
    let heap = session.heap();
    let is_quoted = ['"', '\''].iter().any(|&quote| text.starts_with(quote) && text.ends_with(quote));
    let string = || heap.as_text(&Expr::parse(text).ok()?.evaluate(&heap, &session.view()).ok()?).ok()?;
    is_quoted.then(string).flatten()
}

fn not_found(text: &str, total: usize, unsearched: Option<Doubt>) -> Error {
    if total > 0 {
        return Error::NotFound(format!("`{text}` appears no further; `find {text}` goes to the first"));
    }
    let case = if text.contains(char::is_uppercase) { ", or small letters, which match either case" } else { "" };
    let gaps = match unsearched {
        Some(Doubt::Redacted) => "; secrets were redacted or texts dropped, and cannot be found",
        Some(_) => "; some long texts were recorded only in part",
        None => "",
    };
    Error::NotFound(format!("`{text}` is in no recorded text or number; try a part of it{case}{gaps}"))
}
