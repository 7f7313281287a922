//! Everything that leans on CPython's private layout of frames.
//!
//! Reading a frame's slots directly is several times cheaper than the public API, and is the only way
//! to see an instruction's operands. It is used only after [`self_test`] has passed.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyDict};

use super::Obj;
use super::frame::Frame;

/// The word of a `PyFrameObject` that points to its `_PyInterpreterFrame`.
const INTERPRETER_FRAME: usize = 3;

/// The word of an `_PyInterpreterFrame` where its variables begin. Its operand stack follows them.
const LOCALS_PLUS: usize = if cfg!(Py_3_14) { 10 } else { 9 };

/// The words of an `_PyInterpreterFrame` that hold its globals, and the mapping with a body's names.
const GLOBALS: usize = if cfg!(Py_3_12) { 3 } else { 1 };
const NAMESPACE: usize = GLOBALS + 2;

/// From 3.14 a slot's low bit marks a reference that the slot does not own.
const BORROWED: usize = cfg!(Py_3_14) as usize;

const KNOWN_BUILD: bool =
    cfg!(all(target_pointer_width = "64", not(Py_3_16), not(Py_GIL_DISABLED), not(py_sys_config = "Py_TRACE_REFS")));

static TRUSTED: AtomicBool = AtomicBool::new(false);

/// A running frame's variables, followed by its operand stack.
#[derive(Clone, Copy)]
pub struct Slots<'a> {
    first: *const *mut pyo3::ffi::PyObject,
    _frame: &'a Frame,
}

impl<'a> Slots<'a> {
    #[inline]
    pub fn of(frame: &'a Frame) -> Option<Self> {
        TRUSTED.load(Relaxed).then(|| Self::presumed(frame))
    }

    #[inline]
    fn presumed(frame: &'a Frame) -> Self {
        // SAFETY: only reached on a known build, where this word of a frame object is a pointer.
        let interpreter_frame =
            unsafe { *frame.ptr().cast::<*const *mut pyo3::ffi::PyObject>().add(INTERPRETER_FRAME) };
        Self { first: interpreter_frame.wrapping_add(LOCALS_PLUS), _frame: frame }
    }

    /// # Safety
    /// `index` is that of a variable, or of an operand that the frame's next instruction takes.
    #[inline]
    pub unsafe fn get(self, index: usize) -> Option<&'a Obj> {
        // SAFETY: such a slot is empty or keeps its object alive.
        unsafe { Obj::from_ptr((*self.first.add(index)).map_addr(|address| address & !BORROWED)) }
    }

    /// The mapping with the names of a module body or a class body.
    pub fn namespace(self) -> Option<&'a Obj> {
        // SAFETY: the frame owns what this word points to, if anything.
        unsafe { Obj::from_ptr(*self.first.sub(LOCALS_PLUS - NAMESPACE)) }
    }

    /// The opcode of the instruction that a frame is at.
    #[cfg(not(Py_3_12))]
    #[inline]
    pub fn opcode(self) -> u8 {
        // SAFETY: this word points into the code object that the frame owns, at worst just before its instructions.
        unsafe { *self.instruction() }
    }

    #[cfg(not(Py_3_12))]
    #[inline]
    fn instruction(self) -> *const u8 {
        /// The word of an `_PyInterpreterFrame` that points to it.
        const INSTRUCTION: usize = 7;
        // SAFETY: the word is within the frame.
        unsafe { *self.first.sub(LOCALS_PLUS - INSTRUCTION) }.cast()
    }

    /// Whether a variable holds a reference of its own.
    ///
    /// # Safety
    /// `index` is that of a variable.
    pub unsafe fn is_owner(self, index: usize) -> bool {
        // SAFETY: the slot is within the frame.
        unsafe { BORROWED == 0 || (*self.first.add(index)).addr().is_multiple_of(2) }
    }
}

/// Sets a frame's `f_trace_lines` and `f_trace_opcodes`, unless the layout is not trusted.
#[cfg(not(Py_3_12))]
#[inline]
pub fn set_trace_flags(frame: &Frame, lines: bool, opcodes: bool) {
    if TRUSTED.load(Relaxed) {
        // SAFETY: the self-test found the two flags here.
        unsafe { *trace_flags(frame) = [lines.into(), opcodes.into()] };
    }
}

fn trace_flags(frame: &Frame) -> *mut [u8; 2] {
    frame.ptr().wrapping_byte_add(44).cast()
}

/// Finds known objects in a frame where the layout says that they are, and trusts it only if so.
pub fn self_test(py: Python<'_>, wanted: bool) -> bool {
    let trusted = wanted && KNOWN_BUILD && finds_sample(py).unwrap_or(false);
    TRUSTED.store(trusted, Relaxed);
    super::shortcuts::self_test(py, trusted);
    trusted
}

/// What the latest self-test has found to work, by the names that a user is told.
pub fn fast_paths() -> [(&'static str, bool); 2] {
    [
        ("direct reads of frames", TRUSTED.load(Relaxed)),
        ("direct reads of ints and dicts", super::shortcuts::are_trusted()),
    ]
}

fn finds_sample(py: Python<'_>) -> PyResult<bool> {
    let inspect = PyCFunction::new_closure(py, None, None, |expected, _| {
        Frame::with_current(|frame| {
            let slots = Slots::presumed(frame);
            // Another tracer may have turned it off.
            frame.bind(expected.py()).setattr("f_trace_lines", true).ok()?;
            // SAFETY: the sample has three variables. Their words and the flags are compared, not followed.
            let word = |index| unsafe { (*slots.first.add(index)).addr() & !BORROWED };
            // SAFETY: as above; a frame object is longer than this.
            let [lines, _opcodes] = unsafe { *trace_flags(frame) };
            let mut expected = Obj::of(expected).tuple_items().zip(1..);
            // SAFETY: as above.
            let globals = unsafe { *slots.first.sub(LOCALS_PLUS - GLOBALS) };
            #[cfg(not(Py_3_12))]
            {
                // It must point to within the sample's few instructions.
                let code = frame.code()?;
                (code.address()..code.address() + 512).contains(&slots.instruction().addr()).then_some(())?;
            }
            Some(
                lines == 1
                    && globals == frame.globals()?.ptr()
                    && expected.all(|(object, index)| word(index) == object.address()),
            )
        }) == Some(true)
    })?;
    let sample = c"lambda inspect, first, second: inspect(first, second)";
    let sample = py.eval(sample, Some(&PyDict::new(py)), None)?;
    sample.call1((inspect, PyDict::new(py), PyDict::new(py)))?.extract()
}
