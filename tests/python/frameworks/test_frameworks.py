"""PyTorch, CuPy and JAX, where they are installed. Most tests need a GPU, and all may run in separate processes."""

import os
from functools import cache

import numpy as np
import pytest

import calls
import gpuprim as gp
from common import same
from manual import blocks

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def require_gpu():
    if all(device.backend not in ("cuda", "hip") for device in gp.devices()):
        pytest.skip("there is no CUDA or HIP device")


class Torch:
    def __init__(self, device="cuda"):
        self.xp, self.device = pytest.importorskip("torch"), device
        if device == "cuda" and not self.xp.cuda.is_available():
            pytest.skip("this PyTorch has no GPU")

    def send(self, array):
        return self.xp.from_numpy(array.copy()).to(self.device)

    def fetch(self, tensor):
        assert isinstance(tensor, self.xp.Tensor) and tensor.device.type == self.device
        return tensor.cpu().numpy()

    def synchronize(self):
        self.xp.cuda.synchronize()

    def new_stream(self):
        return self.xp.cuda.Stream()

    def on(self, stream):
        return self.xp.cuda.stream(stream)

    def delay(self):
        self.xp.cuda._sleep(400_000_000)

    def is_busy(self, stream):
        return not stream.query()

    def capture(self, work):
        graph = self.xp.cuda.CUDAGraph()
        with self.xp.cuda.graph(graph):
            results = work()
        return graph.replay, results


class CuPy:
    def __init__(self):
        self.xp = pytest.importorskip("cupy")

    def send(self, array):
        return self.xp.asarray(array)

    def fetch(self, array):
        assert isinstance(array, self.xp.ndarray)
        return array.get()

    def synchronize(self):
        self.xp.cuda.runtime.deviceSynchronize()

    def new_stream(self):
        return self.xp.cuda.Stream(non_blocking=True)

    def on(self, stream):
        return stream

    def delay(self):
        spin = 'extern "C" __global__ void spin() { long long t = clock64(); while (clock64() - t < 400000000); }'
        self.xp.RawKernel(spin, "spin")((1,), (1,), ())

    def is_busy(self, stream):
        return not stream.done

    def capture(self, work):
        stream = self.new_stream()
        with stream:
            stream.begin_capture()
            try:
                results = work()
            finally:
                graph = stream.end_capture()
        return lambda: graph.launch(stream), results


@cache
def make_kit(name):
    if name == "torch-cpu":
        return Torch("cpu")
    require_gpu()
    return Torch() if name == "torch" else CuPy()


def kits(*names):
    return pytest.mark.parametrize("kit", names, indirect=True)


@pytest.fixture
def kit(request):
    return make_kit(request.param)


def sent(kit, seed=0):
    return {key: kit.send(value) for key, value in calls.inputs(seed).items()}


@kits("torch-cpu", "torch", "cupy")
@pytest.mark.parametrize("name", calls.CALLS)
def test_every_primitive(name, kit):
    calls.check(name, calls.CALLS[name](sent(kit)), kit.fetch)
    gp.check()


@kits("torch", "cupy")
@pytest.mark.parametrize("name", calls.ENQUEUED)
def test_a_graph_replays_on_new_data(name, kit):
    arrays, others = sent(kit), sent(kit, seed=1)
    kit.synchronize()
    replay, results = kit.capture(lambda: calls.CALLS[name](arrays))
    for key, array in arrays.items():
        array[...] = others[key]
    kit.synchronize()
    replay()
    kit.synchronize()
    calls.check(name, results, kit.fetch, seed=1)


@kits("torch", "cupy")
@pytest.mark.parametrize("how", ["current", "given"])
def test_work_follows_a_busy_stream_without_waiting(how, kit):
    x = calls.inputs()["x"]
    late, source, stream = kit.send(x * 0), kit.send(x), kit.new_stream()
    # Loading a kernel or growing a pool may wait, so the first round is only a warm-up.
    for warm in (False, True):
        late[...] = 0
        result = None
        kit.synchronize()
        with kit.on(stream):
            kit.delay()
            late[...] = source
            if how == "current":
                result = gp.scan(late)
        if how == "given":
            result = gp.scan(late, stream=stream)
        assert kit.is_busy(stream) or not warm
        stream.synchronize()
        same(kit.fetch(result), np.cumsum(x))


def test_two_frameworks_on_two_streams():
    torch, cupy, x = make_kit("torch"), make_kit("cupy"), calls.inputs()["x"]
    late, source, out = torch.send(x * 0), torch.send(x), cupy.send(np.zeros(x.size, np.int64))
    gp.scan(late, out=out)
    torch.synchronize()
    with torch.on(torch.new_stream()), cupy.new_stream():
        torch.delay()
        late[...] = source
        gp.scan(late, out=out)
        same(out.get(), np.cumsum(x))


@kits("torch-cpu", "torch", "cupy")
def test_views_and_empty_arrays(kit):
    host = calls.inputs()["grid"]
    grid = kit.send(host)
    same(kit.fetch(gp.scan(grid.T[1::2])), np.cumsum(host.T[1::2]))
    same(kit.fetch(gp.copy(kit.xp.broadcast_to(grid[0], (3, 100)))), host[[0, 0, 0]])
    same(kit.fetch(gp.scan(grid[:0])), np.cumsum(host[:0]))
    gp.transform(grid[:, ::2], "-x", out=grid[:, ::2])
    host[:, ::2] *= -1
    same(kit.fetch(grid), host)


@kits("cupy")
def test_reversed_views(kit):
    x = calls.inputs()["x"]
    same(kit.fetch(gp.scan(kit.send(x)[::-1])), np.cumsum(x[::-1]))


@kits("torch", "cupy")
def test_bad_data_is_reported_by_check(kit):
    x = kit.send(calls.inputs()["x"])
    count = gp.select(x, "x > p0", params=[-99], out=kit.send(np.zeros(5, np.int32)))
    kit.synchronize()
    with pytest.raises(gp.DataError, match="too small"):
        gp.check()
    assert kit.fetch(count) == calls.N


@kits("torch-cpu", "torch")
def test_bfloat16_agrees_with_pytorch(kit):
    torch = kit.xp
    x = kit.send(calls.inputs()["floats"]).to(torch.bfloat16)
    expected = torch.sort(x, descending=True, stable=True)
    values, indices = gp.top_k(x, 10)
    assert torch.equal(gp.sort(x, descending=True), expected.values)
    assert torch.equal(values, expected.values[:10]) and torch.equal(indices, expected.indices[:10])
    scaled = gp.transform(x, "x * p0", params=[0.3])
    assert scaled.dtype == torch.bfloat16 and torch.equal(scaled, x * x.new_tensor(0.3))


@kits("torch-cpu", "torch")
def test_pytorchs_habits(kit):
    torch = kit.xp
    x = kit.send(np.array([200, 100], np.uint8))
    assert gp.reduce(x).dtype == x.sum().dtype and gp.reduce(x) == 300
    assert gp.reduce(x, dtype=torch.float32).dtype == torch.float32
    z = kit.send(np.array([1 + 2j, 3 - 4j], np.complex64))
    assert torch.equal(gp.copy(z.conj()), z.conj()) and gp.copy(z.conj().imag).tolist() == [-2, 4]
    with pytest.raises(TypeError, match="complex64"):
        gp.sort(z)
    with pytest.raises(TypeError, match="detach"):
        gp.sort(x.float().requires_grad_())
    with pytest.raises(TypeError, match="meta"):
        gp.sort(torch.empty(2, device="meta"))


@kits("torch-cpu", "torch")
def test_autograd_notices_that_a_saved_tensor_was_written(kit):
    x = kit.send(np.array([2, 1], np.float32))
    loss = (x.clone().requires_grad_() * x).sum()
    gp.sort(x, out=x)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    with kit.xp.inference_mode():
        assert gp.sort(x, True, out=x.clone()).tolist() == [2, 1]


@pytest.mark.filterwarnings("ignore")
def test_tensors_that_only_stand_for_data_are_refused():
    torch = pytest.importorskip("torch")
    x = torch.ones(2)
    with pytest.raises(TypeError, match="traced"):
        torch.jit.trace(lambda tensor: gp.sort(tensor), x)
    with pytest.raises(TypeError, match="MaskedTensor"):
        gp.sort(torch.masked.masked_tensor(x, x > 0))


def test_host_arrays_on_a_gpu():
    require_gpu()
    device = next(device for device in gp.devices() if device.backend in ("cuda", "hip"))
    same(gp.scan(calls.inputs()["x"], device=device), np.cumsum(calls.inputs()["x"]))


def test_jax():
    jnp = pytest.importorskip("jax.numpy")
    host = calls.inputs()["x"]
    x = jnp.asarray(host)
    results = gp.scan(x), gp.select(x, "x > -40"), gp.argmin(x), gp.argmax(x)
    assert all(type(result) is type(x) and result.device == x.device for result in results)
    expected = np.cumsum(host, dtype=np.int32), host[host > -40], np.int32(host.argmin()), np.int32(host.argmax())
    same(tuple(np.asarray(result) for result in results), expected)
    same(np.asarray(results[0] + 1), expected[0] + 1)
    with pytest.raises(ValueError, match="immutable"):
        gp.scan(x, out=x)
    with pytest.raises(TypeError, match="jit"):
        pytest.importorskip("jax").jit(gp.sort)(x)


@pytest.mark.parametrize("code", list(blocks(with_frameworks=True)))
def test_example_of_the_manual(code):
    for name in {"torch", "cupy"} & set(code.co_names):
        make_kit(name)
    exec(code, {})
