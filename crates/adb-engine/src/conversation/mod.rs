//! Conversations: messages in each of their shapes, and the model calls that they go into.

mod alignment;
mod call;
mod message;
mod succession;

pub use self::alignment::{Alignment, Wording};
pub use self::call::ModelCall;
pub use self::message::{Envelope, Request, Speaker, messages_in};
pub use self::succession::Turn;
