//! `state` and `store`.

use std::collections::HashMap;

use adb_expr::{Datum, Heap};
use adb_trace::{Event, Position};

use crate::changes::{same, state_keys};
use crate::scope::{Binding, step_of};
use crate::{Change, Error, Reply, Result, Session, State, StateKey, StoreContents, StoreItem, ViewSubject};

type Keys = HashMap<String, Binding>;

pub fn state(session: &mut Session, text: &str) -> Result<Reply> {
    if !["", "diff"].contains(&text) {
        return Err(Error::usage("for one key, use `print $state['KEY']`"));
    }
    let latest = session.view().checkpoint()?;
    let previous = session.timeline.checkpoint_before(latest.span, latest.position)?;
    let by_name = |event: &Event| -> Result<Keys> {
        Ok(keys(session, event, 0)?.into_iter().map(|key| (key.name.clone(), key)).collect())
    };
    let (committed, mut before) = (by_name(&latest)?, previous.as_ref().map(by_name).transpose()?);

    let mut state = Vec::new();
    for now in keys(session, &latest, session.cursor.position)? {
        let before = before.as_mut().and_then(|before| before.remove(&now.name));
        state.push(compare(session, before.as_ref(), committed.get(&now.name), &now)?);
    }
    let mut removed = Vec::from_iter(before.unwrap_or_default().into_values());
    removed.sort_by(|a, b| a.name.cmp(&b.name));
    for key in removed {
        let last = compare(session, None, None, &key)?;
        state.push(StateKey { change: Some(Change::Removed), ..last });
    }
    state.retain(|key| text.is_empty() || key.change.is_some() || key.mutated || !key.value.certainty.certain);
    Ok(Reply::State(State {
        graph: session.timeline.trace.span(latest.span)?.name.clone(),
        step: step_of(&latest),
        checkpoint: latest.position,
        state,
        view: if text.is_empty() { session.custom_view(ViewSubject::State)? } else { None },
    }))
}

pub fn store(session: &mut Session, _: &str) -> Result<Reply> {
    let mut stores = Vec::new();
    for (number, store) in session.view().stores()? {
        let items = store.items.into_values().map(|item| {
            let value = session.show(&item.value, item.doubt)?;
            Ok(StoreItem { namespace: item.namespace, key: item.key, position: item.position, value })
        });
        let items = items.collect::<Result<_>>()?;
        stores.push(StoreContents { store: number, complete: store.complete, items });
    }
    Ok(Reply::Stores { stores, view: session.custom_view(ViewSubject::Store)? })
}

/// The keys of a checkpoint's state as they are at a position, or at the checkpoint if that is later.
pub fn keys(session: &Session, checkpoint: &Event, position: Position) -> Result<Vec<Binding>> {
    state_keys(&session.heap(), checkpoint, position)
}

fn compare(
    session: &Session,
    before: Option<&Binding>,
    committed: Option<&Binding>,
    now: &Binding,
) -> Result<StateKey> {
    let heap = session.heap();
    let differs = |old: Option<&Binding>| match old {
        Some(old) => same(&heap, &old.value, &now.value).map(|same| !same),
        None => Ok(false),
    };
    let (changed, mutated) = (differs(before)?, differs(committed)?);
    // A comparison reads further than a shortened value shows.
    let doubt = now.doubt.or(heap.doubt());
    let old = before.filter(|_| changed);
    let appended = old.map(|old| appended(&heap, &old.value, &now.value)).transpose()?.flatten();
    let show_all = |items: Vec<Datum>| items.iter().map(|item| session.show(item, doubt)).collect();
    Ok(StateKey {
        key: now.name.clone(),
        value: session.show(&now.value, doubt)?,
        change: before.map_or(Some(Change::Added), |_| changed.then_some(Change::Changed)),
        before: old.map(|old| session.show(&old.value, old.doubt)).transpose()?,
        appended: appended.map(show_all).transpose()?,
        mutated,
    })
}

/// The items that were added to a list, if nothing else happened to it.
pub fn appended(heap: &Heap<'_>, old: &Datum, new: &Datum) -> Result<Option<Vec<Datum>>> {
    if !(heap.is_instance(old, "list")? && heap.is_instance(new, "list")?) {
        return Ok(None);
    }
    let (Some(old), Some(mut new)) = (heap.items(old)?, heap.items(new)?) else { return Ok(None) };
    for (old, new) in old.iter().zip(&new) {
        if !same(heap, old, new)? {
            return Ok(None);
        }
    }
    Ok((new.len() > old.len()).then(|| new.split_off(old.len())))
}
