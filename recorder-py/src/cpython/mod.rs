//! Safe views of CPython's objects. All of the project's `unsafe` is under this module.
//!
//! # The rule that makes it sound
//!
//! An [`Obj`] is only reached with the GIL held, and **nothing here runs Python code**: no method that a
//! program could have defined is ever looked up. So while the recorder is at work no other thread
//! runs and no object changes, and a reference that is borrowed from a container stays valid.
//! The exception is dropping an [`Owned`], which can run a finalizer: the recorder sets such objects
//! aside, and drops them when it holds no borrowed reference.

pub mod buffers;
pub mod callables;
pub mod callbacks;
mod containers;
pub mod frame;
mod layout;
mod object;
pub mod process;
pub mod runtime;
mod scalars;
mod shortcuts;
pub mod shutdown;
#[cfg(not(Py_3_12))]
pub mod trace_hook;
mod types;

pub use containers::Sequence;
pub use layout::{fast_paths, self_test};
pub use object::{Obj, Owned};
pub use scalars::{RawText, Scalar};
pub use types::{Member, Type};
