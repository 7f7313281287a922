//! Classes, functions and source files, each of which enters a copy when something there first refers to it.

use rustc_hash::FxHashMap;

use super::Copier;
use crate::*;

#[derive(Default)]
pub struct Definitions {
    classes: FxHashMap<ClassId, ClassId>,
    codes: FxHashMap<CodeId, CodeId>,
    sources: FxHashMap<SourceId, SourceId>,
    dropped: Option<ClassId>,
}

impl Copier<'_> {
    pub fn class(&mut self, id: ClassId) -> Result<ClassId> {
        if let Some(&known) = self.definitions.classes.get(&id).or((id == ClassId::FRAME).then_some(&id)) {
            return Ok(known);
        }
        let mut class = self.trace.class(id)?.clone();
        class.namespaces.iter_mut().for_each(|namespace| *namespace = self.scope(*namespace));
        let copy = self.log.add_class(class);
        self.definitions.classes.insert(id, copy);
        Ok(copy)
    }

    /// What stands for any value that is left out. Like an object past the size limit, it is marked wherever it is read.
    pub fn dropped_value(&mut self) -> Value {
        let class = || Class { name: "dropped".into(), module: "builtins".into(), cut: true, ..Class::default() };
        let class = *self.definitions.dropped.get_or_insert_with(|| self.log.add_class(class()));
        Value::Opaque { class, address: 0 }
    }

    pub fn code(&mut self, id: CodeId) -> Result<CodeId> {
        if let Some(&known) = self.definitions.codes.get(&id) {
            return Ok(known);
        }
        let code = self.trace.code(id)?;
        let code = Code { source: self.source(code.source)?, ..code.clone() };
        let copy = self.log.add_code(code);
        self.definitions.codes.insert(id, copy);
        Ok(copy)
    }

    fn source(&mut self, id: SourceId) -> Result<SourceId> {
        if let Some(&known) = self.definitions.sources.get(&id) {
            return Ok(known);
        }
        let Source { path, modified, .. } = self.trace.source(id)?.clone();
        let text = if self.log.metadata().dropped.source { None } else { self.trace.source_text(id)? };
        let text = text.map(|text| self.texts.drop_literals(text));
        let copy = self.log.add_source(path, SourceText::Copied { text, modified });
        self.definitions.sources.insert(id, copy);
        Ok(copy)
    }
}
