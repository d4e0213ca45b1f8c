import pytest
from chromium import require_browser


@pytest.fixture(scope="module", autouse=True)
def browser():
    return require_browser()
