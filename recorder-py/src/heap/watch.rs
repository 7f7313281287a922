//! Looking at an object just before an instruction changes it, and again just after.
//!
//! The first look vouches for the time before, so that the change is known to the very line. For a large
//! container both looks are at one place only, or a loop of appends would cost the square of its length.

use std::ops::Range;

use adb_trace::{Kind, Position};

use super::check::FREE_COST;
use super::key_index::{KeyIndex, Keys};
use super::oversize::is_oversize;
use super::{Handle, Heap, Slot};
use crate::cpython::{Obj, Owned, Sequence};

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
    /// At the start of a deque.
    Head,
    /// At the end of a sequence.
    Tail,
    /// An item is replaced, added or removed: at an index of a sequence, or under a key of a mapping.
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
            Focus::Reachable => self.inspect_argument(handle),
            _ if self.is_current_at(handle, &focus) == Some(true) => {}
            _ => {
                self.check_or_suspect(handle);
                focus = Focus::Whole;
            }
        }
        self.shadows[handle.index()].holders += 1;
        Watch { handle, focus, since: self.log.position() }
    }

    #[inline(never)]
    pub fn finish_watches(&mut self, watches: &mut Vec<Watch>) {
        watches.drain(..).for_each(|watch| self.finish_watch(watch));
    }

    fn finish_watch(&mut self, Watch { handle, focus, since }: Watch) {
        let shadow = &self.shadows[handle.index()];
        if shadow
            .layout
            .as_ref()
            .zip(shadow.object.as_ref())
            .is_some_and(|(layout, object)| is_oversize(layout, object))
        {
            self.drop_oversize(handle);
            return self.let_go_of(handle);
        }
        let followed = match &focus {
            Focus::Whole => None,
            Focus::Reachable => {
                self.inspect_argument(handle);
                return self.let_go_of(handle);
            }
            Focus::Head => self.follow_head(handle),
            Focus::Tail => self.follow_tail(handle),
            Focus::Item(key) if self.is_mapping(handle) => self.follow_key(handle, key),
            Focus::Item(index) => index.as_int().and_then(|index| self.follow_index(handle, index)),
        };
        match followed {
            // Other frames or threads may have taken steps while the instruction ran.
            Some(()) => self.log.doubt(self.id(handle), since),
            None => self.check_or_suspect(handle),
        }
        self.let_go_of(handle);
    }

    fn inspect_argument(&mut self, handle: Handle) {
        let cost = self.shadows[handle.index()].cost();
        if cost > ARGUMENT_ALLOWANCE && self.budget.spend_on_argument(cost) {
            self.check(handle);
        }
        self.inspect(handle, &mut { ARGUMENT_ALLOWANCE });
    }

    fn is_mapping(&self, handle: Handle) -> bool {
        self.layout(handle).is_some_and(|layout| layout.kind.is_mapping())
    }

    /// Whether the shadow of a large container is right at the place that is about to change.
    fn is_current_at(&mut self, handle: Handle, focus: &Focus) -> Option<bool> {
        let shadow = &self.shadows[handle.index()];
        if shadow.slots.len() <= SMALL || shadow.suspect || self.has_other_length(handle) {
            return None;
        }
        match focus {
            Focus::Whole | Focus::Reachable => None,
            // A full deque drops an item at its other end.
            Focus::Head | Focus::Tail => {
                let items = self.items(handle)?;
                Some(items.agree(0, 0) && items.agree(items.old_len() - 1, items.old_len() - 1))
            }
            Focus::Item(key) if self.is_mapping(handle) => Some(match self.find_key(handle, key)? {
                (Some(index), actual) => self.matches(&self.shadows[handle.index()].slots[index], actual.as_deref()),
                (None, actual) => actual.is_none(),
            }),
            Focus::Item(index) => {
                let items = self.items(handle)?;
                items.resolve(index.as_int()?).map(|index| items.agree(index, index))
            }
        }
    }

    fn follow_head(&mut self, handle: Handle) -> Option<()> {
        let items = self.items(handle)?;
        let old = items.old_len();
        if items.new_len() != old {
            return self.follow_index(handle, 0);
        }
        items.agree(0, 1).then_some(())?;
        self.splice_items(handle, old - 1..old, 0..0)?;
        self.splice_items(handle, 0..0, 0..1)
    }

    fn follow_tail(&mut self, handle: Handle) -> Option<()> {
        let items = self.items(handle)?;
        let (old, new) = (items.old_len(), items.new_len());
        let kept = Some(old.min(new)).filter(|&kept| kept >= 2)?;
        if old != new {
            (items.agree(0, 0) && items.agree(kept - 1, kept - 1)).then_some(())?;
            return self.splice_items(handle, kept..old, kept..new);
        }
        let is_deque = self.layout(handle)?.kind == Kind::Deque;
        (is_deque && items.agree(1, 0) && items.agree(old - 1, old - 2)).then_some(())?;
        self.splice_items(handle, old..old, old - 1..old)?;
        self.splice_items(handle, 0..1, 0..0)
    }

    fn follow_index(&mut self, handle: Handle, index: i64) -> Option<()> {
        let items = self.items(handle)?;
        let index = items.resolve(index)?;
        match items.new_len().checked_signed_diff(items.old_len())? {
            0 if items.agree(index, index) => Some(()),
            0 => self.splice_items(handle, index..index + 1, index..index + 1),
            1 => self.splice_items(handle, index..index, index..index + 1),
            -1 => self.splice_items(handle, index..index + 1, 0..0),
            _ => None,
        }
    }

    /// Replaces some items of a sequence's shadow with some that the sequence has now.
    fn splice_items(&mut self, handle: Handle, old: Range<usize>, new: Range<usize>) -> Option<()> {
        let Items { sequence, fields, .. } = self.items(handle)?;
        let values: Vec<_> = new.map(|index| sequence.get(index)).collect();
        self.splice(handle, fields + old.start..fields + old.end, &values);
        Some(())
    }

    fn items(&self, handle: Handle) -> Option<Items<'_>> {
        let shadow = &self.shadows[handle.index()];
        let layout = shadow.layout.as_ref()?;
        let (sequence, fields) = (layout.sequence(shadow.object.as_ref()?)?, layout.fields.len());
        Some(Items { heap: self, sequence, fields, slots: &shadow.slots[fields..] }).filter(|items| items.old_len() > 0)
    }

    fn follow_key(&mut self, handle: Handle, key: &Obj) -> Option<()> {
        let (index, actual) = self.find_key(handle, key)?;
        let shadow = &mut self.shadows[handle.index()];
        let length = shadow.slots.len();
        let growth = shadow.layout.as_ref()?.count_values(shadow.object.as_ref()?)?.checked_signed_diff(length)?;
        let Keys::Indexed(keys) = &mut shadow.keys else { return None };
        match (index, actual, growth) {
            (None, None, 0) => {}
            (Some(index), actual @ Some(_), 0) => {
                if !self.matches(&self.shadows[handle.index()].slots[index], actual.as_deref()) {
                    self.splice(handle, index..index + 1, &[actual]);
                }
            }
            (None, actual @ Some(_), 2) => {
                keys.push(key)?;
                self.splice(handle, length..length, &[Some(key.owned()), actual]);
            }
            (Some(index), None, -2) => {
                if keys.remove(key).is_none() {
                    shadow.keys = Keys::NotIndexed;
                }
                self.splice(handle, index - 1..index + 1, &[]);
            }
            _ => return None,
        }
        Some(())
    }

    /// The index of the slot with a key's value, if the shadow has the key, and the value that the dict has now.
    fn find_key(&mut self, handle: Handle, key: &Obj) -> Option<(Option<usize>, Option<Owned>)> {
        if let Keys::NotIndexed = self.shadows[handle.index()].keys {
            // Whatever dropped the last index went through the whole dict too, and was paid for.
            let keys = self.index_keys(handle).map_or(Keys::Unfit, |keys| Keys::Indexed(keys.into()));
            self.shadows[handle.index()].keys = keys;
        }
        let shadow = &self.shadows[handle.index()];
        let (Keys::Indexed(keys), fields) = (&shadow.keys, shadow.layout.as_ref()?.fields.len()) else { return None };
        let actual = shadow.object.as_ref()?.as_dict()?.get(key).map(Obj::owned);
        Some((keys.position(key).map(|position| fields + 2 * position + 1), actual))
    }

    fn index_keys(&self, handle: Handle) -> Option<KeyIndex> {
        let shadow = &self.shadows[handle.index()];
        let layout = shadow.layout.as_ref().filter(|layout| layout.kind != Kind::Namespace)?;
        let mut keys = KeyIndex::new()?;
        for slot in shadow.slots[layout.fields.len()..].iter().step_by(2) {
            keys.push(match slot {
                Slot::Scalar(key) => key,
                slot => self.shadows[slot.handle()?.index()].object.as_ref()?,
            })?;
        }
        Some(keys)
    }
}

/// A list or a deque beside its shadow's items.
struct Items<'a> {
    heap: &'a Heap,
    sequence: Sequence<'a>,
    slots: &'a [Slot],
    /// How many of the shadow's slots come before its items.
    fields: usize,
}

impl Items<'_> {
    fn old_len(&self) -> usize {
        self.slots.len()
    }

    fn new_len(&self) -> usize {
        self.sequence.len()
    }

    /// A Python index, which may count from the end, as an index of the shadow's items.
    fn resolve(&self, index: i64) -> Option<usize> {
        let index = if index < 0 { index + self.old_len() as i64 } else { index };
        usize::try_from(index).ok().filter(|&index| index < self.old_len())
    }

    /// Whether the item that was at `old` is now at `new`.
    fn agree(&self, old: usize, new: usize) -> bool {
        self.slots.get(old).is_some_and(|slot| self.heap.matches(slot, self.sequence.get(new).as_deref()))
    }
}
