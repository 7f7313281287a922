//! One remembered value: enough to tell whether it is still there, and to log it.

use adb_trace::{ClassId, Frame, ObjectId, Secrecy, TextKind, Value, Values, placeholder};

use super::Heap;
use super::oversize::is_oversize;
use crate::cpython::{Obj, Owned, Scalar};

/// Names a shadow. It is reused after the shadow is released, so keep it only together with a hold.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Handle(pub(super) u32);

impl Handle {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

pub enum Slot {
    Empty,
    /// A small scalar. It is held so that its address identifies it.
    Scalar(Owned),
    /// A short text that is logged as the placeholder with this number.
    Hidden {
        text: Owned,
        number: u32,
    },
    /// Counts among the shadow's holders, so give it back with [`Heap::let_go`].
    Tracked {
        address: usize,
        handle: Handle,
    },
    /// A class. Like the next, it is not held, so that it dies on time.
    Class {
        address: usize,
        class: ClassId,
    },
    Opaque {
        address: usize,
        class: ClassId,
    },
}

impl Slot {
    #[inline]
    pub fn handle(&self) -> Option<Handle> {
        if let Self::Tracked { handle, .. } = self { Some(*handle) } else { None }
    }

    /// Whether the recorder keeps what is in it alive, so that the address alone identifies that.
    #[inline]
    pub(super) fn is_held(&self) -> bool {
        !matches!(self, Self::Class { .. } | Self::Opaque { .. })
    }

    #[inline]
    pub(super) fn address(&self) -> usize {
        match self {
            Self::Empty => 0,
            Self::Scalar(scalar) | Self::Hidden { text: scalar, .. } => scalar.address(),
            Self::Tracked { address, .. } | Self::Class { address, .. } | Self::Opaque { address, .. } => *address,
        }
    }

    /// Whether two slots are logged alike.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Scalar(left), Self::Scalar(right)) => left.is(right),
            (Self::Tracked { handle: left, .. }, Self::Tracked { handle: right, .. }) => left == right,
            _ => false,
        }
    }

    #[inline(always)]
    fn to_value(&self, id_of: impl FnOnce(Handle) -> (ObjectId, bool)) -> Value {
        match *self {
            Self::Empty => Value::Unbound,
            Self::Scalar(ref scalar) => match scalar.as_scalar() {
                Some(Scalar::Int(number)) => Value::Int(number),
                Some(Scalar::Bool(truth)) => Value::Bool(truth),
                Some(Scalar::Float(number)) => Value::Float(number),
                Some(Scalar::Text(text)) => Value::Short(text.kind, text.encode().as_ref().into()),
                Some(Scalar::None) => Value::None,
                Some(Scalar::WideInt) | None => Value::Unbound,
            },
            Self::Hidden { ref text, number } => Value::Short(
                text.raw_text().map_or(TextKind::Str, |text| text.kind),
                placeholder(number).into_bytes().into(),
            ),
            Self::Tracked { handle, .. } => match id_of(handle) {
                (id, true) => Value::Long(id),
                (id, false) => Value::Object(id),
            },
            Self::Class { class, .. } => Value::Class(class),
            Self::Opaque { address, class } => Value::Opaque { class, address: address as u64 },
        }
    }

    #[inline(always)]
    pub(super) fn write(&self, shadows: &slab::Slab<super::Shadow>, out: &mut Values) {
        match if let Self::Scalar(scalar) = self { scalar.small_int() } else { None } {
            Some(number) => out.push_int(number),
            None => self.write_any(shadows, out),
        }
    }

    fn write_any(&self, shadows: &slab::Slab<super::Shadow>, out: &mut Values) {
        match if let Self::Scalar(scalar) = self { scalar.as_scalar() } else { None } {
            Some(Scalar::Text(text)) => out.push_short(text.kind, &text.encode()),
            _ => out.push(&self.to_value(|handle| shadows[handle.index()].identity())),
        }
    }
}

impl super::Shadow {
    /// Its id, and whether it is a text.
    #[inline]
    fn identity(&self) -> (ObjectId, bool) {
        (self.id, self.layout.is_none())
    }
}

impl Heap {
    pub fn value(&self, slot: &Slot) -> Value {
        slot.to_value(|handle| self.shadows[handle.index()].identity())
    }

    /// Whether a slot still stands for what the program has in its place.
    #[inline(always)]
    pub fn matches(&self, slot: &Slot, actual: Option<&Obj>) -> bool {
        match (slot, actual) {
            (Slot::Scalar(scalar), Some(actual)) => scalar.is(actual),
            (&Slot::Tracked { address, .. }, Some(actual)) if self.expired == 0 => address == actual.address(),
            (_, Some(actual)) => slot.address() == actual.address() && self.is_still_there(slot, actual),
            (_, None) => matches!(slot, Slot::Empty),
        }
    }

    /// The part of [`matches`](Self::matches) that a line can afford for each variable. It may miss a match.
    #[inline(always)]
    pub fn plainly_matches(&self, slot: &Slot, actual: Option<&Obj>) -> bool {
        let actual = actual.map_or(0, Obj::address);
        if let Slot::Scalar(scalar) = slot {
            return scalar.address() == actual;
        }
        matches!(*slot, Slot::Tracked { address, .. } if address == actual && self.expired == 0)
            || (actual == 0 && matches!(slot, Slot::Empty))
    }

    /// Logs the value of a frame's variable, if it has changed. Returns whether it has.
    #[inline(never)]
    pub fn update_variable(
        &mut self,
        (frame, index): (ObjectId, usize),
        slot: &mut Slot,
        value: Option<&Obj>,
        secrecy: Option<Secrecy>,
    ) -> bool {
        if self.matches(slot, value) {
            return false;
        }
        let new = self.capture_variable(value, slot, secrecy);
        self.write_slot(frame, Frame::VARIABLES + index, &new);
        self.let_go(std::mem::replace(slot, new));
        true
    }

    /// Whether it has no value, or one that nothing can change in place.
    #[inline]
    pub fn is_scalar(&self, slot: &Slot) -> bool {
        slot.handle().map_or(slot.is_held(), |handle| self.layout(handle).is_none())
    }

    /// What is not held may have died, and something else may have taken its address.
    #[inline(never)]
    fn is_still_there(&self, slot: &Slot, actual: &Obj) -> bool {
        match *slot {
            Slot::Empty | Slot::Scalar(_) | Slot::Hidden { .. } => true,
            Slot::Tracked { handle, .. } => self.shadows[handle.index()].object.is_some(),
            Slot::Class { class, .. } => {
                actual.as_type().and_then(|ty| self.classes.known(ty)).is_some_and(|known| known.id == class)
            }
            Slot::Opaque { class, .. } if Some(class) == self.oversize_class => {
                self.classes.known(actual.ty()).is_some_and(|layout| is_oversize(layout, actual))
            }
            Slot::Opaque { class, .. } => self.classes.known_label(actual) == Some(class),
        }
    }

    /// Like [`matches`](Self::matches), for a value that is made anew each time it is read.
    pub(super) fn matches_by_value(&self, slot: &Slot, actual: Option<&Obj>) -> bool {
        let remembered = match slot {
            Slot::Scalar(scalar) | Slot::Hidden { text: scalar, .. } => Some(scalar),
            Slot::Tracked { handle, .. } => self.shadows[handle.index()].object.as_ref(),
            _ => None,
        };
        self.matches(slot, actual)
            || remembered.zip(actual).is_some_and(|(remembered, actual)| remembered.is_same_scalar(actual))
    }

    /// Logs a frame's header and variables.
    #[inline(always)]
    pub fn write_frame(&mut self, id: ObjectId, header: [Value; Frame::VARIABLES], variables: &[Slot]) {
        let out = self.log.snapshot(id, ClassId::FRAME, header.len() + variables.len());
        // Spelled out, so that each is compiled for the one or two kinds of value that it can be.
        let [code, caller, line, globals, namespace, result] = header;
        out.push(&code);
        out.push(&caller);
        out.push(&line);
        out.push(&globals);
        out.push(&namespace);
        out.push(&result);
        variables.iter().for_each(|slot| slot.write(&self.shadows, out));
    }

    /// Logs a new value at one index of an object.
    #[inline(always)]
    pub fn write_slot(&mut self, id: ObjectId, index: usize, slot: &Slot) {
        slot.write(&self.shadows, self.log.splice(id, index..index + 1, 1));
    }
}
