//! Decoding bytecode, and the depth of the operand stack before each instruction.

use std::ops::Range;

use pyo3::prelude::*;

use crate::cpython::Obj;
use crate::cpython::frame::stack_effect;

/// This interpreter's instruction set. Opcodes are known by name, as their numbers change with each version.
pub struct Opcodes {
    names: Vec<String>,
    jumps: Vec<u16>,
}

impl Opcodes {
    /// Reads the standard library's `opcode`. A module that this imports is forgotten again,
    /// so that the program can still have an `opcode.py` of its own.
    pub fn of_interpreter(py: Python<'_>) -> PyResult<Self> {
        let modules = py.import("sys")?.getattr("modules")?;
        let was_imported = modules.contains("opcode")?;
        let module = py.import("opcode")?;
        if !was_imported {
            modules.del_item("opcode")?;
        }
        let mut names: Vec<String> = module.getattr("opname")?.extract()?;
        // 3.11 gives its specialized instructions the numbers that are left over, in order.
        if let (false, Ok(specialized)) = (cfg!(Py_3_12), module.getattr("_specialized_instructions")) {
            let unnamed = names.iter_mut().filter(|name| name.starts_with('<'));
            unnamed.zip(specialized.extract::<Vec<String>>()?).for_each(|(name, given)| *name = given);
        }
        Ok(Self { names, jumps: module.getattr("hasjrel")?.extract()? })
    }

    /// For each opcode, whether it is of a common family that has no probes, specialized or not.
    #[cfg(not(Py_3_12))]
    pub fn never_probed(&self) -> [bool; 256] {
        const FAMILIES: [&str; 9] =
            ["LOAD_", "STORE_FAST", "POP_", "JUMP_", "COMPARE_OP", "BUILD_", "PUSH_NULL", "KW_NAMES", "RETURN_VALUE"];
        let is_in_one = |name: &String| name == "CALL" || FAMILIES.iter().any(|family| name.starts_with(family));
        std::array::from_fn(|opcode| self.names.get(opcode).is_some_and(is_in_one))
    }
}

pub struct Instruction<'a> {
    /// Where the interpreter reports it, in code units: at its first `EXTENDED_ARG`, if it has any.
    pub start: usize,
    pub name: &'a str,
    pub argument: u32,
    /// Where it may jump to.
    pub target: Option<usize>,
    opcode: u8,
    /// The depth of the stack before it, if the analysis could tell.
    depth: Option<u32>,
    code: usize,
}

/// The places on the stack of one instruction's operands. Only [`Instruction::operands`] makes these.
#[derive(Clone, Copy)]
pub struct Operands {
    code: usize,
    instruction: u32,
    first: u32,
    end: u32,
}

impl Operands {
    #[inline]
    pub fn belong_to(self, code: usize, instruction: usize) -> bool {
        self.code == code && self.instruction as usize == instruction
    }

    /// Only the one that lies deepest.
    pub fn lowest(self) -> Self {
        Self { end: self.end.min(self.first + 1), ..self }
    }

    #[inline]
    pub fn depths(self) -> Range<usize> {
        self.first as usize..self.end as usize
    }
}

impl Instruction<'_> {
    /// The top `count` entries of the stack before it runs. They must be operands that it takes.
    pub fn operands(&self, count: u32) -> Option<Operands> {
        let end = self.depth?;
        Some(Operands { code: self.code, instruction: self.start as u32, first: end.checked_sub(count)?, end })
    }

    fn falls_through(&self) -> bool {
        !matches!(self.name, "RETURN_VALUE" | "RETURN_CONST" | "RAISE_VARARGS" | "RERAISE")
            && !matches!(self.name, "JUMP_FORWARD" | "JUMP_BACKWARD" | "JUMP_BACKWARD_NO_INTERRUPT")
    }

    fn effect(&self, jump: bool) -> Option<i32> {
        match self.name {
            // The value that first resumes a generator; CPython counts it only from 3.13.
            "RETURN_GENERATOR" => Some(1),
            _ => stack_effect(self.opcode, self.argument, jump),
        }
    }
}

pub fn decode<'a>(code: &Obj, opcodes: &'a Opcodes) -> Option<Vec<Instruction<'a>>> {
    let bytecode = code.bytecode()?;
    let units = bytecode.raw_text()?.encode();
    let name_at = |unit: usize| opcodes.names.get(usize::from(*units.get(2 * unit)?)).map(String::as_str);
    let mut instructions = Vec::new();
    let (mut start, mut next, mut argument) = (0, 0, 0_u32);
    while let Some(name) = name_at(next) {
        let opcode = units[2 * next];
        argument = argument << 8 | u32::from(*units.get(2 * next + 1)?);
        next += 1;
        if name == "EXTENDED_ARG" {
            continue;
        }
        while name_at(next) == Some("CACHE") {
            next += 1;
        }
        // The "jump" of END_ASYNC_FOR is only a note for tools.
        let jumps = opcodes.jumps.contains(&opcode.into()) && name != "END_ASYNC_FOR";
        let distance = if name.contains("BACKWARD") { -(argument as isize) } else { argument as isize };
        let target = next.checked_add_signed(distance).filter(|_| jumps);
        instructions.push(Instruction { start, name, argument, target, opcode, depth: None, code: code.address() });
        (start, argument) = (next, 0);
    }
    if let Some(depths) = stack_depths(code, &instructions) {
        instructions.iter_mut().zip(depths).for_each(|(instruction, depth)| instruction.depth = depth);
    }
    Some(instructions)
}

/// Follows every path. Gives up unless all paths agree and stay within the stack that CPython allots.
fn stack_depths(code: &Obj, instructions: &[Instruction<'_>]) -> Option<Vec<Option<u32>>> {
    // Up to 3.12 the value that first resumes a generator is not in the allotment.
    let limit = u32::try_from(code.native_attribute("co_stacksize")?.as_int()?).ok()?.max(1);
    let index_of = |start: usize| instructions.binary_search_by_key(&start, |instruction| instruction.start).ok();
    let mut depths = vec![None; instructions.len()];
    let mut paths = vec![(0, 0)];
    for (start, depth) in handlers(&code.native_attribute("co_exceptiontable")?.raw_text()?.encode()) {
        paths.push((index_of(start)?, depth));
    }
    while let Some((index, depth)) = paths.pop() {
        match depths.get_mut(index)?.replace(depth) {
            Some(known) if known == depth => continue,
            None if depth <= limit => {}
            _ => return None,
        }
        let instruction = &instructions[index];
        if let Some(target) = instruction.target {
            paths.push((index_of(target)?, depth.checked_add_signed(instruction.effect(true)?)?));
        }
        if instruction.falls_through() {
            paths.push((index + 1, depth.checked_add_signed(instruction.effect(false)?)?));
        }
    }
    Some(depths)
}

/// Where each exception handler begins, and the depth of the stack there.
fn handlers(table: &[u8]) -> Vec<(usize, u32)> {
    const MORE: u8 = 0x40;
    let numbers: Vec<u32> = table
        .split_inclusive(|byte| byte & MORE == 0)
        .map(|bytes| bytes.iter().fold(0, |number, byte| number << 6 | u32::from(byte & 0x3f)))
        .collect();
    // The last number is a depth and whether an offset is pushed. The exception goes on top.
    numbers.chunks_exact(4).map(|entry| (entry[2] as usize, (entry[3] >> 1) + (entry[3] & 1) + 1)).collect()
}
