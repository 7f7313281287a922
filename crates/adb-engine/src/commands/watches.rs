//! `watch` and `unwatch`.

use crate::breakpoints::request::Typed;
use crate::{Reply, Result, Session};

pub fn watch(session: &mut Session, text: &str) -> Result<Reply> {
    if text.is_empty() && session.watches.are_on_request {
        session.watches.all = session.watches_at(session.view())?;
    }
    match text {
        "" => Ok(Reply::Watches { watches: session.watches.rows() }),
        text => Ok(Reply::Watch(session.add_watch(Typed::expression(text)?)?.into())),
    }
}

pub fn unwatch(session: &mut Session, text: &str) -> Result<Reply> {
    let watches = &mut session.watches;
    let unwatched = match text {
        "" | "all" => watches.all.iter().map(|watch| watch.row.id).collect(),
        text => match watches.all.iter().find(|watch| watch.row.reading.expression == text) {
            Some(watch) if watches.known(text).is_err() => vec![watch.row.id],
            _ => text.replace(',', " ").split_whitespace().map(|id| watches.known(id)).collect::<Result<Vec<_>>>()?,
        },
    };
    watches.all.retain(|watch| !unwatched.contains(&watch.row.id));
    Ok(Reply::Unwatched { unwatched })
}
