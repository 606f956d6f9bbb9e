"""A generic list of things that people draw and photograph, from WordNet 3.0."""

import re
from collections import Counter
from pathlib import Path

# Lexicographer files: animal, artifact, body, food, object, plant.
_THINGS = {"05", "06", "08", "13", "17", "20"}


def frequent_things(wordnet: Path, count: int) -> list[str]:
    """The nouns whose commonest sense is a thing, by how often WordNet's corpus and glosses use them."""
    synsets = {line[:8]: line for line in _entries(wordnet / "data.noun")}
    uses = Counter(re.findall(r"[a-z]+", " ".join(line.partition("|")[2] for line in synsets.values())))
    as_thing: Counter[str] = Counter()
    otherwise: Counter[str] = Counter()
    for line in _entries(wordnet / "cntlist.rev"):
        key, _, tagged = line.split()
        word, _, sense = key.partition("%")
        (as_thing if sense[0] == "1" and sense[2:4] in _THINGS else otherwise)[word] += int(tagged)
    scores = {}
    for line in _entries(wordnet / "index.noun"):
        word, _, senses, *rest = line.split()
        first = synsets[rest[-int(senses)]].split(" | ")[0].split()
        common_noun = word in first[4:] and word.isalpha() and len(word) > 2
        if common_noun and first[1] in _THINGS and as_thing[word] >= otherwise[word]:
            # A synset lists its usual name first.
            scores[word] = uses[word] + uses[f"{word}s"] + 2 * as_thing[word] + (first[4] == word) * 3
    return sorted(scores, key=lambda word: (-scores[word], word))[:count]


def _entries(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines() if not line.startswith(" ")]
