"""The download presets, pointed at a server on loopback."""

import hashlib
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from helpers import compose_config, medsyn, metrics_in
from medsyn.data.download import download_corpus
from medsyn.support.errors import UserError

TEXT = b"1|t|Gout\n"
CHECKSUMS = {"corpus.txt": hashlib.sha256(TEXT).hexdigest()}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves files as one zip archive, and returns its address."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def publish(files):
            with zipfile.ZipFile(tmp_path / "corpus.zip", "w") as archive:
                for name, content in files.items():
                    archive.writestr(f"release/{name}", content)
            return f"http://127.0.0.1:{server.server_port}/corpus.zip"

        yield publish
        server.shutdown()


def test_a_corpus_is_downloaded_once(tmp_path, publish):
    url = publish({"corpus.txt": TEXT, "README": b"unused"})
    folder = download_corpus(tmp_path / "cache", [url], CHECKSUMS)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == {"corpus.txt": TEXT}
    (tmp_path / "corpus.zip").unlink()
    assert download_corpus(tmp_path / "cache", [url], CHECKSUMS) == folder


@pytest.mark.parametrize(
    ("files", "suffix", "problem"),
    [
        ({"corpus.txt": b"changed"}, "", "does not match its checksum"),
        ({"other.txt": TEXT}, "", "holds no corpus.txt"),
        ({"corpus.txt": TEXT}, ".moved", "Could not download"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(tmp_path, publish, files, suffix, problem):
    with pytest.raises(UserError, match=f"{problem}.*set data.root"):
        download_corpus(tmp_path / "cache", [publish(files) + suffix], CHECKSUMS)
    assert not list((tmp_path / "cache").rglob("*.txt"))


@pytest.mark.parametrize(("preset", "queries"), [("ncbi", 636), ("bc5cdr", 3350)])
def test_a_presets_checksums_fit_the_published_files(tmp_path, publish, corpora, preset, queries):
    data = compose_config(f"data={preset}").data
    url = publish(
        {name: (corpora / data.folder / name).read_bytes() for name in data.source.sha256}
    )
    source = f"data.source.urls=['{url}']"
    medsyn("evaluate", "model=ngram", f"data={preset}", source, f"out={tmp_path}/out")
    assert metrics_in(tmp_path / "out")["n"] == queries
