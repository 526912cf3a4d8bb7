//! Selection and runs. Where `count` receives more than an output holds, the stream reports bad data.

use crate::{sys, Input, Output};

primitive! {
    /// The items that pass, in order, and their number.
    ///
    /// ```
    /// let (mut items, mut count) = (vec![4, -1, 7], 0usize);
    /// gpuprim::select(&mut items, gpuprim::InPlace, &mut count).predicate("x > 0").run()?;
    /// assert_eq!(items[..count], [4, 7]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    select(input: Input, out: Output, count: Output) -> Select = gpuprim_select
}

builder! {
    /// A call of [`select`].
    Select(gpuprim_select_options) {
        /// An expression over `x` and `i`. By default an item passes if it is not zero.
        text predicate,
        /// In place of a predicate: an item passes if its flag is not zero.
        input flags,
        /// Receives each selected item's place in the input.
        output indices,
        bindings,
    }
}

primitive! {
    /// The items that pass, then those of the second part if there is one, then the rest, each in order. `counts`
    /// receives the sizes of the parts.
    ///
    /// ```
    /// let (mut out, mut counts) = ([0; 3], [0; 2]);
    /// gpuprim::partition(&[4, -1, 7], &mut out, &mut counts).predicate("x > 0").run()?;
    /// assert_eq!((out, counts), ([4, 7, -1], [2, 1]));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    partition(input: Input, out: Output, counts: Output) -> Partition = gpuprim_partition
}

builder! {
    /// A call of [`partition`].
    Partition(gpuprim_partition_options) {
        /// An expression over `x` and `i`. By default an item passes if it is not zero.
        text predicate,
        /// In place of a predicate: an item passes if its flag is not zero.
        input flags,
        /// Makes a second part, of the items that pass this but not the first test.
        text second_predicate,
        /// An output of its own for the second part.
        output second,
        /// An output of its own for the items that pass no test.
        output rest,
        bindings,
    }
}

primitive! {
    /// The index of the first item that passes, or -1.
    ///
    /// ```
    /// let mut index = 0i64;
    /// gpuprim::find(&[4, -1, -7], &mut index).predicate("x < 0").run()?;
    /// assert_eq!(index, 1);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    find(input: Input, index: Output) -> Find = gpuprim_find
}

builder! {
    /// A call of [`find`].
    Find(gpuprim_find_options) {
        /// An expression over `x` and `i`. By default an item passes if it is not zero.
        text predicate,
        bindings,
    }
}

primitive! {
    /// The first key of each run of equal neighbours, and their number.
    ///
    /// ```
    /// let (mut keys, mut count) = ([3, 3, 1, 3], 0usize);
    /// gpuprim::unique_consecutive(&mut keys, gpuprim::InPlace, &mut count).run()?;
    /// assert_eq!(keys[..count], [3, 1, 3]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    unique_consecutive(keys: Input, unique_keys: Output, count: Output) -> Unique = gpuprim_unique_consecutive
}

builder! {
    /// A call of [`unique_consecutive`].
    Unique(gpuprim_unique_options) {
        /// Whether key `b` continues the run of `a`, the key before it.
        text equal,
        /// A value for each key, and where that of each run's first key goes.
        values unique_values,
        /// Receives the place of each run's first key.
        output indices,
        bindings,
    }
}

primitive! {
    /// The first key of each run, its length, and the number of runs.
    ///
    /// ```
    /// let (mut keys, mut lengths) = ([0; 2], [0; 2]);
    /// gpuprim::run_length_encode(&[3, 3, 1], &mut keys, &mut lengths, ()).run()?;
    /// assert_eq!((keys, lengths), ([3, 1], [2, 1]));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    run_length_encode(keys: Input, unique_keys: Output, lengths: Output, count: Output) -> RunLength
        = gpuprim_run_length_encode
}

builder! {
    /// A call of [`run_length_encode`].
    RunLength(gpuprim_run_length_options) {
        /// Whether key `b` continues the run of `a`, the key before it.
        text equal,
        /// Receives where each run starts and then, if it has room, the input's end.
        output offsets,
        bindings,
    }
}

primitive! {
    /// Repeats `input[i]` `lengths[i]` times.
    ///
    /// ```
    /// let mut out = [0; 3];
    /// gpuprim::expand(&[3, 1], &[2, 1], &mut out, ()).run()?;
    /// assert_eq!(out, [3, 3, 1]);
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    expand(input: Input, lengths: Input, out: Output, count: Output) -> Expand = gpuprim_expand
}

builder! {
    /// A call of [`expand`].
    Expand(gpuprim_expand_options) {
        /// Receives, for each result, the index of the item that it repeats.
        output indices,
        /// Receives, for each result, which repeat of its item it is, from 0.
        output ranks,
    }
}

primitive! {
    /// The first key of each run, the fold of its values, and the number of runs.
    ///
    /// ```
    /// let (mut keys, mut totals) = ([0; 2], [0; 2]);
    /// gpuprim::reduce_by_key(&[3, 3, 1], &[10, 20, 5], &mut keys, &mut totals, ()).run()?;
    /// assert_eq!((keys, totals), ([3, 1], [30, 5]));
    /// # Ok::<(), gpuprim::Error>(())
    /// ```
    reduce_by_key(keys: Input, values: Input, unique_keys: Output, totals: Output, count: Output) -> ReduceByKey
        = gpuprim_reduce_by_key
}

builder! {
    /// A call of [`reduce_by_key`].
    ReduceByKey(gpuprim_reduce_by_key_options) {
        /// An associative expression over `a` and `b`, or a built-in operator such as "max"; by default "sum".
        text op,
        /// An expression that is applied once, on the left.
        text init,
        /// Whether key `b` continues the run of `a`, the key before it.
        text equal,
        bindings,
    }
}
