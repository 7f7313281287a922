//! Lining up two sequences, or two bags, in time that follows their lengths.
//!
//! A shortest edit script costs the product of the length and the number of edits, which a loop of a million lines
//! cannot afford. Runs also part at their first difference, wherever a shorter script would put it.

use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// A stretch of each of two sequences.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub ranges: [Range<usize>; 2],
    /// Whether they are the same, item for item.
    pub is_shared: bool,
}

impl Stretch {
    /// The indexes of as many items as both sides have.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        let [a, b] = self.ranges.clone();
        a.zip(b).map(Into::into)
    }
}

/// Goes through both in step, and wherever they part goes on at the nearest item that both have.
pub fn in_order<T, K: Eq + Hash>([a, b]: [&[T]; 2], key: impl Fn(&T) -> K) -> impl Iterator<Item = Stretch> {
    let (mut i, mut j) = (0, 0);
    std::iter::from_fn(move || {
        let shared = a[i..].iter().zip(&b[j..]).take_while(|(one, other)| key(one) == key(other)).count();
        let [m, n] = if shared > 0 { [shared; 2] } else { rejoin([&a[i..], &b[j..]], &key) };
        (i, j) = (i + m, j + n);
        (m + n > 0).then(|| Stretch { ranges: [i - m..i, j - n..j], is_shared: shared > 0 })
    })
}

/// The fewest items to pass over on each side for the next to be the same; all of them if none ever is.
pub fn rejoin<T, K: Eq + Hash>(sides: [&[T]; 2], key: impl Fn(&T) -> K) -> [usize; 2] {
    let (mut firsts, mut best) = (FxHashMap::<K, [Option<usize>; 2]>::default(), sides.map(<[T]>::len));
    for index in 0..sides[0].len().max(sides[1].len()) {
        if index >= best[0] + best[1] {
            break;
        }
        for (side, item) in (0..2).filter_map(|side| Some((side, sides[side].get(index)?))) {
            let first = firsts.entry(key(item)).or_default();
            first[side].get_or_insert(index);
            if let [Some(m), Some(n)] = *first
                && m + n < best[0] + best[1]
            {
                best = [m, n];
            }
        }
    }
    best
}

/// Things whose order does not count, as they are paired in rounds from the surest key to the loosest.
pub struct Bags<T> {
    pub pairs: Vec<[T; 2]>,
    /// What has no partner yet, in its order.
    pub rest: [Vec<T>; 2],
}

impl<T: Copy> Bags<T> {
    pub fn of(rest: [Vec<T>; 2]) -> Self {
        Self { pairs: Vec::new(), rest }
    }

    /// Pairs those with equal keys, the first with the first. `key` is told the side.
    pub fn pair_by<K: Eq + Hash>(mut self, key: impl Fn(usize, T) -> Option<K>) -> Self {
        let [ours, theirs] = &mut self.rest;
        if ours.is_empty() || theirs.is_empty() {
            return self;
        }
        let mut free = FxHashMap::<K, VecDeque<usize>>::default();
        for (index, key) in theirs.iter().enumerate().filter_map(|(index, &it)| Some((index, key(1, it)?))) {
            free.entry(key).or_default().push_back(index);
        }
        let mut left = Vec::from_iter(theirs.drain(..).map(Some));
        ours.retain(|&one| {
            let other = key(0, one).and_then(|key| left[free.get_mut(&key)?.pop_front()?].take());
            self.pairs.extend(other.map(|other| [one, other]));
            other.is_none()
        });
        theirs.extend(left.into_iter().flatten());
        self
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn gaps(a: &str, b: &str) -> Vec<[Range<usize>; 2]> {
        in_order([a.as_bytes(), b.as_bytes()], |&it| it).filter(|it| !it.is_shared).map(|it| it.ranges).collect()
    }

    #[test]
    fn an_extra_turn_is_one_gap_where_the_other_leaves_its_loop() {
        assert_eq!(gaps("sabaze", "sababaze"), [[4..4, 4..6]]);
        assert_eq!(gaps("ixe", "iyye"), [[1..2, 1..3]]);
    }

    #[test]
    fn bags_take_the_surest_key_first() {
        let bags = Bags::of([vec![11, 12, 21], vec![12, 13]]).pair_by(|_, it| Some(it)).pair_by(|_, it| Some(it / 10));
        assert_eq!((bags.pairs, bags.rest), (vec![[12, 12], [11, 13]], [vec![21], vec![]]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(0), ..Default::default() })]

        #[test]
        fn stretches_cover_both_sides_once(a in "[a-d]{0,12}", b in "[a-d]{0,12}") {
            let mut reached = [0, 0];
            for Stretch { ranges: [ours, theirs], is_shared } in in_order([a.as_bytes(), b.as_bytes()], |&it| it) {
                prop_assert_eq!([ours.start, theirs.start], reached);
                reached = [ours.end, theirs.end];
                prop_assert_eq!(a[ours] == b[theirs], is_shared);
            }
            prop_assert_eq!(reached, [a.len(), b.len()]);
        }
    }
}
