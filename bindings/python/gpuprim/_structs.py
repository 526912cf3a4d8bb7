"""The structs of gpuprim.h."""

from __future__ import annotations

from ctypes import POINTER, Structure, c_char_p, c_uint32, c_uint64, c_void_p, sizeof
from typing import Any

Fields = list[tuple[str, Any]]


class Scalar(Structure):
    """A gpuprim_scalar, with its value as bits."""

    _fields_ = [("type", c_uint64), ("value", c_uint64)]


class Sized:
    """Makes instances of a struct that starts with its size."""

    def __init__(self, name: str, fields: Fields) -> None:
        self.struct: type[Structure] = type(name, (Structure,), {"_fields_": [("size", c_uint64), *fields]})
        self.size = sizeof(self.struct)

    def __call__(self, **fields: Any) -> Any:
        return self.struct(self.size, **fields)


def _each(kind: Any, names: str) -> Fields:
    return [(name, kind) for name in names.split()]


def _texts(names: str) -> Fields:
    return _each(c_char_p, names)


def _pointers(names: str) -> Fields:
    return _each(c_void_p, names)


def _u32(names: str) -> Fields:
    return _each(c_uint32, names)


def _u64(names: str) -> Fields:
    return _each(c_uint64, names)


_ARGUMENTS: Fields = [("params", POINTER(Scalar)), ("tables", POINTER(c_void_p)), *_u32("param_count table_count")]
_FOLD = _texts("op init") + _ARGUMENTS
_TEST = _texts("predicate") + _ARGUMENTS
_EQUAL = _texts("equal") + _ARGUMENTS
_LESS = _texts("less") + _ARGUMENTS
_DIRECTIONS = _u64("descending descending_fields")
_SEGMENTS = _pointers("segments") + _u64("array_indices")

device_info = Sized(
    "device_info",
    _texts("name backend incomplete") + _u64("memory_bytes") + _u32("ordinal kind subgroup_width reserved"),
)
pool_info = Sized("pool_info", _u64("limit_bytes used_bytes idle_bytes"))
array_info = Sized("array_info", _u64("type length") + _pointers("device data") + _u32("on_host writable"))
map_options = Sized("map_options", _u64("type") + _ARGUMENTS)
runs_options = Sized("runs_options", _EQUAL)
transform_options = Sized("transform_options", _texts("op") + _ARGUMENTS)
scatter_options = Sized("scatter_options", _texts("op"))
adjacent_difference_options = Sized(
    "adjacent_difference_options", _texts("op") + _ARGUMENTS + _u64("right") + _pointers("segments")
)
reduce_options = Sized("reduce_options", _FOLD + _pointers("segments") + _u64("reproducible"))
arg_options = Sized("arg_options", _SEGMENTS)
scan_options = Sized("scan_options", _FOLD + _u64("exclusive") + _pointers("segments"))
sort_options = Sized(
    "sort_options",
    _pointers("values sorted_values indices key_buffer value_buffer")
    + _DIRECTIONS
    + _u32("begin_bit end_bit")
    + _SEGMENTS
    + _LESS,
)
shuffle_options = Sized("shuffle_options", _u64("seed"))
select_options = Sized("select_options", _TEST + _pointers("flags indices"))
partition_options = Sized(
    "partition_options", _TEST + _pointers("flags") + _texts("second_predicate") + _pointers("second rest")
)
find_options = Sized("find_options", _TEST)
unique_options = Sized("unique_options", _EQUAL + _pointers("values unique_values indices"))
run_length_options = Sized("run_length_options", _EQUAL + _pointers("offsets"))
expand_options = Sized("expand_options", _pointers("indices ranks"))
reduce_by_key_options = Sized("reduce_by_key_options", _FOLD + _texts("equal"))
top_k_options = Sized("top_k_options", _u64("smallest") + _SEGMENTS)
nth_options = Sized("nth_options", _u64("descending") + _pointers("rank"))
merge_options = Sized("merge_options", _LESS + _DIRECTIONS + _pointers("a_values b_values out_values"))
search_options = Sized("search_options", _LESS + _DIRECTIONS)
histogram_options = Sized("histogram_options", _each(Scalar, "lower upper") + _pointers("edges"))
