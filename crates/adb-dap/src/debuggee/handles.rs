//! The numbers by which an editor asks for more of something.

use crate::error::{Error, Result};

/// No number is given out twice, so one from an earlier stop gets an error and never another thing's value.
pub struct Handles<T> {
    items: Vec<T>,
    dropped: usize,
}

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Self { items: Vec::new(), dropped: 0 }
    }
}

impl<T> Handles<T> {
    /// Numbers begin at 1, since 0 means none.
    pub fn add(&mut self, item: T) -> usize {
        self.items.push(item);
        self.dropped + self.items.len()
    }

    pub fn get(&mut self, number: usize) -> Result<&mut T> {
        let item = number.checked_sub(self.dropped + 1).and_then(|index| self.items.get_mut(index));
        item.ok_or_else(|| Error::Refused(format!("{number} is no reference of this stop; ask for the stack again")))
    }

    pub fn clear(&mut self) {
        self.dropped += self.items.drain(..).len();
    }
}
