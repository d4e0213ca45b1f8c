import pytest
from project import Project
from served import Served, numbered


@pytest.fixture
def project(tmp_path, site):
    (tmp_path / "served").mkdir()
    site.pages["*"] = numbered
    return Project(tmp_path / "served", site)


@pytest.fixture
def server(project):
    with Served(project.folder) as served:
        yield served
