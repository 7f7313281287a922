//! The encodings inside a chunk. Each file holds an encoder and its decoder, side by side.

pub mod events;
pub mod heap;
mod message_pack;
mod numbers;
pub mod steps;
pub mod summary;
