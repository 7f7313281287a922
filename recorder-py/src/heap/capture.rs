//! Taking in objects that have not been seen before.

use std::rc::Rc;

use adb_trace::{Kind, ObjectId, TextKind};

use super::oversize::is_oversize;
use super::{Handle, Heap, Shadow, Slot};
use crate::classes::{Depth, Description, Layout};
use crate::cpython::{Obj, RawText, Scalar, Type};

/// Longer text gets an id, so that it is stored once however often it is referred to.
const SHORT_TEXT: usize = 48;

/// A text with more characters or bytes than this is cut, to the second length.
const WHOLE_TEXT: usize = 64 << 20;
const CUT_TEXT: usize = 1 << 20;

/// A list that shares this many leading items with an earlier one is stored as a continuation of it.
const SHARED_ITEMS: usize = 16;
const MAX_DERIVATIONS: u8 = 64;
const REMEMBERED_LISTS: usize = 1024;

impl Heap {
    /// Remembers a value that takes the place of `previous`, and logs everything new that it reaches.
    #[inline(always)]
    pub fn capture(&mut self, value: Option<&Obj>, previous: &Slot) -> Slot {
        match value {
            None => Slot::Empty,
            Some(number) if number.small_int().is_some() => Slot::Scalar(number.owned()),
            Some(_) => self.capture_any(value, previous),
        }
    }

    fn capture_any(&mut self, value: Option<&Obj>, previous: &Slot) -> Slot {
        let slot = self.slot(value, previous.handle(), false);
        if !self.unread.is_empty() {
            self.read_new_objects();
        }
        slot
    }

    /// Like `capture`, but leaves new objects for [`read_new_objects`](Self::read_new_objects).
    #[inline]
    pub(super) fn slot(&mut self, value: Option<&Obj>, previous: Option<Handle>, in_library: bool) -> Slot {
        let Some(object) = value else { return Slot::Empty };
        match object.as_scalar() {
            Some(Scalar::Text(text)) if text.len() > SHORT_TEXT => self.slot_for_text(object, previous),
            Some(Scalar::WideInt) => self.slot_for_text(object, None),
            Some(_) => Slot::Scalar(object.owned()),
            None => self.slot_for_object(object, in_library),
        }
    }

    fn slot_for_text(&mut self, object: &Obj, previous: Option<Handle>) -> Slot {
        let handle = self.tracked(object).unwrap_or_else(|| {
            let id = match object.raw_text() {
                Some(text) => self.store_text(text, previous),
                None => {
                    let digits = object.hexadecimal().and_then(|digits| digits.to_text()).unwrap_or_default();
                    let cut_from = (digits.len() > WHOLE_TEXT).then_some(digits.len() as u64);
                    self.log.text(
                        TextKind::Int,
                        &digits.as_bytes()[..cut_from.map_or(digits.len(), |_| CUT_TEXT)],
                        cut_from,
                    )
                }
            };
            self.track(object, id, None, false)
        });
        self.hold(object, handle)
    }

    fn store_text(&mut self, text: RawText<'_>, previous: Option<Handle>) -> ObjectId {
        if text.len() > WHOLE_TEXT {
            return self.log.text(text.kind, &text.first(CUT_TEXT).encode(), Some(text.len() as u64));
        }
        // `text += piece` in a loop would otherwise cost the square of its length.
        let previous = previous.map(|handle| &self.shadows[handle.index()]).filter(|shadow| shadow.layout.is_none());
        match previous.and_then(|base| Some((base.id, text.after(base.object.as_ref()?.raw_text()?)?))) {
            Some((base, tail)) if tail.len() == 0 => base,
            Some((base, tail)) if tail.len() <= text.len() / 2 => {
                self.log.extended_text(text.kind, base, &tail.encode())
            }
            _ => self.log.text(text.kind, &text.encode(), None),
        }
    }

    fn slot_for_object(&mut self, object: &Obj, in_library: bool) -> Slot {
        let address = object.address();
        if let Some(handle) = self.tracked(object) {
            return self.hold(object, handle);
        }
        if let Some(ty) = object.as_type() {
            return Slot::Class { address, class: self.layout_of(ty).id };
        }
        if let Some(class) = object.as_function().and_then(|function| self.classes.function(&function, &mut self.log)) {
            return Slot::Opaque { address, class };
        }
        if let Some(globals) = object.module_globals() {
            let class = self.classes.known_module(globals).unwrap_or_else(|| {
                let is_users = self.classes.is_user_module(globals) || self.layout_of(object.ty()).depth == Depth::Data;
                let namespace = is_users.then(|| self.namespace(globals, None));
                self.classes.define_module(globals, namespace, &mut self.log)
            });
            return Slot::Opaque { address, class };
        }
        let layout = self.layout_of(object.ty());
        let in_library = match layout.depth {
            _ if !layout.can_read(object) => return Slot::Opaque { address, class: layout.id },
            Depth::Data if !object.is(&self.builtins) => in_library && object.is_builtin_container(),
            Depth::Library if !in_library => true,
            _ => {
                self.report_guarded(object, &layout);
                return Slot::Opaque { address, class: layout.id };
            }
        };
        if is_oversize(&layout, object) {
            return self.slot_for_oversize(object);
        }
        let id = self.log.new_object();
        let handle = self.track(object, id, Some(layout), in_library);
        self.hold(object, handle)
    }

    #[inline]
    fn layout_of(&mut self, ty: &Type) -> Rc<Layout> {
        self.classes.known(ty).cloned().unwrap_or_else(|| self.define_class(ty))
    }

    #[cold]
    fn define_class(&mut self, ty: &Type) -> Rc<Layout> {
        let Description { mut class, mut layout, namespaces } = self.classes.describe(ty);
        layout.secret_fields = self.secret_fields(&class);
        let namespace_layout = self.namespace_layout.clone();
        class.namespaces = namespaces.iter().map(|dict| self.namespace(dict, Some(&namespace_layout))).collect();
        self.classes.define(ty, class, layout, &mut self.log)
    }

    /// Tracks the dict of a class or a module, which its owner keeps alive.
    fn namespace(&mut self, dict: &Obj, layout: Option<&Rc<Layout>>) -> ObjectId {
        let handle = self.tracked(dict).unwrap_or_else(|| {
            let layout = layout.cloned().unwrap_or_else(|| self.layout_of(dict.ty()));
            let id = self.log.new_object();
            self.track(dict, id, Some(layout), false)
        });
        self.id(handle)
    }

    fn track(&mut self, object: &Obj, id: ObjectId, layout: Option<Rc<Layout>>, in_library: bool) -> Handle {
        let is_text = layout.is_none();
        let handle = Handle(self.shadows.insert(Shadow {
            object: Some(object.owned()),
            id,
            layout,
            slots: Vec::new(),
            certain_until: self.log.position(),
            version: None,
            holders: 0,
            doomed: 0,
            thread: self.thread,
            is_left: false,
            debt: Default::default(),
            keys: Default::default(),
            explanation: None,
            derivations: 0,
            frozen: is_text,
            suspect: false,
            in_library,
            secrecy: None,
        }) as u32);
        self.by_address.insert(object.address(), handle);
        self.sweep_cost += Shadow::BASE_COST;
        if !is_text {
            self.unread.push_back(handle);
            self.just_checked.push(handle);
        }
        handle
    }

    #[inline]
    fn hold(&mut self, object: &Obj, handle: Handle) -> Slot {
        self.shadows[handle.index()].holders += 1;
        Slot::Tracked { address: object.address(), handle }
    }

    /// Reads breadth first, since data can be nested deeper than the native stack allows.
    pub(super) fn read_new_objects(&mut self) {
        while let Some(handle) = self.unread.pop_front() {
            let shadow = &self.shadows[handle.index()];
            let (Some(object), Some(layout)) = (shadow.object.as_deref().map(Obj::owned), shadow.layout.clone()) else {
                continue;
            };
            let (id, in_library) = (shadow.id, shadow.in_library);
            let mut slots = Vec::with_capacity(layout.count_values(&object).unwrap_or(layout.fields.len()));
            layout.each_value(&object, None, |value| slots.push(self.slot(value, None, in_library)));
            self.hide_secrets(handle, 0, &mut slots);

            let base = (layout.kind == Kind::List).then(|| self.earlier_list(handle, &slots)).flatten();
            let (out, shared, derivations) = match base {
                Some((base, shared)) => {
                    let base = &self.shadows[base.index()];
                    (self.log.derived(id, base.id, shared, slots.len() - shared), shared, base.derivations + 1)
                }
                None => (self.log.snapshot(id, layout.id, slots.len()), 0, 0),
            };
            slots[shared..].iter().for_each(|slot| slot.write(&self.shadows, out));

            let shadow = &mut self.shadows[handle.index()];
            // An empty field means that it is still being built.
            shadow.frozen = layout.kind.is_frozen() && !slots.iter().any(|slot| matches!(slot, Slot::Empty));
            (shadow.slots, shadow.derivations) = (slots, derivations);
            shadow.note_version();
            self.sweep_cost += shadow.cost() - Shadow::BASE_COST;
        }
        if !self.newly_secret.is_empty() {
            self.hide_old_contents();
        }
    }

    /// A list that a new one mostly repeats, and how many items they share. A reducer makes one on every step.
    fn earlier_list(&mut self, handle: Handle, slots: &[Slot]) -> Option<(Handle, usize)> {
        if slots.len() < SHARED_ITEMS {
            return None;
        }
        if self.lists_by_head.len() == REMEMBERED_LISTS {
            self.lists_by_head.clear();
        }
        let candidate = self.lists_by_head.insert(slots[0].address(), handle)?;
        let (base, new) = (self.shadows.get(candidate.index())?, &self.shadows[handle.index()]);
        let is_alike = Rc::ptr_eq(base.layout.as_ref()?, new.layout.as_ref()?);
        let shared = base.slots.iter().zip(slots).take_while(|(old, new)| old.is_same(new)).count();
        (is_alike && base.id < new.id && base.derivations < MAX_DERIVATIONS && shared >= SHARED_ITEMS)
            .then_some((candidate, shared))
    }
}
