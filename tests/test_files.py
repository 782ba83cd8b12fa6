import errno
import io
import os

import pytest

from cuelearn import SettingError, WriteError
from cuelearn._files import read_text, write_text, writing


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), WriteError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failed_write_leaves_the_old_file_whole(tmp_path, failure, raised):
    write_text(tmp_path / "model.txt", "old")
    with pytest.raises(raised), writing(tmp_path / "model.txt") as file:
        file.write("new")
        raise failure
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")
def test_a_link_and_permissions_are_kept(tmp_path):
    (tmp_path / "real").touch(mode=0o600)
    (tmp_path / "link").symlink_to("real")
    write_text(tmp_path / "link", "ŋ")
    assert (tmp_path / "real").read_bytes() == "ŋ".encode()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["absent/model.txt", ".", "a\0b"])
def test_an_impossible_path_is_reported(tmp_path, name):
    with pytest.raises(WriteError, match="cannot be written"):
        write_text(tmp_path / name, "text")


@pytest.mark.parametrize("path", [None, 3, b"model.json", "", io.StringIO()])
def test_what_is_not_a_path_is_named(path):
    for use in (read_text, lambda path: write_text(path, "text")):
        with pytest.raises(SettingError, match="Expected a file's path"):
            use(path)
