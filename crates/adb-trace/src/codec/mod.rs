//! The encodings inside a chunk. Each file holds an encoder and its decoder, side by side.

pub mod heap;
mod numbers;
pub mod steps;
pub mod summary;
