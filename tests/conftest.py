import compileall

import pytest
from hypothesis import HealthCheck, settings
from local_site import LocalSite
from postgres_server import PostgresServer, find_programs
from programs import require
from project import Project

import collector

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure():
    """Under PYTHONDONTWRITEBYTECODE, each process that a test starts would compile the package anew."""
    compileall.compile_dir(collector.__path__[0], quiet=2)


@pytest.fixture
def site():
    with LocalSite() as server:
        yield server


@pytest.fixture
def other_site():
    with LocalSite("127.0.0.2") as server:
        yield server


@pytest.fixture
def project(tmp_path, site):
    return Project(tmp_path, site)


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer(require(find_programs(), "PostgreSQL")) as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def state(request):
    """The arguments that keep a run in each kind of database."""
    return () if request.param == "sqlite" else ("--state", request.getfixturevalue("postgres_url"))
