use adb_trace::{Class, ClassId, Error, Metadata, Object, ObjectId, Position, Result, Text, Trace};

/// Where a [`Heap`](crate::Heap) gets its values: a trace, or a recorder that has yet to write them to one.
///
/// [`Trace`] documents each method.
#[allow(missing_docs, reason = "they are the trace's own")]
pub trait Store {
    fn object(&self, id: ObjectId, position: Position) -> Result<Object>;
    fn is_certain(&self, id: ObjectId, class: ClassId, position: Position) -> Result<bool>;
    fn text(&self, id: ObjectId) -> Result<Text>;
    fn class(&self, id: ClassId) -> Result<&Class>;
    fn metadata(&self) -> &Metadata;
    fn spend(&self, bytes: usize) -> Result<()>;
    fn damaged(&self, detail: &str) -> Error;
}

impl Store for Trace {
    fn object(&self, id: ObjectId, position: Position) -> Result<Object> {
        self.object(id, position)
    }

    fn is_certain(&self, id: ObjectId, class: ClassId, position: Position) -> Result<bool> {
        self.is_certain(id, class, position)
    }

    fn text(&self, id: ObjectId) -> Result<Text> {
        self.text(id)
    }

    fn class(&self, id: ClassId) -> Result<&Class> {
        self.class(id)
    }

    fn metadata(&self) -> &Metadata {
        self.metadata()
    }

    fn spend(&self, bytes: usize) -> Result<()> {
        self.spend(bytes)
    }

    fn damaged(&self, detail: &str) -> Error {
        self.damaged(detail)
    }
}
