use adb_trace::{Class, Kind};

use crate::Error;

/// What the evaluator asks of a class.
pub(crate) trait ClassExt {
    /// Whether it has this `module.qualname`.
    fn is(&self, path: &str) -> bool;
    /// Whether it or one of its bases has this `module.qualname`.
    fn inherits(&self, path: &str) -> bool;
    /// The module and the name of it and of each of its bases.
    fn lineage(&self) -> impl Iterator<Item = (&str, &str)>;
    /// Whether it is the class that its kind is named for, and no subclass.
    fn is_standard(&self) -> bool;
    /// Whether Python code gives it a special method that its kind does not account for.
    fn defines(&self, method: &str) -> bool;
    /// Whether a special method may do something that the trace does not tell.
    fn hides(&self, method: &str) -> bool;
    /// Whether Python code may give it a special method that a trace never lists, such as `__round__`.
    fn may_define_any(&self) -> bool;
    /// Whether it or a base is neither Python's own nor the user's, so that its methods are unknown.
    fn has_library_base(&self) -> bool;
    fn cannot_run(&self, method: &str) -> Error;
}

impl ClassExt for Class {
    fn is(&self, path: &str) -> bool {
        path.strip_suffix(&self.name).and_then(|rest| rest.strip_suffix('.')) == Some(&self.module)
    }

    fn inherits(&self, path: &str) -> bool {
        self.is(path) || self.bases.iter().any(|base| base == path)
    }

    fn lineage(&self) -> impl Iterator<Item = (&str, &str)> {
        [(&*self.module, &*self.name)].into_iter().chain(self.bases.iter().map(|base| split_path(base)))
    }

    fn is_standard(&self) -> bool {
        let package = self.module.split('.').next().unwrap_or_default();
        self.namespaces.is_empty() && matches!(package, "builtins" | "collections" | "datetime" | "pathlib" | "array")
    }

    fn defines(&self, method: &str) -> bool {
        self.overrides.iter().any(|name| name == method)
    }

    fn hides(&self, method: &str) -> bool {
        self.kind == Kind::Opaque || self.incomplete || self.defines(method)
    }

    fn may_define_any(&self) -> bool {
        self.kind == Kind::Opaque || !self.namespaces.is_empty() || !is_known(&self.module)
    }

    fn has_library_base(&self) -> bool {
        self.lineage().filter(|(module, _)| !is_known(module)).count() > self.namespaces.len()
    }

    fn cannot_run(&self, method: &str) -> Error {
        let name = self.short_name();
        match self.kind {
            Kind::Opaque => Error::Unknown(format!("the contents of a '{name}' object are not recorded")),
            _ => Error::never_runs(format_args!("this needs {name}.{method}"), "use the object's attributes instead"),
        }
    }
}

/// The module and the `__name__` of a base. That of a generic model has its parameters after it.
fn split_path(path: &str) -> (&str, &str) {
    let plain = path.split('[').next().unwrap_or(path);
    plain.rsplit_once('.').unwrap_or(("", plain))
}

/// Whether the classes of a module do only what their kinds account for.
fn is_known(module: &str) -> bool {
    let package = module.split('.').next().unwrap_or_default();
    matches!(package, "builtins" | "collections" | "abc" | "array" | "datetime" | "decimal" | "enum" | "numpy")
        || matches!(package, "pathlib" | "re" | "types" | "typing" | "uuid" | "zoneinfo")
}
