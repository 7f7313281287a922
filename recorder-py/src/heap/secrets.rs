//! Pairing values with their names, so that those with a secret's name are redacted.
//!
//! Most such values need only be reported, and are then masked wherever they occur. One that is too short for
//! that is hidden in its slot.

use adb_trace::{Class, Kind, Naming, Secrecy};

use super::{Handle, Heap, Slot};
use crate::classes::Layout;
use crate::cpython::Obj;

/// How many entries of an argument's dicts are looked at. Headers and options have fewer.
const OPTIONS: usize = 128;

impl Heap {
    /// Like [`capture`](Self::capture), for a variable.
    #[inline(always)]
    pub fn capture_variable(&mut self, value: Option<&Obj>, previous: &Slot, secrecy: Option<Secrecy>) -> Slot {
        match secrecy {
            None => self.capture(value, previous),
            Some(secrecy) => self.capture_secret(value, previous, secrecy),
        }
    }

    fn capture_secret(&mut self, value: Option<&Obj>, previous: &Slot, secrecy: Secrecy) -> Slot {
        let mut slot = self.slot(value, previous.handle(), false);
        self.hide(&mut slot, secrecy);
        self.read_new_objects();
        slot
    }

    /// Which of the values of a class's instances have a secret's name.
    pub(super) fn secret_fields(&self, class: &Class) -> Vec<(usize, Secrecy)> {
        let item_names = class.declared.iter().filter(|_| class.kind == Kind::Tuple);
        let secrecy = |name: &String| self.log.lookout()?.secrecy(name.as_bytes(), Naming::Key);
        class
            .fields
            .iter()
            .chain(item_names)
            .enumerate()
            .filter_map(|(index, name)| Some((index, secrecy(name)?)))
            .collect()
    }

    /// Looks at the names of slots that are about to become an object's values from `start` on.
    #[inline]
    pub(super) fn hide_secrets(&mut self, owner: Handle, start: usize, slots: &mut [Slot]) {
        if self.is_describing || self.log.lookout().is_none() {
            return;
        }
        for offset in 0..slots.len() {
            if self.may_hold_secret(&slots[offset])
                && let Some(secrecy) = self.secrecy_at(owner, start, slots, offset)
            {
                self.hide(&mut slots[offset], secrecy);
            }
        }
    }

    #[inline]
    fn may_hold_secret(&self, slot: &Slot) -> bool {
        match slot {
            Slot::Scalar(scalar) => scalar.raw_text().is_some(),
            Slot::Tracked { handle, .. } => self.layout(*handle).is_none_or(|layout| is_wrapper(layout.kind)),
            _ => false,
        }
    }

    #[inline]
    fn secrecy_at(&self, owner: Handle, start: usize, slots: &[Slot], offset: usize) -> Option<Secrecy> {
        let shadow = &self.shadows[owner.index()];
        let (layout, index) = (shadow.layout.as_deref()?, start + offset);
        let slot =
            |index: usize| index.checked_sub(start).map_or_else(|| shadow.slots.get(index), |new| slots.get(new));
        let name = |index| if let Slot::Scalar(name) = slot(index)? { name.raw_text() } else { None };
        let secrecy = |index, naming| self.log.lookout()?.secrecy(&name(index)?.encode(), naming);
        if let Some(&(_, secrecy)) = layout.secret_fields.iter().find(|(field, _)| *field == index) {
            return Some(secrecy);
        }
        let Some(item) = index.checked_sub(layout.fields.len()) else {
            return shadow
                .secrecy
                .filter(|_| index == 0 && matches!(layout.kind, Kind::Cell | Kind::Scalar | Kind::ByteArray));
        };
        let first = layout.fields.len();
        match layout.kind {
            kind if kind.is_mapping() && item % 2 == 0 => None,
            kind if kind.is_mapping() => {
                // The globals of a module and the body of a class begin with such a name.
                let holds_variables = name(first).is_some_and(|name| name.starts_with("__"));
                let own = secrecy(index - 1, if holds_variables { Naming::Variable } else { Naming::Key });
                let is_schema = || {
                    name(index - 1).is_some_and(|name| {
                        ["type", "title", "description", "pattern"].iter().any(|word| name.is(word))
                    })
                };
                // A dict under a name in the singular may describe the secret as well as hold it.
                let given = |secrecy| if secrecy == Secrecy::Several { secrecy } else { Secrecy::Possible };
                own.or(shadow.secrecy.filter(|_| !is_schema()).map(given))
            }
            _ if shadow.secrecy.is_some() || item == 0 => shadow.secrecy,
            _ if name(index - 1).is_some_and(|name| name.starts_with("--")) => {
                secrecy(index - 1, Naming::Setting).filter(|_| !name(index).is_some_and(|value| value.starts_with("-")))
            }
            // It may be a header and its value, or just as well two names.
            Kind::Tuple if start + slots.len() <= first + 3 => {
                secrecy(first, Naming::Key).filter(|&secrecy| secrecy >= Secrecy::Likely).and(Some(Secrecy::Possible))
            }
            _ => None,
        }
    }

    /// Reports a value that has a secret's name.
    pub fn hide(&mut self, slot: &mut Slot, secrecy: Secrecy) {
        match *slot {
            Slot::Scalar(ref text) => {
                if let Some(number) = self.report(text, secrecy) {
                    *slot = Slot::Hidden { text: text.owned(), number };
                }
            }
            Slot::Tracked { handle, .. } => self.hide_contents(handle, secrecy),
            _ => {}
        }
    }

    fn hide_contents(&mut self, handle: Handle, secrecy: Secrecy) {
        let shadow = &mut self.shadows[handle.index()];
        let Some(layout) = &shadow.layout else {
            shadow.object.as_deref().map(Obj::owned).and_then(|text| self.report_unrecorded(&text, secrecy));
            return;
        };
        let passes_it_on = is_wrapper(layout.kind) && (!layout.kind.is_mapping() || secrecy >= Secrecy::Certain);
        if !passes_it_on || shadow.secrecy.is_some() {
            return;
        }
        shadow.secrecy = Some(secrecy);
        // An object that is yet to be read has no slots. Data can be nested deeper than the native stack allows.
        if !shadow.slots.is_empty() {
            self.newly_secret.push(handle);
        }
    }

    /// Goes through the objects that were recorded before they got a secret's name.
    #[cold]
    pub(super) fn hide_old_contents(&mut self) {
        while let Some(handle) = self.newly_secret.pop() {
            self.hide_again(handle);
            if self.shadows[handle.index()].slots.iter().any(|slot| matches!(slot, Slot::Hidden { .. })) {
                self.write_keyframe(handle);
            }
        }
    }

    pub(super) fn hide_again(&mut self, handle: Handle) {
        let mut slots = std::mem::take(&mut self.shadows[handle.index()].slots);
        self.hide_secrets(handle, 0, &mut slots);
        self.shadows[handle.index()].slots = slots;
    }

    fn report(&mut self, text: &Obj, secrecy: Secrecy) -> Option<u32> {
        self.log.lookout_mut()?.report(&text.raw_text()?.encode(), secrecy)
    }

    /// Reports what an object that is not looked into guards, such as a `SecretStr`.
    pub(super) fn report_guarded(&mut self, object: &Obj, layout: &Layout) {
        for secret in layout.guarded.iter().filter_map(|name| object.instance_attribute(name)) {
            self.report_unrecorded(&secret, Secrecy::Certain);
        }
    }

    /// Reports the secrets in an argument of a library's function, which may be in no variable.
    pub fn report_argument(&mut self, keyword: Option<&Obj>, argument: &Obj) {
        self.report_entry(keyword, argument, &mut { OPTIONS });
    }

    fn report_entry(&mut self, name: Option<&Obj>, value: &Obj, allowance: &mut usize) -> Option<()> {
        if let Some(options) = value.as_dict() {
            let count = value.builtin_len().filter(|_| self.tracked(value).is_none())?;
            *allowance = allowance.checked_sub(count)?;
            options.entries().for_each(|(name, value)| _ = self.report_entry(Some(name), value, allowance));
        }
        if name.is_some_and(|name| name.raw_text().is_some_and(|name| name.is("headers"))) {
            for mut pair in value.list_items().map(Obj::tuple_items) {
                // The list may contain itself.
                *allowance = allowance.checked_sub(1)?;
                pair.next().zip(pair.next()).and_then(|(name, value)| self.report_entry(Some(name), value, allowance));
            }
        }
        value.raw_text()?;
        let secrecy = self.log.lookout()?.secrecy(&name?.raw_text()?.encode(), Naming::Key)?;
        self.report_unrecorded(value, secrecy)
    }

    fn report_unrecorded(&mut self, text: &Obj, secrecy: Secrecy) -> Option<()> {
        self.log.lookout_mut()?.report_elsewhere(&text.raw_text()?.encode(), secrecy);
        Some(())
    }
}

/// Whether the name of an object of this kind also speaks for what it holds.
fn is_wrapper(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        List | Tuple | Set | FrozenSet | Deque | Cell | Scalar | ByteArray | Dict | OrderedDict | DefaultDict
    )
}
