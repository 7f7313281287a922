//! Which message of one prompt is which of another.

use std::collections::BTreeSet;
use std::hash::Hash;

use adb_expr::{Datum, Heap};
use rustc_hash::FxHashMap;

use super::{Envelope, Speaker};
use crate::changes::is_identical;
use crate::timeline::Timeline;
use crate::{Message, Result};

/// What it costs to look one message up.
const MESSAGE_WORK: usize = 32;

/// All that a model gets of a message. Its id is no part of that.
#[derive(PartialEq, Eq, Hash)]
pub struct Wording(Vec<Option<String>>);

impl From<Message> for Wording {
    fn from(message: Message) -> Self {
        let Message { role, name, text, tool_calls, tool_call_id, status, extras, .. } = message;
        let calls = tool_calls.into_iter().flat_map(|call| [call.name, call.args, call.id]);
        Self([Some(role), name, Some(text), tool_call_id, status, extras].into_iter().chain(calls).collect())
    }
}

/// Two prompts, side by side.
pub struct Alignment {
    /// For each message of the later prompt, its index in the earlier one.
    pub origins: Vec<Option<usize>>,
    /// The indexes in the earlier prompt that are no message's origin.
    pub dropped: BTreeSet<usize>,
}

impl Alignment {
    /// Pairs messages that are one object, then those with one id, then those with one wording, and last those that
    /// are alike in one place. Each pass reads only what those before it have left.
    pub fn of(timeline: &Timeline, heap: &Heap<'_>, earlier: &[Datum], later: &[Datum]) -> Result<Self> {
        timeline.trace.spend((earlier.len() + later.len()) * MESSAGE_WORK)?;
        // A conversation mostly grows at its end.
        let shared = earlier.iter().zip(later).take_while(|(old, new)| is_identical(old, new)).count();
        let origins = (0..later.len()).map(|index| (index < shared).then_some(index)).collect();
        let mut alignment = Self { origins, dropped: (shared..earlier.len()).collect() };

        let envelope = |message: &Datum| timeline.check_interrupt().and_then(|()| Envelope::read(heap, message));
        alignment.pair_by(earlier, later, |message| Ok(message.identity()))?;
        alignment.pair_by(earlier, later, |message| Ok(envelope(message)?.id))?;
        alignment.pair_by(earlier, later, |message| {
            let message = envelope(message)?.show_whole(heap)?;
            timeline.trace.spend(message.text.len())?;
            Ok(Some(Wording::from(message)))
        })?;
        alignment.pair_in_place(earlier, later, |old, new| is_revision(heap, &envelope(old)?, &envelope(new)?))?;
        Ok(alignment)
    }

    /// The index of each message in the earlier prompt and in the later, if both have it.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.origins.iter().enumerate().filter_map(|(index, origin)| Some(((*origin)?, index)))
    }

    fn pair_by<K: Eq + Hash>(
        &mut self,
        earlier: &[Datum],
        later: &[Datum],
        key: impl Fn(&Datum) -> Result<Option<K>>,
    ) -> Result<()> {
        let mut free = FxHashMap::<K, BTreeSet<usize>>::default();
        for &index in &self.dropped {
            key(&earlier[index])?.into_iter().for_each(|key| _ = free.entry(key).or_default().insert(index));
        }
        let mut next = 0;
        for (origin, message) in self.origins.iter_mut().zip(later) {
            if origin.is_none()
                && !free.is_empty()
                && let Some(equals) = key(message)?.and_then(|key| free.get_mut(&key))
                // Of several that say the same, the one that keeps the order.
                && let Some(&index) = equals.range(next..).next().or(equals.first())
            {
                equals.remove(&index);
                self.dropped.remove(&index);
                *origin = Some(index);
            }
            next = origin.map_or(next, |index| index + 1);
        }
        Ok(())
    }

    /// A prompt that is built afresh for each call has only its places to go by.
    fn pair_in_place(
        &mut self,
        earlier: &[Datum],
        later: &[Datum],
        is_revision: impl Fn(&Datum, &Datum) -> Result<bool>,
    ) -> Result<()> {
        let mut next = 0;
        for (origin, message) in self.origins.iter_mut().zip(later) {
            if origin.is_none() && self.dropped.contains(&next) && is_revision(&earlier[next], message)? {
                self.dropped.remove(&next);
                *origin = Some(next);
            }
            next = origin.map_or(next, |index| index + 1);
        }
        Ok(())
    }
}

/// Whether a message is another version of one that it stands in for. Their ids say nothing, since LangChain makes one
/// up for each message that has none.
fn is_revision(heap: &Heap<'_>, old: &Envelope, new: &Envelope) -> Result<bool> {
    let asked = |message: &Envelope| Vec::from_iter(message.requests.iter().map(|request| request.id.clone()));
    if (&old.role, &old.tool_call_id, asked(old)) != (&new.role, &new.tool_call_id, asked(new)) {
        return Ok(false);
    }
    if old.speaker() == Some(Speaker::System) || old.tool_call_id.is_some() {
        return Ok(true);
    }
    let (old, new) = (old.text(heap)?, new.text(heap)?);
    let same_start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let same_end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    Ok(2 * (same_start + same_end) >= old.len().min(new.len()))
}
