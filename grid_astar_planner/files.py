"""Reading text and YAML files, so that every error is one line that names the file."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

MAX_YAML_BYTES = 200_000

BOOLEANS = {
    **dict.fromkeys(('true', 'yes', 'on', '1'), True),
    **dict.fromkeys(('false', 'no', 'off', '0'), False),
}


class _TextLoader(yaml.BaseLoader):
    """Refuses a repeated key: parsers disagree on which of its values counts."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise ValueError(f'line {key.start_mark.line + 1}: {key.value!r} is given twice')
            seen.add(key.value)
        return mapping


@contextmanager
def errors_prefixed(path: Path | str) -> Iterator[None]:
    """Turn a failure to read or write a file into a ValueError that starts with its path."""
    try:
        yield
    except OSError as error:
        raise ValueError(f'{path}: {error.strerror or error}') from error
    except ValueError as error:
        raise ValueError(' '.join(f'{path}: {error}'.splitlines())) from error


def read_text(path: Path, max_bytes: int) -> str:
    """Return a UTF-8 file's text, without a byte-order mark and with plain line ends."""
    size = path.stat().st_size
    if size > max_bytes:
        raise ValueError(f'the file has {size:,} bytes; the limit is {max_bytes:,}')
    text = path.read_text(encoding='utf-8-sig', errors='replace')
    if '\0' in text:
        raise ValueError('the file is not UTF-8 text')
    return text


def read_yaml(path: Path, *, last_key_wins: bool = False) -> dict[str, Any]:
    """Return a YAML mapping whose scalars are all still text.

    The caller knows each value's type. PyYAML's guesses differ from ROS's: to it `5e-2` is text.
    """
    text = read_text(path, MAX_YAML_BYTES)
    loader = yaml.BaseLoader if last_key_wins else _TextLoader
    for number, row in enumerate(text.split('\n'), start=1):
        if re.match(r' *\t\s*[^\s#]', row):
            raise ValueError(f'line {number}: YAML is indented with spaces, not tabs')
    try:
        document = yaml.load(re.sub('[\t\xa0]', ' ', text), Loader=loader)
    except yaml.MarkedYAMLError as error:
        line = f'line {error.problem_mark.line + 1}: ' if error.problem_mark else ''
        raise ValueError(f'{line}not valid YAML: {error.problem}') from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(f'not valid YAML: {str(error).splitlines()[0]}') from error
    if not isinstance(document, dict):
        raise ValueError('expected lines of the form "key: value"')
    return document


def parse_number(name: str, text: object) -> float:
    if not isinstance(text, str):
        raise ValueError(f'{name} must be a single number')
    try:
        return float(text)
    except ValueError:
        hint = '; write a decimal point, not a comma' if ',' in text else ''
        raise ValueError(f'{name} must be a number, not {text[:40]!r}{hint}') from None


def parse_boolean(name: str, text: object) -> bool:
    if not isinstance(text, str) or text.lower() not in BOOLEANS:
        raise ValueError(f'{name} must be true or false, or 1 or 0')
    return BOOLEANS[text.lower()]
