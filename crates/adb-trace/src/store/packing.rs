//! Standard zstd frames, with a cap on what one may unpack to.

use std::io;

use super::limits::{self, Limit};
use crate::error::Fault;

const LEVEL: i32 = 3;

/// For what comes faster than that level compresses.
const HASTY_LEVEL: i32 = 1;

/// Keeps its compression context from one frame to the next.
pub struct Packer(zstd::bulk::Compressor<'static>);

impl Packer {
    pub fn new() -> io::Result<Self> {
        zstd::bulk::Compressor::new(LEVEL).map(Self)
    }

    pub fn pack(&mut self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        self.0.compress(bytes)
    }

    /// Says whether to give up a little size for time from now on.
    pub fn hurry(&mut self, is_in_haste: bool) -> io::Result<()> {
        self.0.set_compression_level(if is_in_haste { HASTY_LEVEL } else { LEVEL })
    }
}

/// Keeps its decompression context from one frame to the next.
#[derive(Default)]
pub struct Unpacker(zstd::bulk::Decompressor<'static>);

impl Unpacker {
    pub fn unpack(&mut self, frame: &[u8]) -> Result<Vec<u8>, Fault> {
        Ok(self.0.decompress(frame, unpacked_size(frame, limits::BLOCK_BYTES)?)?)
    }
}

/// The size that a frame states, which unpacking holds it to.
pub fn unpacked_size(frame: &[u8], limit: Limit) -> Result<usize, Fault> {
    let Ok(Some(size)) = zstd::zstd_safe::get_frame_content_size(frame) else {
        return Err(Fault::new("a block is not a zstd frame with a size"));
    };
    let size = size.try_into()?;
    limit.given(frame.len()).check(size).map(|()| size)
}
