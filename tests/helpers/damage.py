"""Seeded damage to a data file."""

import io
import random
import zipfile

from regdesk.data.readers.packed import unpacked


def _damaged(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 3, 10])):
        # Half of it near the start, where most formats keep their sizes.
        at = chance.randrange(chance.choice([len(content), min(len(content), 2000)]))
        patch = chance.choice(
            [chance.randbytes(1), b"\xff\xff\xff\x7f", b"\0\0", b"9999", chance.randbytes(4)]
        )
        content[at : at + len(patch)] = patch
    return bytes(content)


def damaged_copy(path, seed):
    """Packed files are damaged inside, where their checksums would not show it."""
    chance = random.Random(seed)
    if not zipfile.is_zipfile(path):
        return _damaged(unpacked(path), chance)
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as out:
        members = archive.infolist()
        (victim,) = chance.choices(members, [member.file_size for member in members])
        for member in members:
            content = archive.read(member)
            out.writestr(member.filename, _damaged(content, chance) if member is victim else content)
    return copy.getvalue()
