//! Sort, shuffle, top-k and nth.

use crate::{sys, DoubleBuffer, Input, Item, Output};

primitive! {
    /// A stable sort.
    ///
    /// ```
    /// use gpuprim::InPlace;
    /// let (mut keys, mut values) = ([3, 1, 2], *b"cab");
    /// gpuprim::sort(&mut keys, InPlace).values(&mut values, InPlace).run()?;
    /// assert_eq!((keys, &values), ([1, 2, 3], b"abc"));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    sort(keys: Input, sorted_keys: Output) -> Sort = gpuprim_sort
}

/// A [`sort`] that needs no copy of the data in scratch. It reads the current array, overwrites both, and leaves the
/// result in the one that is current when `run` returns.
pub fn sort_buffer<'a, T: Item>(keys: &'a DoubleBuffer<'a, T>) -> Sort<'a> {
    let mut sort = sort((), ());
    sort.options.key_buffer = sort.call.buffer(keys);
    sort
}

builder! {
    /// A call of [`sort`] or [`sort_buffer`].
    Sort(gpuprim_sort_options) {
        /// Items that move with the keys, and where they go.
        values sorted_values,
        /// Receives each item's place in the input.
        output indices,
        /// Every field of the keys goes downwards.
        flag descending,
        /// Field k of the keys goes downwards if bit k is set.
        number descending_fields u8,
        /// Compares integer keys only from this bit on.
        number begin_bit u32,
        /// Compares integer keys only below this bit; 0 is their width.
        number end_bit u32,
        /// Whether `a` comes before `b`, in place of the usual order.
        text less,
        /// Works on each segment by itself.
        segments disjoint_segments,
        /// Counts indices from the array's first item, not from the segment's.
        flag array_indices,
        bindings,
    }
}

impl<'a> Sort<'a> {
    /// Items that move with the keys of a [`sort_buffer`].
    pub fn value_buffer<T: Item>(mut self, values: &'a DoubleBuffer<'a, T>) -> Self {
        self.options.value_buffer = self.call.buffer(values);
        self
    }
}

primitive! {
    /// Puts the items in a random order, which depends only on the seed and on their number.
    ///
    /// ```
    /// let mut cards: Vec<u8> = (0..52).collect();
    /// gpuprim::shuffle(&mut cards, gpuprim::InPlace).seed(7).run()?;
    /// assert!(cards.windows(2).any(|pair| pair[0] > pair[1]));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    shuffle(input: Input, out: Output) -> Shuffle = gpuprim_shuffle
}

builder! {
    /// A call of [`shuffle`].
    Shuffle(gpuprim_shuffle_options) {
        /// Chooses the order.
        number seed u64,
    }
}

primitive! {
    /// The first `k` items of a stable sort, largest first, and their indices.
    ///
    /// ```
    /// let (mut best, mut places) = ([0; 2], [0; 2]);
    /// gpuprim::top_k(&[5, 9, 2, 7], 2, &mut best, &mut places).run()?;
    /// assert_eq!((best, places), ([9, 7], [1, 3]));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    top_k(input: Input, k: usize, values: Output, indices: Output) -> TopK = gpuprim_top_k
}

builder! {
    /// A call of [`top_k`].
    TopK(gpuprim_top_k_options) {
        /// Takes the smallest items.
        flag smallest,
        /// Works on each segment by itself.
        segments segments,
        /// Counts indices from the array's first item, not from the segment's.
        flag array_indices,
    }
}

primitive! {
    /// Item `k`, from 0, of a stable sort, and its index.
    ///
    /// ```
    /// let mut median = 0;
    /// gpuprim::nth(&[5, 9, 2], 1, &mut median, ()).run()?;
    /// assert_eq!(median, 5);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    nth(input: Input, k: usize, value: Output, index: Output) -> Nth = gpuprim_nth
}

builder! {
    /// A call of [`nth`].
    Nth(gpuprim_nth_options) {
        /// Counts from the largest item.
        flag descending,
        /// One integer that is read when the work runs, in place of `k`, which is then 0.
        input rank,
    }
}
