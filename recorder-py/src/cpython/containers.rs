//! The contents of the built-in containers, whatever a subclass overrides.

use std::ptr::null_mut;

use pyo3::ffi;
use rustc_hash::FxHashMap;

use super::{Obj, Owned, Type};

#[derive(Clone, Copy)]
pub struct Dict<'a>(&'a Obj);

/// An instance of a C sequence type such as `list` or `deque`, seen as that type.
#[derive(Clone, Copy)]
pub struct Sequence<'a> {
    object: &'a Obj,
    base: &'a Type,
}

impl Obj {
    #[inline]
    pub fn as_dict(&self) -> Option<Dict<'_>> {
        self.ty().has_flag(ffi::Py_TPFLAGS_DICT_SUBCLASS).then_some(Dict(self))
    }

    pub fn as_sequence<'a>(&'a self, base: &'a Type) -> Option<Sequence<'a>> {
        self.ty().extends(base).then_some(Sequence { object: self, base })
    }

    /// The items of a tuple; none for anything else.
    #[inline]
    pub fn tuple_items(&self) -> impl Iterator<Item = &Obj> {
        let is_tuple = self.ty().has_flag(ffi::Py_TPFLAGS_TUPLE_SUBCLASS);
        // SAFETY: the indexes are within the tuple, which owns its items.
        unsafe {
            let length = if is_tuple { ffi::PyTuple_GET_SIZE(self.ptr()) } else { 0 };
            (0..length).filter_map(|index| Obj::from_ptr(ffi::PyTuple_GET_ITEM(self.ptr(), index)))
        }
    }

    /// The items of a list; none for anything else.
    #[inline]
    pub fn list_items(&self) -> impl Iterator<Item = &Obj> {
        let is_list = self.ty().has_flag(ffi::Py_TPFLAGS_LIST_SUBCLASS);
        // SAFETY: the indexes are within the list, which owns its items and does not change meanwhile.
        unsafe {
            let length = if is_list { ffi::PyList_GET_SIZE(self.ptr()) } else { 0 };
            (0..length).filter_map(|index| Obj::from_ptr(ffi::PyList_GET_ITEM(self.ptr(), index)))
        }
    }

    /// The items of a set or a frozenset, in the order of its iteration; none for anything else.
    #[inline]
    pub fn set_items(&self) -> impl Iterator<Item = &Obj> {
        // SAFETY: the cast follows the check of its type. A set owns its table, and does not change meanwhile.
        let table = unsafe {
            let set = (ffi::PyAnySet_Check(self.ptr()) != 0).then(|| &*self.ptr().cast::<ffi::PySetObject>());
            set.map_or(&[][..], |set| std::slice::from_raw_parts(set.table, set.mask as usize + 1))
        };
        // SAFETY: an entry is empty, or has been deleted and has the hash -1, or owns its key.
        table.iter().filter(|entry| entry.hash != -1).filter_map(|entry| unsafe { Obj::from_ptr(entry.key) })
    }

    /// The number of items in a list, set or dict.
    #[inline]
    pub fn builtin_len(&self) -> Option<usize> {
        // SAFETY: each call follows the check of its type.
        unsafe {
            if self.ty().has_flag(ffi::Py_TPFLAGS_LIST_SUBCLASS) {
                Some(ffi::PyList_GET_SIZE(self.ptr()) as usize)
            } else if let Some(dict) = self.as_dict() {
                Some(dict.len())
            } else {
                (ffi::PyAnySet_Check(self.ptr()) != 0).then(|| ffi::PySet_Size(self.ptr()) as usize)
            }
        }
    }

    #[inline]
    pub fn is_exact_list(&self) -> bool {
        self.is_exactly(&raw mut ffi::PyList_Type)
    }

    /// Whether its type is exactly `list`, `tuple`, `dict`, `set` or `frozenset`.
    #[inline]
    pub fn is_builtin_container(&self) -> bool {
        self.is_exactly(&raw mut ffi::PyDict_Type)
            || self.is_exactly(&raw mut ffi::PyList_Type)
            || self.is_exactly(&raw mut ffi::PyTuple_Type)
            || self.is_exactly(&raw mut ffi::PySet_Type)
            || self.is_exactly(&raw mut ffi::PyFrozenSet_Type)
    }

    /// What a cell holds; none if it is empty or no cell.
    pub fn cell_contents(&self) -> Option<Owned> {
        // SAFETY: the call follows the check of its type, and gives a new reference or null.
        unsafe { (ffi::PyCell_Check(self.ptr()) != 0).then(|| Owned::from_result(ffi::PyCell_Get(self.ptr())))? }
    }
}

impl Owned {
    pub fn empty_dict() -> Option<Self> {
        // SAFETY: the recorder holds the GIL.
        unsafe { Self::from_result(ffi::PyDict_New()) }
    }
}

impl<'a> Dict<'a> {
    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: this is a dict.
        unsafe { (*self.0.ptr().cast::<ffi::PyDictObject>()).ma_used as usize }
    }

    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (&'a Obj, &'a Obj)> {
        let mut cursor = 0;
        std::iter::from_fn(move || {
            let (mut key, mut value) = (null_mut(), null_mut());
            // SAFETY: this is a dict, which owns its entries and does not change meanwhile.
            unsafe {
                ffi::PyDict_Next(self.0.ptr(), &raw mut cursor, &raw mut key, &raw mut value);
                Obj::from_ptr(key).zip(Obj::from_ptr(value))
            }
        })
        // Saves the call that finds the end, which for a small dict is much of the work.
        .take(self.len())
    }

    /// The entries of an `OrderedDict` in its own order. Its iterator would hash the keys, which
    /// can be the program's code; its traversal meets them in the same order and does not.
    pub fn ordered_entries(self, ordered_dict: &Type) -> Vec<(&'a Obj, &'a Obj)> {
        let mut unplaced: FxHashMap<_, _> = self.entries().map(|(key, value)| (key.address(), value)).collect();
        let mut entries = Vec::with_capacity(unplaced.len());
        self.0.each_referent(ordered_dict, |key| {
            entries.extend(unplaced.remove(&key.address()).map(|value| (key, value)))
        });
        entries
    }

    /// The value under a name, in a dict of attributes or globals.
    pub fn find(self, name: &str) -> Option<&'a Obj> {
        self.get(&*Owned::text(name.as_bytes())?)
    }

    /// The value under a [plain key](Obj::is_plain_key). The dict's own keys should be plain too.
    pub fn get(self, key: &Obj) -> Option<&'a Obj> {
        if !key.is_plain_key() {
            return None;
        }
        // SAFETY: this is a dict, which owns the value. The call leaves no error set.
        unsafe { Obj::from_ptr(ffi::PyDict_GetItem(self.0.ptr(), key.ptr())) }
    }

    /// Removes a plain key from a dict of the recorder's own.
    pub fn remove(self, key: &Obj) -> Option<()> {
        self.get(key)?;
        // SAFETY: this is a dict that has the key, so the call cannot fail.
        (unsafe { ffi::PyDict_DelItem(self.0.ptr(), key.ptr()) } == 0).then_some(())
    }

    /// Adds an entry with a plain key to a dict of the recorder's own.
    pub fn insert(self, key: &Obj, value: &Obj) -> Option<()> {
        // SAFETY: this is a dict, and a failure's error is cleared.
        key.is_plain_key().then(|| unsafe {
            let stored = ffi::PyDict_SetItem(self.0.ptr(), key.ptr(), value.ptr()) == 0;
            ffi::PyErr_Clear();
            stored.then_some(())
        })?
    }
}

impl Sequence<'_> {
    fn methods(&self) -> Option<&ffi::PySequenceMethods> {
        // SAFETY: a type owns its method table, if it has one.
        unsafe { (*self.base.raw()).tp_as_sequence.as_ref() }
    }

    pub fn len(self) -> usize {
        let length = self.methods().and_then(|methods| methods.sq_length);
        // SAFETY: the object has the layout of the type whose method this is.
        length.map_or(0, |length| unsafe { length(self.object.ptr()) }.max(0) as usize)
    }

    pub fn get(self, index: usize) -> Option<Owned> {
        // SAFETY: the object has the layout of the type whose method this is, which checks the index.
        unsafe { Owned::from_result(self.methods()?.sq_item?(self.object.ptr(), index.try_into().ok()?)) }
    }

    pub fn items(self) -> impl Iterator<Item = Owned> {
        // SAFETY: the object has the layout of the type whose method this is.
        let iterator =
            unsafe { (*self.base.raw()).tp_iter.and_then(|iterate| Owned::from_result(iterate(self.object.ptr()))) };
        // SAFETY: it is the C type's own iterator, which nothing else has.
        std::iter::from_fn(move || unsafe { Owned::from_result(ffi::PyIter_Next(iterator.as_ref()?.ptr())) })
    }
}
