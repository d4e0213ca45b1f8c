import pickle
from dataclasses import FrozenInstanceError, replace

import pytest

from collector.spider.definition import Range, UrlFilter


def test_a_frozen_class_behaves_as_a_frozen_dataclass():
    one = Range(1, 5)
    assert repr(one) == "Range(start=1, stop=5, step=1)"
    assert len({one, Range(1, 5), pickle.loads(pickle.dumps(one)), replace(one, step=2)}) == 2
    assert one != UrlFilter()
    for name in ("step", "other"):
        with pytest.raises(FrozenInstanceError):
            setattr(one, name, 2)
