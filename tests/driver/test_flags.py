import pytest

from wavecc.driver import flags
from wavecc.driver.inputs import Options


def test_flags_are_read_and_spelled():
    words = ("-O1", "-Ia b", "-DN=1 + 2", "-DM", "-Werror", "--workgroup-scope")
    options = Options(optimization=1, include_dirs=("a b",), defines=("N=1 + 2", "M"), werror=True)
    options = options._replace(workgroup_scope=True)
    assert flags.read(["-O1", "-I", "a b", "-D", "N=1 + 2", *words[3:]]) == (words, options)
    assert tuple(flags.spell(options)) == words
    assert flags.read([]) == ((), Options())


@pytest.mark.parametrize("word", ["-O4", "-O", "-D", "--wave=64", "--work", "-W", "-h", "--", "x", ""])
def test_other_words_are_refused(word):
    with pytest.raises(ValueError, match=f"unknown option '{word}'; the options are -O0 to -O3, -IDIR"):
        flags.read([word])
