"""Reading users' files, writing results, and the limit on memory."""

import json
import os
import pickle
import subprocess
import sys
import threading

import pytest

from blitz_common import (
    UserError,
    check_fits,
    check_writable,
    claimed_file,
    read_bytes,
    read_text,
    write_atomically,
)
from blitz_common.tensors import read_tensors


def test_a_missing_file_is_a_users_mistake_and_a_file_not_found_error(tmp_path, blitz):
    with pytest.raises(FileNotFoundError) as raised:
        read_bytes(tmp_path / "absent", 9)
    again = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(again, UserError) and str(again) == str(raised.value)
    run = blitz("replay", "absent")
    assert (run.code, run.err) == (2, "blitz: absent: No such file or directory\n")


def test_a_file_that_cannot_grow_is_named(tmp_path):
    code = "import resource, blitz_common; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); "
    code += "blitz_common.write_atomically('m.jsonl', 'x' * 99)"
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "m.jsonl: File too large" in run.stderr and not list(tmp_path.iterdir())


def test_text_is_utf_8_with_or_without_its_mark(tmp_path):
    file = tmp_path / "notes"
    for encoding in ("utf-8", "utf-8-sig"):
        file.write_text("é", encoding)
        assert read_text(file, 9) == "é"
    for encoding in ("utf-16", "cp1252"):
        file.write_text("é", encoding)
        with pytest.raises(UserError, match=r"notes is not text in UTF-8\. Save it as UTF-8"):
            read_text(file, 9)


def test_a_file_or_a_pipe_is_refused_by_its_size(tmp_path):
    (file := tmp_path / "file").write_bytes(b"12345")
    assert read_bytes(file, 5) == b"12345"
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[b"12345"], daemon=True).start()
    for path in (file, pipe):
        with pytest.raises(UserError, match="is larger than"):
            read_bytes(path, 4)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("file", "--force"), ("file/x", "Not a directory"), ("file/a/b", "Not a dir"), ("", "folder")],
)
def test_a_path_that_cannot_take_a_result_is_refused_early(tmp_path, name, cause):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=cause):
        check_writable(tmp_path / name, overwrite=False)
    check_writable(tmp_path / "file", overwrite=True)
    check_writable(tmp_path / "new" / "file", overwrite=False)
    assert [each.name for each in tmp_path.iterdir()] == ["file"]


def test_a_file_that_appeared_meanwhile_is_kept_and_so_is_the_result(tmp_path):
    (path := tmp_path / "out.gif").write_text("theirs")
    with pytest.raises(KeyboardInterrupt), claimed_file(path, overwrite=False):
        raise KeyboardInterrupt
    with claimed_file(path, overwrite=False) as target:
        write_atomically(target, "mine")
    held = {each.name: each.read_text() for each in tmp_path.iterdir()}
    assert held == {"out.gif": "theirs", "out-2.gif": "mine"}


@pytest.mark.parametrize(("kind", "name"), [("BF16", "bfloat16"), ("F8_E4M3", "float8_e4m3")])
def test_numbers_that_numpy_lacks_are_named(tmp_path, kind, name):
    weights = {"dtype": kind, "shape": [0], "data_offsets": [0, 0]}
    header = json.dumps({"__metadata__": {"format": "blitz-policy", "version": "1"}, "w": weights})
    (file := tmp_path / "p").write_bytes(len(header).to_bytes(8, "little") + header.encode())
    with pytest.raises(UserError, match=f"holds {name} numbers. Convert them to float32"):
        read_tensors(file, "policy", 1)


def test_memory_has_a_stated_limit():
    check_fits("This", 16 * 10**9)
    with pytest.raises(UserError, match="need 17 GB of memory, and Blitz's limit is 16 GB"):
        check_fits("This", 16 * 10**9 + 1)
