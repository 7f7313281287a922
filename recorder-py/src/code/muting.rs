//! Doing without the probes of `total += 1` and `helper(x)`, at no cost in what is seen.
//!
//! A report of an instruction costs as much as one of a line. These two have nothing to show while `total` is a
//! scalar and `helper` is the user's function, and each line's own report can tell that beforehand.

use std::cell::{Cell, RefCell};
use std::num::NonZeroU64;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bytecode::{Instruction, Operands};
use super::probes::{Probe, Probes};
use crate::cpython::{Obj, Owned};

/// Code that has run fewer such instructions is not worth the bookkeeping.
const WARM_UP: u32 = 1_000;

/// Finding each instruction's line takes a pass over those before it.
const MOST_INSTRUCTIONS: usize = 1_000;

/// Where an instruction's first operand comes from. The first instruction of its line loads it.
enum Guard {
    Variable(u32),
    Global(Owned),
}

/// The instructions of one code object that can be muted, and what must hold of those that are.
#[derive(Default)]
pub struct Muting {
    guards: FxHashMap<usize, Guard>,
    harmless_runs: Cell<u32>,
    /// A bit for each variable that must be a scalar.
    scalars: Cell<u64>,
    /// The globals that must be the user's functions, and the version of their dict at which they last were.
    callees: RefCell<Vec<Owned>>,
    version: Cell<Option<NonZeroU64>>,
    /// Once a guard has failed, nothing in this code is muted again.
    is_over: Cell<bool>,
}

impl Muting {
    pub fn new(code: &Obj, instructions: &[Instruction<'_>], probes: &Probes) -> Self {
        // 3.11 cannot turn off one instruction.
        if cfg!(not(Py_3_12)) || instructions.len() > MOST_INSTRUCTIONS {
            return Self::default();
        }
        let targets: FxHashSet<_> = instructions.iter().filter_map(|instruction| instruction.target).collect();
        let stretches = instructions.chunk_by(|one, next| code.line_of(one.start) == code.line_of(next.start));
        // A jump within a line brings no report of it, and so no look at the guards.
        let within_line =
            |jump: &Instruction<'_>| jump.target.filter(|&to| code.line_of(to) == code.line_of(jump.start));
        let unreported: FxHashSet<_> = instructions.iter().filter_map(within_line).collect();
        let reported = stretches.filter(|line| !unreported.contains(&line[0].start));
        let guards = reported.filter_map(|line| guard_in(code, line, probes, &targets));
        Self { guards: guards.collect(), ..Self::default() }
    }

    /// An instruction has been harmless in the way that a guard could vouch for. Returns whether it is muted now.
    #[inline]
    pub fn mutes(&self, instruction: usize) -> bool {
        let Some(guard) = self.guards.get(&instruction).filter(|_| !self.is_over.get()) else { return false };
        self.harmless_runs.set(self.harmless_runs.get().saturating_add(1));
        self.is_warm().then(|| self.rely_on(guard)).is_some()
    }

    /// Whether anything may have been muted.
    pub fn is_warm(&self) -> bool {
        self.harmless_runs.get() > WARM_UP
    }

    fn rely_on(&self, guard: &Guard) {
        match guard {
            Guard::Variable(index) => self.scalars.set(self.scalars.get() | 1 << index),
            Guard::Global(name) => {
                let mut callees = self.callees.borrow_mut();
                if !callees.iter().any(|known| known.is(name)) {
                    callees.push(name.owned());
                }
                self.version.set(None);
            }
        }
    }

    /// Whether the muted instructions are still harmless in a frame that is about to run a line.
    #[inline]
    pub fn holds(
        &self,
        is_scalar: impl Fn(usize) -> bool,
        globals: Option<&Obj>,
        is_users_function: impl FnMut(&Obj) -> bool,
    ) -> bool {
        let mut scalars = self.scalars.get();
        while scalars != 0 {
            if !is_scalar(scalars.trailing_zeros() as usize) {
                return false;
            }
            scalars &= scalars - 1;
        }
        self.callees.borrow().is_empty()
            || globals.and_then(Obj::dict_version).is_some_and(|version| Some(version) == self.version.get())
            || self.has_callees(globals, is_users_function)
    }

    #[cold]
    fn has_callees(&self, globals: Option<&Obj>, mut is_users_function: impl FnMut(&Obj) -> bool) -> bool {
        self.version.set(globals.and_then(Obj::dict_version));
        let look_up = |name| globals?.as_dict()?.get(name);
        self.callees.borrow().iter().all(|name| look_up(name).is_some_and(&mut is_users_function))
    }

    /// The caller has every instruction reported again.
    pub fn give_up(&self) {
        self.is_over.set(true);
        self.scalars.set(0);
        self.callees.take();
    }
}

/// The instruction of a line that takes what the line's first one loads, if it can be muted.
fn guard_in(
    code: &Obj,
    line: &[Instruction<'_>],
    probes: &Probes,
    targets: &FxHashSet<usize>,
) -> Option<(usize, Guard)> {
    let (load, rest) = line.split_first()?;
    let bottom = load.operands(0)?.depths().start;
    let takes_it = |operands: &Operands| operands.depths().start == bottom;
    let mut is_first_probe = true;
    for instruction in rest {
        if targets.contains(&instruction.start) || instruction.operands(0)?.depths().start <= bottom {
            return None;
        }
        let guard = match probes.at(instruction.start) {
            Some(Probe::InPlace { operands, .. }) if takes_it(operands) => variable(load).map(Guard::Variable),
            // The callee takes steps, by which time an earlier probe's look must have been finished.
            Some(Probe::Call { operands, .. }) if takes_it(operands) && is_first_probe => global(code, load),
            Some(Probe::GetItem(operands) | Probe::Call { operands, .. }) if !takes_it(operands) => {
                is_first_probe = false;
                continue;
            }
            // Anything else might put another value in the place of what was loaded.
            None if leaves_alone(instruction, bottom) => continue,
            _ => None,
        };
        return Some((instruction.start, guard?));
    }
    None
}

/// Whether an instruction only loads or computes above a place on the stack.
fn leaves_alone(instruction: &Instruction<'_>, place: usize) -> bool {
    let taken = match instruction.name {
        "LOAD_CONST" | "LOAD_SMALL_INT" | "LOAD_GLOBAL" | "LOAD_DEREF" | "PUSH_NULL" | "KW_NAMES" => 0,
        name if name.starts_with("LOAD_FAST") => 0,
        "LOAD_ATTR" => 1,
        "BINARY_OP" => 2,
        _ => return false,
    };
    instruction.operands(taken).is_some_and(|operands| operands.depths().start > place)
}

fn variable(load: &Instruction<'_>) -> Option<u32> {
    let index = match load.name {
        "LOAD_FAST" | "LOAD_FAST_CHECK" | "LOAD_FAST_BORROW" => load.argument,
        "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW" => load.argument >> 4,
        _ => return None,
    };
    Some(index).filter(|&index| index < u64::BITS)
}

fn global(code: &Obj, load: &Instruction<'_>) -> Option<Guard> {
    let names = code.native_attribute("co_names").filter(|_| load.name == "LOAD_GLOBAL")?;
    names.tuple_items().nth(load.argument as usize >> 1).map(|name| Guard::Global(name.owned()))
}
