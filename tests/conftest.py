import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    if "CORROCAST_SHARED" not in os.environ:
        pytest.skip("CORROCAST_SHARED does not name the folder of real sites and exports")
    return Path(os.environ["CORROCAST_SHARED"]).resolve()
