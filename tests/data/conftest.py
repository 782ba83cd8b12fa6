import pytest

from cuelearn import read_dataset


@pytest.fixture
def read(tmp_path):
    """Save text, or bytes, under a name and read it."""

    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / name, **options)

    return read
