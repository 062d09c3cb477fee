"""Files of text in any common encoding, read as blocks of UTF-8."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labelmend.errors import InputError
from labelmend.tables.source import MAX_ROW_BYTES, open_bytes

BLOCK_BYTES = 8 * 2**20
HEAD_BYTES = 2**17
LEAST_SAMPLE_BYTES = 128  # on less, the detector takes an accent and the next letter for one Chinese character
DAMAGE_SHARE = 0.1  # with fewer bad characters than this among those beyond ASCII, a file is UTF-8 that was damaged

MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
UNMARKED = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le"}  # these codecs would write a mark before every batch
LEGACY_CODECS = ["gb18030", "cp950", "cp1252"]  # unrestricted, the detector takes cp1252 for rarer encodings
WIDE_CODECS = ["utf_16_le", "utf_16_be"]


@dataclass(frozen=True)
class Text:
    path: Path
    given_encoding: str | None

    @cached_property
    def encoding(self) -> tuple[str, bytes]:
        """The codec and the byte order mark. This reads as far as the first byte beyond ASCII."""
        with open_bytes(self.path) as file:
            sample = file.read(HEAD_BYTES)
            for mark, codec in MARKS.items():
                if sample.startswith(mark):
                    return codec, mark
            if self.given_encoding:
                return _lookup(self.given_encoding), b""
            if _is_wide(sample):
                return self._detect(sample, WIDE_CODECS), b""
            plain = b"\n".join(line for line in sample.splitlines() if line.isascii())
            while sample and sample.isascii():
                sample = file.read(HEAD_BYTES)
            sample += file.readline(HEAD_BYTES)
        sample = b"\n".join(line for line in sample.splitlines() if not line.isascii())
        text = sample.decode(errors="replace")
        damaged = text.count("\ufffd") - sample.count("\ufffd".encode())
        if damaged <= DAMAGE_SHARE * (len(text) - len(text.encode("ascii", "ignore"))):
            return "utf-8", b""
        # A few Chinese labels give the detector too little to go on, but Big5 soon strays from the core of GBK.
        simplified = "\ufffd" not in sample.decode("gb2312", errors="replace")
        sample = plain[: max(LEAST_SAMPLE_BYTES - len(sample), 0)] + b"\n" + sample  # more would drown a little Chinese
        return self._detect(sample, [codec for codec in LEGACY_CODECS if codec != "cp950" or not simplified]), b""

    def _detect(self, sample: bytes, candidates: list[str]) -> str:
        from charset_normalizer import from_bytes

        match = from_bytes(sample, cp_isolation=candidates, threshold=1.0, preemptive_behaviour=False).best()
        if match is None:
            raise InputError(f"{self.path} is not text in a common encoding: if it is a table, pass --encoding")
        return match.encoding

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
