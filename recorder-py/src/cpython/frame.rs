//! Frames and their code, through the fast [`layout`](super::layout) or the public API.

use std::ops::Deref;

use pyo3::ffi;

use super::layout::Slots;
use super::{Obj, Owned};
use crate::code::bytecode::Operands;

#[repr(transparent)]
pub struct Frame(Obj);

pub struct OwnedFrame(Owned);

/// What it takes to read the variables of frames that run one code object.
pub struct Variables {
    /// In the order of the frame's slots.
    pub names: Vec<Owned>,
    /// The indexes of those that closures share.
    pub cells: Vec<u32>,
    code: Owned,
}

/// A frame whose variables can be read.
pub struct LiveFrame {
    frame: OwnedFrame,
    variables: std::rc::Rc<Variables>,
}

impl Deref for Frame {
    type Target = Obj;

    #[inline]
    fn deref(&self) -> &Obj {
        &self.0
    }
}

impl Deref for OwnedFrame {
    type Target = Frame;

    #[inline]
    fn deref(&self) -> &Frame {
        // SAFETY: `Frame` is transparent, and this was made from a frame.
        unsafe { &*std::ptr::from_ref::<Obj>(&self.0).cast() }
    }
}

impl Deref for LiveFrame {
    type Target = Frame;

    #[inline]
    fn deref(&self) -> &Frame {
        &self.frame
    }
}

impl Obj {
    pub fn as_frame(&self) -> Option<&Frame> {
        // SAFETY: `Frame` is transparent, and the cast follows the check of its type.
        self.is_exactly(&raw mut ffi::PyFrame_Type).then(|| unsafe { &*std::ptr::from_ref(self).cast() })
    }

    /// The bytecode of a code object as it was compiled, without specialization or instrumentation.
    pub fn bytecode(&self) -> Option<Owned> {
        self.native_attribute("co_code")
    }

    /// The line of a code object's instruction, which is counted in code units.
    pub fn line_of(&self, instruction: usize) -> Option<u32> {
        let offset = i32::try_from(2 * instruction).ok().filter(|_| self.is_exactly(&raw mut ffi::PyCode_Type))?;
        // SAFETY: this is a code object, and the call copes with any offset.
        unsafe { ffi::PyCode_Addr2Line(self.ptr().cast(), offset) }.try_into().ok()
    }
}

impl Frame {
    /// Lends out the innermost frame of this thread.
    #[inline]
    pub fn with_current<T>(work: impl FnOnce(&Self) -> Option<T>) -> Option<T> {
        // SAFETY: the recorder holds the GIL. The running frame owns its frame object, and outlasts this call.
        work(unsafe { ffi::PyEval_GetFrame().cast::<Self>().as_ref() }?)
    }

    #[inline]
    fn raw(&self) -> *mut ffi::PyFrameObject {
        self.0.ptr().cast()
    }

    #[inline]
    pub fn code(&self) -> Option<Owned> {
        // SAFETY: this is a frame.
        unsafe { Owned::from_result(ffi::PyFrame_GetCode(self.raw()).cast()) }
    }

    #[inline]
    pub fn back(&self) -> Option<OwnedFrame> {
        // SAFETY: this is a frame.
        unsafe { Owned::from_result(ffi::PyFrame_GetBack(self.raw()).cast()) }.map(OwnedFrame)
    }

    /// The frames below it, innermost first.
    pub fn callers(&self) -> impl Iterator<Item = OwnedFrame> + use<> {
        std::iter::successors(self.back(), |frame| frame.back())
    }

    #[inline]
    pub fn globals(&self) -> Option<Owned> {
        // SAFETY: this is a frame.
        unsafe { Owned::from_result(ffi::PyFrame_GetGlobals(self.raw())) }
    }

    /// The mapping that holds the names of a module body or a class body.
    pub fn namespace(&self) -> Option<Owned> {
        // Up to 3.12 the public way also writes to the mapping, which can be the program's own kind.
        Slots::of(self).map_or_else(|| self.locals(), |slots| slots.namespace().map(Obj::owned))
    }

    fn locals(&self) -> Option<Owned> {
        // SAFETY: this is a frame.
        unsafe { Owned::from_result(ffi::PyFrame_GetLocals(self.raw())) }
    }

    /// Gives its variables the values in `f_locals`, which from 3.13 they have by themselves. This may run finalizers.
    pub fn store_locals(&self) {
        #[cfg(not(Py_3_13))]
        // SAFETY: this is a frame, and the caller is not inside the recorder.
        unsafe {
            ffi::PyFrame_LocalsToFast(self.raw(), 0);
        }
    }

    /// The generator or coroutine that it belongs to.
    pub fn generator(&self) -> Option<Owned> {
        // SAFETY: this is a frame.
        let generator = unsafe { Owned::from_result(ffi::PyFrame_GetGenerator(self.raw())) };
        // For a plain function, 3.14 gives `None` where earlier versions give null.
        generator.filter(|generator| generator.as_scalar().is_none())
    }

    pub fn line(&self) -> u32 {
        // SAFETY: this is a frame.
        unsafe { ffi::PyFrame_GetLineNumber(self.raw()) }.max(0) as u32
    }

    /// The index, in code units, of the instruction that it is at.
    #[inline]
    pub fn instruction(&self) -> usize {
        // SAFETY: this is a frame.
        unsafe { ffi::PyFrame_GetLasti(self.raw()) }.max(0) as usize / 2
    }

    /// Says which events the trace function gets for this frame.
    #[cfg(not(Py_3_12))]
    #[inline]
    pub fn trace(&self, lines: bool, opcodes: bool) {
        super::layout::set_trace_flags(self, lines, opcodes);
    }

    /// The instruction that it is about to run, as the interpreter may have specialized it. It must be reporting one.
    #[cfg(not(Py_3_12))]
    #[inline]
    pub fn opcode(&self) -> Option<u8> {
        Slots::of(self).map(Slots::opcode)
    }
}

impl Variables {
    pub fn of(code: &Obj) -> Option<Self> {
        let [locals, cells, free] =
            ["co_varnames", "co_cellvars", "co_freevars"].map(|name| code.native_attribute(name));
        let mut names: Vec<Owned> = locals?.tuple_items().map(Obj::owned).collect();
        let mut shared = Vec::new();
        for cell in cells?.tuple_items() {
            // A parameter that a closure shares keeps its one slot.
            shared.push(names.iter().position(|name| name.is_same_scalar(cell)).unwrap_or_else(|| {
                names.push(cell.owned());
                names.len() - 1
            }) as u32);
        }
        for name in free?.tuple_items() {
            shared.push(names.len() as u32);
            names.push(name.owned());
        }
        Some(Self { names, cells: shared, code: code.owned() })
    }
}

impl LiveFrame {
    /// Fails unless `variables` are those of the frame's code.
    #[inline]
    pub fn new(frame: &Frame, variables: &std::rc::Rc<Variables>) -> Option<Self> {
        frame
            .code()?
            .is(&variables.code)
            .then(|| Self { frame: OwnedFrame(frame.owned()), variables: variables.clone() })
    }

    /// Visits each variable with its index. Without the fast layout, a cell's content stands for the cell.
    #[inline(always)]
    pub fn each_variable(&self, mut visit: impl FnMut(usize, Option<&Obj>)) {
        let Some(values) = self.variables_in_place() else { return self.each_variable_by_name(&mut visit) };
        for (index, value) in values.enumerate() {
            visit(index, value);
        }
    }

    /// Those values, if they can be read in place.
    #[inline(always)]
    pub fn variables_in_place(&self) -> Option<impl Iterator<Item = Option<&Obj>>> {
        // SAFETY: the code has this many variables.
        Slots::of(self).map(|slots| (0..self.variables.names.len()).map(move |index| unsafe { slots.get(index) }))
    }

    /// One of the values that `each_variable` visits.
    pub fn variable(&self, wanted: usize) -> Option<Owned> {
        let mut found = None;
        self.each_variable(|index, value| {
            if index == wanted {
                found = value.map(Obj::owned);
            }
        });
        found
    }

    #[cold]
    fn each_variable_by_name(&self, visit: &mut dyn FnMut(usize, Option<&Obj>)) {
        #[cfg(Py_3_12)]
        // SAFETY: this is a frame, and the name is a string.
        let value = |name: &Owned| unsafe { Owned::from_result(ffi::PyFrame_GetVar(self.raw(), name.ptr())) };
        #[cfg(not(Py_3_12))]
        let snapshot = self.locals();
        #[cfg(not(Py_3_12))]
        let value = |name: &Owned| snapshot.as_deref()?.as_dict()?.get(name).map(Obj::owned);
        let values = Vec::from_iter(self.variables.names.iter().map(value));
        values.iter().enumerate().for_each(|(index, value)| visit(index, value.as_deref()));
    }

    /// Whether a variable's reference goes away when the frame returns.
    pub fn releases_on_return(&self, index: usize) -> bool {
        // One reference to the frame object is the interpreter's and one is ours. A third keeps the variables.
        let outlives_return = self.reference_count() > 2;
        let slots = Slots::of(self).filter(|_| index < self.variables.names.len() && !outlives_return);
        // SAFETY: the index is a variable's.
        slots.is_some_and(|slots| unsafe { slots.is_owner(index) })
    }

    /// The operands of the instruction that the frame is about to run, deepest first.
    ///
    /// Gives nothing without the fast layout, or if `operands` belong to another instruction.
    #[inline]
    pub fn operands(&self, operands: Operands) -> Option<impl Iterator<Item = Option<&Obj>> + Clone> {
        let slots =
            Slots::of(self).filter(|_| operands.belong_to(self.variables.code.address(), self.instruction()))?;
        let base = self.variables.names.len();
        // SAFETY: `Operands` come only from an analysis of this code whose stack depths were all consistent.
        Some(operands.depths().map(move |depth| unsafe { slots.get(base + depth) }))
    }
}

/// How an instruction changes the depth of the stack, or none if CPython does not know it.
pub fn stack_effect(opcode: u8, argument: u32, jump: bool) -> Option<i32> {
    unsafe extern "C" {
        fn PyCompile_OpcodeStackEffectWithJump(opcode: i32, argument: i32, jump: i32) -> i32;
    }
    // SAFETY: a pure function of its arguments.
    let effect = unsafe { PyCompile_OpcodeStackEffectWithJump(opcode.into(), argument.try_into().ok()?, jump.into()) };
    (effect != i32::MAX).then_some(effect)
}
