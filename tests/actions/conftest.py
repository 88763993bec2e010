import pytest

from slotwise import Assistant


@pytest.fixture
def folder(tmp_path, write_inns):
    return write_inns(tmp_path)


@pytest.fixture
def open_inns(folder, packaged):
    def opened(more="", now="2027-01-04T10:00"):
        (folder / "domain.toml").write_text(declared + more)
        return Assistant(folder, packaged, now=now, store=folder / "store.sqlite")

    declared = (folder / "domain.toml").read_text()
    return opened
