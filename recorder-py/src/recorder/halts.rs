//! When a halt is due, and what is noted in the trace around one.

use adb_link::Cause;
use adb_trace::{EventKind, ObjectId, Place, SpanId, SpanKind};

use super::Recorder;
use super::net::Catch;
use crate::active::gate;
use crate::cpython::frame::{Frame, LiveFrame};
use crate::cpython::{Obj, Owned};
use crate::heap::Slot;

/// What a debugger's id stands for in the program.
pub enum Reached {
    Object(Owned),
    /// The address of a frame that is suspended, and so not held.
    Waiting(usize),
}

impl Recorder {
    pub(super) fn catch(&mut self, catch: Catch) {
        if catch.halt.is_some() {
            self.heap.sweep_before_next_step();
        }
        self.net.catch = Some(catch);
        self.hasten_upkeep_to_now();
    }

    /// Halts without a step, as soon as the recorder's work is done.
    pub fn halt_now(&mut self, cause: Cause) {
        self.net.catch = Some(Catch { position: 0, halt: Some(cause), skipped: Vec::new() });
        self.hasten_upkeep_to_now();
    }

    /// Why the program is to halt now, if it is.
    pub(super) fn due_halt(&mut self) -> Option<Cause> {
        if let Some(objects) = self.net.watched.take() {
            self.heap.watch_for_changes(objects);
            if !self.net.reads_the_graph {
                self.heap.release_later(self.kept.drain().map(|(_, fields)| fields));
            }
        }
        let (position, has_changed) = (self.heap.log.position(), self.heap.take_watched_change());
        // A finalizer may have had to run first, and then the step is screened again.
        let catch = self.net.catch.take().filter(|catch| catch.position < position);
        for &index in catch.iter().flat_map(|catch| &catch.skipped) {
            self.net.traps[index].skip -= 1;
        }
        catch.and_then(|catch| catch.halt).or(has_changed.then_some(Cause::Trap)).filter(|_| self.net.link.is_some())
    }

    /// Halts the thread that is running, which is about to wait for the user.
    pub fn pause_here(&mut self, cause: Cause) {
        self.sync_top_frame();
        let (span, place) = self.here();
        self.pause(cause, span, place);
    }

    /// Halts a program that takes no step. What it began last is the likeliest to be what it waits for.
    pub fn pause_from_outside(&mut self) {
        let strands = self.spans.open.iter().filter(|(_, open)| open.span.kind != SpanKind::Chain);
        let span = strands.map(|(&id, _)| id).max().unwrap_or(SpanId::PROCESS);
        let running = self.threads.each().find_map(|thread| thread.stack.last().filter(|top| top.home.span == span));
        let waiting = || {
            let site = self.spans.waiting_at(span)?.site;
            let code = self.suspended.values().find(|waiting| waiting.id == site.frame)?.code;
            Some(Place { frame: site.frame, code, line: site.line })
        };
        self.pause(Cause::Pause, span, running.map(|top| top.place()).or_else(waiting));
    }

    fn pause(&mut self, cause: Cause, span: SpanId, place: Option<Place>) {
        if self.net.link.is_some() && !gate::is_held() {
            let name = if cause == Cause::Pause { String::new() } else { format!("{cause:?}").to_lowercase() };
            self.check_everything();
            self.heap.prepare_step(true);
            self.heap.log.event(EventKind::Pause, name, span, place, Vec::new());
            self.halt_now(cause);
        }
    }

    /// Notes what a debugger has done, which may have changed anything.
    pub fn note_act(&mut self, kind: EventKind, span: SpanId, place: Option<Place>, fields: &Obj) {
        self.check_everything();
        self.emit(kind, String::new(), span, place, fields);
    }

    /// Logs a variable that a debugger has bound in a suspended frame, which has no shadow to find that by.
    pub fn note_assignment(&mut self, frame: &Frame, name: &str) -> Option<()> {
        let (id, code) = (self.suspended.get(&frame.address())?.id, self.codes.known(&*frame.code()?)?.clone());
        let assigned = code.variables.names.iter().position(|it| it.raw_text().is_some_and(|it| it.is(name)))?;
        LiveFrame::new(frame, &code.variables)?.each_variable(|index, value| {
            if index == assigned {
                let slot = self.heap.capture_variable(value, &Slot::Empty, code.secrecies[index]);
                self.heap.write_slot(id, adb_trace::Frame::VARIABLES + index, &slot);
                self.heap.let_go(slot);
            }
        });
        Some(())
    }

    fn check_everything(&mut self) {
        self.threads.all().flat_map(|thread| &mut thread.stack).for_each(|running| running.sync(&mut self.heap));
        self.heap.sweep_before_next_step();
    }

    /// The frame or the object that has an id.
    pub fn reach(&self, id: ObjectId) -> Option<Reached> {
        let running = self.threads.each().flat_map(|thread| &thread.stack).find(|running| running.id == id);
        let object = running
            .map(|running| running.frame.owned())
            .or_else(|| Some(self.heap.object(self.heap.find(id)?)?.owned()));
        let waiting = || self.suspended.iter().find(|(_, waiting)| waiting.id == id).map(|(&address, _)| address);
        object.map(Reached::Object).or_else(|| waiting().map(Reached::Waiting))
    }

    pub fn handle_of(&self, span: SpanId) -> i64 {
        self.spans.handle(span)
    }

    /// In the child of a fork. The link's thread did not come along, and may have held its locks.
    pub fn forget_debugger(&mut self) {
        std::mem::forget(self.net.link.take());
        self.net.take_in();
        self.forget_fields(None);
    }
}
