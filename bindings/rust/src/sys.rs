//! The declarations of `gpuprim.h`, which documents them. A test checks them against that header.
#![allow(missing_docs, non_camel_case_types)]

use std::os::raw::{c_char, c_void};

#[cfg(test)]
mod tests;

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name {
            _private: [u8; 0],
            _foreign: std::marker::PhantomData<(*mut u8, std::marker::PhantomPinned)>,
        }
    )*};
}

macro_rules! constants {
    ($($name:ident: $type:ty = $value:expr;)*) => {
        $(pub const $name: $type = $value;)*
        #[cfg(test)]
        const CONSTANTS: &[(&str, u64)] = &[$((stringify!($name), $name as u64)),*];
    };
}

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {
        $(
            #[repr(C)]
            #[derive(Clone, Copy, Debug)]
            pub struct $name {
                $(pub $field: $type,)*
            }
        )*
        #[cfg(test)]
        fn layouts() -> Vec<tests::Layout> {
            vec![$(tests::layout!($name { $($field: $type),* })),*]
        }
    };
}

macro_rules! functions {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        extern "C" {
            $(pub fn $name($($parameter: $type),*) $(-> $result)?;)*
        }
        #[cfg(test)]
        const FUNCTIONS: &[(&str, &[&str], &str)] =
            &[$((stringify!($name), &[$(stringify!($type)),*], stringify!($($result)?))),*];
    };
}

/// A struct of this module, with its `size` set and all else at its default.
macro_rules! sized {
    ($name:ident) => {{
        // SAFETY: the structs hold only integers and raw pointers.
        let mut value: $crate::sys::$name = unsafe { std::mem::zeroed() };
        value.size = std::mem::size_of_val(&value) as u64;
        value
    }};
}
pub(crate) use sized;

pub type gpuprim_status = i32;
pub type gpuprim_type = u64;

opaque!(gpuprim_device, gpuprim_array, gpuprim_double_buffer, gpuprim_segments, gpuprim_stream, gpuprim_event);

constants! {
    GPUPRIM_MAX_FIELDS: u32 = 8;
    GPUPRIM_MAX_OPAQUE_BYTES: u32 = 256;
    GPUPRIM_MAX_RANK: u32 = 8;
    GPUPRIM_OK: gpuprim_status = 0;
    GPUPRIM_ERROR_ARGUMENT: gpuprim_status = 1;
    GPUPRIM_ERROR_EXPRESSION: gpuprim_status = 2;
    GPUPRIM_ERROR_UNSUPPORTED: gpuprim_status = 3;
    GPUPRIM_ERROR_NO_DEVICE: gpuprim_status = 4;
    GPUPRIM_ERROR_MEMORY: gpuprim_status = 5;
    GPUPRIM_ERROR_COMPILE: gpuprim_status = 6;
    GPUPRIM_ERROR_DEVICE: gpuprim_status = 7;
    GPUPRIM_ERROR_DATA: gpuprim_status = 8;
    GPUPRIM_ERROR_INTERNAL: gpuprim_status = 9;
    GPUPRIM_BOOL: gpuprim_type = 1;
    GPUPRIM_I8: gpuprim_type = 2;
    GPUPRIM_I16: gpuprim_type = 3;
    GPUPRIM_I32: gpuprim_type = 4;
    GPUPRIM_I64: gpuprim_type = 5;
    GPUPRIM_U8: gpuprim_type = 6;
    GPUPRIM_U16: gpuprim_type = 7;
    GPUPRIM_U32: gpuprim_type = 8;
    GPUPRIM_U64: gpuprim_type = 9;
    GPUPRIM_F16: gpuprim_type = 10;
    GPUPRIM_BF16: gpuprim_type = 11;
    GPUPRIM_F32: gpuprim_type = 12;
    GPUPRIM_F64: gpuprim_type = 13;
    GPUPRIM_DEVICE_CPU: u32 = 1;
    GPUPRIM_DEVICE_DISCRETE_GPU: u32 = 2;
    GPUPRIM_DEVICE_INTEGRATED_GPU: u32 = 3;
    GPUPRIM_DEVICE_SOFTWARE_GPU: u32 = 4;
    GPUPRIM_CANDIDATE_LOADED: u32 = 1;
    GPUPRIM_CANDIDATE_NO_DEVICE: u32 = 2;
    GPUPRIM_CANDIDATE_SKIPPED: u32 = 3;
    GPUPRIM_CANDIDATE_REFUSED: u32 = 4;
    GPUPRIM_SET_UNION: u32 = 1;
    GPUPRIM_SET_INTERSECTION: u32 = 2;
    GPUPRIM_SET_DIFFERENCE: u32 = 3;
    GPUPRIM_SET_SYMMETRIC_DIFFERENCE: u32 = 4;
}

structs! {
    gpuprim_scalar {
        item_type: gpuprim_type,
        value: u64, // a union, whose members all start at its first byte
    }
    gpuprim_device_info {
        size: u64,
        name: *const c_char,
        backend: *const c_char,
        incomplete: *const c_char,
        memory_bytes: u64,
        ordinal: u32,
        kind: u32,
        subgroup_width: u32,
        reserved: u32,
    }
    gpuprim_pool_info {
        size: u64,
        limit_bytes: u64,
        used_bytes: u64,
        idle_bytes: u64,
    }
    gpuprim_offline_options {
        size: u64,
        folder: *const c_char,
    }
    gpuprim_candidate_info {
        size: u64,
        path: *const c_char,
        backend: *const c_char,
        reason: *const c_char,
        fate: u32,
        device_count: u32,
    }
    gpuprim_map_options {
        size: u64,
        item_type: gpuprim_type,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
    }
    gpuprim_array_info {
        size: u64,
        item_type: gpuprim_type,
        length: u64,
        device: *mut gpuprim_device,
        data: *mut c_void,
        on_host: u32,
        writable: u32,
    }
    gpuprim_runs_options {
        size: u64,
        equal: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
    }
    gpuprim_copy_options {
        size: u64,
    }
    gpuprim_transform_options {
        size: u64,
        op: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
    }
    gpuprim_scatter_options {
        size: u64,
        op: *const c_char,
    }
    gpuprim_swap_options {
        size: u64,
    }
    gpuprim_adjacent_difference_options {
        size: u64,
        op: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        right: u64,
        segments: *const gpuprim_segments,
    }
    gpuprim_reduce_options {
        size: u64,
        op: *const c_char,
        init: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        segments: *const gpuprim_segments,
        reproducible: u64,
    }
    gpuprim_arg_options {
        size: u64,
        segments: *const gpuprim_segments,
        array_indices: u64,
    }
    gpuprim_scan_options {
        size: u64,
        op: *const c_char,
        init: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        exclusive: u64,
        segments: *const gpuprim_segments,
    }
    gpuprim_sort_options {
        size: u64,
        values: *const gpuprim_array,
        sorted_values: *mut gpuprim_array,
        indices: *mut gpuprim_array,
        key_buffer: *mut gpuprim_double_buffer,
        value_buffer: *mut gpuprim_double_buffer,
        descending: u64,
        descending_fields: u64,
        begin_bit: u32,
        end_bit: u32,
        segments: *const gpuprim_segments,
        array_indices: u64,
        less: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
    }
    gpuprim_shuffle_options {
        size: u64,
        seed: u64,
    }
    gpuprim_select_options {
        size: u64,
        predicate: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        flags: *const gpuprim_array,
        indices: *mut gpuprim_array,
    }
    gpuprim_partition_options {
        size: u64,
        predicate: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        flags: *const gpuprim_array,
        second_predicate: *const c_char,
        second: *mut gpuprim_array,
        rest: *mut gpuprim_array,
    }
    gpuprim_find_options {
        size: u64,
        predicate: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
    }
    gpuprim_unique_options {
        size: u64,
        equal: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        values: *const gpuprim_array,
        unique_values: *mut gpuprim_array,
        indices: *mut gpuprim_array,
    }
    gpuprim_run_length_options {
        size: u64,
        equal: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        offsets: *mut gpuprim_array,
    }
    gpuprim_expand_options {
        size: u64,
        indices: *mut gpuprim_array,
        ranks: *mut gpuprim_array,
    }
    gpuprim_reduce_by_key_options {
        size: u64,
        op: *const c_char,
        init: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        equal: *const c_char,
    }
    gpuprim_top_k_options {
        size: u64,
        smallest: u64,
        segments: *const gpuprim_segments,
        array_indices: u64,
    }
    gpuprim_nth_options {
        size: u64,
        descending: u64,
        rank: *const gpuprim_array,
    }
    gpuprim_merge_options {
        size: u64,
        less: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        descending: u64,
        descending_fields: u64,
        a_values: *const gpuprim_array,
        b_values: *const gpuprim_array,
        out_values: *mut gpuprim_array,
    }
    gpuprim_search_options {
        size: u64,
        less: *const c_char,
        params: *const gpuprim_scalar,
        tables: *const *const gpuprim_array,
        param_count: u32,
        table_count: u32,
        descending: u64,
        descending_fields: u64,
    }
    gpuprim_histogram_options {
        size: u64,
        lower: gpuprim_scalar,
        upper: gpuprim_scalar,
        edges: *const gpuprim_array,
    }
}

functions! {
    fn gpuprim_version() -> *const c_char;
    fn gpuprim_status_name(status: gpuprim_status) -> *const c_char;
    fn gpuprim_last_error() -> *const c_char;
    fn gpuprim_type_record(
        fields: *const gpuprim_type, field_count: u32, item_type: *mut gpuprim_type,
    ) -> gpuprim_status;
    fn gpuprim_type_size(item_type: gpuprim_type) -> u64;
    fn gpuprim_type_field_count(item_type: gpuprim_type) -> u32;
    fn gpuprim_type_field(
        item_type: gpuprim_type, field: u32, field_type: *mut gpuprim_type, offset: *mut u64,
    ) -> gpuprim_status;
    fn gpuprim_device_count(count: *mut u32) -> gpuprim_status;
    fn gpuprim_device_get(index: u32, device: *mut *mut gpuprim_device) -> gpuprim_status;
    fn gpuprim_device_default(device: *mut *mut gpuprim_device, reason: *mut *const c_char) -> gpuprim_status;
    fn gpuprim_device_find(name: *const c_char, device: *mut *mut gpuprim_device) -> gpuprim_status;
    fn gpuprim_device_offline(
        target: *const c_char, options: *const gpuprim_offline_options, device: *mut *mut gpuprim_device,
    ) -> gpuprim_status;
    fn gpuprim_device_get_info(device: *mut gpuprim_device, info: *mut gpuprim_device_info) -> gpuprim_status;
    fn gpuprim_device_get_pool_info(device: *mut gpuprim_device, info: *mut gpuprim_pool_info) -> gpuprim_status;
    fn gpuprim_device_set_pool_limit(device: *mut gpuprim_device, bytes: u64) -> gpuprim_status;
    fn gpuprim_device_trim(device: *mut gpuprim_device) -> gpuprim_status;
    fn gpuprim_candidate_count(count: *mut u32) -> gpuprim_status;
    fn gpuprim_candidate_get_info(index: u32, info: *mut gpuprim_candidate_info) -> gpuprim_status;
    fn gpuprim_array_allocate(
        device: *mut gpuprim_device, item_type: gpuprim_type, length: u64, array: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_allocate_pinned(
        device: *mut gpuprim_device, item_type: gpuprim_type, length: u64, array: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_wrap_host(
        data: *mut c_void, item_type: gpuprim_type, length: u64, array: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_wrap_host_const(
        data: *const c_void, item_type: gpuprim_type, length: u64, array: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_wrap_device(
        device: *mut gpuprim_device, data: *mut c_void, item_type: gpuprim_type, length: u64,
        array: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_placeholder(
        item_type: gpuprim_type, length: u64, array: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_slice(
        base: *const gpuprim_array, first: u64, length: u64, view: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_strided(
        base: *const gpuprim_array, first: u64, rank: u32, shape: *const u64, strides: *const i64,
        view: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_zip(
        arrays: *const *const gpuprim_array, array_count: u32, view: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_field(base: *const gpuprim_array, field: u32, view: *mut *mut gpuprim_array) -> gpuprim_status;
    fn gpuprim_array_map(
        base: *const gpuprim_array, expression: *const c_char, options: *const gpuprim_map_options,
        view: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_generate(
        length: u64, expression: *const c_char, options: *const gpuprim_map_options, view: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_prefix(
        base: *const gpuprim_array, count: *const gpuprim_array, view: *mut *mut gpuprim_array,
    ) -> gpuprim_status;
    fn gpuprim_array_retain(array: *const gpuprim_array);
    fn gpuprim_array_release(array: *const gpuprim_array);
    fn gpuprim_array_get_info(array: *const gpuprim_array, info: *mut gpuprim_array_info) -> gpuprim_status;
    fn gpuprim_double_buffer_create(
        current: *mut gpuprim_array, alternate: *mut gpuprim_array, buffer: *mut *mut gpuprim_double_buffer,
    ) -> gpuprim_status;
    fn gpuprim_double_buffer_current(buffer: *const gpuprim_double_buffer) -> *mut gpuprim_array;
    fn gpuprim_double_buffer_alternate(buffer: *const gpuprim_double_buffer) -> *mut gpuprim_array;
    fn gpuprim_double_buffer_swap(buffer: *mut gpuprim_double_buffer);
    fn gpuprim_double_buffer_retain(buffer: *mut gpuprim_double_buffer);
    fn gpuprim_double_buffer_release(buffer: *mut gpuprim_double_buffer);
    fn gpuprim_segments_rows(row_count: u64, row_length: u64, segments: *mut *mut gpuprim_segments) -> gpuprim_status;
    fn gpuprim_segments_offsets(offsets: *const gpuprim_array, segments: *mut *mut gpuprim_segments) -> gpuprim_status;
    fn gpuprim_segments_ranges(
        begins: *const gpuprim_array, ends: *const gpuprim_array, segments: *mut *mut gpuprim_segments,
    ) -> gpuprim_status;
    fn gpuprim_segments_runs(
        keys: *const gpuprim_array, options: *const gpuprim_runs_options, segments: *mut *mut gpuprim_segments,
    ) -> gpuprim_status;
    fn gpuprim_segments_retain(segments: *const gpuprim_segments);
    fn gpuprim_segments_release(segments: *const gpuprim_segments);
    fn gpuprim_stream_create(device: *mut gpuprim_device, stream: *mut *mut gpuprim_stream) -> gpuprim_status;
    fn gpuprim_stream_wrap(
        device: *mut gpuprim_device, native: *mut c_void, stream: *mut *mut gpuprim_stream,
    ) -> gpuprim_status;
    fn gpuprim_stream_create_dry(device: *mut gpuprim_device, stream: *mut *mut gpuprim_stream) -> gpuprim_status;
    fn gpuprim_stream_default(device: *mut gpuprim_device, stream: *mut *mut gpuprim_stream) -> gpuprim_status;
    fn gpuprim_stream_retain(stream: *mut gpuprim_stream);
    fn gpuprim_stream_release(stream: *mut gpuprim_stream);
    fn gpuprim_stream_device(stream: *mut gpuprim_stream, device: *mut *mut gpuprim_device) -> gpuprim_status;
    fn gpuprim_stream_native(stream: *mut gpuprim_stream, native: *mut *mut c_void) -> gpuprim_status;
    fn gpuprim_stream_synchronize(stream: *mut gpuprim_stream) -> gpuprim_status;
    fn gpuprim_stream_check(stream: *mut gpuprim_stream) -> gpuprim_status;
    fn gpuprim_stream_reset(stream: *mut gpuprim_stream) -> gpuprim_status;
    fn gpuprim_stream_set_scratch(stream: *mut gpuprim_stream, scratch: *mut gpuprim_array) -> gpuprim_status;
    fn gpuprim_stream_scratch_needed(stream: *mut gpuprim_stream, bytes: *mut u64) -> gpuprim_status;
    fn gpuprim_stream_last_error(stream: *mut gpuprim_stream) -> *const c_char;
    fn gpuprim_event_create(device: *mut gpuprim_device, event: *mut *mut gpuprim_event) -> gpuprim_status;
    fn gpuprim_event_retain(event: *mut gpuprim_event);
    fn gpuprim_event_release(event: *mut gpuprim_event);
    fn gpuprim_event_record(stream: *mut gpuprim_stream, event: *mut gpuprim_event) -> gpuprim_status;
    fn gpuprim_stream_wait(stream: *mut gpuprim_stream, event: *mut gpuprim_event) -> gpuprim_status;
    fn gpuprim_event_query(event: *mut gpuprim_event, reached: *mut u32) -> gpuprim_status;
    fn gpuprim_event_synchronize(event: *mut gpuprim_event) -> gpuprim_status;
    fn gpuprim_event_elapsed(start: *mut gpuprim_event, stop: *mut gpuprim_event, seconds: *mut f64) -> gpuprim_status;
    fn gpuprim_copy(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array,
        options: *const gpuprim_copy_options,
    ) -> gpuprim_status;
    fn gpuprim_transform(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array,
        options: *const gpuprim_transform_options,
    ) -> gpuprim_status;
    fn gpuprim_scatter(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, indices: *const gpuprim_array,
        out: *mut gpuprim_array, options: *const gpuprim_scatter_options,
    ) -> gpuprim_status;
    fn gpuprim_swap_ranges(
        stream: *mut gpuprim_stream, a: *mut gpuprim_array, b: *mut gpuprim_array, options: *const gpuprim_swap_options,
    ) -> gpuprim_status;
    fn gpuprim_iter_swap(
        stream: *mut gpuprim_stream, a: *mut gpuprim_array, a_index: u64, b: *mut gpuprim_array, b_index: u64,
        options: *const gpuprim_swap_options,
    ) -> gpuprim_status;
    fn gpuprim_adjacent_difference(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array,
        options: *const gpuprim_adjacent_difference_options,
    ) -> gpuprim_status;
    fn gpuprim_reduce(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array,
        options: *const gpuprim_reduce_options,
    ) -> gpuprim_status;
    fn gpuprim_argmin(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, value: *mut gpuprim_array, index: *mut gpuprim_array,
        options: *const gpuprim_arg_options,
    ) -> gpuprim_status;
    fn gpuprim_argmax(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, value: *mut gpuprim_array, index: *mut gpuprim_array,
        options: *const gpuprim_arg_options,
    ) -> gpuprim_status;
    fn gpuprim_scan(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array,
        options: *const gpuprim_scan_options,
    ) -> gpuprim_status;
    fn gpuprim_sort(
        stream: *mut gpuprim_stream, keys: *const gpuprim_array, sorted_keys: *mut gpuprim_array,
        options: *const gpuprim_sort_options,
    ) -> gpuprim_status;
    fn gpuprim_shuffle(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array,
        options: *const gpuprim_shuffle_options,
    ) -> gpuprim_status;
    fn gpuprim_select(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array, count: *mut gpuprim_array,
        options: *const gpuprim_select_options,
    ) -> gpuprim_status;
    fn gpuprim_partition(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, out: *mut gpuprim_array, counts: *mut gpuprim_array,
        options: *const gpuprim_partition_options,
    ) -> gpuprim_status;
    fn gpuprim_find(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, index: *mut gpuprim_array,
        options: *const gpuprim_find_options,
    ) -> gpuprim_status;
    fn gpuprim_unique_consecutive(
        stream: *mut gpuprim_stream, keys: *const gpuprim_array, unique_keys: *mut gpuprim_array,
        count: *mut gpuprim_array, options: *const gpuprim_unique_options,
    ) -> gpuprim_status;
    fn gpuprim_run_length_encode(
        stream: *mut gpuprim_stream, keys: *const gpuprim_array, unique_keys: *mut gpuprim_array,
        lengths: *mut gpuprim_array, count: *mut gpuprim_array, options: *const gpuprim_run_length_options,
    ) -> gpuprim_status;
    fn gpuprim_expand(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, lengths: *const gpuprim_array,
        out: *mut gpuprim_array, count: *mut gpuprim_array, options: *const gpuprim_expand_options,
    ) -> gpuprim_status;
    fn gpuprim_reduce_by_key(
        stream: *mut gpuprim_stream, keys: *const gpuprim_array, values: *const gpuprim_array,
        unique_keys: *mut gpuprim_array, totals: *mut gpuprim_array, count: *mut gpuprim_array,
        options: *const gpuprim_reduce_by_key_options,
    ) -> gpuprim_status;
    fn gpuprim_top_k(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, k: u64, values: *mut gpuprim_array,
        indices: *mut gpuprim_array, options: *const gpuprim_top_k_options,
    ) -> gpuprim_status;
    fn gpuprim_nth(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, k: u64, value: *mut gpuprim_array,
        index: *mut gpuprim_array, options: *const gpuprim_nth_options,
    ) -> gpuprim_status;
    fn gpuprim_merge(
        stream: *mut gpuprim_stream, a: *const gpuprim_array, b: *const gpuprim_array, out: *mut gpuprim_array,
        options: *const gpuprim_merge_options,
    ) -> gpuprim_status;
    fn gpuprim_set_operation(
        stream: *mut gpuprim_stream, operation: u32, a: *const gpuprim_array, b: *const gpuprim_array,
        out: *mut gpuprim_array, count: *mut gpuprim_array, options: *const gpuprim_merge_options,
    ) -> gpuprim_status;
    fn gpuprim_lower_bound(
        stream: *mut gpuprim_stream, sorted: *const gpuprim_array, queries: *const gpuprim_array,
        lower: *mut gpuprim_array, options: *const gpuprim_search_options,
    ) -> gpuprim_status;
    fn gpuprim_upper_bound(
        stream: *mut gpuprim_stream, sorted: *const gpuprim_array, queries: *const gpuprim_array,
        upper: *mut gpuprim_array, options: *const gpuprim_search_options,
    ) -> gpuprim_status;
    fn gpuprim_equal_range(
        stream: *mut gpuprim_stream, sorted: *const gpuprim_array, queries: *const gpuprim_array,
        lower: *mut gpuprim_array, upper: *mut gpuprim_array, options: *const gpuprim_search_options,
    ) -> gpuprim_status;
    fn gpuprim_histogram(
        stream: *mut gpuprim_stream, input: *const gpuprim_array, counts: *mut gpuprim_array,
        options: *const gpuprim_histogram_options,
    ) -> gpuprim_status;
}
