//! Python expressions over recorded values.
