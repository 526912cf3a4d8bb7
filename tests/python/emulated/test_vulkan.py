"""Host arrays, worked on by software Vulkan."""

import numpy as np
import pytest

import gpuprim as gp
from common import same

pytestmark = pytest.mark.skipif(all(d.backend != "vulkan" for d in gp.devices()), reason="there is no Vulkan device")


def test_views_are_sent_and_fetched():
    x, out = np.arange(600, dtype=np.int32).reshape(20, 30)[::-1, ::3], np.zeros((20, 20), np.int32)
    gp.transform(x, "x * p0", params=[3], out=out[:, ::2], device="vulkan")
    same((out[:, ::2], out[:, 1::2]), (x * 3, x * 0))


def test_bad_data_is_an_error_at_once():
    with pytest.raises(gp.DataError, match="vulkan"):
        gp.scatter([1, 2], [0, 5], np.zeros(2, int), device="vulkan")
