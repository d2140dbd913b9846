import re
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
# For the Python client, a cluster and workbooks, none of which a server uses.
LEFT_OUT = {"httpx", "distributed", "fastexcel"}
COME_WITH_OTHERS = {"llvmlite", "starlette"}
LOADED_BY_NAME = {"fastapi-offline", "httptools", "uvloop"}


def names_in(path):
    return set(map(canonicalize_name, re.findall(r"^[\w-]+", (ROOT / path).read_text(), re.M)))


def test_the_serving_image_installs_what_serving_imports_and_all_of_it_is_pinned():
    graph = grimp.build_graph(
        "ensemblist", "ensemblist_service", include_external_packages=True, cache_dir=None
    )
    owners = packages_distributions()
    imported = {canonicalize_name(name) for it in graph.modules for name in owners.get(it, [])}
    needed = imported - {"ensemblist"} - LEFT_OUT - COME_WITH_OTHERS | LOADED_BY_NAME
    assert names_in("deploy/requirements-serving.txt") == needed
    assert needed <= names_in("constraints.txt")
