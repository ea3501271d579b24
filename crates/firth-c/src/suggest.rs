//! "Did you mean": the nearest of some candidates to a word that is not known.

/// The candidate that is the fewest edits from `word`, if it is near enough to be a slip. The first of equals wins.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let limit = (word.len() / 3).min(4);
    let near = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= limit);
    near.map(|candidate| (strsim::osa_distance(word, candidate), candidate))
        .filter(|&(distance, _)| (1..=limit).contains(&distance))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}
