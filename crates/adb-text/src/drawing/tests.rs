//! Whatever the graph, its picture can be read in only one way.

use std::collections::HashMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::layout::{BOX_HEIGHT, Point, lay_out};

/// Each cell of a line, with whether the line goes through it straight down, straight across, or neither.
fn cells(corners: &[Point]) -> Vec<(Point, Option<bool>)> {
    let mut cells: Vec<Point> = corners.iter().take(1).copied().collect();
    for &[(x1, y1), (x2, y2)] in corners.array_windows() {
        assert!(x1 == x2 || y1 == y2, "a line is slanted");
        let toward = |from: usize, to: usize, by: usize| if from < to { from + by } else { from - by.min(from - to) };
        cells.extend((1..=x1.abs_diff(x2) + y1.abs_diff(y2)).map(|by| (toward(x1, x2, by), toward(y1, y2, by))));
    }
    let course = |index: usize| match (cells.get(index.wrapping_sub(1))?, cells.get(index + 1)?) {
        (before, after) if before.0 == after.0 => Some(true),
        (before, after) => (before.1 == after.1).then_some(false),
    };
    cells.iter().enumerate().map(|(index, &cell)| (cell, course(index))).collect()
}

fn graphs() -> impl Strategy<Value = (Vec<usize>, Vec<(usize, usize)>)> {
    prop::collection::vec(0..20_usize, 1..9).prop_flat_map(|labels| {
        let edges = prop::collection::vec((0..labels.len(), 0..labels.len()), 0..18);
        (Just(labels), edges)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn lines_join_their_own_boxes_and_meet_only_by_crossing((labels, edges) in graphs()) {
        let layout = lay_out(&labels, &edges, Some(labels.len() - 1)).unwrap();
        let mut boxes = HashMap::new();
        for (node, &((left, top), width)) in layout.boxes.iter().enumerate() {
            prop_assert!(width >= labels[node] + 4 && left + width <= layout.width && top + BOX_HEIGHT <= layout.height);
            for cell in (left..left + width).flat_map(|x| (top..top + BOX_HEIGHT).map(move |y| (x, y))) {
                prop_assert_eq!(boxes.insert(cell, node), None);
            }
        }
        let mut drawn = HashMap::new();
        for (line, &(from, to)) in layout.lines.iter().zip(&edges) {
            let cells = cells(line);
            let touched: Vec<_> = cells.iter().filter_map(|(cell, _)| boxes.get(cell).copied()).collect();
            prop_assert_eq!(touched, if from == to { vec![] } else { vec![from, to] });
            for (cell, course) in cells {
                prop_assert!(cell.0 < layout.width && cell.1 < layout.height);
                if let Some(other) = drawn.insert(cell, course) {
                    prop_assert!(course.is_some() && other.is_some() && course != other, "lines merge at {cell:?}");
                }
            }
        }
    }
}
