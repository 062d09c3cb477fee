"""Files of text in any common encoding, read as blocks of UTF-8."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from labelmend.errors import InputError
from labelmend.tables.source import MAX_ROW_BYTES, open_bytes

BLOCK_BYTES = 8 * 2**20
HEAD_BYTES, SAMPLE_LINES = 2**17, 20

MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
UNMARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le"}  # these codecs would write a mark before every batch
CODECS = ["utf_8", "gb18030", "cp950", "cp1252", "cp932", "utf_16_le"]  # unrestricted, the detector picks rare ones


@dataclass(frozen=True)
class Text:
    path: Path
    given_encoding: str | None

    @cached_property
    def encoding(self) -> tuple[str, bytes]:
        """The codec and the byte order mark. The detector sees the first lines, and later ones that are not ASCII."""
        with open_bytes(self.path) as file:
            sample = file.read(HEAD_BYTES)
            for mark, codec in MARKS.items():
                if sample.startswith(mark):
                    return codec, mark
            if self.given_encoding:
                return _lookup(self.given_encoding), b""
            if not _is_wide(sample):
                file.seek(0)
                telling = (line for at, line in enumerate(file) if at < SAMPLE_LINES or not line.isascii())
                sample = b"".join(islice(telling, SAMPLE_LINES**2))
        # The detector can rank another codec above valid UTF-8, and would take a damaged UTF-8 file for Chinese.
        beyond_ascii = sample.decode(errors="replace").translate(dict.fromkeys(range(128)))
        if (
            not _is_wide(sample)
            and beyond_ascii.count("\ufffd") - sample.count(b"\xef\xbf\xbd") <= len(beyond_ascii) / 10
        ):
            return "utf-8", b""
        from charset_normalizer import from_bytes

        match = from_bytes(sample, cp_isolation=CODECS, threshold=1.0, preemptive_behaviour=False).best()
        if match is None:
            raise InputError(f"{self.path} is not text in a common encoding: if it is a table, pass --encoding")
        return _lookup(match.encoding), b""

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """Yield the text as UTF-8 with no mark, cut anywhere."""
        decoder, line = None, 1
        with open_bytes(self.path) as file:
            while True:
                block = raw = file.read(size or BLOCK_BYTES)
                if decoder is None and (self.given_encoding or not raw.isascii() or _is_wide(raw)):
                    codec, mark = self.encoding
                    decoder, block = codecs.getincrementaldecoder(codec)(), raw.removeprefix(mark)
                if decoder:
                    try:
                        text = decoder.decode(block, final=not raw)
                    except UnicodeDecodeError as error:
                        line += error.object.count(b"\n", 0, error.start)
                        raise InputError(
                            f"line {line:,} of {self.path} is not {codec} text: mend it, or pass --encoding"
                        ) from None
                    block = block if codec == "utf-8" else text.encode()
                if not raw:
                    return
                line += block.count(b"\n")
                yield block

    def check_length(self, length: int, line: int) -> None:
        if length > MAX_ROW_BYTES:
            raise InputError(
                f"the row at line {line:,} of {self.path} is over the limit of {MAX_ROW_BYTES >> 20} MB: "
                "shorten it, or close its quote"
            )


def _is_wide(head: bytes) -> bool:
    return b"\0" in head[:HEAD_BYTES].partition(b"\n")[0]


def _lookup(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f"--encoding is '{encoding}': name one such as utf-8, gbk, big5 or cp1252") from None
    name = codecs.lookup(encoding).name
    return UNMARKED.get(name, name)
