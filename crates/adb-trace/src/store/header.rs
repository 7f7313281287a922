//! The first bytes of a file, read here so that SQLite never touches one that is not a trace.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use super::APPLICATION_ID;

const MAGIC: &[u8] = b"SQLite format 3\0";
const LENGTH: usize = 100;

/// Where a tar file says that it is one.
const TAR_MAGIC: Range<usize> = 257..262;

/// What a file is.
pub enum Header {
    Trace {
        format: i64,
        /// How long the file says that it is.
        bytes: u64,
        /// Whether some tool has switched it to SQLite's WAL mode.
        is_wal: bool,
    },
    /// A database that ends before it says whose it is.
    Cut,
    /// It may hold a trace.
    Archive(Archive),
    /// Anything else, with what it is.
    Foreign(&'static str),
}

#[derive(Clone, Copy)]
pub enum Archive {
    Zip,
    Gzip,
    /// It is recognised only to say what to do with it.
    Tar,
}

impl Header {
    pub fn of(path: &Path) -> io::Result<Self> {
        // Opening a named pipe would block.
        match path.metadata()? {
            file if file.is_dir() => Ok(Self::Foreign("it is a folder")),
            file if !file.is_file() => Ok(Self::Foreign("it is a pipe or a device")),
            _ => Self::read(File::open(path)?),
        }
    }

    pub fn read(file: impl Read) -> io::Result<Self> {
        let mut start = Vec::new();
        file.take(TAR_MAGIC.end as u64).read_to_end(&mut start)?;
        Ok(match start[..] {
            [] => Self::Foreign("it is empty"),
            [0x1f, 0x8b, ..] => Self::Archive(Archive::Gzip),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Archive(Archive::Zip),
            _ if !start.starts_with(MAGIC) && start.get(TAR_MAGIC) == Some(b"ustar") => Self::Archive(Archive::Tar),
            [b'<', ..] => Self::Foreign("it looks like a web page"),
            _ if !start.starts_with(MAGIC) && !MAGIC.starts_with(&start) => Self::Foreign("it is no SQLite database"),
            _ => start.first_chunk().map_or(Self::Cut, Self::of_database),
        })
    }

    fn of_database(header: &[u8; LENGTH]) -> Self {
        let word = |at: usize| u32::from_be_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
        if word(68) != APPLICATION_ID {
            return Self::Foreign("it is another program's SQLite database");
        }
        // The page size is big-endian, except that 65,536 is written as 1.
        let page_size = u64::from(header[16]) << 8 | u64::from(header[17]) << 16;
        Self::Trace { format: word(60).into(), bytes: page_size * u64::from(word(28)), is_wal: header[19] == 2 }
    }
}
