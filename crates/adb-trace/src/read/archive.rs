//! Taking a trace out of a zip or a gzip file. No name and no size that the archive states is acted on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use tempfile::TempDir;
use zip::read::ZipFile;
use zip::{CompressionMethod, ZipArchive};

use crate::error::Fault;
use crate::store::header::{Archive, Header};
use crate::store::{journal_of, limits, private_folder};
use crate::{Error, Result};

/// A CI service zips what it is given, which may be a zip already.
const LAYERS: usize = 2;

/// A trace in a folder of its own, which goes when this is dropped.
pub struct Unpacked {
    pub file: PathBuf,
    _folder: TempDir,
}

pub fn unpack(path: &Path, mut archive: Archive, stored: u64) -> Result<Unpacked> {
    let limit = limits::ARCHIVE_BYTES.given(stored.try_into().unwrap_or(usize::MAX));
    let mut job = Job { path, limit, written: 0 };
    let folder = private_folder().map_err(|cause| job.no_room(cause))?;
    let mut outer = path.to_owned();
    for layer in 0..LAYERS {
        let packed = BufReader::new(File::open(&outer).map_err(|cause| job.broken(cause))?);
        let file = folder.path().join(layer.to_string());
        match archive {
            Archive::Gzip => job.write(MultiGzDecoder::new(packed), &file)?,
            Archive::Zip => job.unzip(packed, &file)?,
            Archive::Tar => break,
        }
        match Header::of(&file).map_err(|cause| job.no_room(cause))? {
            Header::Archive(inner) => (archive, outer) = (inner, file),
            Header::Foreign(_) => break,
            Header::Trace { .. } | Header::Cut => return Ok(Unpacked { file, _folder: folder }),
        }
    }
    Err(if matches!(archive, Archive::Tar) { Error::Tar { path: path.into() } } else { job.empty() })
}

/// Whether a file is an archive with a trace in it, or one that cannot be shown to have none.
pub fn may_hold_a_trace(path: &Path) -> bool {
    let (Ok(Header::Archive(archive)), Ok(file)) = (Header::of(path), path.metadata()) else { return false };
    !matches!(unpack(path, archive, file.len()), Err(Error::NotATrace { .. }))
}

struct Job<'a> {
    path: &'a Path,
    limit: limits::Limit,
    written: usize,
}

impl Job<'_> {
    /// Writes the zip's one trace, with its journal; failing that, its one archive.
    fn unzip(&mut self, mut packed: BufReader<File>, to: &Path) -> Result<()> {
        let mut room = packed.get_mut().metadata().map_err(|cause| self.broken(cause))?.len();
        let mut zip = ZipArchive::new(packed).map_err(|cause| self.broken(cause))?;
        let (mut traces, mut archives, mut failure) = (Vec::new(), Vec::new(), None);
        for index in 0..zip.len() {
            // Entries that share their bytes would have those read again and again.
            let size = zip.by_index_raw(index).map_or(0, |entry| entry.compressed_size());
            room = room.checked_sub(size).ok_or_else(|| self.broken("its entries overlap, or it is cut short"))?;
            match self.entry(&mut zip, index).and_then(|entry| Header::read(entry).map_err(|cause| self.broken(cause)))
            {
                Ok(Header::Trace { .. }) => traces.push(index),
                Ok(Header::Archive(_)) => archives.push(index),
                Ok(_) => {}
                Err(error) => failure = Some(error),
            }
        }
        let name = |index| zip.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
        let index = match (&traces[..], &archives[..], failure) {
            (&[only], ..) | ([], &[only], None) => only,
            ([], _, Some(error)) => return Err(error),
            ([], ..) => return Err(self.empty()),
            (&[first, second, ..], ..) => {
                let (count, examples) = (traces.len(), [first, second].map(name));
                return Err(Error::SeveralTraces { path: self.path.into(), count, examples });
            }
        };
        let journal = zip.index_for_name(&(name(index) + "-journal")).map(|index| (index, journal_of(to)));
        for (index, file) in [(index, to.to_owned())].into_iter().chain(journal) {
            let entry = self.entry(&mut zip, index)?;
            self.write(entry, &file)?;
        }
        Ok(())
    }

    /// A failure to read is the archive's, and a failure to write is the temporary folder's.
    fn write(&mut self, from: impl Read, to: &Path) -> Result<()> {
        let mut from = BufReader::with_capacity(1 << 16, from);
        let mut file = File::create_new(to).map_err(|cause| self.no_room(cause))?;
        loop {
            let bytes = from.fill_buf().map_err(|cause| self.broken(cause))?;
            let length = bytes.len();
            if length == 0 {
                return Ok(());
            }
            self.written += length;
            if self.limit.check(self.written).is_err() {
                return Err(Error::ArchiveTooLarge { path: self.path.into(), most: self.limit.most });
            }
            file.write_all(bytes).map_err(|cause| self.no_room(cause))?;
            from.consume(length);
        }
    }

    fn entry<'z>(
        &self,
        zip: &'z mut ZipArchive<BufReader<File>>,
        index: usize,
    ) -> Result<ZipFile<'z, BufReader<File>>> {
        let entry = zip.by_index_raw(index).map_err(|cause| self.broken(cause))?;
        if entry.encrypted() || !matches!(entry.compression(), CompressionMethod::Stored | CompressionMethod::Deflated)
        {
            return Err(Error::UnknownArchive { path: self.path.into() });
        }
        drop(entry);
        zip.by_index(index).map_err(|cause| self.broken(cause))
    }

    fn broken(&self, cause: impl std::fmt::Display) -> Error {
        Fault::new(format!("it is an archive that cannot be unpacked: {cause}")).blame(self.path)
    }

    fn empty(&self) -> Error {
        Error::NotATrace { path: self.path.into(), what: "it is an archive in which adb finds none" }
    }

    fn no_room(&self, cause: io::Error) -> Error {
        Error::NotUnpacked { path: self.path.into(), cause }
    }
}
