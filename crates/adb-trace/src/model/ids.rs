use serde::{Deserialize, Serialize};

/// A place in the one total order of everything that the process did.
///
/// Position 0 is the start, before anything ran. Steps count from 1, and the end follows the last.
pub type Position = u64;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident($number:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub $number);
    };
}

id! {
    /// An object, a frame or a long text in the heap. Ids count from 1 and are never reused.
    ObjectId(u64)
}
id! {
    /// A [`Class`](crate::Class), by order of first appearance.
    ClassId(u32)
}
id! {
    /// A [`Code`](crate::Code), by order of first appearance.
    CodeId(u32)
}
id! {
    /// A [`Source`](crate::Source), by order of first appearance.
    SourceId(u32)
}
id! {
    /// A [`Span`](crate::Span), by order of start. A parent's id is below its children's.
    SpanId(u32)
}

impl ClassId {
    /// The class of every frame.
    pub const FRAME: Self = Self(0);
}

impl SpanId {
    /// The root of the span tree.
    pub const PROCESS: Self = Self(0);
}
