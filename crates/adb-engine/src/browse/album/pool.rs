//! Where an album puts things.

use serde::Serialize;

use crate::Error;

/// How many items a piece of a list has.
const BRANCHES: usize = 16;

/// How many bytes a piece of a text has.
const PIECE: usize = 1024;

/// An item of a pool. Equal items have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Ref(pub u32);

/// Why something did not get into a pool.
#[derive(Debug)]
pub enum Halt {
    /// There is no room for it.
    Full,
    /// It could not be read.
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Lists that are to be joined.
#[derive(Serialize)]
struct Pieces {
    pieces: Ref,
}

/// Holds each distinct item once.
pub trait Pool {
    /// Adds an item, unless it has an equal one.
    fn put(&mut self, item: &(impl Serialize + ?Sized)) -> Result<Ref, Halt>;

    /// Adds a list as a tree of pieces, so that a longer version of it costs only what is new.
    fn put_list(&mut self, items: &[impl Serialize]) -> Result<Ref, Halt> {
        if items.len() <= BRANCHES {
            return self.put(items);
        }
        let pieces = items.chunks(BRANCHES).map(|piece| self.put(piece)).collect::<Result<Vec<_>, _>>()?;
        let pieces = self.put_list(&pieces)?;
        self.put(&Pieces { pieces })
    }

    /// Adds a text: a short one as it is, and a long one as a list of its pieces.
    fn put_text(&mut self, mut text: &str) -> Result<Ref, Halt> {
        if text.len() <= PIECE {
            return self.put(text);
        }
        let mut pieces = Vec::new();
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE));
            pieces.push(self.put(piece)?);
            text = rest;
        }
        self.put_list(&pieces)
    }
}
