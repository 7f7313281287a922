//! Taking what is going on into a new file, and letting go of it when lines are dropped.

use adb_trace::{CallSite, Class, KeyframeDebt, Log, ObjectId, Span, SpanId, SpanKind, Value};
use rustc_hash::FxHashMap;

use super::Recorder;
use super::frames::{Running, Suspended};
use super::homes::{Home, Role};
use super::spans::{Context, OpenSpan, Origin};
use crate::code::{Codes, Flavor, UserCode};
use crate::heap::{Heap, Slot};

/// The new ids of the spans and frames that go on in a new file. All else is left behind.
#[derive(Default)]
struct Renumbering {
    spans: FxHashMap<SpanId, SpanId>,
    frames: FxHashMap<ObjectId, ObjectId>,
}

impl Renumbering {
    fn span(&self, old: SpanId) -> Option<SpanId> {
        self.spans.get(&old).copied()
    }

    fn span_or_process(&self, old: SpanId) -> SpanId {
        self.span(old).unwrap_or(SpanId::PROCESS)
    }

    fn site(&self, old: CallSite) -> Option<CallSite> {
        Some(CallSite { frame: *self.frames.get(&old.frame)?, ..old })
    }

    fn origin(&self, old: Origin) -> Option<Origin> {
        Some(Origin { span: self.span(old.span)?, site: self.site(old.site)?, position: 0 })
    }

    fn home(&self, home: &mut Home) {
        if self.span(home.span).is_none() {
            home.role = Role::Inner;
        }
        home.span = self.span_or_process(home.span);
        home.caller = home.caller.and_then(|site| self.site(site));
        let Context { base, call } = home.context;
        home.context = Context { base: self.span_or_process(base), call: call.and_then(|call| self.span(call)) };
    }

    /// Begins a span again, at position 0 and with no start event. Its parent must have come first.
    fn open_span(&mut self, old: SpanId, mut open: OpenSpan, log: &mut Log) -> (SpanId, OpenSpan) {
        let parent = open.span.parent.and_then(|parent| self.span(parent));
        let caller = parent.and(open.span.caller).and_then(|site| self.site(site));
        let (parent, called_at) = (parent.or(Some(SpanId::PROCESS)), caller.map(|_| 0));
        open.span = Span { parent, caller, called_at, start: 0, start_micros: 0, ..open.span };
        let id = log.add_span(open.span.clone());
        self.spans.insert(old, id);
        (open.host, open.base) = (self.span_or_process(open.host), self.span_or_process(open.base));
        open.waiting_at = None;
        (id, open)
    }
}

impl Running {
    /// Logs it anew, in a heap that has none of its values.
    fn carry(&mut self, new: &Renumbering, codes: &mut Codes, heap: &mut Heap) -> Option<()> {
        self.code = codes.running(&*self.frame.code()?, &mut heap.log)?;
        (self.id, self.line_began, self.debt) = (*new.frames.get(&self.id)?, 0, KeyframeDebt::default());
        new.home(&mut self.home);
        // What the current instruction does is left for a sweep to find.
        self.watches.clear();
        self.in_unknown_code = true;
        self.globals = heap.capture(self.frame.globals().as_deref(), &Slot::Empty);
        let namespace = self.namespace.handle().and_then(|_| self.frame.namespace());
        self.namespace = heap.capture(namespace.as_deref(), &Slot::Empty);
        self.variables.fill_with(|| Slot::Empty);
        self.write(heap);
        self.sync(heap);
        Some(())
    }
}

impl Recorder {
    /// Tells a new file, whose heap is empty, of the open spans and the running frames.
    pub(super) fn carry_over(&mut self) -> Option<()> {
        let (mut new, log) = (Renumbering::default(), &mut self.heap.log);
        for running in self.threads.all().flat_map(|thread| &thread.stack) {
            new.frames.insert(running.id, log.new_object());
        }

        let mut spans = self.spans.restart(self.threads.current.id);
        let occupant = spans.remove(&SpanId::PROCESS)?.occupant;
        self.spans.open.get_mut(&SpanId::PROCESS)?.occupant = occupant;
        new.spans.insert(SpanId::PROCESS, SpanId::PROCESS);
        let mut spans = Vec::from_iter(spans);
        spans.sort_unstable_by_key(|(id, _)| *id);
        for (old, open) in spans {
            let (id, open) = new.open_span(old, open, log);
            self.spans.carry(id, open);
        }

        // A waiting coroutine cannot be read, so it is logged when it goes on.
        self.carried_homes.extend(self.suspended.drain().filter_map(|(frame, waiting)| Some((frame, waiting.home?))));
        self.carried_homes.values_mut().for_each(|home| new.home(home));

        self.codes.forget_definitions();
        for thread in self.threads.all() {
            thread.adopted = thread.adopted.and_then(|span| new.span(span));
            thread.origin = thread.origin.and_then(|origin| new.origin(origin));
            thread.branch = None;
            thread.stack.iter_mut().try_for_each(|running| running.carry(&new, &mut self.codes, &mut self.heap))?;
        }
        Some(())
    }

    /// Gives a coroutine that has waited since an earlier file a frame in this one, in the span that it had.
    #[cold]
    pub(super) fn revive(&mut self, address: usize, code: &UserCode, line: u32) {
        let Some(mut home) = self.carried_homes.remove(&address).filter(|_| code.flavor == Flavor::Coroutine) else {
            return;
        };
        if let Role::Inner = home.role {
            home.caller = self.top_frame_in(home.span).map(Running::site);
        }
        let id = self.heap.log.new_object();
        self.suspended.insert(address, Suspended { code: code.id, id, line, line_began: 0, home: Some(home) });
    }

    /// Lets go of every frame. They stay in the stacks of later events, so their variables become opaque.
    pub(super) fn drop_frames(&mut self) {
        let (heap, sizes) = (&mut self.heap, self.codes.pause());
        let class = heap.log.add_class(Class { name: "not recorded".into(), ..Class::default() });
        let blank = |log: &mut Log, frame, count| {
            let first = adb_trace::Frame::VARIABLES;
            let out = log.splice(frame, first..first + count, count);
            (0..count).for_each(|_| out.push(&Value::Opaque { class, address: 0 }));
        };
        for thread in self.threads.all() {
            (thread.has_adopted_callers, thread.branch) = (false, None);
            for mut running in thread.stack.drain(..) {
                running.finish_watches(heap);
                blank(&mut heap.log, running.id, running.variables.len());
                let slots = running.variables.into_iter().chain([running.globals, running.namespace]);
                slots.for_each(|slot| heap.let_go(slot));
                running.home.discard(heap);
            }
        }
        for waiting in self.suspended.values() {
            sizes.get(&waiting.code).inspect(|&&count| blank(&mut heap.log, waiting.id, count));
        }
        self.discard_waiting();

        // Nothing will say when these end.
        self.spans.open.retain(|_, open| !matches!(open.span.kind, SpanKind::Thread | SpanKind::Coroutine));
        for open in self.spans.open.values_mut().filter(|open| open.span.kind != SpanKind::Process) {
            (open.occupant, open.waiting_at) = (None, None);
        }
    }

    pub(super) fn discard_waiting(&mut self) {
        let homes = self.suspended.drain().filter_map(|(_, waiting)| waiting.home);
        homes.chain(self.carried_homes.drain().map(|(_, home)| home)).for_each(|home| home.discard(&mut self.heap));
    }
}
