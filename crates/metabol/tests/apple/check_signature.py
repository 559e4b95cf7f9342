"""Checks that a thin Mach-O file's ad-hoc signature covers every byte before it."""
import hashlib, struct, sys
from pathlib import Path

LC_CODE_SIGNATURE = 0x1D


def signature_offset(file: bytes) -> int:
    at = 32
    for _ in range(struct.unpack_from("<I", file, 16)[0]):
        kind, size, offset = struct.unpack_from("<3I", file, at)
        if kind == LC_CODE_SIGNATURE:
            return offset
        at += size
    sys.exit("the file is not signed")


file = Path(sys.argv[1]).read_bytes()
start = signature_offset(file)
directory = start + struct.unpack_from(">I", file, start + 16)[0]
hashes_at, _, _, pages, limit = struct.unpack_from(">5I", file, directory + 16)
page = 1 << file[directory + 39]
hashes = b"".join(hashlib.sha256(file[at:min(at + page, limit)]).digest() for at in range(0, limit, page))
assert limit == start and file[directory + hashes_at:][:32 * pages] == hashes, "the signature is wrong"
