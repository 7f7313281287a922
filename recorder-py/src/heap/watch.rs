//! Looking at an object just before an instruction changes it, and again just after.
//!
//! The first look vouches for the time before, so that the change is known to the very line. For a large
//! container both looks are at one place only, or a loop of appends would cost the square of its length.

use adb_trace::{Kind, Position};

use super::check::FREE_COST;
use super::{Handle, Heap, Slot};
use crate::cpython::{Obj, Owned};

/// A container with up to this many values is simply checked whole.
const SMALL: usize = 24;

/// How much of what an unknown callee is given gets checked around the call.
const ARGUMENT_ALLOWANCE: usize = FREE_COST / 2;

/// Where a change is expected.
pub enum Focus {
    /// Among the object's own values.
    Whole,
    /// Perhaps in it or in what it reaches, perhaps nowhere.
    Reachable,
    /// At the end of a sequence.
    Tail,
    /// At an index of a sequence, or under a key of a mapping.
    Item(Owned),
}

impl Focus {
    /// Any other key would have to be held, and could not be looked up without running its code.
    pub fn item(key: &Obj) -> Self {
        if key.is_plain_key() { Self::Item(key.owned()) } else { Self::Whole }
    }
}

/// A look that is still to be taken. Finish it with [`Heap::finish_watch`].
pub struct Watch {
    handle: Handle,
    focus: Focus,
    since: Position,
}

impl Heap {
    pub fn watch(&mut self, handle: Handle, mut focus: Focus) -> Watch {
        match focus {
            Focus::Reachable => self.inspect(handle, &mut { ARGUMENT_ALLOWANCE }),
            _ if self.is_current_at(handle, &focus) == Some(true) => {}
            _ => {
                self.check_or_suspect(handle);
                focus = Focus::Whole;
            }
        }
        self.shadows[handle.index()].holders += 1;
        Watch { handle, focus, since: self.log.position() }
    }

    pub fn finish_watch(&mut self, Watch { handle, focus, since }: Watch) {
        let followed = match &focus {
            Focus::Whole => None,
            Focus::Reachable => {
                self.inspect(handle, &mut { ARGUMENT_ALLOWANCE });
                return self.let_go_of(handle);
            }
            Focus::Tail => self.follow_tail(handle),
            Focus::Item(key) => self.follow_item(handle, key),
        };
        match followed {
            // Other frames or threads may have taken steps while the instruction ran.
            Some(()) => self.log.doubt(self.id(handle), since),
            None => self.check_or_suspect(handle),
        }
        self.let_go_of(handle);
    }

    /// Whether the shadow of a large container is right at the place that is about to change.
    fn is_current_at(&mut self, handle: Handle, focus: &Focus) -> Option<bool> {
        let shadow = &self.shadows[handle.index()];
        if shadow.slots.len() <= SMALL || shadow.suspect || self.has_other_length(handle) {
            return None;
        }
        let (index, actual) = match focus {
            Focus::Tail => self.sequence_item(handle, -1)?,
            Focus::Item(key) => match self.find_item(handle, key)? {
                (Some(index), actual) => (index, actual),
                (None, actual) => return Some(actual.is_none()),
            },
            Focus::Whole | Focus::Reachable => return None,
        };
        Some(self.matches(self.shadows[handle.index()].slots.get(index)?, actual.as_deref()))
    }

    fn follow_tail(&mut self, handle: Handle) -> Option<()> {
        let shadow = &self.shadows[handle.index()];
        let layout = shadow.layout.as_ref()?;
        let (fields, sequence) = (layout.fields.len(), layout.sequence(shadow.object.as_ref()?)?);
        let (old, new) = (shadow.slots.len() - fields, sequence.len());
        let kept = old.min(new);
        // A full deque drops its first item, which moves all the others.
        if !self.matches(&shadow.slots[fields + kept.checked_sub(1)?], sequence.get(kept - 1).as_deref()) {
            return None;
        }
        let added: Vec<_> = (kept..new).map(|index| sequence.get(index)).collect();
        (old != new).then(|| self.splice(handle, fields + kept..fields + old, &added))
    }

    fn follow_item(&mut self, handle: Handle, key: &Obj) -> Option<()> {
        let length = self.shadows[handle.index()].slots.len();
        match self.find_item(handle, key)? {
            (Some(index), actual) if actual.is_some() && !self.has_other_length(handle) => {
                if !self.matches(&self.shadows[handle.index()].slots[index], actual.as_deref()) {
                    self.splice(handle, index..index + 1, &[actual]);
                }
            }
            (None, actual @ Some(_)) => {
                let shadow = &self.shadows[handle.index()];
                (shadow.layout.as_ref()?.count_values(shadow.object.as_ref()?)? == length + 2).then_some(())?;
                shadow.key_index.as_ref()?.as_dict()?.insert(key, &*Owned::int(length as i64 + 1)?)?;
                self.splice(handle, length..length, &[Some(key.owned()), actual]);
            }
            (None, None) if !self.has_other_length(handle) => {}
            _ => return None,
        }
        Some(())
    }

    /// The index of an item's slot, if the shadow has one, and what the container has there now.
    fn find_item(&mut self, handle: Handle, key: &Obj) -> Option<(Option<usize>, Option<Owned>)> {
        let kind = self.layout(handle)?.kind;
        if !kind.is_mapping() {
            return self.sequence_item(handle, key.as_int()?).map(|(index, item)| (Some(index), item));
        }
        (kind != Kind::Namespace).then_some(())?;
        self.index_keys(handle)?;
        let shadow = &self.shadows[handle.index()];
        let index = shadow.key_index.as_ref()?.as_dict()?.get(key).and_then(Obj::as_int);
        Some((index.map(|index| index as usize), shadow.object.as_ref()?.as_dict()?.get(key).map(Obj::owned)))
    }

    /// The index of the slot for an item of a list or a deque, and the item.
    fn sequence_item(&self, handle: Handle, index: i64) -> Option<(usize, Option<Owned>)> {
        let shadow = &self.shadows[handle.index()];
        let layout = shadow.layout.as_ref()?;
        let count = shadow.slots.len() - layout.fields.len();
        let index = usize::try_from(if index < 0 { index + count as i64 } else { index })
            .ok()
            .filter(|&index| index < count)?;
        Some((layout.fields.len() + index, layout.sequence(shadow.object.as_ref()?)?.get(index)))
    }

    /// Makes sure of a dict's key index, which can be had only if all its keys are plain.
    fn index_keys(&mut self, handle: Handle) -> Option<()> {
        let shadow = &self.shadows[handle.index()];
        if shadow.key_index.is_some() {
            return Some(());
        }
        let fields = shadow.layout.as_ref()?.fields.len();
        let key_at = |index: usize| match &shadow.slots[index] {
            Slot::Scalar(key) => Some(key),
            slot => self.shadows[slot.handle()?.index()].object.as_ref().filter(|key| key.is_plain_key()),
        };
        key_at(fields)?;
        (shadow.cost() <= FREE_COST || self.budget.spend(shadow.cost())).then_some(())?;
        let key_index = Owned::empty_dict()?;
        for index in (fields..shadow.slots.len()).step_by(2) {
            key_index.as_dict()?.insert(key_at(index)?, &*Owned::int(index as i64 + 1)?)?;
        }
        self.shadows[handle.index()].key_index = Some(key_index);
        Some(())
    }
}
