import pytest
from wordfreq import iter_wordlist, zipf_frequency

from medsyn.text.frequency import spot_frequency


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_spot_frequency_is_wordfreqs(language):
    listed = list(iter_wordlist(language))
    words = [*listed[:5], *listed[::2000], listed[-1], "b12", "h/a", "Pain", "", "q" * 40]
    words += [word[1:] for word in words]
    # The second byte of an accent can look like the length of the letters after it.
    words += [word[1:] for word in listed if word[0] == "é" and len(word) == 10]
    for word in words:
        assert spot_frequency(word, language) == (known := zipf_frequency(word, language)), word
        for least in (2, 3.5):
            assert spot_frequency(word, language, least) in (known, known * (known >= least)), word
