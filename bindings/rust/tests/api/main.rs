//! The crate from outside, against the standard library. One program, since each costs a link.

mod arrays;
mod order;
mod primitives;
mod streams;

const N: usize = 1000;

/// In -20..44, with short runs.
fn random(length: usize, mut state: u32) -> Vec<i32> {
    let mut item = 0;
    let next = |_| {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        if state >> 30 != 0 {
            item = ((state >> 16) & 63) as i32 - 20;
        }
        item
    };
    (0..length).map(next).collect()
}

fn order_by(items: &[i32], key: fn(i32) -> i32) -> Vec<usize> {
    let mut order: Vec<_> = (0..items.len()).collect();
    order.sort_by_key(|&index| key(items[index]));
    order
}

fn gathered(items: &[i32], indices: &[usize]) -> Vec<i32> {
    indices.iter().map(|&index| items[index]).collect()
}

fn sorted(items: &[i32]) -> Vec<i32> {
    gathered(items, &order_by(items, |x| x))
}

#[track_caller]
fn assert_refused<T>(result: gpuprim::Result<T>, words: &str) {
    let error = result.err().expect("the call was accepted");
    assert_eq!(error.kind(), gpuprim::ErrorKind::Argument, "{error}");
    assert!(error.message().contains(words), "{error}");
}
