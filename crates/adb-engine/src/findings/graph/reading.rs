//! What a router or a node read of the state, going by the keys that its lines name.

use adb_expr::Datum;
use adb_trace::{Position, SpanId};

use super::case::Case;
use super::writes::{entry, key_name};
use crate::Result;
use crate::changes::ROOT;
use crate::findings::words::{listed, quoted};
use crate::routes::{Departure, Turn, Way};

/// How a router's call names the last message of a conversation.
const LAST: &str = "[-1]";

/// What LangGraph calls a lambda.
const UNNAMED: &str = "RunnableCallable";

pub struct Reading {
    /// None for a lambda.
    name: Option<String>,
    /// Where it returned.
    pub position: Position,
    /// Whether `keys` are those that its lines name, and not just all that it was given.
    pub is_narrowed: bool,
    pub keys: Vec<Key>,
    /// The keys that it looked for and that had no value.
    missing: Vec<String>,
}

pub struct Key {
    pub name: String,
    pub value: Datum,
    pub is_conversation: bool,
}

/// The call of a router, or the task itself, that chose where a turn went.
pub fn chooser(turn: &Turn, departure: &Departure) -> Option<SpanId> {
    match departure.way {
        Way::Router(call) | Way::Send(Some(call)) => Some(call),
        Way::Goto | Way::Send(None) => turn.task,
        _ => None,
    }
}

/// The routers of a turn, and its task if that returned a `Command`.
pub fn choosers(turn: &Turn) -> Vec<SpanId> {
    let mut choosers = Vec::from_iter(turn.departures.iter().filter_map(|departure| chooser(turn, departure)));
    choosers.sort_unstable();
    choosers.dedup();
    choosers
}

pub fn routers(turn: &Turn) -> impl Iterator<Item = SpanId> {
    choosers(turn).into_iter().filter(|&chooser| Some(chooser) != turn.task)
}

impl Reading {
    pub fn names(&self, key: &str) -> bool {
        self.is_narrowed && self.keys.iter().any(|named| named.name == key)
    }
}

impl Case<'_> {
    /// What the call of a router, or a whole task, read.
    pub fn reading(&self, span: SpanId) -> Result<Reading> {
        let (call, given) = (self.session.router_call(span)?, self.input(Some(span))?);
        let mut keys = Vec::new();
        for (label, _) in call.read.0 {
            let name = label.strip_suffix(LAST).unwrap_or(&label);
            let found = entry(&self.heap, given.as_ref(), name)?.map(|value| (name, value));
            if let Some((name, value)) = found.or(given.clone().map(|whole| (ROOT, whole))) {
                keys.push(Key { name: name.into(), value, is_conversation: label.ends_with(LAST) });
            }
        }
        keys.sort_by_key(|key| !key.is_conversation);
        let name = Some(call.name).filter(|name| name != UNNAMED);
        Ok(Reading { name, position: call.position, is_narrowed: call.narrowed, keys, missing: call.missing })
    }

    /// A sentence, without its full stop, on what one of a turn's [`choosers`] read and chose.
    pub fn choice(&self, turn: &Turn, span: SpanId, reading: &Reading) -> Result<String> {
        let mut clauses = Vec::new();
        if !reading.keys.is_empty() {
            let verb = if reading.is_narrowed { "read" } else { "was given" };
            clauses.push(format!("{verb} {}", listed(&reading.keys, |key| self.key_and_value(key))?));
        }
        if !reading.missing.is_empty() {
            clauses.push(format!("found no value for {}", quoted(&reading.missing)?));
        }
        let chosen = turn.departures.iter().filter(|departure| chooser(turn, departure) == Some(span));
        clauses.push(format!("chose {}", quoted(chosen.map(|departure| &departure.to))?));
        let who = match &reading.name {
            _ if turn.task == Some(span) => self.name(turn)?,
            Some(name) => format!("The router `{name}`"),
            None => format!("The router of {}", self.name(turn)?),
        };
        Ok(format!("{who} {}", listed(&clauses, |clause| Ok(clause.clone()))?))
    }

    fn key_and_value(&self, key: &Key) -> Result<String> {
        Ok(match self.last_item(&key.value)?.filter(|_| key.is_conversation) {
            Some(last) => format!("`{}{LAST}` = {}", key.name, self.show(&last)?),
            _ => format!("{} = {}", key_name(&key.name), self.show(&key.value)?),
        })
    }
}
