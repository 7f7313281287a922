//! The recorder's picture of the program's objects, from which it logs what changes.
//!
//! Each tracked object has a *shadow*: its values as the trace has them. Checking an object compares
//! the two and logs the difference. Truth rests on one rule: a shadow remembers when it was last
//! checked, and a difference is logged together with the whole interval since then. Probes and sweeps
//! only decide when checks happen, and so how short those intervals are.

mod addresses;
mod budget;
mod capture;
mod check;
mod cycles;
mod explained;
mod key_index;
mod oversize;
mod present;
mod release;
mod secrets;
mod slot;
mod sweep;
mod threads;
mod tripwire;
mod watch;

use std::collections::VecDeque;
use std::num::NonZeroU64;
use std::rc::Rc;

use adb_trace::{ClassId, KeyframeDebt, Log, ObjectId, Position, Secrecy};
use rustc_hash::FxHashMap;
use slab::Slab;

use self::addresses::ByAddress;
pub use self::budget::{Budget, CyclePace};
use self::key_index::Keys;
pub use self::present::Present;
pub use self::slot::{Handle, Slot};
use self::tripwire::Tripwire;
pub use self::watch::{Focus, Watch};
use crate::classes::{Classes, Layout};
use crate::cpython::runtime::thread_id;
use crate::cpython::{Obj, Owned};

pub struct Heap {
    pub log: Log,
    /// Objects whose release may run a finalizer, to be dropped once the recorder is out of the way.
    released: Vec<Owned>,
    /// Whether code has run, since the last sweep, whose effects no probe saw.
    pub dirty: bool,
    /// Whether what is being captured describes names, so that the value under `password` is no password.
    pub is_describing: bool,
    must_sweep: bool,
    /// The first position that the latest sweep cannot vouch for.
    swept_until: Position,
    classes: Classes,
    namespace_layout: Rc<Layout>,
    oversize_class: Option<ClassId>,
    builtins: Owned,
    budget: Budget,
    shadows: Slab<Shadow>,
    by_address: ByAddress<Handle>,
    /// The sum of the shadows' costs.
    sweep_cost: usize,
    /// Tracked objects whose values are yet to be read.
    unread: VecDeque<Handle>,
    /// Objects that were read before they got a secret's name.
    newly_secret: Vec<Handle>,
    /// Objects that nothing tracked refers to, each with how many more times to see if it has died.
    orphans: Vec<(Handle, u8)>,
    /// The thread that reported last.
    thread: u64,
    /// The other threads that are at work, each with the orphans that are left to it.
    left_to: FxHashMap<u64, Vec<(Handle, u8)>>,
    /// Whether the changes that are being found may be any thread's.
    is_sweeping: bool,
    /// How many shadows have given up their object while others still refer to them.
    expired: usize,
    /// The latest long list that begins with each object.
    lists_by_head: FxHashMap<usize, Handle>,
    /// What has been checked since the program last ran. If a step is taken now, those checks vouch for it too.
    just_checked: Vec<Handle>,
    tripwire: Option<Tripwire>,
}

struct Shadow {
    /// Held, so that its address stays its own. None once it has expired.
    object: Option<Owned>,
    id: ObjectId,
    /// None for a long text.
    layout: Option<Rc<Layout>>,
    slots: Vec<Slot>,
    /// The first position at which the object may differ from `slots`, unless a sweep vouches for more.
    certain_until: Position,
    /// The [version](crate::cpython::Obj::dict_version) of a dict at which `slots` were found right.
    version: Option<NonZeroU64>,
    /// How many slots of shadows and frames, and how many watches, refer to it.
    holders: u32,
    /// While releasing: how many references to it are about to go.
    doomed: u32,
    /// The thread that last let go of it, or else the one that took it in.
    thread: u64,
    /// Whether it is among the orphans that are left to that thread.
    is_left: bool,
    debt: KeyframeDebt,
    keys: Keys,
    /// See [`Heap::explain`].
    explanation: Option<Owned>,
    /// How many earlier lists a reader needs in order to rebuild this one.
    derivations: u8,
    /// Whether it can never change.
    frozen: bool,
    /// Whether it was probably changed while there was no budget to look. It may have changed back since.
    suspect: bool,
    /// Whether it is part of a library's object; see [`Depth::Library`](crate::classes::Depth).
    in_library: bool,
    /// What its name says about its contents.
    secrecy: Option<Secrecy>,
}

impl Shadow {
    /// The cost of checking an object that has no values.
    const BASE_COST: usize = 4;

    /// The work of checking it, in units of about one comparison.
    fn cost(&self) -> usize {
        Self::BASE_COST + if self.frozen { 0 } else { self.slots.len() }
    }
}

impl Heap {
    /// `builtins` is the dict of that module.
    pub fn new(mut log: Log, classes: Classes, budget: Budget, builtins: &Obj) -> Self {
        Self {
            namespace_layout: Classes::define_namespace(builtins.ty(), &mut log),
            log,
            released: Vec::new(),
            dirty: false,
            is_describing: false,
            must_sweep: false,
            swept_until: 0,
            oversize_class: None,
            classes,
            builtins: builtins.owned(),
            budget,
            shadows: Slab::new(),
            by_address: ByAddress::default(),
            sweep_cost: 0,
            unread: VecDeque::new(),
            newly_secret: Vec::new(),
            orphans: Vec::new(),
            thread: thread_id(),
            left_to: FxHashMap::default(),
            is_sweeping: false,
            expired: 0,
            lists_by_head: FxHashMap::default(),
            just_checked: Vec::new(),
            tripwire: None,
        }
    }

    #[inline]
    pub fn tracked(&self, object: &Obj) -> Option<Handle> {
        self.by_address.get(&object.address()).copied()
    }

    #[inline]
    pub fn id(&self, handle: Handle) -> ObjectId {
        self.shadows[handle.index()].id
    }

    /// This looks at every shadow.
    pub fn find(&self, id: ObjectId) -> Option<Handle> {
        self.shadows.iter().find(|(_, shadow)| shadow.id == id).map(|(index, _)| Handle(index as u32))
    }

    #[inline]
    pub fn object(&self, handle: Handle) -> Option<&Obj> {
        self.shadows[handle.index()].object.as_deref()
    }

    /// The first position at which an object may differ from its shadow.
    fn certain_until(&self, shadow: &Shadow) -> Position {
        shadow.certain_until.max(self.swept_until)
    }

    #[inline]
    pub fn layout(&self, handle: Handle) -> Option<&Layout> {
        self.shadows[handle.index()].layout.as_deref()
    }

    /// The shadow of an object's `__dict__`, which is the last of its fields.
    pub fn instance_dict(&self, handle: Handle) -> Option<Handle> {
        let shadow = &self.shadows[handle.index()];
        let last = shadow.layout.as_ref()?.fields.len().checked_sub(1)?;
        shadow.slots.get(last)?.handle().filter(|_| shadow.object.as_ref().is_some_and(|object| object.ty().has_dict()))
    }

    /// The program is about to run on. Returns the objects to drop first, if there are any.
    #[inline]
    pub fn hand_back(&mut self) -> Option<Vec<Owned>> {
        self.just_checked.clear();
        self.has_released().then(|| std::mem::take(&mut self.released))
    }

    /// Whether [`hand_back`](Self::hand_back) may set off finalizers.
    #[inline]
    pub fn has_released(&self) -> bool {
        !self.released.is_empty()
    }
}
