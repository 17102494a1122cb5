"""Generate the message packages that the ROS wheels lack, with the real rosidl generators."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from devenv import ROOT
from devenv.cache import cached
from devenv.environment import Environment

SOURCES = ROOT / 'tools' / 'interfaces'
PACKAGES = tuple(sorted(path.name for path in SOURCES.iterdir() if path.is_dir()))

_MANIFEST = """<package format="3">
  <name>{}</name><version>0.0.0</version><description>For tests.</description>
  <maintainer email="maintainers@example.com">maintainers</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""


def generated(package: str, ros: Environment, *cmake_options: str) -> Path:
    """Return the prefix in which `package` is installed, built against `ros`."""
    files = sorted(SOURCES.glob(f'{package}/*/*'))
    texts = {file.name: file.read_text() for file in files}
    dependencies = sorted(set(re.findall(r'^(\w+)/', '\n'.join(texts.values()), re.MULTILINE)))

    def build(prefix: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            source, build = (
                shutil.copytree(SOURCES / package, f'{scratch}/src'),
                f'{scratch}/build',
            )
            shutil.copy(SOURCES / 'CMakeLists.txt', source)
            Path(source, 'package.xml').write_text(_MANIFEST.format(package))
            options = [f'-DPACKAGE={package}', f'-DDEPENDENCIES={";".join(dependencies)}']
            options += [f'-DCMAKE_INSTALL_PREFIX={prefix}', '-DBUILD_TESTING=OFF', *cmake_options]
            ros.prepare('cmake', '-S', source, '-B', build, *options)
            ros.prepare('cmake', '--build', build, '-j', str(os.cpu_count()), '-t', 'install')

    return cached(package, (texts, (SOURCES / 'CMakeLists.txt').read_text(), cmake_options), build)
