//! Source files as Python reads them: any declared encoding, a BOM, any line ending.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use encoding_rs::{Encoding, UTF_8};

/// Where the text of a source comes from.
pub enum SourceText {
    /// A file, which the writer's thread reads.
    File {
        /// Its absolute path.
        path: PathBuf,
        /// The earliest moment at which its code can have been loaded.
        loaded_after: SystemTime,
    },
    /// Text that is in no file, such as a notebook's cell.
    Given(String),
    /// What another trace has of it.
    Copied {
        /// Its text, unless that is unknown or left out.
        text: Option<String>,
        /// Whether it may differ from the code that was loaded.
        modified: bool,
    },
}

impl SourceText {
    /// The text, if it can be had, and whether it may differ from the code that was loaded.
    pub fn load(self) -> (Option<String>, bool) {
        match self {
            Self::Given(text) => (Some(text), false),
            Self::Copied { text, modified } => (text, modified),
            Self::File { path, loaded_after } => {
                // A script that came through a pipe cannot be read twice.
                let Some(file) = path.metadata().ok().filter(fs::Metadata::is_file) else {
                    return (None, false);
                };
                let modified = file.modified().is_ok_and(|saved| saved > loaded_after);
                (fs::read(path).ok().map(|bytes| decode(&bytes)), modified)
            }
        }
    }
}

/// The text of a Python file, as a trace keeps it.
pub fn decode(bytes: &[u8]) -> String {
    let declared = bytes.split(|&byte| byte == b'\n').take(2).find_map(declared_encoding);
    let (text, ..) = declared.unwrap_or(UTF_8).decode(bytes);
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The encoding in a PEP 263 comment.
fn declared_encoding(line: &[u8]) -> Option<&'static Encoding> {
    let line = String::from_utf8_lossy(line).to_lowercase();
    let comment = line.trim_start().strip_prefix('#')?;
    let rest = comment.split("coding").skip(1).find_map(|rest| rest.strip_prefix([':', '=']))?.trim_start();
    let name = rest.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_.".contains(letter)).next()?;
    // Python's names differ from the web's in punctuation, and in these aliases.
    let name = match name {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "mac_roman" | "mac-roman" => "macintosh",
        name => name,
    };
    [name.to_owned(), name.replace('_', "-"), name.replace(['_', '-'], "")]
        .iter()
        .find_map(|label| Encoding::for_label(label.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn reads_files_as_people_save_them() {
        assert_eq!(decode(b"\xef\xbb\xbfa = 1\r\nb = 2\rc"), "a = 1\nb = 2\nc");
        assert_eq!(decode(b"# -*- coding: latin-1 -*-\n'\xe9'"), "# -*- coding: latin-1 -*-\n'é'");
        assert_eq!(decode(b"#!python\n# coding=cp932\n\x93\x8c"), "#!python\n# coding=cp932\n東");
        assert_eq!(decode("coding = 'é' # coding: latin-1".as_bytes()), "coding = 'é' # coding: latin-1");
    }
}
