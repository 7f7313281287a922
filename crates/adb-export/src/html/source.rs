//! Source files with their highlighting, and the place in one that a position shows.

use adb_engine::WordClass;
use adb_engine::browse::album::{Halt, Pool, Ref};
use adb_engine::browse::{SourceFile, SourceView};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::store::Store;

#[derive(Serialize)]
struct File<'a> {
    path: &'a str,
    name: &'a str,
    modified: bool,
    /// None if there is no room for them.
    lines: Option<Vec<Vec<Piece<'a>>>>,
}

/// Lines come in pieces, since escaping would shift offsets.
#[derive(Serialize)]
#[serde(untagged)]
enum Piece<'a> {
    Plain(&'a str),
    /// With the name of its class in the style sheet.
    Word(&'static str, &'a str),
}

#[derive(Serialize)]
struct Place<'a> {
    file: Ref,
    function: Option<&'a str>,
    line: u32,
    current: bool,
    /// The stretches of the function that this call never runs.
    skipped: Ref,
    /// The names whose values go beside lines.
    names: Ref,
}

/// The files so far, by path.
#[derive(Default)]
pub struct Sources {
    files: FxHashMap<String, Ref>,
    /// The paths of those whose text had no room.
    pub left_out: FxHashSet<String>,
}

impl Sources {
    pub fn forget(&mut self) {
        self.files.clear();
    }

    pub fn put(&mut self, store: &mut Store, view: &SourceView) -> Result<Ref, Halt> {
        let file = self.files.get(&view.file.path).copied().map_or_else(|| self.put_file(store, &view.file), Ok)?;
        let (skipped, names) = (store.put(&view.skipped())?, store.put(&view.names())?);
        let (function, line, current) = (view.function.as_deref(), view.line, view.is_current);
        store.put(&Place { file, function, line, current, skipped, names })
    }

    fn put_file(&mut self, store: &mut Store, file: &SourceFile) -> Result<Ref, Halt> {
        let lines = Some((1..).take(file.count()).map(|line| pieces(file, line)).collect());
        let whole = File { path: &file.path, name: &file.short_name, modified: file.modified, lines };
        let put = store.put(&whole).or_else(|_| {
            store.put(&File { lines: None, ..whole }).inspect(|_| _ = self.left_out.insert(file.path.clone()))
        })?;
        self.files.insert(file.path.clone(), put);
        Ok(put)
    }
}

fn pieces(file: &SourceFile, line: u32) -> Vec<Piece<'_>> {
    let (text, mut pieces, mut done) = (file.text(line), Vec::new(), 0);
    for (bytes, class) in file.words(line) {
        let class = match class {
            WordClass::Keyword => "k",
            WordClass::Text => "s",
            WordClass::Constant => "n",
            WordClass::Comment => "c",
            WordClass::Definition => "d",
            WordClass::Variable => continue,
        };
        if let Some((before, word)) = text.get(done..bytes.start).zip(text.get(bytes.clone())) {
            pieces.extend((!before.is_empty()).then_some(Piece::Plain(before)));
            pieces.push(Piece::Word(class, word));
            done = bytes.end;
        }
    }
    pieces.extend(text.get(done..).filter(|rest| !rest.is_empty()).map(Piece::Plain));
    pieces
}
