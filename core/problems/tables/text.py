"""From a file on disk to UTF-8 text with plain line ends, or a refusal."""

import re
import stat
import unicodedata
from pathlib import Path

from optplay.core import limits
from optplay.core.errors import SettingError, quoted

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]  # with more, cp1252 is often misread
SPARE_LINES = 100  # for titles and the header; rows are counted exactly once they are known
OTHER_FORMATS = {
    "a spreadsheet": ".xlsx .xlsm .xlsb .xls .ods .numbers",
    "an archive": ".zip .gz .bz2 .xz .zst .7z .tar",
    "a binary file": ".parquet .feather .arrow .npy .npz .pkl .h5 .mat .sav .dta .rds .sqlite .db",
    "a document": ".pdf .docx .json .jsonl .xml .html",
}


def refusal(path: Path, reason: str) -> SettingError:
    return SettingError("file", f"{quoted(path.name)} {reason}")


def stamp(path: Path) -> tuple[int, int]:
    """The size and modification time of a file that is fit to be opened."""
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise SettingError("file", f"cannot read {quoted(str(path), 200)}: {cause}") from None
    if not stat.S_ISREG(status.st_mode):
        what = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
        raise refusal(path, f"is {what}; name a file, such as a CSV")
    for what, suffixes in OTHER_FORMATS.items():
        if path.suffix.lower() in suffixes.split():
            raise refusal(path, f"is {what}; save its table as CSV")
    if status.st_size > limits.FILE_BYTES:
        raise too_large(path, status.st_size, limits.FILE_BYTES, "bytes")
    return status.st_size, status.st_mtime_ns


def too_large(path: Path, count: int, limit: int, unit: str) -> SettingError:
    return refusal(path, f"is too large: {limits.over_limit(count, limit, unit)}; use a part of it")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise refusal(path, f"cannot be read: {error.strerror}") from None


def read_text(path: Path) -> tuple[bytes, str]:
    """The text as UTF-8, every line ending in a line feed, and the encoding it was saved in."""
    from charset_normalizer import from_bytes

    raw = read_bytes(path)
    lines = raw.count(b"\n") or raw.count(b"\r")
    if lines > limits.ROWS + SPARE_LINES:
        raise too_large(path, lines, limits.ROWS, "rows")
    # Tables are mostly digits and punctuation, which the default threshold takes for noise.
    match = from_bytes(raw, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None or re.search("[\x01-\x08]|^PK\x03|^%PDF", str(match)[:4096]):
        raise refusal(path, "is not text in a usual encoding; save its table as CSV in UTF-8")
    text = str(match).lstrip("\ufeff").rstrip("\x1a")
    if not text.isascii():
        text = re.sub("[０-９．－]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    data = text.encode(errors="replace")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n", match.encoding.replace("_", "-")


def tidy(cell: bytes) -> str:
    """A cell as one line of printable text, however its accents and spaces were typed."""
    text = unicodedata.normalize("NFKC", cell.decode(errors="ignore")).replace('""', '"')
    if not text.isprintable():
        text = re.sub(r"\x1b\[[0-9;]*m|[\u200b\ufeff]", "", text)
        text = "".join(c if c.isprintable() else " " for c in text)
    return " ".join(text.split())
