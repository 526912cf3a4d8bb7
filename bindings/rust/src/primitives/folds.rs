//! Reduce, argmin, argmax, scan and the histogram.

use crate::{item::to_scalar, sys, Input, Output, Scalar};

primitive! {
    /// Folds the input into the one item of `out`, in the type of `out`.
    ///
    /// ```
    /// let mut sum = 0u32;
    /// gpuprim::reduce(&[200u8, 100], &mut sum).run()?;
    /// assert_eq!(sum, 300);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    reduce(input: Input, out: Output) -> Reduce = gpuprim_reduce
}

builder! {
    /// A call of [`reduce`].
    Reduce(gpuprim_reduce_options) {
        /// An associative expression over `a` and `b`, or a built-in operator such as "max"; by default "sum".
        text op,
        /// An expression that is applied once, on the left.
        text init,
        /// Works on each segment by itself.
        segments segments,
        /// Makes a sum of floats exact, and rounds it once.
        flag reproducible,
        bindings,
    }
}

primitive! {
    /// The first smallest item and its index. An empty input gives the identity of "min", and -1.
    ///
    /// ```
    /// let (mut least, mut largest_at) = (0, 0usize);
    /// gpuprim::argmin(&[5, 2, 9], &mut least, ()).run()?;
    /// gpuprim::argmax(&[5, 2, 9], (), &mut largest_at).run()?;
    /// assert_eq!((least, largest_at), (2, 2));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    argmin(input: Input, value: Output, index: Output) -> Arg = gpuprim_argmin
}

primitive! {
    /// The first largest item and its index. [`argmin`] has an example.
    argmax(input: Input, value: Output, index: Output) -> Arg = gpuprim_argmax
}

builder! {
    /// A call of [`argmin`] or [`argmax`].
    Arg(gpuprim_arg_options) {
        /// Works on each segment by itself.
        segments segments,
        /// Counts indices from the array's first item, not from the segment's.
        flag array_indices,
    }
}

primitive! {
    /// `out[i]` is the fold of the items up to `i`. An exclusive scan into n + 1 items also writes the total.
    ///
    /// ```
    /// let mut offsets = [0; 4];
    /// gpuprim::scan(&[2, 0, 3], &mut offsets).exclusive(true).run()?;
    /// assert_eq!(offsets, [0, 2, 2, 5]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    scan(input: Input, out: Output) -> Scan = gpuprim_scan
}

builder! {
    /// A call of [`scan`].
    Scan(gpuprim_scan_options) {
        /// An associative expression over `a` and `b`, or a built-in operator such as "max"; by default "sum".
        text op,
        /// An expression that is applied once, on the left.
        text init,
        /// Leaves `input[i]` out of `out[i]`.
        flag exclusive,
        /// Works on each segment by itself.
        segments disjoint_segments,
        bindings,
    }
}

primitive! {
    /// Counts the items into the bins of `counts`. By default integer `x` falls in bin `x`.
    ///
    /// ```
    /// let mut counts = [0; 2];
    /// gpuprim::histogram(&[0.1, 0.2, 1.0], &mut counts).range(0.0, 1.0).run()?;
    /// assert_eq!(counts, [2, 1]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    histogram(input: Input, counts: Output) -> Histogram = gpuprim_histogram
}

builder! {
    /// A call of [`histogram`].
    Histogram(gpuprim_histogram_options) {
        /// The bins' edges: ascending, and one more than there are bins.
        input edges,
    }
}

impl Histogram<'_> {
    /// Even bins from `lower` to `upper`, both included.
    pub fn range(mut self, lower: impl Scalar, upper: impl Scalar) -> Self {
        (self.options.lower, self.options.upper) = (to_scalar(lower), to_scalar(upper));
        self
    }
}
