"""A build's peer: gensim's Phrases and Word2vec. Usage: gensim_peer.py FILE.jsonl.gz..."""

import gzip
import json
import os
import sys
from pathlib import Path

from gensim.models import Phrases, Word2Vec
from gensim.utils import simple_preprocess

if __name__ == "__main__":
    files = (gzip.decompress(Path(file).read_bytes()) for file in sys.argv[1:])
    texts = (json.loads(note)["text"] for file in files for note in file.splitlines())
    lines = [simple_preprocess(line) for text in texts for line in text.splitlines()]
    Word2Vec(list(Phrases(lines).freeze()[lines]), sg=1, workers=len(os.sched_getaffinity(0)))
