import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from medsyn.support.storage import atomic_folder, atomic_text, build_once


def crash_while(writing, write):
    with writing as target:
        write(target)
        raise ZeroDivisionError


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "metrics.json"
    path.write_text("earlier")
    with pytest.raises(ZeroDivisionError):
        crash_while(atomic_text(path), lambda file: file.write("half"))
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    folder = tmp_path / "model"
    with atomic_folder(folder) as partial:
        (partial / "first").touch()
    with pytest.raises(ZeroDivisionError):
        crash_while(atomic_folder(folder), lambda partial: (partial / "second").touch())
    assert [file.name for file in folder.iterdir()] == ["first"]
    with atomic_folder(folder) as partial:
        (partial / "third").touch()
    assert [file.name for file in folder.iterdir()] == ["third"]


def test_of_several_builders_only_one_builds(tmp_path):
    built = []

    def build(folder):
        built.append(folder)
        time.sleep(0.1)
        (folder / "done").touch()

    with ThreadPoolExecutor(4) as pool:
        folders = list(pool.map(lambda _: build_once(tmp_path / "corpus", build), range(4)))
    assert len(built) == 1
    assert all((folder / "done").exists() for folder in folders)
