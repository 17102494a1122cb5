"""One checkout, compiled by several Cythons."""

import pytest
from devenv import extensions

# Stands in for a compiler: a module is its source, and the name of the Cython that read it.
SETUP = """
import os, pathlib, sys, sysconfig
assert not list(pathlib.Path().rglob('*.c'))
for source in pathlib.Path().rglob('*.pyx'):
    module = pathlib.Path(sys.argv[sys.argv.index('-b') + 1], source)
    module.parent.mkdir(parents=True, exist_ok=True)
    text = source.read_text() + os.environ['COMPILED_BY']
    module.with_suffix(sysconfig.get_config_var('EXT_SUFFIX')).write_text(text)
"""


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / 'grid_astar_planner' / 'planning').mkdir(parents=True)
    (tmp_path / 'setup.py').write_text(SETUP)
    (folder / '_search.pyx').write_text('search by ')
    (folder / '_search.c').write_text('left by some other build')
    return folder


def test_each_cython_gets_its_own_modules_and_compiles_them_once(package, tmp_path, monkeypatch):
    def build(cython, mark):
        monkeypatch.setattr(extensions, 'version', lambda _: cython)
        monkeypatch.setenv('COMPILED_BY', mark)
        extensions.build_extensions(tmp_path)
        (module,) = package.glob('*.so')
        return module.read_text()

    assert build('0.29.28', 'the old') == 'search by the old'
    assert build('3.2', 'the newest') == 'search by the newest'
    assert build('0.29.28', 'the old again') == 'search by the old'
