//! Copy, transform, scatter, the swaps and adjacent difference.

use crate::{sys, Input, Output};

primitive! {
    /// `out[i] = input[i]`, for arrays of one type, which may live on different devices.
    ///
    /// ```
    /// let mut out = [0; 2];
    /// gpuprim::copy(&[4, 5], &mut out).run()?;
    /// assert_eq!(out, [4, 5]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    copy(input: Input, out: Output) -> CopyItems = gpuprim_copy
}

builder! {
    /// A call of [`copy`].
    CopyItems(gpuprim_copy_options) {}
}

primitive! {
    /// `out[i] = op(x, i)`. With `()` as the input, it fills `out`.
    ///
    /// ```
    /// let mut out = [0.0f32; 2];
    /// gpuprim::transform(&[4, 5], &mut out).op("x * p0 + i").param(0.5).run()?;
    /// assert_eq!(out, [2.0, 3.5]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    transform(input: Input, out: Output) -> Transform = gpuprim_transform
}

builder! {
    /// A call of [`transform`].
    Transform(gpuprim_transform_options) {
        /// An expression over `x` and `i`; by default "x", which casts.
        text op,
        bindings,
    }
}

primitive! {
    /// `out[indices[i]] = input[i]`. Index -1 skips the item.
    ///
    /// ```
    /// let mut out = [0; 2];
    /// gpuprim::scatter(&[4, 5, 6], &[1, 0, 1], &mut out).op("sum").run()?;
    /// assert_eq!(out, [5, 10]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    scatter(input: Input, indices: Input, out: Output) -> Scatter = gpuprim_scatter
}

builder! {
    /// A call of [`scatter`].
    Scatter(gpuprim_scatter_options) {
        /// A built-in operator that combines each item with what `out` holds; by default items overwrite.
        text op,
    }
}

primitive! {
    /// Exchanges the items of two arrays of one type and length.
    ///
    /// ```
    /// let (mut a, mut b) = ([1, 2], [3, 4]);
    /// gpuprim::swap_ranges(&mut a, &mut b).run()?;
    /// gpuprim::iter_swap(&mut a, 0, &mut b, 1).run()?;
    /// assert_eq!((a, b), ([2, 4], [1, 3]));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    swap_ranges(a: Output, b: Output) -> Swap = gpuprim_swap_ranges
}

primitive! {
    /// Exchanges `a[a_index]` and `b[b_index]`. [`swap_ranges`] has an example.
    iter_swap(a: Output, a_index: usize, b: Output, b_index: usize) -> Swap = gpuprim_iter_swap
}

builder! {
    /// A call of [`swap_ranges`] or [`iter_swap`].
    Swap(gpuprim_swap_options) {}
}

primitive! {
    /// `out[i] = op(a = input[i], b = input[i - 1])`. The item at the edge is copied.
    ///
    /// ```
    /// let mut items = [1, 4, 9];
    /// gpuprim::adjacent_difference(&mut items, gpuprim::InPlace).run()?;
    /// assert_eq!(items, [1, 3, 5]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    adjacent_difference(input: Input, out: Output) -> AdjacentDifference = gpuprim_adjacent_difference
}

builder! {
    /// A call of [`adjacent_difference`].
    AdjacentDifference(gpuprim_adjacent_difference_options) {
        /// Any expression over `a` and `b`; by default `a - b` on each field.
        text op,
        /// Takes `b` from `input[i + 1]`.
        flag right,
        /// Works on each segment by itself.
        segments disjoint_segments,
        bindings,
    }
}
