const SUGGESTIONS: usize = 3;

/// Longer names are nobody's typing mistakes, and comparing them takes quadratic time.
const LONGEST_NAME: usize = 100;

/// The few candidates that `name` could be a misspelling of, the likeliest first.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = name.to_lowercase();
    let tolerance = name.chars().count().div_ceil(3);
    let mut near: Vec<_> = candidates
        .into_iter()
        .filter(|&candidate| candidate != name && candidate.len().max(name.len()) <= LONGEST_NAME)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance && distance < name.len())
        .collect();
    near.sort_unstable();
    near.dedup();
    near.into_iter().take(SUGGESTIONS).map(|(_, candidate)| candidate).collect()
}

/// A sentence to append to a message, or nothing.
pub(crate) fn did_you_mean(name: &str, candidates: &[impl AsRef<str>]) -> String {
    match nearest(name, candidates.iter().map(AsRef::as_ref)).join("' or '") {
        names if names.is_empty() => names,
        names => format!(". Did you mean: '{names}'?"),
    }
}
