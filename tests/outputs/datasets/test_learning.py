import re
import subprocess
import sys

import pytest

from tests.support import ROOT, record_scripted, run


@pytest.mark.slow
@pytest.mark.browser
def test_a_model_cloned_from_an_export_beats_random(tmp_path):
    record_scripted("click-test-2", 120, tmp_path / "r")
    run("export", tmp_path / "r", "-o", tmp_path / "clicks")
    example = [sys.executable, ROOT / "examples/behaviour_cloning.py", tmp_path / "clicks"]
    cloned, random = map(int, re.findall(r"(\d+)%", subprocess.check_output(example, text=True)))
    assert cloned > 70
    assert random < 15
