import io

import numpy as np
import pytest
from command_line import assert_bad_input, run
from matplotlib.colors import to_rgb
from PIL import Image

from grid_astar_planner import Grid
from grid_astar_planner.cli.pictures import colours
from grid_astar_planner.cli.pictures.gif import save_gif
from grid_astar_planner.cli.pictures.panel import View
from grid_astar_planner.cli.pictures.sheet import Sheet


def pixels_of(picture, colour):
    """The (row, col) of each pixel that has this colour."""
    distance = np.abs(np.asarray(picture.convert('RGB')) / 255 - to_rgb(colour)).max(axis=-1)
    return np.argwhere(distance < 0.02)


def colour_at(sheet, point):
    sheet.save(file := io.BytesIO())
    picture = Image.open(file).convert('RGB')
    x, y = sheet.panels[0].axes.transData.transform(point)
    return np.array(picture.getpixel((int(x), int(picture.height - y)))) / 255


@pytest.mark.parametrize('y_down', [False, True])
def test_a_cell_of_a_turned_map_is_drawn_where_it_lies(y_down):
    grid = Grid([[0, 0, 100], [0, 0, 0]], 2.0, (10.0, 20.0, np.pi / 2))
    sheet = Sheet(View.of(grid, y_down=y_down), 'turned', dpi=40)
    sheet.panels[0].map(grid)
    assert colour_at(sheet, (9, 25)) == pytest.approx(to_rgb(colours.OBSTACLE), abs=0.02)
    assert colour_at(sheet, (7, 25)) == pytest.approx(to_rgb(colours.FLOOR), abs=0.02)


def test_the_view_leaves_out_unknown_margins_but_no_point():
    data = np.full((100, 100), -1)
    data[40:60, 10:30] = 0
    assert View.of(Grid(data, 1.0)) == View(9, 31, 39, 61)
    assert View.of(Grid(data, 1.0), (80, 50, 0)).right > 80


def test_a_short_trip_on_a_large_map_fills_the_view():
    whole = View(0, 30, 0, 100)
    assert whole.around((1, 50), [(6, 52), (3, 55)]) == View(0, 10, 46, 59)
    assert whole.around((5, 20), (25, 80)) == whole


def test_the_legend_of_a_tall_map_fits_the_page():
    sheet = Sheet(View(0, 10, 0, 50), 'tall', dpi=40)
    for number in range(9):
        sheet.panels[0].cross((5, number), f'only on the map {number}')
    sheet.add_legend()
    figure = sheet.panels[0].axes.figure
    [legend] = figure.legends
    corners = legend.get_window_extent(figure.canvas.get_renderer()).corners()
    assert all(figure.bbox.contains(*corner) for corner in corners)


def test_stops_are_numbered_and_close_ones_share_a_label():
    panel = Sheet(View(0, 10, 0, 5), 'stops').panels[0]
    panel.numbers(np.array([(1, 1), (4, 1), (4.1, 1), (4.1, 1.1), (8, 1)]), colours.ALARM)
    assert [text.get_text() for text in panel.axes.texts] == ['1', '2-4', '5']


@pytest.mark.parametrize('yaw', [0.0, np.pi])
def test_reversing_and_each_cusp_are_marked(yaw):
    there_and_back = np.array([(x, 1, yaw) for x in (0, 1, 2, 2, 1.5, 1, 3)])
    panel = Sheet(View(0, 4, 0, 2), 'shuffle').panels[0]
    panel.reversing(there_and_back)
    *backwards, cusps = (line.get_xdata().tolist() for line in panel.axes.lines)
    assert cusps == [2, 1]
    assert backwards == ([[0, 1, 2, 2], [1, 3]] if yaw else [[2, 1.5, 1]])


def test_a_plan_shows_its_path(tmp_path):
    assert run('plan pocket --image', tmp_path / 'plan.png').status == 0
    with Image.open(tmp_path / 'plan.png') as picture:
        assert len(pixels_of(picture, colours.PATH)) > 1000
        assert len(pixels_of(picture, colours.ALARM)) == 0


def test_a_failure_shows_where_the_path_is_blocked(tmp_path):
    (tmp_path / 'blocked.txt').write_text('S.#.G\n')
    assert run('plan', tmp_path / 'blocked.txt', '--image', tmp_path / 'plan.png').status == 1
    with Image.open(tmp_path / 'plan.png') as picture:
        wall, cross = pixels_of(picture, colours.OBSTACLE), pixels_of(picture, colours.ALARM)
    assert np.hypot(*(cross - np.median(wall, axis=0)).T).min() < 5


@pytest.mark.parametrize(
    ('command', 'status', 'text'),
    [
        ('compare', 0, 'A*, weight 2'),
        ('plan', 0, 'cells expanded'),
        ('plan --goal 9 1e9', 1, 'goal outside map'),
    ],
)
def test_a_file_name_in_a_title_is_not_read_as_markup(tmp_path, command, status, text):
    path = tmp_path / r'$\nonsense^$ <b>.txt'
    path.write_text('S..\n..G\n')
    name, _, flags = command.partition(' ')
    assert run(name, path, flags, '--image', tmp_path / 'plan.svg').status == status
    drawing = (tmp_path / 'plan.svg').read_text()
    assert text in drawing
    assert r'$\nonsense^$ &lt;b&gt;.txt' in drawing.replace(r'\$', '$')


@pytest.mark.parametrize('count', [1, 3])
def test_a_gif_keeps_common_colours_exactly(tmp_path, count):
    frames = np.full((count, 30, 40, 3), 255, dtype=np.uint8)
    frames[:, :10] = np.random.default_rng(0).integers(245, 256, (count, 10, 40, 3))
    for index, frame in enumerate(frames):
        frame[20:, 10 * index :] = 10, 200, 30
    save_gif(map(Image.fromarray, frames), tmp_path / 'a.gif', rate=10)
    with Image.open(tmp_path / 'a.gif') as gif:
        for index, frame in enumerate(frames):
            gif.seek(index)
            error = np.abs(np.asarray(gif.convert('RGB')).astype(int) - frame)
            assert (error[10:].max(), error.max() < 6) == (0, True)
        assert gif.info['duration'] == 2000


def test_a_picture_that_cannot_be_written_is_bad_input(tmp_path):
    (tmp_path / 'plan.png').mkdir()
    assert_bad_input(run('plan textbook --image', tmp_path / 'plan.png'), 'plan.png: Is a dir')
