//! The memory of byte arrays and numeric arrays.

use pyo3::ffi;

use super::{Obj, Owned, Type};

/// A copy of an object's buffer in C order, as `bytes`, unless it is larger than `limit`.
///
/// The buffer is asked of `base`, since a subclass may define `__buffer__`.
pub fn contents(object: &Obj, base: &Type, limit: usize) -> Option<Owned> {
    let mut view = ffi::Py_buffer::new();
    // SAFETY: the object has the layout of `base`. The view is released once, and only if it was
    // filled, and the destination is a new `bytes` of the view's length.
    unsafe {
        let methods = (*base.raw()).tp_as_buffer.as_ref().filter(|_| object.ty().extends(base))?;
        if methods.bf_getbuffer?(object.ptr(), &raw mut view, ffi::PyBUF_STRIDES) != 0 {
            ffi::PyErr_Clear();
            return None;
        }
        let fits = view.len as usize <= limit;
        let copy =
            fits.then(|| Owned::from_result(ffi::PyBytes_FromStringAndSize(std::ptr::null(), view.len))).flatten();
        let copy = copy.filter(|bytes| {
            let destination = ffi::PyBytes_AsString(bytes.ptr()).cast();
            view.len == 0 || ffi::PyBuffer_ToContiguous(destination, &raw mut view, view.len, b'C' as _) == 0
        });
        ffi::PyErr_Clear();
        if let Some(release) = methods.bf_releasebuffer {
            release(object.ptr(), &raw mut view);
        }
        ffi::Py_XDECREF(view.obj);
        copy
    }
}
