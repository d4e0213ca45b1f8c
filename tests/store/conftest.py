import itertools
from contextlib import ExitStack

import pytest
from store_rig import Rig


@pytest.fixture(params=["sqlite", "postgres"])
def make_rig(request, tmp_path):
    """Makes a store of each kind, with a run begun. Each is new and empty."""
    state = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    names = (f"spider{number}" for number in itertools.count())
    with ExitStack() as rigs:

        def make(seeds=("/a",), settings=""):
            rigs.close()
            return rigs.enter_context(Rig(tmp_path, next(names), state, seeds, settings))

        yield make
