//! Type objects, read without going through their metaclass.

use std::ffi::{CStr, c_ulong};
use std::ops::Deref;

use pyo3::ffi;

use super::{Obj, Owned};

#[repr(transparent)]
pub struct Type(Obj);

/// A place in an instance that holds one reference: a slot, or a C type's member.
pub struct Member {
    /// The address of the type that it belongs to. It is only ever compared.
    owner: usize,
    offset: isize,
    null_is_none: bool,
}

impl Deref for Type {
    type Target = Obj;

    fn deref(&self) -> &Obj {
        &self.0
    }
}

impl Obj {
    #[inline]
    pub fn as_type(&self) -> Option<&Type> {
        // SAFETY: `Type` is transparent, and the flag says that this is one.
        self.ty().has_flag(ffi::Py_TPFLAGS_TYPE_SUBCLASS).then(|| unsafe { &*std::ptr::from_ref(self).cast() })
    }

    /// The value of a member from [`Type::members`] of this object's very type.
    #[inline]
    pub fn member(&self, member: &Member) -> Option<&Obj> {
        if self.ty().address() != member.owner {
            return None;
        }
        // SAFETY: the offset comes from a descriptor of this type, and names a field that is null or owned.
        unsafe {
            let value = *self.ptr().byte_offset(member.offset).cast::<*mut ffi::PyObject>();
            Obj::from_ptr(if value.is_null() && member.null_is_none { ffi::Py_None() } else { value })
        }
    }
}

impl Type {
    #[inline]
    pub(super) fn raw(&self) -> *mut ffi::PyTypeObject {
        self.0.ptr().cast()
    }

    #[inline]
    fn fields(&self) -> &ffi::PyTypeObject {
        // SAFETY: `self` is a type, and nothing changes it while the recorder looks.
        unsafe { &*self.raw() }
    }

    #[inline]
    pub(super) fn has_flag(&self, flag: c_ulong) -> bool {
        // SAFETY: `self` is a type.
        unsafe { ffi::PyType_HasFeature(self.raw(), flag) != 0 }
    }

    /// Whether it was made at run time, and so can be freed.
    #[inline]
    pub fn is_dynamic(&self) -> bool {
        self.has_flag(ffi::Py_TPFLAGS_HEAPTYPE)
    }

    /// Whether its instances have no state but their base's, their slots and their dict.
    pub fn is_written_in_python(&self, sample: &Type) -> bool {
        let deallocator = |ty: &Type| ty.fields().tp_dealloc.map(|function| function as usize);
        deallocator(self) == deallocator(sample) && !self.has_flag(ffi::Py_TPFLAGS_IMMUTABLETYPE)
    }

    pub fn has_dict(&self) -> bool {
        const MANAGED_DICT: c_ulong = 1 << 4;
        self.fields().tp_dictoffset != 0 || self.has_flag(MANAGED_DICT)
    }

    /// Where instances keep their dict, if they do so at a fixed place, in which case it may be null.
    pub fn dict_member(&self) -> Option<Member> {
        let offset = self.fields().tp_dictoffset;
        (offset > 0).then(|| Member { owner: self.address(), offset, null_is_none: false })
    }

    /// Whether its instances have room for more than those of `base` and a list of weak references.
    pub fn is_larger_than(&self, base: &Type) -> bool {
        self.fields().tp_basicsize > base.fields().tp_basicsize + size_of::<usize>() as isize
    }

    pub fn has_finalizer(&self) -> bool {
        self.fields().tp_finalize.is_some()
    }

    pub fn has_legacy_finalizer(&self) -> bool {
        self.fields().tp_del.is_some()
    }

    pub fn is_iterator(&self) -> bool {
        // Classes that are no iterators have a placeholder in the slot.
        self.fields().tp_iternext.is_some() && (!self.is_dynamic() || self.lookup("__next__").is_some())
    }

    pub fn sets_attributes_plainly(&self) -> bool {
        self.fields().tp_setattro.map(|function| function as usize)
            == Some(ffi::PyObject_GenericSetAttr as *const () as usize)
    }

    pub fn extends(&self, base: &Type) -> bool {
        // SAFETY: both are types.
        unsafe { ffi::PyType_IsSubtype(self.raw(), base.raw()) != 0 }
    }

    /// Itself, then its bases in method resolution order.
    pub fn resolution_order(&self) -> impl Iterator<Item = &Type> {
        // SAFETY: a type owns its `tp_mro`, which is null only while the type is being made.
        let order = unsafe { Obj::from_ptr(self.fields().tp_mro) };
        order.into_iter().flat_map(Obj::tuple_items).filter_map(Obj::as_type)
    }

    /// The C name, which for a static type includes its module.
    pub fn c_name(&self) -> &[u8] {
        // SAFETY: every type has a null-terminated name.
        unsafe { CStr::from_ptr(self.fields().tp_name) }.to_bytes()
    }

    pub fn qualified_name(&self) -> String {
        // SAFETY: `self` is a type.
        let name = unsafe { Owned::from_result(ffi::PyType_GetQualName(self.raw())) };
        name.and_then(|name| name.to_text()).unwrap_or_default()
    }

    pub fn module_name(&self) -> String {
        let declared = self.is_dynamic().then(|| self.own_attribute("__module__")?.to_text()).flatten();
        declared.unwrap_or_else(|| {
            String::from_utf8_lossy(self.c_name()).rsplit_once('.').map_or("builtins", |(module, _)| module).into()
        })
    }

    /// The real dict behind its `__dict__`.
    pub fn namespace(&self) -> Option<Owned> {
        #[cfg(Py_3_12)]
        // SAFETY: `self` is a type.
        return unsafe { Owned::from_result(ffi::PyType_GetDict(self.raw())) };
        #[cfg(not(Py_3_12))]
        // SAFETY: a type owns its dict.
        return unsafe { Obj::from_ptr(self.fields().tp_dict) }.map(Obj::owned);
    }

    pub fn own_attribute(&self, name: &str) -> Option<Owned> {
        self.namespace()?.as_dict()?.find(name).map(Obj::owned)
    }

    pub fn lookup(&self, name: &str) -> Option<Owned> {
        self.resolution_order().find_map(|ty| ty.own_attribute(name))
    }

    /// Its own descriptor of that name, if reading through it runs only C code.
    pub fn getter(&self, name: &str) -> Option<Owned> {
        self.own_attribute(name).filter(|descriptor| descriptor.is_native_getter())
    }

    /// The reference-holding members that `base` declares, as places in instances of `self`.
    pub fn members(&self, base: &Type) -> Vec<(String, Member)> {
        const OBJECT_OR_NONE: i32 = 6;
        let mut members = Vec::new();
        let Some(namespace) = base.namespace() else { return members };
        for (name, descriptor) in namespace.as_dict().into_iter().flat_map(|dict| dict.entries()) {
            if !descriptor.is_exactly(&raw mut ffi::PyMemberDescr_Type) {
                continue;
            }
            // SAFETY: a member descriptor owns its type and points to its definition.
            let (declarer, definition) = unsafe {
                let descriptor = &*descriptor.ptr().cast::<ffi::PyMemberDescrObject>();
                (&*descriptor.d_common.d_type.cast::<Type>(), &*descriptor.d_member.cast::<ffi::PyMemberDef>())
            };
            let holds_reference = matches!(definition.type_code, OBJECT_OR_NONE | ffi::Py_T_OBJECT_EX);
            // A class can borrow the descriptor of an unrelated one.
            if let Some(name) = name.to_text().filter(|_| holds_reference && self.extends(declarer)) {
                let null_is_none = definition.type_code == OBJECT_OR_NONE;
                members.push((name, Member { owner: self.address(), offset: definition.offset, null_is_none }));
            }
        }
        members
    }

    /// `str` or `repr` of an instance, as this C type computes it.
    pub fn native_text(&self, instance: &Obj, repr: bool) -> Option<Owned> {
        let convert = if repr { self.fields().tp_repr } else { self.fields().tp_str };
        let convert = convert.filter(|_| instance.ty().extends(self))?;
        // SAFETY: the instance has this type's layout.
        unsafe { Owned::from_result(convert(instance.ptr())) }
    }

    pub fn weak_reference(&self) -> Option<Owned> {
        // SAFETY: `self` is a live object. Its bases already refer to it weakly, so nothing new is made.
        unsafe { Owned::from_result(ffi::PyWeakref_NewRef(self.ptr(), std::ptr::null_mut())) }
    }
}

impl Obj {
    /// Whether this is a weak reference whose object is alive.
    #[inline]
    pub fn is_live_weak_reference(&self) -> bool {
        let mut target = std::ptr::null_mut();
        // SAFETY: the call checks the type, and gives a new reference or null.
        unsafe {
            ffi::compat::PyWeakref_GetRef(self.ptr(), &raw mut target);
            Owned::from_result(target).is_some()
        }
    }
}
