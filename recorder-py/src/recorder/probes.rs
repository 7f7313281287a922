//! What to look at when an instruction is about to change something.

use adb_trace::Kind;

use super::Recorder;
use crate::code::Codes;
use crate::code::probes::Probe;
use crate::cpython::Obj;
use crate::cpython::callables::Function;
use crate::cpython::frame::Frame;
use crate::heap::{Focus, Handle, Heap, Watch};

/// What the hook should do about the instruction that it reported.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    KeepReporting,
    /// Its operands were harmless this time, and most instructions see the same types each time.
    /// Should that change, sweeps still find the effects.
    StopReporting,
    /// It begins this line again.
    RepeatLine(u32),
}

impl Verdict {
    fn unless(is_muted: bool) -> Self {
        if is_muted { Self::StopReporting } else { Self::KeepReporting }
    }
}

impl Recorder {
    /// An instruction is about to run.
    #[inline]
    pub fn instruction(&mut self, frame: &Frame, instruction: usize) -> Option<Verdict> {
        self.surface(frame)?;
        let top = self.threads.current.stack.last_mut()?;
        if top.code.probes.at(instruction).is_none() {
            return Some(Verdict::StopReporting);
        }
        top.finish_watches(&mut self.heap);
        let mut look = Look { heap: &mut self.heap, watches: &mut top.watches, unknown: &mut top.in_unknown_code };
        let operands = |operands| top.frame.operands(operands);
        match top.code.probes.at(instruction)? {
            Probe::RepeatLine => return Some(Verdict::RepeatLine(top.line)),
            Probe::Unknown => look.unknown_code([]),
            Probe::SetGlobal(name) => look.at_handle(top.globals.handle(), Focus::item(name)),
            Probe::SetName(name) => look.at_handle(top.namespace.handle(), Focus::item(name)),
            // The cell may have been made since the frame's last step.
            Probe::SetCell(index) => look.at(&*top.frame.variable(*index)?, Focus::Whole),
            Probe::SetAttribute(all, name) => {
                let [value, target] = last_of(operands(*all)?);
                look.set_attribute(target?, name);
                look.for_stored_secret(target?, name, value)
            }
            Probe::SetSlice(target) => look.set_item(operands(*target)?.next()??, None),
            Probe::SetItem(all) => {
                let [value, container, key] = last_of(operands(*all)?);
                look.set_item(container?, key);
                look.for_stored_secret(container?, key?, value)
            }
            Probe::GetItem(pair) => {
                let [container, key] = two(operands(*pair)?)?;
                if container.is_builtin_container() || container.as_scalar().is_some() || container.as_type().is_some()
                {
                    return Some(Verdict::StopReporting);
                }
                look.get_item(container, key)
            }
            Probe::InPlace { operands: pair, adds } => {
                let [target, other] = two(operands(*pair)?)?;
                if target.as_scalar().is_some() {
                    return Some(Verdict::unless(top.code.muting.mutes(instruction)));
                }
                look.in_place(target, other, *adds)
            }
            Probe::Advance(iterator) => {
                if is_plain_iterator(operands(*iterator)?.next()??) {
                    return Some(Verdict::StopReporting);
                }
                look.unknown_code([])
            }
            Probe::Call { operands: all, keywords } => {
                let mut all = operands(*all)?.flatten();
                let callee = all.next()?;
                look.call(callee, None, all.clone(), &mut self.codes);
                if *look.unknown {
                    look.for_secrets(all, keywords.as_deref());
                } else if self.codes.is_users_function(callee) {
                    return Some(Verdict::unless(top.code.muting.mutes(instruction)));
                }
            }
        }
        Some(Verdict::KeepReporting)
    }
}

fn two<'a>(mut operands: impl Iterator<Item = Option<&'a Obj>>) -> Option<[&'a Obj; 2]> {
    Some([operands.next()??, operands.next()??])
}

/// The topmost operands. A deletion has no value below them.
fn last_of<'a, const N: usize>(operands: impl Iterator<Item = Option<&'a Obj>>) -> [Option<&'a Obj>; N] {
    operands
        .fold([None; N], |last, operand| std::array::from_fn(|index| last.get(index + 1).copied().unwrap_or(operand)))
}

/// Sets up the watches for one instruction.
struct Look<'a> {
    heap: &'a mut Heap,
    watches: &'a mut Vec<Watch>,
    unknown: &'a mut bool,
}

impl Look<'_> {
    fn at(&mut self, object: &Obj, focus: Focus) {
        self.at_handle(self.heap.tracked(object), focus)
    }

    fn at_handle(&mut self, handle: Option<Handle>, focus: Focus) {
        self.watches.extend(handle.map(|handle| self.heap.watch(handle, focus)));
    }

    /// Code is about to run that no probe sees into. What it is given is what it most likely changes.
    fn unknown_code<'a>(&mut self, arguments: impl IntoIterator<Item = &'a Obj>) {
        (*self.unknown, self.heap.dirty) = (true, true);
        for argument in arguments.into_iter().filter(|argument| argument.as_scalar().is_none()) {
            self.at(argument, Focus::Reachable);
        }
    }

    /// A plain variable often shows itself to be a secret only as `connect(password=…)` or `get(headers={…})`.
    fn for_secrets<'a>(&mut self, operands: impl Iterator<Item = &'a Obj> + Clone, keywords: Option<&Obj>) {
        // From 3.13 the names are an operand too.
        let arguments = operands.filter(|operand| keywords.is_none_or(|names| !names.is(operand)));
        let named = keywords.map_or(0, |names| names.tuple_items().count());
        let positional = std::iter::repeat_n(None, arguments.clone().count().saturating_sub(named));
        let names = positional.chain(keywords.into_iter().flat_map(Obj::tuple_items).map(Some));
        names.zip(arguments).for_each(|(name, argument)| self.heap.report_argument(name, argument));
    }

    /// What is stored in a library's object, such as a session's headers, may never be recorded under its name.
    #[inline]
    fn for_stored_secret(&mut self, target: &Obj, name: &Obj, value: Option<&Obj>) {
        if let Some(value) = value.filter(|_| !target.is_builtin_container()) {
            self.heap.report_argument(Some(name), value);
        }
    }

    fn set_attribute(&mut self, target: &Obj, name: &Obj) {
        let namespace = match target.as_type() {
            Some(class) => class.namespace(),
            None => target.module_globals().map(Obj::owned),
        };
        match (namespace, self.heap.tracked(target)) {
            (Some(namespace), _) => self.at(&namespace, Focus::item(name)),
            (None, Some(handle)) if target.ty().sets_attributes_plainly() => {
                self.at_handle(Some(handle), Focus::Whole);
                self.at_handle(self.heap.instance_dict(handle), Focus::item(name))
            }
            (None, handle) => {
                self.at_handle(handle.and_then(|handle| self.heap.instance_dict(handle)), Focus::item(name));
                self.unknown_code([target])
            }
        }
    }

    fn set_item(&mut self, container: &Obj, key: Option<&Obj>) {
        if container.is_builtin_container()
            || self.kind(container).is_some_and(|kind| kind.is_mapping() || kind == Kind::Deque)
        {
            return self.at(container, key.map_or(Focus::Whole, Focus::item));
        }
        self.at(container, Focus::Whole);
        self.unknown_code([container])
    }

    fn get_item(&mut self, container: &Obj, key: &Obj) {
        match self.kind(container) {
            Some(kind) if kind.is_mapping() => self.at(container, Focus::item(key)),
            Some(Kind::Instance) => self.unknown_code([container]),
            _ => {}
        }
    }

    fn in_place(&mut self, target: &Obj, other: &Obj, adds: bool) {
        if !target.is_builtin_container() || other.ty().is_iterator() {
            self.unknown_code([target]);
        }
        self.at(target, if adds { Focus::Tail } else { Focus::Whole })
    }

    fn call<'a>(
        &mut self,
        callee: &'a Obj,
        bound: Option<&'a Obj>,
        arguments: impl Iterator<Item = &'a Obj> + Clone,
        codes: &mut Codes,
    ) {
        match callee.as_function() {
            Some(Function::Python { code, .. }) if codes.is_users(code) => {}
            Some(Function::Bound { function, receiver }) if bound.is_none() => {
                self.call(function, Some(receiver), arguments, codes)
            }
            Some(Function::Native { name, receiver }) => {
                self.native_call(name, receiver.into_iter().chain(bound).chain(arguments))
            }
            _ if callee.as_type().is_some_and(|class| !class.is_dynamic()) => self.harmless_call(arguments),
            _ => self.unknown_code(std::iter::once(callee).chain(bound).chain(arguments)),
        }
    }

    /// The first of `all` is the receiver of a method, or the module of a function.
    fn native_call<'a>(&mut self, name: &[u8], all: impl Iterator<Item = &'a Obj> + Clone) {
        let mut arguments = all.clone();
        let Some(receiver) = arguments.next() else { return self.unknown_code([]) };
        if receiver.as_scalar().is_some() || (receiver.module_globals().is_some() && is_pure_function(name)) {
            return self.harmless_call(arguments);
        }
        let kind = self.kind(receiver);
        if let (Some(Kind::NdArray), b"resize", Some(handle)) = (kind, name, self.heap.tracked(receiver)) {
            // NumPy refuses to resize an array that has more references than the call accounts for.
            self.heap.disown(handle);
        }
        let is_collection =
            kind.is_some_and(|kind| kind.is_mapping() || matches!(kind, Kind::List | Kind::Set | Kind::Deque));
        if !is_collection && !receiver.is_builtin_container() {
            return self.unknown_code(all);
        }
        let focus = match (name, arguments.clone().next()) {
            (b"append" | b"extend", _) | (b"pop", None) => Some(Focus::Tail),
            (b"appendleft" | b"popleft", _) => Some(Focus::Head),
            (b"setdefault" | b"pop" | b"insert", Some(key)) => Some(Focus::item(key)),
            _ if is_reading_method(name) => None,
            _ => Some(Focus::Whole),
        };
        if let Some(focus) = focus {
            self.at(receiver, focus);
        }
        self.harmless_call(arguments)
    }

    /// A call that changes none of its arguments, although it may run one, or run through one.
    fn harmless_call<'a>(&mut self, mut arguments: impl Iterator<Item = &'a Obj>) {
        let runs_code = |argument: &Obj| {
            argument.as_scalar().is_none()
                && (argument.as_function().is_some() || (argument.ty().is_iterator() && !is_plain_iterator(argument)))
        };
        if arguments.any(runs_code) {
            self.unknown_code([]);
        }
    }

    fn kind(&self, object: &Obj) -> Option<Kind> {
        Some(self.heap.layout(self.heap.tracked(object)?)?.kind)
    }
}

fn is_pure_function(name: &[u8]) -> bool {
    matches!(name, b"abs" | b"all" | b"any" | b"callable" | b"chr" | b"divmod" | b"hash" | b"id" | b"isinstance")
        || matches!(name, b"issubclass" | b"len" | b"max" | b"min" | b"ord" | b"pow" | b"round" | b"sorted" | b"sum")
}

fn is_reading_method(name: &[u8]) -> bool {
    matches!(name, b"get" | b"keys" | b"values" | b"items" | b"copy" | b"index" | b"count")
        || matches!(name, b"union" | b"intersection" | b"difference" | b"issubset" | b"issuperset" | b"isdisjoint")
}

/// Whether it only walks a built-in container.
fn is_plain_iterator(iterator: &Obj) -> bool {
    let ty = iterator.ty();
    // From 3.15 a sequence can stand for its own iterator.
    let family = ty.c_name().split(|&byte| byte == b'_').next();
    !ty.is_dynamic() && matches!(family, Some(b"list" | b"range" | b"tuple" | b"dict" | b"set" | b"str" | b"bytes"))
}
