"""`make figures`: measures the figures of docs/speed.md and docs/scale.md, and writes them there.

Each part fills the block of its name. Every measurement is saved as soon as it is taken, so a run
that was killed goes on where it stopped, and parts share their builds.
"""

import argparse
import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import traceback
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name

from bench import ROOT, Bench, NoGpuError, markdown

from medsyn.support.storage import fingerprint, write_bytes

# A part takes a Bench and returns a Table. Those that import torch come last, and only when they
# are run, since a command's peak memory is never below that of the process that starts it.
PARTS = {
    "small": "builds:small",
    "queries": "builds:queries",
    "large": "builds:large",
    "ten-times": "builds:ten_times",
    "ten-times-release": "builds:ten_times_release",
    "billion": "builds:billion",
    "cores": "cores:cores",
    "agreement": "shortcuts:agreement",
    "neighbours": "shortcuts:neighbours",
    "laptop-elmo": "time_to_quality:laptop_elmo",
    "peers": "speed:peers",
    "at-scale": "scale:at_scale",
    "gpu": "gpu:training",
    "study": "speed:study",
}
PAGES = ("speed.md", "scale.md")
_INPUTS = (
    "../coded/openi",
    "../notes/mtsamples",
    "codiesp/train",
    "text/cases",
    "text-large/trials-0",
)
_TINY_NOTES, _TINY_CHARACTERS = 25, 400


def main() -> None:
    """Run the parts. One that fails leaves its block as it was, and does not stop the others."""
    options = _options()
    corpora, work, docs = options.corpora.resolve(), options.work.resolve(), ROOT / "docs"
    if options.tiny:
        work = docs = work / "tiny"
        corpora = _tiny_copy(corpora, work)
    code, rounds = options.commit or _code(), options.rounds or (1 if options.tiny else 3)
    bench = Bench(corpora, work, _machine(), code, rounds, options.tiny, options.keep, _gpu())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the timed command ends too
    os.environ.pop("OMP_NUM_THREADS", None)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed medsyn has its bytecode
    os.environ["MEDSYN_CACHE"] = str(work / "cache")
    pages, failed = {name: page_with(name, docs) for name in PARTS if name in options.only}, []
    for number, (name, page) in enumerate(pages.items(), 1):
        print(f"Part {number} of {len(pages)}: {name}", flush=True)
        try:
            _run_part(bench, name, page)
        except NoGpuError as error:
            print(f"Skipped, since {error}.", flush=True)
        except (Exception, SystemExit):
            traceback.print_exc()
            failed.append(name)
    if failed:
        raise SystemExit(f"These parts failed, and their blocks are unchanged: {' '.join(failed)}")


def _options() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="with coded/ and notes/ beside it")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, help="default: 3, or 1 with --tiny")
    parser.add_argument("--work", type=Path, default=ROOT / "outputs/figures")
    parser.add_argument("--keep", action="store_true", help="use what was measured of older code")
    parser.add_argument("--commit", help="names the code, in a copy that has no git history")
    parser.add_argument("--tiny", action="store_true", help="try it out, on copies of the pages")
    return parser.parse_args()


def _run_part(bench: Bench, name: str, page: Path) -> None:
    """Measure what a part still lacks, and print its table and write it into its block."""
    bench.sources.clear()
    table = resolve_name(PARTS[name])(bench)
    print(text := f"{markdown(table)}\n\n{bench.caption()}", flush=True)
    write_block(page, name, text)


def page_with(name: str, docs: Path) -> Path:
    """Return the page that has a part's block."""
    for page in map(docs.joinpath, PAGES):
        if _block(name).search(page.read_text("utf-8")):
            return page
    raise SystemExit(f"Add <!-- figures: {name} --> and <!-- end --> to {' or '.join(PAGES)}.")


def write_block(page: Path, name: str, text: str) -> None:
    """Replace what stands in a part's block, atomically."""
    changed = _block(name).sub(lambda _: f"\n\n{text}\n\n", page.read_text("utf-8"))
    write_bytes(page, changed.encode())


def _block(name: str) -> re.Pattern[str]:
    """Return the pattern of what stands between a part's marks, which has no other mark."""
    return re.compile(rf"(?s)(?<=<!-- figures: {name} -->)((?!<!--).)*(?=<!-- end -->)")


def _machine() -> str:
    """Name the processor, its vector instructions, and the cores that this process may use."""
    facts = Path("/proc/cpuinfo").read_text()
    [name, *_] = [*re.findall(r"model name\s*: (.+)", facts), os.uname().machine]
    named = {"avx2": "AVX2", "avx512f": "AVX-512", "avx512_bf16": "bf16", "amx_bf16": "AMX"}
    has = ", ".join(named[flag] for flag in named if flag in facts.split())
    return f"{len(os.sched_getaffinity(0))} cores of {name}" + f" ({has})" * bool(has)


def _gpu() -> str:
    """Name the first GPU, or return "" if there is none. Asking torch would import it."""
    if not shutil.which("nvidia-smi"):
        return ""
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    found = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if found.returncode else found.stdout.partition("\n")[0].strip()


def _code() -> str:
    """Name the last commit that changed medsyn itself, and any changes to it since."""
    commit, changes = (
        subprocess.check_output(["git", *words, "--", "src", "conf"], cwd=ROOT, text=True).strip()
        for words in (["log", "-1", "--format=%h"], ["diff", "HEAD"])
    )
    return commit + f" (changed: {fingerprint(changes)[:7]})" * bool(changes)


def _tiny_copy(corpora: Path, folder: Path) -> Path:
    """Copy the pages and the start of each input into a folder, and return its corpora."""
    for name in _INPUTS:
        with gzip.open(corpora / f"{name}.jsonl.gz") as lines:
            notes = list(map(json.loads, islice(lines, _TINY_NOTES)))
        cut = "\n".join(json.dumps(n | {"text": n["text"][:_TINY_CHARACTERS]}) for n in notes)
        write_bytes((folder / f"corpora/{name}.jsonl.gz").resolve(), gzip.compress(cut.encode()))
    for page in PAGES:
        shutil.copy(ROOT / "docs" / page, folder)
    return folder / "corpora"


if __name__ == "__main__":
    main()
