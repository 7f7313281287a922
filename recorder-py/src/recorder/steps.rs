//! Lines, calls, returns and raises.

use adb_trace::{Outcome, Step, StepKind};

use super::Recorder;
use super::frames::{Running, Suspended};
use super::screening::Sighting;
use crate::code::probes::Landmark;
use crate::code::{Codes, Flavor};
use crate::cpython::Obj;
use crate::cpython::frame::Frame;
use crate::heap::{Heap, Slot};

/// How a frame leaves the stack.
#[derive(Clone, Copy)]
pub enum Exit<'a> {
    Return(&'a Obj),
    Yield(&'a Obj),
    Unwind,
}

impl Exit<'_> {
    fn is_an_await(self, flavor: Flavor) -> bool {
        matches!(self, Self::Yield(value) if flavor != Flavor::Generator && value.async_yield().is_none())
    }
}

impl Running {
    #[inline(always)]
    fn step(&self, kind: StepKind, heap: &mut Heap) {
        heap.prepare_step(kind == StepKind::Raise);
        self.take_prepared_step(kind, heap);
    }

    #[inline(always)]
    fn take_prepared_step(&self, kind: StepKind, heap: &mut Heap) {
        heap.log.step(Step { kind, span: self.home.span, place: Some(self.place()) });
    }

    /// Whether its muted instructions can stay so for the line that it is about to run.
    #[inline]
    fn keeps_guards(&self, heap: &Heap, codes: &mut Codes) -> bool {
        let is_scalar = |index: usize| heap.is_scalar(&self.variables[index]);
        let globals = self.globals.handle().and_then(|globals| heap.object(globals));
        self.code.muting.holds(is_scalar, globals, |callee| codes.is_users_function(callee))
    }

    /// Logs everything that it has done since its last step.
    #[inline(always)]
    fn catch_up(&mut self, heap: &mut Heap) {
        self.finish_watches(heap);
        self.sync(heap);
    }

    /// Takes a step that has a result.
    #[inline(always)]
    fn step_with(&self, kind: StepKind, result: Option<&Obj>, heap: &mut Heap) {
        let slot = heap.capture(result, &Slot::Empty);
        heap.write_slot(self.id, adb_trace::Frame::RESULT, &slot);
        self.step(kind, heap);
        heap.let_go(slot);
    }
}

impl Recorder {
    /// A frame starts or resumes. Returns nothing if it is not the user's.
    #[inline]
    pub fn enter(&mut self, frame: &Frame, code: &Obj) -> Option<()> {
        let code = self.codes.running(code, &mut self.heap.log)?;
        let resuming =
            !matches!(code.flavor, Flavor::Body | Flavor::Function) && frame.instruction() > code.probes.prologue;
        if self.threads.switch(&mut self.heap).stack.is_empty() && !self.threads.current.has_adopted_callers {
            self.threads.current.has_adopted_callers = true;
            self.adopt_callers(frame);
        }
        let line = if resuming { frame.line() } else { code.first_line.max(1) };
        if !resuming && code.flavor != Flavor::Function {
            self.bury(frame.address());
        } else if resuming && !self.carried_homes.is_empty() {
            self.revive(frame.address(), &code, line);
        }
        self.push_frame(frame, code, line, resuming)?;
        self.heap.dirty |= resuming;
        self.threads
            .current
            .stack
            .last()?
            .step(if resuming { StepKind::Resume } else { StepKind::Call }, &mut self.heap);
        Some(())
    }

    /// A new frame has this address, so a coroutine that was waiting there has died unseen.
    fn bury(&mut self, address: usize) {
        let waiting = self.suspended.remove(&address).and_then(|waiting| waiting.home);
        if let Some(home) = waiting.or_else(|| self.carried_homes.remove(&address)) {
            self.leave_home(home, Outcome::Cancelled);
        }
    }

    /// A line is about to run. Returns false, without having taken the step, if finalizers are due first.
    #[inline]
    pub fn line(&mut self, frame: &Frame, line: u32) -> Option<bool> {
        self.surface(frame)?;
        let ((top, callers), heap) = (self.threads.current.stack.split_last_mut()?, &mut self.heap);
        if !self.has_probes {
            // Cells cannot be told from their contents, so a closure's write shows as its caller's own.
            callers.iter_mut().for_each(|caller| caller.sync(heap));
            heap.dirty = true;
        }
        top.catch_up(heap);
        heap.release_orphans();
        if heap.has_released() {
            heap.dirty = true;
            return Some(false);
        }
        if self.net.is_cast {
            self.screen(Sighting::Line(line));
        }
        let (top, heap) = (self.threads.current.stack.last_mut()?, &mut self.heap);
        heap.prepare_step(true);
        if heap.yields_to_finalizer() {
            return Some(false);
        }
        (top.line, top.line_began, top.has_run) = (line, heap.log.position(), true);
        top.take_prepared_step(StepKind::Line, heap);
        #[cfg(not(Py_3_12))]
        frame.trace(true, top.code.probed_lines.contains(&line));
        if top.code.muting.is_warm() && !top.keeps_guards(heap, &mut self.codes) {
            top.code.muting.give_up();
            self.unmute_before_going_on();
        }
        Some(true)
    }

    /// An instruction has been probed. If it runs unknown code, what has died on the line so far goes first.
    /// Returns whether finalizers are due.
    #[inline]
    pub fn release_before_unknown_code(&mut self) -> bool {
        // A look at the variables would take in again what the probe has just given up.
        if self.heap.has_released() {
            return false;
        }
        if let Some(top) = self.threads.current.stack.last_mut().filter(|top| top.in_unknown_code) {
            top.sync(&mut self.heap);
            self.heap.release_dead();
        }
        self.heap.has_released()
    }

    /// An exception is raised in a frame, or reaches it.
    pub fn raise(&mut self, frame: &Frame, exception: &Obj) -> Option<()> {
        self.surface(frame)?;
        let (top, heap) = (self.threads.current.stack.last_mut()?, &mut self.heap);
        let is_stop =
            exception.ty().resolution_order().any(|ty| matches!(ty.c_name(), b"StopIteration" | b"StopAsyncIteration"));
        if is_stop && top.code.probes.landmark(frame.instruction()) == Some(Landmark::Iteration) {
            return None;
        }
        top.catch_up(heap);
        // Its traceback has grown since it was last seen.
        let checked = heap.capture_for_event(exception);
        if self.net.is_cast {
            self.screen(Sighting::Raise(exception));
        }
        self.threads.current.stack.last()?.step_with(StepKind::Raise, Some(exception), &mut self.heap);
        self.heap.let_go(checked);
        Some(())
    }

    /// A frame leaves the stack, for good or for now.
    #[inline]
    pub fn exit(&mut self, frame: &Frame, exit: Exit<'_>) -> Option<()> {
        self.surface(frame)?;
        if self.net.is_cast && !exit.is_an_await(self.threads.current.stack.last()?.code.flavor) {
            self.screen(Sighting::Exit);
        }
        let (mut top, heap) = (self.threads.current.stack.pop()?, &mut self.heap);
        top.catch_up(heap);
        // Python goes on to change a module's names, which should not cast doubt on the time before.
        top.namespace.handle().inspect(|&namespace| heap.check_or_suspect(namespace));
        let is_coroutine = top.code.flavor == Flavor::Coroutine;
        match exit {
            Exit::Return(value) => top.step_with(StepKind::Return, Some(value), heap),
            // What an `await` passes up is the event loop's business, and is left out.
            Exit::Yield(value) if top.code.flavor == Flavor::Generator => {
                top.step_with(StepKind::Yield, Some(value), heap)
            }
            Exit::Yield(value) => top.step_with(StepKind::Yield, value.async_yield(), heap),
            Exit::Unwind => top.step(StepKind::Unwind, heap),
        }
        let origin = top.origin();
        let Running { frame, code, id, line, line_began, home, mut variables, globals, namespace, has_run, .. } = top;
        let returns = matches!(exit, Exit::Return(_));
        heap.let_go(globals);
        heap.let_go(namespace);
        heap.let_go_on_return(variables.drain(..).enumerate().map(|(index, slot)| {
            let is_doomed = returns && slot.handle().is_some() && frame.releases_on_return(index);
            (slot, is_doomed)
        }));
        self.spare_variables = variables;

        let mut home = Some(home);
        if let Exit::Yield(_) = exit {
            let home = home.take_if(|_| is_coroutine);
            // Of a chain of coroutines that suspend together, the innermost is the one that ran.
            if let Some(open) = home.as_ref().filter(|_| has_run).and_then(|home| self.spans.open.get_mut(&home.span)) {
                open.waiting_at = Some(origin);
            }
            if let Some(awaiter) = self.threads.current.stack.last_mut().filter(|_| is_coroutine) {
                awaiter.has_run = false;
            }
            self.suspended.insert(frame.address(), Suspended { code: code.id, id, line, line_began, home });
        }
        self.leave_home(home?, if let Exit::Unwind = exit { Outcome::Failed } else { Outcome::Done });
        Some(())
    }

    /// Another tool is taking this thread's trace hook, so its frames will report no more.
    #[cfg(not(Py_3_12))]
    pub fn lose_thread(&mut self) {
        for mut running in std::mem::take(&mut self.threads.switch(&mut self.heap).stack) {
            running.frame.trace(true, false);
            running.catch_up(&mut self.heap);
            let slots = running.variables.into_iter().chain([running.globals, running.namespace]);
            slots.for_each(|slot| self.heap.let_go(slot));
        }
    }

    /// Whether a frame is at a `yield` or an `await`. 3.11 reports those as returns.
    #[cfg(not(Py_3_12))]
    pub fn is_yielding(&self, frame: &Frame, code: &Obj) -> Option<bool> {
        let code = self.codes.known(code)?;
        Some(code.flavor != Flavor::Function && code.probes.landmark(frame.instruction()) == Some(Landmark::Yield))
    }
}
