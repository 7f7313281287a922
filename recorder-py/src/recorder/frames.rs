//! The shadows of user frames.

use std::rc::Rc;

use adb_trace::{CallSite, CodeId, KeyframeDebt, ObjectId, Place, Position};

use super::Recorder;
use super::homes::Home;
use super::spans::Origin;
use crate::code::{Flavor, UserCode};
use crate::cpython::frame::{Frame, LiveFrame};
use crate::heap::{Heap, Slot, Watch};

/// A user frame that is on a thread's stack.
pub struct Running {
    pub frame: LiveFrame,
    pub code: Rc<UserCode>,
    pub id: ObjectId,
    pub line: u32,
    /// The position at which that line began.
    pub line_began: Position,
    pub home: Home,
    pub variables: Vec<Slot>,
    pub globals: Slot,
    /// The mapping that holds the names of a module body or a class body.
    pub namespace: Slot,
    /// The looks to take once the current instruction is over.
    pub watches: Vec<Watch>,
    /// Whether the current instruction runs code that no probe sees into.
    pub in_unknown_code: bool,
    /// Whether it has run a line since it was last resumed.
    pub has_run: bool,
    pub debt: KeyframeDebt,
}

/// A generator or a coroutine between two steps. It holds nothing, as it may be dropped without notice.
pub struct Suspended {
    pub code: CodeId,
    pub id: ObjectId,
    pub line: u32,
    pub line_began: Position,
    /// A coroutine stays where it is. A generator belongs to whoever resumes it.
    pub home: Option<Home>,
}

impl Running {
    #[inline]
    pub fn place(&self) -> Place {
        Place { frame: self.id, code: self.code.id, line: self.line }
    }

    #[inline]
    pub fn site(&self) -> CallSite {
        CallSite { frame: self.id, line: self.line }
    }

    pub fn origin(&self) -> Origin {
        Origin { span: self.home.span, site: self.site(), position: self.line_began }
    }

    /// Logs the whole frame.
    #[inline]
    pub fn write(&self, heap: &mut Heap) {
        let id_of = |slot: &Slot| slot.handle().map(|handle| heap.id(handle));
        let (globals, namespace) = (id_of(&self.globals).unwrap_or_default(), id_of(&self.namespace));
        heap.write_frame(
            self.id,
            adb_trace::Frame::header(self.code.id, self.home.caller, globals, namespace),
            &self.variables,
        );
    }

    /// Takes the looks that its last instruction left.
    #[inline(always)]
    pub fn finish_watches(&mut self, heap: &mut Heap) {
        heap.dirty |= std::mem::take(&mut self.in_unknown_code);
        if !self.watches.is_empty() {
            heap.finish_watches(&mut self.watches);
        }
    }

    /// Logs the variables that have changed.
    #[inline(always)]
    pub fn sync(&mut self, heap: &mut Heap) {
        let Some(values) = self.frame.variables_in_place() else { return self.sync_by_name(heap) };
        let mut changes = 0;
        for (index, (slot, value)) in self.variables.iter_mut().zip(values).enumerate() {
            if !heap.plainly_matches(slot, value) {
                changes += usize::from(heap.update_variable((self.id, index), slot, value, self.code.secrecies[index]));
            }
        }
        self.charge(changes, heap);
    }

    #[cold]
    fn sync_by_name(&mut self, heap: &mut Heap) {
        let mut changes = 0;
        self.frame.each_variable(|index, value| {
            let (slot, secrecy) = (&mut self.variables[index], self.code.secrecies[index]);
            changes += usize::from(heap.update_variable((self.id, index), slot, value, secrecy));
        });
        self.charge(changes, heap);
    }

    #[inline(always)]
    fn charge(&mut self, changes: usize, heap: &mut Heap) {
        if changes > 0 && heap.log.needs_keyframe(self.id, &mut self.debt, changes, self.variables.len()) {
            self.write_keyframe(heap);
        }
    }

    #[cold]
    fn write_keyframe(&mut self, heap: &mut Heap) {
        for (slot, secrecy) in self.variables.iter_mut().zip(&self.code.secrecies) {
            secrecy.inspect(|&secrecy| heap.hide(slot, secrecy));
        }
        self.write(heap);
    }
}

impl Recorder {
    /// Puts a frame on the current thread's stack and logs its variables.
    pub(super) fn push_frame(&mut self, frame: &Frame, code: Rc<UserCode>, line: u32, resuming: bool) -> Option<()> {
        let live = LiveFrame::new(frame, &code.variables)?;
        let suspended = (code.flavor != Flavor::Function).then(|| self.suspended.remove(&frame.address())).flatten();
        let (id, line, line_began, home) = match suspended.filter(|suspended| resuming && suspended.code == code.id) {
            Some(Suspended { id, line, line_began, home, .. }) => (id, line, line_began, home),
            None => (self.heap.log.new_object(), line, 0, None),
        };
        self.threads.current.stack.last_mut().into_iter().for_each(|caller| caller.sync(&mut self.heap));
        let home = home.unwrap_or_else(|| self.find_home(&live, &code));

        let heap = &mut self.heap;
        let mut variables = std::mem::take(&mut self.spare_variables);
        variables.reserve_exact(code.variables.names.len());
        live.each_variable(
            #[inline(always)]
            |index, value| variables.push(heap.capture_variable(value, &Slot::Empty, code.secrecies[index])),
        );
        let globals = heap.capture(frame.globals().as_deref(), &Slot::Empty);
        let namespace = match (code.flavor == Flavor::Body).then(|| frame.namespace()).flatten() {
            Some(mapping) if mapping.as_dict().is_some() => heap.capture(Some(&mapping), &Slot::Empty),
            _ => Slot::Empty,
        };
        let running = Running {
            frame: live,
            code,
            id,
            line,
            line_began,
            home,
            variables,
            globals,
            namespace,
            watches: Vec::new(),
            in_unknown_code: false,
            has_run: false,
            debt: KeyframeDebt::default(),
        };
        running.write(heap);
        self.threads.current.stack.push(running);
        Some(())
    }

    /// Brings a frame that reports in to the top of this thread's stack.
    #[inline]
    pub(super) fn surface(&mut self, frame: &Frame) -> Option<()> {
        let is_top = |recorder: &Self| recorder.threads.current.stack.last().is_some_and(|top| top.frame.is(frame));
        if !is_top(self) {
            self.threads.switch(&mut self.heap);
            if !is_top(self) {
                return self.adopt_frame(frame);
            }
        }
        Some(())
    }

    /// Takes in a frame that began before the recording, or that a greenlet switched back to.
    #[cold]
    fn adopt_frame(&mut self, frame: &Frame) -> Option<()> {
        let stack = &mut self.threads.current.stack;
        if let Some(index) = stack.iter().position(|running| running.frame.is(frame)) {
            stack[index..].rotate_left(1);
            return Some(());
        }
        let code = self.codes.running(&*frame.code()?, &mut self.heap.log)?;
        self.adopt_callers(frame);
        self.push_frame(frame, code, frame.line(), true)
    }

    /// Takes in the user frames that were already waiting for `frame` when the recording began.
    #[cold]
    pub(super) fn adopt_callers(&mut self, frame: &Frame) {
        let is_known = |caller: &Frame| self.threads.current.stack.iter().any(|running| running.frame.is(caller));
        let callers: Vec<_> = frame.callers().take_while(|caller| !is_known(caller)).collect();
        for caller in callers.iter().rev() {
            if let Some(code) = caller.code().and_then(|code| self.codes.running(&code, &mut self.heap.log)) {
                self.push_frame(caller, code, caller.line(), true);
            }
        }
    }

    /// Logs what the innermost user frame did on its line before it called out.
    #[inline]
    pub(super) fn sync_top_frame(&mut self) {
        if let Some(top) = self.threads.switch(&mut self.heap).stack.last_mut() {
            top.sync(&mut self.heap);
        }
    }
}
