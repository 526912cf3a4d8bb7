"""Device arrays, streams and DLPack, with the fiber backend in the place of CUDA."""

import sys

import fake_cupy as cp
import pytest

import calls
import gpuprim as gp
from common import same
from gpuprim import _streams
from gpuprim._devices import named
from gpuprim._frameworks import dlpack, framework_of
from gpuprim._library import lib

pytestmark = pytest.mark.skipif(all(d.backend != "fiber" for d in gp.devices()), reason="there is no fiber backend")


@pytest.fixture(autouse=True)
def fiber_for_cuda(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", cp)
    monkeypatch.setattr(framework_of(cp.ndarray), "_backend", "fiber")
    monkeypatch.setitem(dlpack.BACKENDS, 2, "fiber")


@pytest.fixture
def log(monkeypatch):
    """What is asked of streams: a function's name and the native stream."""
    entries = []

    def watch(name):
        function = getattr(lib, "gpuprim_" + name)

        def logged(handle, *arguments):
            entries.extend((name, key[1]) for key, stream in _streams._wrapped.items() if stream.handle == handle)
            return function(handle, *arguments)

        monkeypatch.setattr(lib, "gpuprim_" + name, logged)

    for name in ("copy", "event_record", "stream_wait", "stream_synchronize"):
        watch(name)
    return entries


class Exported:
    """A DLPack producer that claims to be on CUDA."""

    def __init__(self, array):
        self.array, self.streams = array, []

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return self.array.host.__dlpack__()


def test_work_and_results_are_on_the_current_stream_and_nothing_waits(log):
    x = cp.asarray([1, 2, 3])
    with cp.Stream(0x100):
        result = gp.copy(x)
    assert (result.made_on, result.host.tolist(), log) == (0x100, [1, 2, 3], [("copy", 0x100)])


@pytest.mark.parametrize("stream", [0x200, cp.Stream(0x200)])
def test_a_given_stream_takes_the_place_of_the_current_one(log, stream):
    assert gp.copy(cp.asarray([1]), stream=stream).made_on == 0x200
    assert log == [("copy", 0x200)] and cp.Stream.stack[-1].ptr == 0 and not cp.destroyed


def test_each_native_stream_has_one_handle():
    device = named("fiber:0")
    assert _streams.wrapped(device, 0) is _streams.wrapped(device, 1) is not _streams.wrapped(device, 0x100)


def test_dlpack_is_told_the_stream_and_the_call_waits(log):
    x = Exported(cp.asarray([1, 2, 3]))
    same(gp.copy(x), [1, 2, 3])
    same(gp.copy(x, stream=0x100), [1, 2, 3])
    assert x.streams == [1, 0x100]
    assert log == [("copy", 0), ("stream_synchronize", 0), ("copy", 0x100), ("stream_synchronize", 0x100)]


def test_the_streams_of_two_frameworks_wait_for_each_other(log):
    out = Exported(cp.asarray([0, 0]))
    with cp.Stream(0x100):
        gp.copy(cp.asarray([1, 2]), out)
    assert out.array.host.tolist() == [1, 2]
    assert log[:3] == [("event_record", 0), ("stream_wait", 0x100), ("copy", 0x100)]
    assert log[-2:] == [("event_record", 0x100), ("stream_wait", 0)]


def test_two_devices():
    x = cp.asarray([1, 2])
    with cp.Device(1):
        y = cp.asarray([0, 0])
    assert gp.copy(y).device.id == 1
    assert gp.copy(x, y).host.tolist() == [1, 2]
    with pytest.raises(gp.ArgumentError, match="fiber:1.*fiber:0"):
        gp.scan(x, out=y)
    with pytest.raises(ValueError, match="`x` is on fiber:0 but `device` is cpu:0"):
        gp.scan(x, device="cpu")


def test_counts_and_bad_data():
    x = cp.asarray([5, 0, 7, 8])
    assert gp.select(x, "x > p0", params=[0]).host.tolist() == [5, 7, 8]
    assert gp.select(x, "x > p0", params=[7]).host.tolist() == [8]
    count = gp.select(x, "x > p0", params=[0], out=cp.asarray([0, 0]))
    assert count.host == 3
    with pytest.raises(gp.DataError, match="too small"):
        gp.check()
    gp.check()


@pytest.mark.full
@pytest.mark.parametrize("name", calls.CALLS)
def test_every_primitive(name):
    arrays = {key: cp.asarray(value) for key, value in calls.inputs().items()}
    calls.check(name, calls.CALLS[name](arrays), lambda array: array.host)
    gp.check()
