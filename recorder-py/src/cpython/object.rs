//! Borrowed and owned references, without the bookkeeping of PyO3's, which costs too much on each line.

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::ops::Deref;
use std::ptr::NonNull;

use pyo3::{Bound, ffi};

use super::Type;

/// Any Python object, always behind a reference.
#[repr(transparent)]
pub struct Obj(UnsafeCell<ffi::PyObject>);

/// A strong reference.
pub struct Owned(NonNull<ffi::PyObject>);

impl Obj {
    /// # Safety
    /// The GIL is held, and `pointer` is null or an object that lives for `'a`.
    #[inline]
    pub(super) unsafe fn from_ptr<'a>(pointer: *mut ffi::PyObject) -> Option<&'a Self> {
        // SAFETY: `Obj` is transparent over the object's header, and the caller vouches for the rest.
        unsafe { pointer.cast::<Self>().as_ref() }
    }

    pub fn of<'a, T>(bound: &'a Bound<'_, T>) -> &'a Self {
        // SAFETY: a `Bound` is a strong, non-null reference that proves the GIL.
        unsafe { &*bound.as_ptr().cast() }
    }

    pub fn bind<'py>(&self, py: pyo3::Python<'py>) -> Bound<'py, pyo3::PyAny> {
        // SAFETY: `self` is a live object.
        unsafe { Bound::from_borrowed_ptr(py, self.ptr()) }
    }

    #[inline]
    pub(super) fn ptr(&self) -> *mut ffi::PyObject {
        self.0.get()
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.ptr().addr()
    }

    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    #[inline]
    pub fn reference_count(&self) -> usize {
        // SAFETY: `self` is a live object.
        unsafe { ffi::Py_REFCNT(self.ptr()) as usize }
    }

    #[inline]
    pub fn owned(&self) -> Owned {
        // SAFETY: `self` is a live object, so its address is not null.
        unsafe { Owned(NonNull::new_unchecked(ffi::Py_NewRef(self.ptr()))) }
    }

    #[inline]
    pub fn ty(&self) -> &Type {
        // SAFETY: an object keeps its type alive.
        unsafe { &*ffi::Py_TYPE(self.ptr()).cast() }
    }

    #[inline]
    pub(super) fn is_exactly(&self, ty: *mut ffi::PyTypeObject) -> bool {
        self.ty().raw() == ty
    }

    /// Its `__dict__`, which CPython makes on first demand.
    pub fn instance_dict(&self) -> Option<Owned> {
        // SAFETY: the generic getter accepts any object, and fails if it has no dict.
        unsafe { Owned::from_result(ffi::PyObject_GenericGetDict(self.ptr(), std::ptr::null_mut())) }
    }

    /// An entry of its `__dict__`.
    pub fn instance_attribute(&self, name: &str) -> Option<Owned> {
        let dict = self.ty().has_dict().then(|| self.instance_dict())??;
        dict.as_dict()?.find(name).map(Obj::owned)
    }

    /// An attribute that C code or a slot provides. Properties and `__getattr__` are passed over.
    pub fn native_attribute(&self, name: &str) -> Option<Owned> {
        self.ty().resolution_order().find_map(|ty| ty.getter(name)).and_then(|getter| self.get_through(&getter))
    }

    /// Applies a descriptor from [`Type::getter`].
    pub fn get_through(&self, getter: &Obj) -> Option<Owned> {
        // SAFETY: member and getset descriptors check the instance's type themselves.
        unsafe {
            let get = (*getter.ty().raw()).tp_descr_get.filter(|_| getter.is_native_getter())?;
            Owned::from_result(get(getter.ptr(), self.ptr(), self.ty().raw().cast()))
        }
    }

    /// Calls a method without arguments, if it is one of a C type's.
    pub fn call_native(&self, method: &Obj) -> Option<Owned> {
        method.is_exactly(&raw mut ffi::PyMethodDescr_Type).then_some(())?;
        // SAFETY: a method descriptor checks the instance's type itself.
        unsafe { Owned::from_result(ffi::PyObject_CallOneArg(method.ptr(), self.ptr())) }
    }

    pub(super) fn is_native_getter(&self) -> bool {
        self.is_exactly(&raw mut ffi::PyGetSetDescr_Type) || self.is_exactly(&raw mut ffi::PyMemberDescr_Type)
    }

    /// Whether the cycle collector looks after it.
    pub fn is_collectable(&self) -> bool {
        // SAFETY: `self` is a live object.
        unsafe { ffi::PyObject_IS_GC(self.ptr()) != 0 }
    }

    /// Visits what it refers to, as the cycle collector would if its type were `base`.
    pub fn each_referent<'a, F: FnMut(&'a Obj)>(&'a self, base: &Type, mut visit: F) {
        unsafe extern "C" fn forward<'a, F: FnMut(&'a Obj)>(object: *mut ffi::PyObject, visit: *mut c_void) -> c_int {
            // SAFETY: `visit` is the closure below, and a traversal passes live objects.
            unsafe { Obj::from_ptr(object).map(&mut *visit.cast::<F>()) };
            0
        }
        // SAFETY: the object is collectable and has the layout of `base`.
        unsafe {
            if let Some(traverse) =
                (*base.raw()).tp_traverse.filter(|_| self.is_collectable() && self.ty().extends(base))
            {
                traverse(self.ptr(), forward::<F>, (&raw mut visit).cast());
            }
        }
    }
}

impl Owned {
    /// Takes over the new reference that a C API call returned, or clears the error that it set.
    ///
    /// # Safety
    /// The GIL is held, and `pointer` is null or a reference that the caller owns.
    #[inline]
    pub(super) unsafe fn from_result(pointer: *mut ffi::PyObject) -> Option<Self> {
        if pointer.is_null() {
            // SAFETY: the GIL is held.
            unsafe { ffi::PyErr_Clear() };
        }
        NonNull::new(pointer).map(Self)
    }
}

impl Deref for Owned {
    type Target = Obj;

    #[inline]
    fn deref(&self) -> &Obj {
        // SAFETY: this reference keeps the object alive.
        unsafe { self.0.cast().as_ref() }
    }
}

impl Drop for Owned {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the reference is owned, and an `Owned` never leaves code that holds the GIL.
        unsafe {
            if self.reference_count() == 1 {
                super::shutdown::drop_last(self.ptr())
            } else {
                ffi::Py_DECREF(self.ptr())
            }
        }
    }
}
