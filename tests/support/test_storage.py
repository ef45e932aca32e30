import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from medsyn.support.errors import UserError
from medsyn.support.storage import (
    atomic_folder,
    atomic_text,
    build_once,
    cache_folder,
    read_json,
    write_json,
)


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


def test_text_has_no_name_until_it_is_whole(tmp_path):
    with atomic_text(tmp_path / "hits.csv") as file:
        print("a sentence", file=file, flush=True)
        assert not list(tmp_path.iterdir())
    assert (tmp_path / "hits.csv").read_text() == "a sentence\n"


@pytest.mark.parametrize("mode", [0o640, 0o400])
def test_a_link_stays_and_its_target_keeps_its_mode(mode, tmp_path):
    (link := tmp_path / "latest").symlink_to("elsewhere/first")
    write_json(link, "made")
    (target := tmp_path / "elsewhere/first").chmod(mode)
    write_json(link, "replaced")
    assert link.is_symlink()
    assert (read_json(target), stat.S_IMODE(target.stat().st_mode)) == ("replaced", mode)


def test_a_link_to_a_folder_stays(tmp_path):
    (tmp_path / "real").mkdir()
    (link := tmp_path / "model").symlink_to("real")
    with atomic_folder(link) as partial:
        (partial / "weights").touch()
    assert (tmp_path / "real/weights").exists()
    assert sorted(tmp_path.iterdir()) == [link, tmp_path / "real"]


def test_a_pipe_is_never_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(UserError, match="pipe or a device"):
        write_json(pipe, 1)
    assert pipe.is_fifo()


def test_several_writers_of_a_cached_file_all_succeed_and_one_is_kept_whole(tmp_path):
    values = [[number] * 5000 for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda value: write_json(tmp_path / "cached", value), values))
    assert read_json(tmp_path / "cached") in values
    assert list(tmp_path.iterdir()) == [tmp_path / "cached"]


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


def test_a_user_without_a_home_gets_a_cache_that_cannot_be_made(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEDSYN_CACHE", "~a-user-who-does-not-exist/cache")
    with pytest.raises(NotADirectoryError):
        cache_folder().mkdir(parents=True)
    assert not any(tmp_path.iterdir())
