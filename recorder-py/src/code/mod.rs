//! The user's code objects: which they are, and what their instructions do.

pub mod bytecode;
pub mod filter;
pub mod muting;
pub mod probes;
pub mod sources;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use adb_trace::{Code, CodeId, Log, Naming, Secrecy, SourceId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::bytecode::{Instruction, Opcodes};
use self::filter::Filter;
use self::muting::Muting;
use self::probes::Probes;
use crate::cpython::callables::Function;
use crate::cpython::frame::Variables;
use crate::cpython::{Obj, Owned};
use crate::tidy;

/// More files than a project has, so their names are made up at run time.
const MANY_SOURCES: usize = 3_000;

/// The methods in which a LangChain model does its work.
const MODEL_METHODS: [&str; 6] = ["_generate", "_agenerate", "_stream", "_astream", "_call", "_acall"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// A module body or a class body, whose names are in a mapping.
    Body,
    Function,
    Generator,
    AsyncGenerator,
    Coroutine,
}

pub struct UserCode {
    pub id: CodeId,
    source: SourceId,
    pub path: PathBuf,
    pub name: String,
    pub first_line: u32,
    pub flavor: Flavor,
    pub is_model_method: bool,
    pub variables: Rc<Variables>,
    /// What each variable's name says about its value.
    pub secrecies: Vec<Option<Secrecy>>,
    pub probes: Probes,
    pub muting: Muting,
    #[cfg(not(Py_3_12))]
    pub probed_lines: FxHashSet<u32>,
}

/// Code objects by address. Each is kept alive, so that its address is not given to another,
/// until its map is full and nothing else holds it.
pub struct Codes {
    opcodes: Opcodes,
    filter: Rc<Filter>,
    user: FxHashMap<usize, (Owned, Rc<UserCode>)>,
    library: FxHashMap<usize, Owned>,
    user_files: FxHashMap<String, bool>,
    sources: FxHashMap<String, SourceId>,
    fresh: Vec<Owned>,
    /// While set, no code counts as running, even if a hook that was under way reports it.
    pub is_paused: bool,
    /// Whether an instruction is muted whose guard no longer holds, or is no longer known.
    pub must_unmute: bool,
}

impl Codes {
    pub fn new(opcodes: Opcodes, filter: Rc<Filter>) -> Self {
        let (user, library, user_files, sources, fresh) = Default::default();
        Self { opcodes, filter, user, library, user_files, sources, fresh, is_paused: false, must_unmute: false }
    }

    /// Starts afresh, for a file that has been told of no code.
    pub fn forget_definitions(&mut self) {
        self.must_unmute |= self.user.drain().any(|(_, (_, code))| code.muting.is_warm());
        self.sources.clear();
        self.is_paused = false;
    }

    /// Stops taking in code. Returns how many variables each code that was known has.
    pub fn pause(&mut self) -> FxHashMap<CodeId, usize> {
        self.is_paused = true;
        self.user.drain().map(|(_, (_, code))| (code.id, code.variables.names.len())).collect()
    }

    /// The user's code objects that the hooks have yet to turn events on for.
    #[cfg(Py_3_12)]
    #[inline]
    pub fn take_fresh(&mut self) -> Option<Vec<Owned>> {
        (!self.fresh.is_empty()).then(|| std::mem::take(&mut self.fresh))
    }

    #[cfg(not(Py_3_12))]
    pub fn opcodes(&self) -> &Opcodes {
        &self.opcodes
    }

    pub fn filter(&self) -> &Filter {
        &self.filter
    }

    /// The user's code that has been seen to run.
    #[inline]
    pub fn known(&self, code: &Obj) -> Option<&Rc<UserCode>> {
        self.user.get(&code.address()).map(|(_, user_code)| user_code)
    }

    #[inline]
    pub fn is_users(&mut self, code: &Obj) -> bool {
        self.known(code).is_some() || (!self.library.contains_key(&code.address()) && self.classify(code))
    }

    pub fn is_users_function(&mut self, callee: &Obj) -> bool {
        matches!(callee.as_function(), Some(Function::Python { code, .. }) if self.is_users(code))
    }

    /// The user's code, which is defined in the trace when it first runs.
    #[inline]
    pub fn running(&mut self, code: &Obj, log: &mut Log) -> Option<Rc<UserCode>> {
        match self.known(code) {
            Some(known) => Some(known.clone()),
            None => (self.is_users(code) && !self.is_paused).then(|| self.define(code, log))?,
        }
    }

    #[cold]
    fn classify(&mut self, code: &Obj) -> bool {
        let file_name = text(code, "co_filename").unwrap_or_default();
        if tidy::is_full(&self.user_files) {
            self.user_files.clear();
        }
        let is_users = *self.user_files.entry(file_name).or_insert_with_key(|name| self.filter.is_user_file(name));
        // Python makes that function of annotations, and libraries probe it in a way that has it raise.
        let is_users = is_users && !(cfg!(Py_3_14) && text(code, "co_name").as_deref() == Some("__annotate__"));
        if !is_users {
            if tidy::is_full(&self.library) {
                tidy::prune(&mut self.library, |_, code| code.reference_count() > 1);
            }
            self.library.insert(code.address(), code.owned());
        }
        is_users
    }

    #[cold]
    fn define(&mut self, code: &Obj, log: &mut Log) -> Option<Rc<UserCode>> {
        use pyo3::ffi::{
            CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR, CO_NESTED, CO_OPTIMIZED, CO_VARARGS, CO_VARKEYWORDS,
        };
        let number = |name| u32::try_from(code.native_attribute(name)?.as_int()?).ok();
        let flags = number("co_flags")?.cast_signed();
        let flavor = match flags {
            _ if flags & CO_OPTIMIZED == 0 => Flavor::Body,
            _ if flags & CO_COROUTINE != 0 => Flavor::Coroutine,
            _ if flags & CO_GENERATOR != 0 => Flavor::Generator,
            _ if flags & CO_ASYNC_GENERATOR != 0 => Flavor::AsyncGenerator,
            _ => Flavor::Function,
        };
        let starred = (flags & (CO_VARARGS | CO_VARKEYWORDS)).count_ones();
        let variables = Variables::of(code)?;
        let instructions = bytecode::decode(code, &self.opcodes)?;
        let probes = Probes::new(code, &instructions);
        let muting = Muting::new(code, &instructions, &probes);
        let globals = (flags & CO_NESTED != 0).then(|| global_names(code, &instructions)).flatten();
        let (name, first_line) = (text(code, "co_name")?, number("co_firstlineno")?);
        if tidy::is_full(&self.user) {
            // One reference is the map's, and one is that of its `Variables`.
            tidy::prune(&mut self.user, |_, (code, _)| code.reference_count() > 2);
        }
        let file_name = text(code, "co_filename")?;
        let path = self.filter.locate(&file_name);
        let source = self.source(&file_name, &path, log);
        let definition = Code {
            source,
            name: name.clone(),
            qualified_name: text(code, "co_qualname")?,
            first_line,
            variables: variables.names.iter().map(|name| name.to_text()).collect::<Option<_>>()?,
            parameters: number("co_argcount")? + number("co_kwonlyargcount")? + starred,
            cells: variables.cells.clone(),
            globals: globals.unwrap_or_default(),
            never_yields: !matches!(flavor, Flavor::Generator | Flavor::AsyncGenerator),
        };
        let secrecy = |name: &String| log.lookout()?.secrecy(name.as_bytes(), Naming::Variable);
        let user_code = Rc::new(UserCode {
            secrecies: definition.variables.iter().map(secrecy).collect(),
            id: log.add_code(definition),
            source,
            path,
            is_model_method: MODEL_METHODS.contains(&name.as_str()),
            name,
            first_line,
            flavor,
            variables: Rc::new(variables),
            muting,
            #[cfg(not(Py_3_12))]
            probed_lines: probes.lines(code),
            probes,
        });
        self.user.insert(code.address(), (code.owned(), user_code.clone()));
        if cfg!(Py_3_12) {
            self.fresh.push(code.owned());
        }
        Some(user_code)
    }

    fn source(&mut self, file_name: &str, path: &Path, log: &mut Log) -> SourceId {
        if self.sources.len() >= MANY_SOURCES && tidy::is_full(&self.sources) {
            let used: FxHashSet<_> = self.user.values().map(|(_, code)| code.source).collect();
            tidy::prune(&mut self.sources, |_, source| used.contains(source));
        }
        *self
            .sources
            .entry(path.to_string_lossy().into_owned())
            .or_insert_with_key(|name| log.add_source(name.clone(), sources::text_of(file_name, path.into())))
    }
}

fn text(code: &Obj, attribute: &str) -> Option<String> {
    code.native_attribute(attribute)?.to_text()
}

fn global_names(code: &Obj, instructions: &[Instruction<'_>]) -> Option<Vec<String>> {
    let used = instructions.iter().filter_map(|instruction| match instruction.name {
        "LOAD_GLOBAL" => Some(instruction.argument >> 1),
        "STORE_GLOBAL" | "DELETE_GLOBAL" => Some(instruction.argument),
        _ => None,
    });
    let used: BTreeSet<u32> = used.collect();
    let names = code.native_attribute("co_names")?;
    names.tuple_items().zip(0..).filter(|(_, index)| used.contains(index)).map(|(name, _)| name.to_text()).collect()
}
