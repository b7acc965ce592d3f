import os

import pytest


@pytest.fixture(autouse=True, scope="session")
def _datasets_stays_here(tmp_path_factory):
    os.environ.update(HF_HOME=str(tmp_path_factory.mktemp("hf")), HF_HUB_OFFLINE="1")
