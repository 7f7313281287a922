//! Functions, methods, modules and tracebacks.

use std::ffi::CStr;

use pyo3::ffi;

use super::{Obj, Owned};

unsafe extern "C" {
    static mut PyMethod_Type: ffi::PyTypeObject;
    fn PyMethod_Function(method: *mut ffi::PyObject) -> *mut ffi::PyObject;
    fn PyMethod_Self(method: *mut ffi::PyObject) -> *mut ffi::PyObject;
}

pub enum Function<'a> {
    Python {
        code: &'a Obj,
        qualified_name: &'a Obj,
        globals: &'a Obj,
    },
    /// Written in C. `receiver` is its module or the object that it is bound to; an unbound method has none.
    Native {
        name: &'a [u8],
        receiver: Option<&'a Obj>,
    },
    Bound {
        function: &'a Obj,
        receiver: &'a Obj,
    },
}

impl Obj {
    #[inline]
    pub fn as_function(&self) -> Option<Function<'_>> {
        let pointer = self.ptr();
        // SAFETY: each branch follows the check of its type, and reads fields that the object owns.
        unsafe {
            Some(if self.is_exactly(&raw mut ffi::PyFunction_Type) {
                let function = &*pointer.cast::<ffi::PyFunctionObject>();
                Function::Python {
                    code: Obj::from_ptr(function.func_code)?,
                    qualified_name: Obj::from_ptr(function.func_qualname)?,
                    globals: Obj::from_ptr(function.func_globals)?,
                }
            } else if self.is_exactly(&raw mut ffi::PyMethodDescr_Type) {
                let definition = (*pointer.cast::<ffi::PyMethodDescrObject>()).d_method;
                Function::Native { name: CStr::from_ptr((*definition).ml_name).to_bytes(), receiver: None }
            } else if self.is_exactly(&raw mut ffi::PyCFunction_Type) || self.is_exactly(&raw mut ffi::PyCMethod_Type) {
                let function = &*pointer.cast::<ffi::PyCFunctionObject>();
                let name = CStr::from_ptr((*function.m_ml).ml_name).to_bytes();
                Function::Native { name, receiver: Obj::from_ptr(function.m_self) }
            } else if self.is_exactly(&raw mut PyMethod_Type) {
                let function = Obj::from_ptr(PyMethod_Function(pointer))?;
                Function::Bound { function, receiver: Obj::from_ptr(PyMethod_Self(pointer))? }
            } else {
                return None;
            })
        }
    }

    /// The globals of a module; none for anything else.
    pub fn module_globals(&self) -> Option<&Obj> {
        // SAFETY: the call follows the check of its type, and a module owns its dict.
        unsafe { (ffi::PyModule_Check(self.ptr()) != 0).then(|| Obj::from_ptr(ffi::PyModule_GetDict(self.ptr())))? }
    }

    /// The code that a traceback entry is in. Reading `tb_frame` and `f_code` would run audit hooks.
    pub fn traceback_code(&self) -> Option<Owned> {
        // SAFETY: the read follows the check of its type, and a traceback owns its frame.
        unsafe {
            let entry =
                self.is_exactly(&raw mut ffi::PyTraceBack_Type).then(|| self.ptr().cast::<ffi::PyTracebackObject>())?;
            let frame = Some((*entry).tb_frame).filter(|frame| !frame.is_null())?;
            Owned::from_result(ffi::PyFrame_GetCode(frame).cast())
        }
    }

    /// What an async generator yields, as opposed to what it passes up from an `await`.
    pub fn async_yield(&self) -> Option<&Obj> {
        let mut value = None;
        if self.ty().c_name() == b"async_generator_wrapped_value" {
            self.each_referent(self.ty(), |inner| value = Some(inner));
        }
        value
    }

    pub fn is_exception(&self) -> bool {
        self.ty().has_flag(ffi::Py_TPFLAGS_BASE_EXC_SUBCLASS)
    }
}
