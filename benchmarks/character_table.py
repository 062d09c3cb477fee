"""Write `features/characters.npz`, from Python 3.11's Unicode 14.0 and OpenCC 1.4.2's Traditional-to-Simplified table.

Stored keys and vocabularies depend on that file, so it must never change. This script records how it was made.
"""

import sys
import unicodedata

import numpy as np
import opencc

from labelmend.features.folding import LETTER, SPACE, SYMBOL, TABLE, UNSPACED

_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if category[0] == "Z" or category in ("Cc", "Cf"):
        return SPACE
    if category[0] not in "LMN":
        return SYMBOL
    return UNSPACED if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS) else LETTER


def main() -> None:
    simplifier, kinds, folded = opencc.OpenCC("t2s"), [], []
    for character in map(chr, range(sys.maxunicode + 1)):
        plain = unicodedata.normalize("NFKC", character).casefold()
        plain = plain if len(plain) == 1 else character.lower()[0]
        kinds.append(_kind(plain))
        folded.append(ord(simplifier.convert(plain)[0] if kinds[-1] == UNSPACED else plain))
    starts, changed = np.flatnonzero(np.diff(kinds, prepend=0)), np.flatnonzero(folded != np.arange(len(folded)))
    runs = {"kinds": np.array(kinds, np.uint8)[starts], "lengths": np.diff(starts, append=len(kinds))}
    np.savez_compressed(TABLE, **runs, changed=changed, folded=np.array(folded, np.uint32)[changed])


if __name__ == "__main__":
    main()
