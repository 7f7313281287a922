//! The classes, functions and modules that the trace has been told about.

mod describe;
mod known;
mod layout;

use std::borrow::Cow;
use std::rc::Rc;

use adb_trace::{Class, ClassId, Kind, Log};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::describe::Description;
pub use self::known::VALIDATION_ERROR;
pub use self::layout::{Depth, Layout};
use crate::code::filter::Filter;
use crate::cpython::callables::Function;
use crate::cpython::{Obj, Owned, Type};
use crate::tidy;

/// Up to this many functions and modules are remembered whether or not anything refers to them.
const FEW_LABELS: usize = 512;

pub struct Classes {
    filter: Rc<Filter>,
    /// Any class that was written in Python.
    sample: Owned,
    /// By address. A class that can be freed is held weakly, and is known only while it lives.
    types: FxHashMap<usize, (Option<Owned>, Rc<Layout>)>,
    functions: FxHashMap<Vec<u8>, ClassId>,
    /// By the address of their globals.
    modules: FxHashMap<usize, (Owned, ClassId)>,
    /// With this many functions and modules, it is time to forget those that are out of use.
    most_labels: usize,
}

impl Classes {
    pub fn new(filter: Rc<Filter>, sample: &Type) -> Self {
        let (types, functions, modules) = Default::default();
        Self { filter, sample: sample.owned(), types, functions, modules, most_labels: FEW_LABELS }
    }

    /// The same for a file that has been told of none.
    pub fn blank(&self) -> Self {
        let (filter, sample, (types, functions, modules)) =
            (self.filter.clone(), self.sample.owned(), Default::default());
        Self { filter, sample, types, functions, modules, most_labels: FEW_LABELS }
    }

    pub fn has_many_labels(&self) -> bool {
        self.functions.len() + self.modules.len() >= self.most_labels
    }

    /// Forgets the other functions and modules. Returns the modules' globals, which may have finalizers.
    pub fn keep_labels(&mut self, used: &FxHashSet<ClassId>) -> Vec<Owned> {
        self.functions.retain(|_, id| used.contains(id));
        let unused = self.modules.extract_if(|_, (_, id)| !used.contains(id));
        let released = unused.map(|(_, (globals, _))| globals).collect();
        self.most_labels = FEW_LABELS + 2 * (self.functions.len() + self.modules.len());
        released
    }

    #[inline]
    pub fn known(&self, ty: &Type) -> Option<&Rc<Layout>> {
        let (weak, layout) = self.types.get(&ty.address())?;
        weak.as_deref().is_none_or(Obj::is_live_weak_reference).then_some(layout)
    }

    /// This looks at every class. Functions and modules are not among them.
    pub fn described(&self, id: ClassId) -> Option<&Class> {
        self.types.values().find(|(_, layout)| layout.id == id).map(|(_, layout)| &layout.class)
    }

    pub fn describe(&self, ty: &Type) -> Description {
        describe::describe(ty, self.sample.as_type().unwrap_or(ty), &self.filter)
    }

    pub fn define(&mut self, ty: &Type, class: Class, layout: Layout, log: &mut Log) -> Rc<Layout> {
        let layout = Rc::new(Layout { id: log.add_class(class.clone()), class, ..layout });
        let weak = ty.is_dynamic().then(|| ty.weak_reference()).flatten();
        if tidy::is_full(&self.types) {
            self.forget_dead();
        }
        self.types.insert(ty.address(), (weak, layout.clone()));
        layout
    }

    /// The layout that reads a class's dict.
    pub fn define_namespace(dict_type: &Type, log: &mut Log) -> Rc<Layout> {
        let kind = Kind::Namespace;
        let class = Class { name: "mappingproxy".into(), module: "builtins".into(), kind, ..Class::default() };
        Rc::new(Layout {
            id: log.add_class(class.clone()),
            class,
            kind,
            depth: Depth::Data,
            fields: Vec::new(),
            base: dict_type.owned(),
            computes_values: false,
            secret_fields: Vec::new(),
            guarded: &[],
        })
    }

    pub fn forget_dead(&mut self) {
        tidy::prune(&mut self.types, |_, (weak, _)| weak.as_deref().is_none_or(Obj::is_live_weak_reference));
    }

    /// What an object that is not tracked is known as, if the trace has been told of it.
    pub fn known_label(&self, object: &Obj) -> Option<ClassId> {
        if let Some(name) = object.as_function().and_then(|function| name_of(&function)) {
            return self.functions.get(&*name).copied();
        }
        match object.module_globals() {
            Some(globals) => self.known_module(globals),
            None => object.as_type().is_none().then(|| self.known(object.ty()))?.map(|layout| layout.id),
        }
    }

    /// The description of a function or a method. Those with the same name share one.
    pub fn function(&mut self, function: &Function<'_>, log: &mut Log) -> Option<ClassId> {
        let name = name_of(function)?;
        Some(self.functions.get(&*name).copied().unwrap_or_else(|| {
            let id = log.add_class(Class {
                name: String::from_utf8_lossy(&name).into(),
                kind: Kind::Function,
                ..Class::default()
            });
            self.functions.insert(name.into_owned(), id);
            id
        }))
    }

    pub fn known_module(&self, globals: &Obj) -> Option<ClassId> {
        self.modules.get(&globals.address()).map(|(_, id)| *id)
    }

    pub fn is_user_module(&self, globals: &Obj) -> bool {
        describe::is_user_globals(globals, &self.filter)
    }

    pub fn define_module(&mut self, globals: &Obj, namespace: Option<adb_trace::ObjectId>, log: &mut Log) -> ClassId {
        let name = globals.as_dict().and_then(|globals| globals.find("__name__")?.to_text()).unwrap_or_default();
        let id = log.add_class(Class {
            name,
            kind: Kind::Module,
            namespaces: namespace.into_iter().collect(),
            ..Class::default()
        });
        self.modules.insert(globals.address(), (globals.owned(), id));
        id
    }
}

fn name_of<'a>(function: &Function<'a>) -> Option<Cow<'a, [u8]>> {
    match *function {
        Function::Python { qualified_name, .. } => Some(qualified_name.raw_text()?.encode()),
        Function::Native { name, .. } => Some(name.into()),
        Function::Bound { function, .. } => name_of(&function.as_function()?),
    }
}
