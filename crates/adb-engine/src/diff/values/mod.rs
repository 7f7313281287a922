//! Comparing a value of one trace with a value of another.
//!
//! Each value has a [`Digest`] that leaves out [`Noise`]. Equal digests settle a comparison. Unequal ones only raise a
//! suspicion, which [`Contrast`] then looks into, so no difference is reported on the strength of a hash.

mod clock;
mod contrast;
mod digest;
mod form;
mod noise;
mod races;
mod words;

pub use self::contrast::{Contrast, Found, Held};
pub use self::digest::{Digest, Effort, Reader, hash};
pub use self::noise::{Measured, Noise};
pub use self::words::word_diff;
