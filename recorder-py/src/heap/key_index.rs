//! Finding a key's entry in the shadow of a large dict without going through it.

use crate::cpython::{Obj, Owned};

#[derive(Default)]
pub enum Keys {
    #[default]
    NotIndexed,
    /// Some key is not [plain](Obj::is_plain_key), so none can be looked up.
    Unfit,
    Indexed(Box<KeyIndex>),
}

/// Numbers keys as they come, so that removing one does not renumber the rest.
pub struct KeyIndex {
    /// A Python dict, which compares keys as the program's does.
    numbers: Owned,
    issued: usize,
    /// In order.
    removed: Vec<usize>,
}

impl KeyIndex {
    pub fn new() -> Option<Self> {
        Some(Self { numbers: Owned::empty_dict()?, issued: 0, removed: Vec::new() })
    }

    fn number(&self, key: &Obj) -> Option<usize> {
        self.numbers.as_dict()?.get(key)?.as_int()?.try_into().ok()
    }

    /// How many entries come before the key's.
    pub fn position(&self, key: &Obj) -> Option<usize> {
        let number = self.number(key)?;
        Some(number - self.removed.partition_point(|&removed| removed < number))
    }

    pub fn push(&mut self, key: &Obj) -> Option<()> {
        self.numbers.as_dict()?.insert(key, &*Owned::int(self.issued as i64)?)?;
        self.issued += 1;
        Some(())
    }

    /// Fails once more keys have gone than are left, when a new index is the cheaper way.
    pub fn remove(&mut self, key: &Obj) -> Option<()> {
        let number = self.number(key).filter(|_| 2 * self.removed.len() < self.issued)?;
        self.removed.insert(self.removed.partition_point(|&removed| removed < number), number);
        self.numbers.as_dict()?.remove(key)
    }
}
