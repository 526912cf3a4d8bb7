//! Merge, set operations and searches.

use crate::{sys, Input, Output};

primitive! {
    /// Merges two sorted arrays. Of equal keys, those of `a` come first.
    ///
    /// ```
    /// let mut out = [0; 4];
    /// gpuprim::merge(&[1, 5], &[2, 3], &mut out).run()?;
    /// assert_eq!(out, [1, 2, 3, 5]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    merge(a: Input, b: Input, out: Output) -> Merge = gpuprim_merge
}

primitive! {
    /// Of a key that sorted `a` has m times and sorted `b` n times, keeps max(m, n).
    ///
    /// ```
    /// let (a, b, mut out, mut count) = ([1, 2], [2, 3], [0; 4], 0usize);
    /// gpuprim::set_union(&a, &b, &mut out, &mut count).run()?;
    /// assert_eq!(out[..count], [1, 2, 3]);
    /// gpuprim::set_intersection(&a, &b, &mut out, &mut count).run()?;
    /// assert_eq!(out[..count], [2]);
    /// gpuprim::set_difference(&a, &b, &mut out, &mut count).run()?;
    /// assert_eq!(out[..count], [1]);
    /// gpuprim::set_symmetric_difference(&a, &b, &mut out, &mut count).run()?;
    /// assert_eq!(out[..count], [1, 3]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    set_union(a: Input, b: Input, out: Output, count: Output) -> Merge = gpuprim_set_operation(GPUPRIM_SET_UNION)
}

primitive! {
    /// Of a key that sorted `a` has m times and sorted `b` n times, keeps min(m, n). [`set_union`] has an example.
    set_intersection(a: Input, b: Input, out: Output, count: Output) -> Merge
        = gpuprim_set_operation(GPUPRIM_SET_INTERSECTION)
}

primitive! {
    /// Of a key that sorted `a` has m times and sorted `b` n times, keeps max(m - n, 0). [`set_union`] has an example.
    set_difference(a: Input, b: Input, out: Output, count: Output) -> Merge
        = gpuprim_set_operation(GPUPRIM_SET_DIFFERENCE)
}

primitive! {
    /// Of a key that sorted `a` has m times and sorted `b` n times, keeps |m - n|. [`set_union`] has an example.
    set_symmetric_difference(a: Input, b: Input, out: Output, count: Output) -> Merge
        = gpuprim_set_operation(GPUPRIM_SET_SYMMETRIC_DIFFERENCE)
}

builder! {
    /// A call of [`merge`] or of a set operation.
    Merge(gpuprim_merge_options) {
        /// Whether `a` comes before `b`, in place of the usual order.
        text less,
        /// Every field of the keys goes downwards.
        flag descending,
        /// Field k of the keys goes downwards if bit k is set.
        number descending_fields u8,
        /// Items that move with the keys of `a`.
        input a_values,
        /// Items that move with the keys of `b`.
        input b_values,
        /// Receives the values.
        output out_values,
        bindings,
    }
}

primitive! {
    /// For each query, how many keys come before it. [`equal_range`] has an example.
    lower_bound(sorted: Input, queries: Input, lower: Output) -> Search = gpuprim_lower_bound
}

primitive! {
    /// For each query, how many keys do not come after it. [`equal_range`] has an example.
    upper_bound(sorted: Input, queries: Input, upper: Output) -> Search = gpuprim_upper_bound
}

primitive! {
    /// [`lower_bound`] and [`upper_bound`] in one pass.
    ///
    /// ```
    /// let (keys, mut lower, mut upper) = ([1, 4, 4, 6], 0, 0);
    /// gpuprim::equal_range(&keys, &4, &mut lower, &mut upper).run()?;
    /// assert_eq!((lower, upper), (1, 3));
    /// gpuprim::lower_bound(&keys, &6, &mut lower).run()?;
    /// gpuprim::upper_bound(&keys, &6, &mut upper).run()?;
    /// assert_eq!((lower, upper), (3, 4));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    equal_range(sorted: Input, queries: Input, lower: Output, upper: Output) -> Search = gpuprim_equal_range
}

builder! {
    /// A call of [`lower_bound`], [`upper_bound`] or [`equal_range`].
    Search(gpuprim_search_options) {
        /// Whether `a` comes before `b`, in place of the usual order.
        text less,
        /// Every field of the keys goes downwards.
        flag descending,
        /// Field k of the keys goes downwards if bit k is set.
        number descending_fields u8,
        bindings,
    }
}
