//! Which instructions can change the heap, and where their operands are.

use rustc_hash::FxHashMap;

use super::bytecode::{Instruction, Operands};
use crate::cpython::{Obj, Owned};

/// What an instruction is about to do, as far as the recorder cares.
pub enum Probe {
    /// Stores or deletes an item. Operands: any value, the container and the key.
    SetItem(Operands),
    /// Reads an item, which adds one to a `defaultdict`. Operands: the container and the key.
    GetItem(Operands),
    /// Stores a slice. Operands: the container and the two bounds.
    SetSlice(Operands),
    /// Stores or deletes the named attribute. Operands: any value, and the target.
    SetAttribute(Operands, Owned),
    /// Applies `+=` or its like. Operands: the target and the other side.
    InPlace {
        operands: Operands,
        adds: bool,
    },
    /// Calls. Operands: the callable and the arguments, with an empty place among the first two.
    Call {
        operands: Operands,
        /// The tuple of the names of the last arguments.
        keywords: Option<Owned>,
    },
    /// Advances its one operand, an iterator.
    Advance(Operands),
    SetGlobal(Owned),
    /// Stores or deletes a name in a module body or a class body.
    SetName(Owned),
    /// Stores to or clears the cell in the variable with this index.
    SetCell(usize),
    /// Runs code that could do anything.
    Unknown,
    /// Jumps back within one line, which `sys.monitoring` does not report as a new run of the line.
    RepeatLine,
}

/// The probes of one code object, and what else the hooks need to know of its instructions.
#[derive(Default)]
pub struct Probes {
    all: Vec<Probe>,
    /// For each code unit, its probe's index in `all` plus one, or zero.
    index: Vec<u32>,
    landmarks: FxHashMap<usize, Landmark>,
    /// Up to this code unit a frame is starting; past it, resuming.
    pub prologue: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Landmark {
    Yield,
    /// An instruction that takes `StopIteration` as its normal end.
    Iteration,
}

impl Probes {
    pub fn new(code: &Obj, instructions: &[Instruction<'_>]) -> Self {
        let names = code.native_attribute("co_names");
        let names: Vec<&Obj> = names.iter().flat_map(|names| names.tuple_items()).collect();
        // From 3.15 a generator expression has another RESUME before it, which is not reported.
        let start = instructions.iter().find(|it| it.name == "RESUME" && it.argument == 0);
        let mut probes = Self {
            index: vec![0; instructions.last().map_or(0, |last| last.start + 1)],
            prologue: start.map_or(0, |resume| resume.start),
            ..Self::default()
        };
        for (index, instruction) in instructions.iter().enumerate() {
            if let Some(probe) = probe_for(code, instruction, &instructions[..index], &names) {
                probes.all.push(probe);
                probes.index[instruction.start] = probes.all.len() as u32;
            }
            let landmark = match instruction.name {
                "YIELD_VALUE" => Landmark::Yield,
                "FOR_ITER" | "SEND" => Landmark::Iteration,
                _ => continue,
            };
            // A frame's own position is past any EXTENDED_ARG.
            let prefixes = instruction.argument.checked_ilog(256).unwrap_or(0) as usize;
            probes.landmarks.insert(instruction.start + prefixes, landmark);
        }
        probes
    }

    #[inline]
    pub fn at(&self, instruction: usize) -> Option<&Probe> {
        self.all.get((*self.index.get(instruction)? as usize).checked_sub(1)?)
    }

    pub fn landmark(&self, instruction: usize) -> Option<Landmark> {
        self.landmarks.get(&instruction).copied()
    }

    /// The lines that have a probe, so that 3.11 need not trace the instructions of the others.
    #[cfg(not(Py_3_12))]
    pub fn lines(&self, code: &Obj) -> rustc_hash::FxHashSet<u32> {
        let probed = self.index.iter().enumerate().filter(|(_, probe)| **probe != 0);
        probed.filter_map(|(instruction, _)| code.line_of(instruction)).collect()
    }
}

fn probe_for(code: &Obj, instruction: &Instruction<'_>, before: &[Instruction<'_>], names: &[&Obj]) -> Option<Probe> {
    // The arguments of BINARY_OP.
    const IN_PLACE_ADD: u32 = 13;
    const IN_PLACE_LAST: u32 = 25;
    const SUBSCRIPT: u32 = 26;

    let argument = instruction.argument;
    let name = || names.get(argument as usize).map(|name| name.owned());
    let taking = |count, make: &dyn Fn(Operands) -> Option<Probe>| {
        instruction.operands(count).and_then(make).unwrap_or(Probe::Unknown)
    };
    let keywords = || {
        let load = before.last().filter(|last| last.name == "KW_NAMES" || instruction.name == "CALL_KW")?;
        code.native_attribute("co_consts")?.tuple_items().nth(load.argument as usize).map(Obj::owned)
    };
    let call = |count| taking(count, &|operands| Some(Probe::Call { operands, keywords: keywords() }));
    Some(match (instruction.name, argument) {
        ("STORE_SUBSCR", _) => taking(3, &|operands| Some(Probe::SetItem(operands))),
        ("DELETE_SUBSCR", _) => taking(2, &|operands| Some(Probe::SetItem(operands))),
        ("BINARY_SUBSCR", _) | ("BINARY_OP", SUBSCRIPT) => taking(2, &|operands| Some(Probe::GetItem(operands))),
        ("STORE_SLICE", _) => taking(3, &|operands| Some(Probe::SetSlice(operands))),
        ("STORE_ATTR", _) => taking(2, &|operands| Some(Probe::SetAttribute(operands, name()?))),
        ("DELETE_ATTR", _) => taking(1, &|operands| Some(Probe::SetAttribute(operands, name()?))),
        ("BINARY_OP", IN_PLACE_ADD..=IN_PLACE_LAST) => {
            taking(2, &|operands| Some(Probe::InPlace { operands, adds: argument == IN_PLACE_ADD }))
        }
        // On 3.11 the compiler's depths have PRECALL take the arguments, and CALL follows it at once.
        ("PRECALL", _) => call(argument + 2),
        ("CALL", _) if cfg!(Py_3_12) => call(argument + 2),
        ("CALL_KW", _) => call(argument + 3),
        ("CALL_FUNCTION_EX", _) => call(if cfg!(Py_3_14) { 4 } else { 3 + (argument & 1) }),
        // From 3.15 an index lies on top of the iterator.
        ("FOR_ITER", _) => taking(1 + cfg!(Py_3_15) as u32, &|operands| Some(Probe::Advance(operands.lowest()))),
        ("STORE_GLOBAL" | "DELETE_GLOBAL", _) => Probe::SetGlobal(name()?),
        ("STORE_NAME" | "DELETE_NAME", _) => Probe::SetName(name()?),
        ("STORE_DEREF" | "DELETE_DEREF", _) => Probe::SetCell(argument as usize),
        ("IMPORT_NAME" | "BEFORE_WITH" | "BEFORE_ASYNC_WITH" | "SEND" | "SETUP_ANNOTATIONS", _) => Probe::Unknown,
        ("JUMP_BACKWARD", _) if cfg!(Py_3_12) => {
            let line = code.line_of(instruction.start)?;
            return (code.line_of(instruction.target?)? == line).then_some(Probe::RepeatLine);
        }
        _ => return None,
    })
}
