import io
import struct
import zlib

import numpy as np
import pytest
from map_files import CELLS, SHADES, assert_refused, write_map
from PIL import Image, PngImagePlugin

from grid_astar_planner import load_map
from grid_astar_planner.maps.map_server import MapWarning

pytestmark = pytest.mark.filterwarnings('error')

GREY = Image.fromarray(SHADES)
DEEP = SHADES.astype(np.uint16) * 257


def encode(image, kind='PNG', **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def with_palette(indices, greys):
    image = Image.fromarray(np.array(indices, dtype=np.uint8))
    image.putpalette([channel for grey in greys for channel in 3 * [grey]])
    return image


def png_claiming(cols, rows):
    """A PNG whose header is changed to another size, so that decoding it would fail."""
    small = encode(GREY)
    header = b'IHDR' + struct.pack('>II', cols, rows) + small[24:29]
    return small[:12] + header + struct.pack('>I', zlib.crc32(header)) + small[33:]


def map_with(folder, content):
    (folder / 'picture').write_bytes(content)
    return write_map(folder, image='picture')


def with_history(size):
    info = PngImagePlugin.PngInfo()
    info.add_itxt('XML:com.adobe.xmp', size * 'x', zip=True)
    return encode(GREY, pnginfo=info)


def white_is_zero(image):
    """Change the tag alone: Pillow would invert the pixels too."""
    tag = struct.pack('<HHI', 262, 3, 1)
    return encode(image, 'TIFF').replace(tag + b'\1', tag + b'\0')


SAVED_AS = {
    'pgm with comments': b'P5\n# CREATOR: GIMP 2.10\n3 2\n# white\n255\n' + SHADES.tobytes(),
    'pgm on one line': b'P5 3 2 255 ' + SHADES.tobytes() + b'\n',
    '16-bit pgm': b'P5\n3 2\n65535\n' + DEEP.astype('>u2').tobytes(),
    'ascii pgm': b'P2\n3 2\n255\n0 254 205\n254 254 0\n',
    'ascii pgm, crlf': b'P2\r\n# a\r\n3 2\r\n255\r\n  0 254 205 # b\r\n254\t254 0',
    'ascii pgm up to 1000': b'P2 3 2 1000 0 1000 804 1000 1000 0',
    'ppm': encode(GREY.convert('RGB'), 'PPM'),
    'png': encode(GREY),
    '16-bit png': encode(Image.fromarray(DEEP)),
    'colour png': encode(GREY.convert('RGB')),
    'opaque alpha': encode(GREY.convert('RGBA')),
    'palette': encode(with_palette([[2, 0, 1], [0, 0, 2]], [254, 205, 0])),
    'transparent palette entry': encode(
        with_palette([[2, 0, 1], [0, 0, 2]], [254, 255, 0]), transparency=1
    ),
    'transparent grey': encode(GREY.point(lambda v: 7 if v == 205 else v), transparency=7),
    'bmp': encode(GREY.convert('RGB'), 'BMP'),
    'gif': encode(GREY, 'GIF'),
    'pgm with crlf': b'P5\r\n3 2\r\n255\r\n' + SHADES.tobytes(),
    'png with a long history': with_history(3_000_000),
    'white is zero': white_is_zero(Image.fromarray(255 - SHADES)),
    'white is zero in 16 bits': white_is_zero(Image.fromarray(65_535 - DEEP)),
    '16-bit tiff': encode(Image.fromarray(DEEP), 'TIFF'),
    'tiff': encode(GREY, 'TIFF'),
}


@pytest.mark.parametrize('content', SAVED_AS.values(), ids=SAVED_AS)
def test_every_variant_of_an_image_loads_the_same(tmp_path, content):
    assert load_map(map_with(tmp_path, content)).data.tolist() == CELLS


def test_a_first_pixel_that_looks_like_white_space_is_a_pixel(tmp_path):
    content = b'P5 3 1 255\n' + bytes([10, 32, 254])
    assert load_map(map_with(tmp_path, content)).data.tolist() == [[100, 100, 0]]


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 40), dtype=np.uint8))
BAD = {
    'short pgm': (b'P5 3 2 255 abcd', 'truncated: it has 4 of 3 x 2'),
    'short ascii pgm': (b'P2 3 2 255 1 2 3', 'truncated: it has 3 of 3 x 2'),
    'bare ascii pgm': (b'P2 1 1 255 \n ', 'truncated: it has 0 of 1 x 1'),
    'short png': (encode(NOISE)[:900], 'truncated'),
    'words for pixels': (b'P2 2 1 255 1 x', 'whole numbers'),
    'brighter than white': (b'P2 2 1 100 1 101', 'from 0 to 100'),
    'float tiff': (encode(Image.fromarray(SHADES / np.float32(255)), 'TIFF'), '8 or 16 bits'),
    '32-bit tiff': (encode(Image.fromarray(SHADES.astype(np.int32)), 'TIFF'), '8 or 16 bits'),
    'no white': (b'P2 1 1 0 0', 'white must be from 1'),
    'no pixels': (b'P5 0 7 255 ', 'no cells'),
    'empty': (b'', 'not a readable'),
    'lfs pointer': (b'version 1\noid sha256:00\n', 'not a readable'),
    'huge pgm': (b'P5 15001 10000 255 ', 'above the limit of 150,000,000'),
    'huge png': (png_claiming(15_001, 10_000), 'above the limit of 150,000,000'),
    'vast png': (png_claiming(90_000, 90_000), 'above the limit of 150,000,000'),
    'pgm at the limit': (b'P5 15000 10000 255 ', 'truncated'),
}


@pytest.mark.parametrize(('content', 'cause'), BAD.values(), ids=BAD)
def test_bad_images_are_refused_in_one_line(tmp_path, content, cause):
    assert_refused(load_map, map_with(tmp_path, content), f'image .*picture: .*{cause}')


@pytest.mark.parametrize(('shade', 'lacks'), [(0, 'free cell'), (254, 'wall'), (205, 'free cell')])
def test_a_map_without_free_cells_or_without_walls_gets_a_warning(tmp_path, shade, lacks):
    with pytest.warns(MapWarning, match=f'has no {lacks}; check negate'):
        load_map(write_map(tmp_path, np.full((2, 3), shade)))
