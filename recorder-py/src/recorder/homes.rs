//! Where a new frame belongs in the tree of spans.

use adb_trace::{CallSite, Outcome, Span, SpanId, SpanKind};

use super::Recorder;
use super::frames::Running;
use super::spans::{Context, Origin};
use crate::code::{Flavor, UserCode};
use crate::cpython::frame::{Frame, LiveFrame};
use crate::cpython::{Owned, runtime};
use crate::heap::Heap;

/// Where a frame belongs.
pub struct Home {
    pub span: SpanId,
    pub context: Context,
    pub caller: Option<CallSite>,
    pub role: Role,
}

pub enum Role {
    Inner,
    /// The outermost frame of a span that events begin and end.
    Occupant,
    /// The outermost frame of a thread's span.
    Thread,
    /// The outermost frame of a coroutine's span, with the token that restores its context.
    Coroutine(Option<Owned>),
}

impl Home {
    /// Forgets it without leaving it. A token may be the last to hold its context, and all that is in that.
    pub fn discard(self, heap: &mut Heap) {
        if let Role::Coroutine(token) = self.role {
            heap.release_later(token);
        }
    }
}

impl Recorder {
    /// The innermost span around the running code, and the context that it follows from.
    pub(super) fn current_span(&self) -> (SpanId, Context) {
        let thread = &self.threads.current;
        let context = self.spans.context(thread.adopted);
        let top = thread.stack.last().filter(|top| top.home.context == context);
        (top.map_or(context.innermost(), |top| top.home.span), context)
    }

    /// This thread's innermost user frame, if it is in `span`.
    pub(super) fn top_frame_in(&self, span: SpanId) -> Option<&Running> {
        self.threads.current.stack.last().filter(|top| top.home.span == span)
    }

    /// The line of a span's user code that set the running code going.
    pub(super) fn origin_in(&self, span: SpanId) -> Option<Origin> {
        let given = || self.threads.current.origin.filter(|origin| origin.span == span);
        self.top_frame_in(span).map(Running::origin).or_else(given).or_else(|| self.spans.waiting_at(span))
    }

    #[inline]
    pub(super) fn find_home(&mut self, frame: &LiveFrame, code: &UserCode) -> Home {
        let top = self.threads.current.stack.last();
        match top.filter(|top| frame.back().is_some_and(|back| back.is(&top.frame))) {
            Some(top) => Home { caller: Some(top.site()), role: Role::Inner, ..top.home },
            None => self.find_home_under_library(frame, code),
        }
    }

    fn find_home_under_library(&mut self, frame: &LiveFrame, code: &UserCode) -> Home {
        self.heap.dirty = true;
        let (mut span, context) = self.current_span();
        if code.is_model_method {
            span = self.spans.model_call(context.base, variable(frame, code, "run_manager").as_deref()).unwrap_or(span);
        }
        let is_coroutine = code.flavor == Flavor::Coroutine;
        let (thread, caller) = (self.threads.current.id, self.origin_in(span));
        let home =
            |role, caller: Option<Origin>| Home { span, context, caller: caller.map(|caller| caller.site), role };
        if self.top_frame_in(span).is_some_and(|top| !is_coroutine || is_awaited_by(frame, &top.frame)) {
            return home(Role::Inner, caller);
        }
        let is_adopted = self.threads.current.adopted == Some(span);
        match self.spans.open.get_mut(&span).map(|open| &mut open.occupant) {
            Some(occupant @ None) if !is_adopted => {
                *occupant = Some(thread);
                home(Role::Occupant, None)
            }
            Some(Some(occupant)) if *occupant == thread && !is_coroutine => {
                home(Role::Inner, caller.filter(|_| span != SpanId::PROCESS))
            }
            _ if is_coroutine => {
                let caller = self.spans.task_origin(frame, span).or(caller);
                self.branch_to_coroutine(span, context, caller, &code.name)
            }
            _ => self.branch_to_thread(span, context, caller, &code.name),
        }
    }

    fn branch_to_coroutine(&mut self, parent: SpanId, context: Context, caller: Option<Origin>, name: &str) -> Home {
        let span = self.begin_branch(SpanKind::Coroutine, parent, context, caller, name);
        self.occupy(span);
        // The tasks that it starts inherit its context, and so become its children.
        let token = self.spans.enter(span);
        Home { span, context: Context { base: span, call: None }, caller: None, role: Role::Coroutine(token) }
    }

    fn branch_to_thread(&mut self, parent: SpanId, context: Context, caller: Option<Origin>, name: &str) -> Home {
        let span = match self.threads.current.branch.take().filter(|(_, span)| span.parent == Some(parent)) {
            Some((id, span)) => {
                self.spans.reopen(id, span, context.base, &mut self.heap.log);
                id
            }
            None => self.begin_branch(SpanKind::Thread, parent, context, caller, name),
        };
        self.occupy(span);
        Home { span, context, caller: None, role: Role::Thread }
    }

    fn begin_branch(
        &mut self,
        kind: SpanKind,
        parent: SpanId,
        context: Context,
        caller: Option<Origin>,
        name: &str,
    ) -> SpanId {
        let log = &mut self.heap.log;
        let span = Origin::mark(caller, Span::new(Some(parent), kind, name.into(), log.position(), log.micros()));
        self.spans.begin(span, context.base, None, log)
    }

    fn occupy(&mut self, span: SpanId) {
        if let Some(open) = self.spans.open.get_mut(&span) {
            open.occupant = Some(runtime::thread_id());
        }
    }

    /// Undoes what `find_home` did, after the frame's last step there.
    #[inline]
    pub(super) fn leave_home(&mut self, Home { span, role, .. }: Home, outcome: Outcome) {
        match role {
            Role::Inner => {}
            Role::Occupant => {
                if let Some(open) = self.spans.open.get_mut(&span) {
                    (open.occupant, open.waiting_at) = (None, None);
                }
            }
            Role::Thread => {
                self.threads.current.branch =
                    self.spans.end(span, outcome, &mut self.heap.log).map(|ended| (span, ended));
            }
            Role::Coroutine(token) => {
                self.spans.end(span, outcome, &mut self.heap.log);
                // Another context's token, as that of a coroutine that died unseen, may be the last to hold it.
                self.heap.release_later(token.filter(|token| !self.spans.leave(token)));
            }
        }
    }
}

/// Whether only coroutines lie between the two. A plain function between them is an event loop's.
fn is_awaited_by(coroutine: &Frame, caller: &Frame) -> bool {
    let mut between = coroutine.callers();
    between.find(|frame| frame.is(caller) || frame.generator().is_none()).is_some_and(|frame| frame.is(caller))
}

fn variable(frame: &LiveFrame, code: &UserCode, name: &str) -> Option<Owned> {
    let names = &code.variables.names;
    frame.variable(names.iter().position(|known| known.raw_text().is_some_and(|known| known.is(name)))?)
}
