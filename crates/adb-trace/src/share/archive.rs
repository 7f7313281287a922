//! The zip in which a copy is sent.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use ::zip::write::SimpleFileOptions;
use ::zip::{ZipArchive, ZipWriter};

/// Tells the zips that [`zip`] wrote from those in which someone keeps a trace.
const SIGNATURE: &str = "adb share";

/// Whether a file is one that [`zip`] wrote.
pub fn is_shared_zip(path: &Path) -> bool {
    let zip = path.is_file().then(|| ZipArchive::new(File::open(path).ok()?).ok()).flatten();
    zip.is_some_and(|zip| zip.len() == 1 && zip.comment() == SIGNATURE.as_bytes())
}

/// Writes a zip that holds one trace, under a name.
pub fn zip(trace: &Path, name: &str, output: impl Write) -> io::Result<()> {
    let mut trace = File::open(trace)?;
    // Deflate can make a file a little larger.
    let is_large = trace.metadata()?.len() > u64::from(u32::MAX / 2);
    let mut zip = ZipWriter::new_stream(output);
    zip.set_comment(SIGNATURE)?;
    zip.start_file(name, SimpleFileOptions::default().large_file(is_large).unix_permissions(0o600))?;
    io::copy(&mut trace, &mut zip)?;
    Ok(zip.finish().map(drop)?)
}
