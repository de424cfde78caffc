import os

# Before NumPy loads, as the command does: the tests run side by side, a process a core.
for library in ("OPENBLAS", "OMP", "MKL"):
    os.environ[f"{library}_NUM_THREADS"] = "1"

import pytest  # noqa: E402


@pytest.fixture(autouse=True)
def records_in_a_scratch_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("OPTPLAY_HOME", str(tmp_path_factory.mktemp("home")))
