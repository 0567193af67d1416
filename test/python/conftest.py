import pytest


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HONE_DB", raising=False)
    monkeypatch.setenv("HONE_PROGRAM_CACHE", str(tmp_path / "programs"))
