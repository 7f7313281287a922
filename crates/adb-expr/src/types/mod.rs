//! What is particular to one of Python's types.

pub mod array;
pub mod complex;
pub mod datetime;
pub mod decimal;
pub mod dtype;
pub mod float;
pub mod int;
pub mod number;
pub mod numpy;
pub mod path;
pub mod range;
pub mod slice;
pub mod uuid;
