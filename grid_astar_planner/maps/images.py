"""Reading a map's image as 256 shades of grey."""

import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError

from grid_astar_planner.maps.map_file import check_size
from grid_astar_planner.model.grid import MAX_CELLS
from grid_astar_planner.model.windows import Mask

Shades = NDArray[np.uint8]  # [rows, cols], the top row first; 0 is black

_FORMATS = ('PNG', 'BMP', 'PPM', 'JPEG', 'GIF', 'TIFF')
_PGM_COMMENT = rb'#[^\r\n]*[\r\n]'
_PGM_HEADER = re.compile(rb'P([25])' + 3 * (rb'(?:\s|%s)+(\d{1,9})' % _PGM_COMMENT) + rb'\s')
_MAX_PGM_HEADER_BYTES = 65_536
_BITS_PER_SAMPLE, _PHOTOMETRIC, _WHITE_IS_ZERO = 258, 262, 0  # two tags of TIFF, and a value

# Editors store their history in a PNG's text, which Pillow refuses from 1 MiB on.
PngImagePlugin.MAX_TEXT_CHUNK = max(PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY)
# Ubuntu 22.04's Pillow lacks this entry, for 16-bit grey in which white is zero.
TiffImagePlugin.OPEN_INFO.setdefault((b'II', _WHITE_IS_ZERO, (1,), 1, (16,), ()), ('I;16', 'I;16'))


def read_image(path: Path) -> tuple[Shades, Mask | None]:
    """Return the image's shades, and which pixels are not fully opaque, if any can be."""
    with path.open('rb') as file:
        header = _PGM_HEADER.match(file.read(_MAX_PGM_HEADER_BYTES))
    if header:
        return _read_pgm(path, header), None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter('ignore', Image.DecompressionBombWarning)  # see check_size
            with Image.open(path, formats=_FORMATS) as image:
                check_size(*image.size)
                return _decode(image)
    except Image.DecompressionBombError as error:
        raise ValueError(f'the image is above the limit of {MAX_CELLS:,} cells') from error
    except UnidentifiedImageError as error:
        raise ValueError('not a readable PGM, PNG, BMP, JPEG, GIF or TIFF image') from error
    except SyntaxError as error:  # Pillow raises this for a damaged chunk
        raise ValueError(error.msg) from error


def _decode(image: Image.Image) -> tuple[Shades, Mask | None]:
    tags = getattr(image, 'tag_v2', {})
    if image.mode == 'F' or max(tags.get(_BITS_PER_SAMPLE, (0,))) > 16:
        raise ValueError('its pixels have no fixed value for white; save it with 8 or 16 bits')
    if image.mode.startswith('I'):  # 16-bit grey, which Pillow's conversion would clip
        samples = np.asarray(image)
        if tags.get(_PHOTOMETRIC) == _WHITE_IS_ZERO:  # Pillow inverts only 8 bits
            samples = 65_535 - samples
        key = image.info.get('transparency')
        return _to_shades(samples, 65_535), None if key is None else samples == key
    if 'A' in image.getbands() or 'transparency' in image.info:
        image = image.convert('RGBA')
        return np.asarray(image.convert('L')), np.asarray(image.getchannel('A')) < 255
    return np.asarray(image.convert('L')), None


def _read_pgm(path: Path, header: re.Match[bytes]) -> Shades:
    """Read a binary or ASCII PGM. Ubuntu 22.04's Pillow knows only binary ones of full range."""
    kind, cols, rows, white = map(int, header.groups())
    check_size(cols, rows)
    if not 0 < white <= 65_535:
        raise ValueError(f'the value for white must be from 1 to 65535, not {white}')
    if kind == 5:
        dtype = np.dtype('u1' if white < 256 else '>u2')
        # A header with CRLF ends in two bytes, unless the second is needed as the first pixel.
        is_crlf = header.string[header.end() - 1 : header.end() + 1] == b'\r\n'
        has_spare = path.stat().st_size > header.end() + cols * rows * dtype.itemsize
        offset = header.end() + (1 if is_crlf and has_spare else 0)
        samples = np.fromfile(path, dtype, cols * rows, offset=offset)
    else:
        text = re.sub(_PGM_COMMENT, b' ', path.read_bytes()[header.end() :] + b'\n').strip()
        if re.search(rb'[^\d\s]', text):
            raise ValueError('the pixels must be whole numbers')
        samples = np.fromstring(text, np.float32, sep=' ')[: cols * rows]
    if samples.size < cols * rows:
        raise ValueError(f'truncated: it has {samples.size:,} of {cols} x {rows} pixels')
    return _to_shades(samples.reshape(rows, cols), white)


def _to_shades(samples: NDArray[np.generic], white: int) -> Shades:
    """Scale samples from 0..white to 0..255."""
    if samples.min() < 0 or samples.max() > white:
        raise ValueError(f'pixel values must be from 0 to {white}')
    table = (np.arange(white + 1) * 255 // white).astype(np.uint8)
    return table[samples.astype(np.uint16)]
