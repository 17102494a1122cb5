"""Seeded damage to files. Set FUZZ_ROUNDS for a longer run."""

import os
import random

ROUNDS = int(os.getenv('FUZZ_ROUNDS', '200'))

_TOKENS = (
    *b'- , : # . [ ] { } " ? | &a *a !!x 0 -1 1e999 nan 999999999 S G \0 \xff \xc3\xa9'.split(),
    *(b' ', b'\t', b'\n', b'\r', b'\n- ', b': {}', b': []', b'\\n', 30 * b'9'),
)


def _damage(content, rng):
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(content)), rng.randint(0, len(content))
        inserted = rng.choice([b'', rng.randbytes(1), rng.choice(_TOKENS), content[other:][:12]])
        removed = rng.choices([0, 1, 4, len(content)], weights=[8, 8, 3, 1])[0]
        content = content[:at] + inserted + content[at:][removed:]
    return content


def fuzz(read, path, content):
    """Write damaged copies of `content` to `path`: `read()` accepts each or refuses in a line."""
    rng = random.Random(0)
    refusals = []
    for _ in range(ROUNDS):
        path.write_bytes(_damage(content, rng))
        try:
            read()
        except ValueError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < ROUNDS, 'the damage should be neither all fatal nor all harmless'
    assert [text for text in refusals if path.name not in text or '\n' in text] == []
