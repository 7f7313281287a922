//! What is particular to one of Python's types.

pub mod array;
pub mod complex;
pub mod datetime;
pub mod decimal;
pub mod dtype;
pub mod float;
pub mod int;
pub mod number;
pub mod numeral;
pub mod numpy;
pub mod path;
pub mod range;
pub mod slice;
pub mod standard;
pub mod unicode;
pub mod uuid;
