//! What leads to a task.

#[derive(Default)]
pub struct Cache {}
