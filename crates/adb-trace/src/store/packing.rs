//! Standard zstd frames, with a cap on what one may unpack to.

use std::io;

use crate::error::Fault;

const LEVEL: i32 = 3;

/// Above the largest text and the largest single object that a recording holds in practice.
const UNPACKED_LIMIT: u64 = 512 << 20;

/// Keeps its compression context from one frame to the next.
pub struct Packer(zstd::bulk::Compressor<'static>);

impl Packer {
    pub fn new() -> io::Result<Self> {
        zstd::bulk::Compressor::new(LEVEL).map(Self)
    }

    pub fn pack(&mut self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        self.0.compress(bytes)
    }
}

/// Keeps its decompression context from one frame to the next.
#[derive(Default)]
pub struct Unpacker(zstd::bulk::Decompressor<'static>);

impl Unpacker {
    pub fn unpack(&mut self, frame: &[u8]) -> Result<Vec<u8>, Fault> {
        match zstd::zstd_safe::get_frame_content_size(frame) {
            Ok(Some(size)) if size <= UNPACKED_LIMIT => Ok(self.0.decompress(frame, size.try_into()?)?),
            Ok(Some(size)) => Err(Fault(format!("a block claims {size} bytes, past the limit of {UNPACKED_LIMIT}"))),
            _ => Err(Fault::new("a block is not a zstd frame with a size")),
        }
    }
}
