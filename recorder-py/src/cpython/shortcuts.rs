//! Reading ints and dicts from their memory, where asking CPython would cost more than all the rest.
//!
//! Their layouts are in CPython's headers, but not in its stable API. They are used only after [`self_test`].

use std::num::NonZeroU64;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Obj;

static TRUSTED: AtomicBool = AtomicBool::new(false);

/// The start of a `PyLongObject`.
#[repr(C)]
struct Long {
    _header: ffi::PyObject,
    /// The number of digits with the sign, or from 3.12 that number above three bits of sign and flags.
    size: isize,
    lowest_digit: u32,
}

impl Obj {
    /// The value of an exact `int` that has one digit, which is 30 bits. None says nothing about any other.
    #[inline]
    pub fn small_int(&self) -> Option<i64> {
        (self.is_exactly(&raw mut ffi::PyLong_Type) && TRUSTED.load(Relaxed)).then_some(())?;
        // SAFETY: this is an int, which always has room for one digit.
        let (size, digit) = unsafe {
            let long = self.ptr().cast::<Long>();
            ((*long).size, &raw const (*long).lowest_digit)
        };
        let (is_small, sign) = if cfg!(Py_3_12) { (size >> 3 <= 1, 1 - (size & 3)) } else { (size.abs() <= 1, size) };
        // SAFETY: as above. The digit of a zero may never have been written, and is not read.
        is_small.then(|| if sign == 0 { 0 } else { sign as i64 * i64::from(unsafe { *digit }) })
    }

    /// A number that every change of an exact `dict` replaces with one that it has never had.
    ///
    /// There is none from 3.14, nor for a dict whose values an instance keeps, as storing an attribute passes it by.
    #[inline]
    pub fn dict_version(&self) -> Option<NonZeroU64> {
        #[cfg(not(Py_3_14))]
        if self.is_exactly(&raw mut ffi::PyDict_Type) && TRUSTED.load(Relaxed) {
            // SAFETY: this is a dict.
            let dict = unsafe { &*self.ptr().cast::<ffi::PyDictObject>() };
            #[allow(deprecated, reason = "it is kept up until it is removed")]
            return NonZeroU64::new(dict.ma_version_tag).filter(|_| dict.ma_values.is_null());
        }
        None
    }
}

/// Trusts the shortcuts only if they agree with CPython on some samples.
pub fn self_test(py: Python<'_>, wanted: bool) {
    TRUSTED.store(wanted, Relaxed);
    TRUSTED.store(wanted && reads_ints(py) && sees_changes(py).unwrap_or(false), Relaxed);
}

pub fn are_trusted() -> bool {
    TRUSTED.load(Relaxed)
}

fn reads_ints(py: Python<'_>) -> bool {
    let read = |number: i64| number.into_pyobject(py).map(|int| Obj::of(&int).small_int()).ok();
    [0, 1, -1, 1000, (1 << 30) - 1, 1 - (1 << 30)].into_iter().all(|small| read(small) == Some(Some(small)))
        && [1 << 30, -1 << 30, i64::MAX].into_iter().all(|large| read(large) == Some(None))
}

fn sees_changes(py: Python<'_>) -> PyResult<bool> {
    let (dict, other) = (PyDict::new(py), PyDict::new(py));
    other.set_item("a", 0)?;
    let changes: [&dyn Fn() -> PyResult<()>; 7] = [
        &|| dict.update(other.as_mapping()),
        &|| dict.set_item("a", 1),
        &|| dict.call_method1("setdefault", ("b",)).map(drop),
        &|| dict.set_item("c", 1),
        &|| dict.del_item("a"),
        &|| dict.call_method0("popitem").map(drop),
        &|| dict.call_method0("clear").map(drop),
    ];
    for change in changes {
        let before = Obj::of(&dict).dict_version();
        change()?;
        if before.is_some() && Obj::of(&dict).dict_version() == before {
            return Ok(false);
        }
    }
    Ok(true)
}
