//! The part of redaction that runs on the program's threads.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::is_matched_by_value;
use super::names::{Names, Naming, Secrecy, is_path};
use super::placeholder::{Numbers, is_dropped_text, placeholder, placeholders};
use crate::{Bytes, Identity};

const REMEMBERED_NAMES: usize = 256;

type Verdict = (Identity, Naming, Option<Secrecy>);

/// Secrets that were recognised on the program's threads, on their way to the writer's.
#[derive(Default)]
pub(crate) struct Sightings {
    pub named: BTreeSet<Bytes>,
    /// The values of environment variables, which may be URLs with passwords.
    pub settings: Vec<Bytes>,
}

impl Sightings {
    pub(crate) fn is_empty(&self) -> bool {
        self.named.is_empty() && self.settings.is_empty()
    }
}

/// Recognises secrets by their names, which only the recorder can pair with values.
pub struct Lookout {
    names: Arc<Names>,
    /// On the latest short names. Rows and messages repeat a few keys without end.
    verdicts: Box<[Cell<Option<Verdict>>; REMEMBERED_NAMES]>,
    pub(crate) numbers: Numbers,
    pub(crate) sightings: Sightings,
}

impl Lookout {
    pub(super) fn new(names: Arc<Names>) -> Self {
        let verdicts = Box::new([const { Cell::new(None) }; REMEMBERED_NAMES]);
        Self { names, verdicts, numbers: Numbers::default(), sightings: Sightings::default() }
    }

    /// What a name says about its value.
    #[inline]
    pub fn secrecy(&self, name: &[u8], naming: Naming) -> Option<Secrecy> {
        let Some(identity) = Identity::of_short(name) else { return self.names.secrecy(name, naming) };
        let latest = &self.verdicts[FxBuildHasher.hash_one(name) as usize % REMEMBERED_NAMES];
        match latest.get() {
            Some((same, its_naming, secrecy)) if (same, its_naming) == (identity, naming) => secrecy,
            _ => {
                let secrecy = self.names.secrecy(name, naming);
                latest.set(Some((identity, naming, secrecy)));
                secrecy
            }
        }
    }

    /// Reports a value that has a secret's name. If it is one that cannot be found again by its characters,
    /// this returns the number of the [`placeholder`] that the caller must record instead.
    pub fn report(&mut self, value: &[u8], secrecy: Secrecy) -> Option<u32> {
        let mut number = None;
        for part in secrecy.parts(value) {
            match Bytes::from(&value[part]) {
                secret if is_matched_by_value(&secret) => _ = self.sightings.named.insert(secret),
                secret => number = Some(self.numbers.of(&secret)),
            }
        }
        number
    }

    /// Like [`report`](Self::report), for a value that is not being recorded here but may be elsewhere.
    pub fn report_elsewhere(&mut self, value: &[u8], secrecy: Secrecy) {
        let secrets = secrecy.parts(value).into_iter().map(|part| &value[part]);
        self.sightings.named.extend(secrets.filter(|secret| is_matched_by_value(secret)).map(Bytes::from));
    }

    /// Reports an environment variable.
    pub fn report_variable(&mut self, name: &[u8], value: &[u8]) {
        if let Some(secrecy) = self.secrecy(name, Naming::Setting).filter(|_| !is_path(value)) {
            self.report_elsewhere(value, secrecy);
        }
        self.sightings.settings.push(value.into());
    }

    /// Reports the values of a command's options, and masks those that cannot be found again.
    pub(crate) fn report_command(&mut self, command: &mut [String]) {
        for index in 1..command.len() {
            let (option, value) = (&command[index - 1], &command[index]);
            let takes_value = option.starts_with("--") && !option.contains('=') && !value.starts_with('-');
            let secrecy = self.secrecy(option.as_bytes(), Naming::Setting).filter(|_| takes_value);
            // A copy's command has been through this before.
            let is_hidden = placeholders(value.as_bytes()).next().is_some() || is_dropped_text(value.as_bytes());
            let secrecy = secrecy.filter(|_| !is_hidden);
            if let Some(number) = secrecy.and_then(|secrecy| self.report(value.as_bytes(), secrecy)) {
                command[index] = placeholder(number);
            }
        }
    }

    /// A lookout for the next trace, whose secrets are numbered from 1 again.
    pub(crate) fn successor(&self) -> Self {
        Self::new(self.names.clone())
    }
}
