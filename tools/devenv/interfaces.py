"""Generate the message packages that the ROS wheels lack, with the real rosidl generators."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from devenv import ROOT
from devenv.cache import cached
from devenv.emulation import EMULATED
from devenv.environment import Environment

SOURCES = ROOT / 'tools' / 'interfaces'
PACKAGES = tuple(sorted(path.name for path in SOURCES.iterdir() if path.is_dir()))

_MANIFEST = """<package format="3">
  <name>{}</name><version>0.0.0</version><description>For tests.</description>
  <maintainer email="maintainers@example.com">maintainers</maintainer><license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""
# Emulated Python would be most of a build. The generators are pure Python, so they run natively.
# CMake's questions (-c) are for the target, but it asks the same few again for each dependency.
_FASTER_PYTHON = """#!/bin/sh
case "$1" in
  */rosidl_*) exec {native} "$@";;
  -c) answer="$0.$(echo "$*" | cksum)"
      [ -s "$answer" ] || {target} "$@" >"$answer" || exit
      exec cat "$answer";;
  *) exec {target} "$@";;
esac
"""


def generated(package: str, ros: Environment, python: Path) -> Path:
    """Return the prefix in which `package` is installed, built against `ros` for `python`."""
    files = sorted(SOURCES.glob(f'{package}/*/*'))
    texts = {file.name: file.read_text() for file in files}
    dependencies = sorted(set(re.findall(r'^(\w+)/', '\n'.join(texts.values()), re.MULTILINE)))
    underlay = ros.variables['CMAKE_PREFIX_PATH']

    def build(prefix: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            source, build = Path(scratch, 'src'), Path(scratch, 'build')
            shutil.copytree(SOURCES / package, source)
            shutil.copy(SOURCES / 'CMakeLists.txt', source)
            (source / 'package.xml').write_text(_MANIFEST.format(package))
            options = {
                'PACKAGE': package,
                'DEPENDENCIES': ';'.join(dependencies),
                'Python3_EXECUTABLE': _faster(python, Path(scratch)) if EMULATED else python,
                'CMAKE_PREFIX_PATH': underlay,
                'CMAKE_INSTALL_PREFIX': prefix,
                'BUILD_TESTING': 'OFF',
            }
            definitions = [f'-D{name}={value}' for name, value in options.items()]
            ros.prepare('cmake', '-S', source, '-B', build, *definitions)
            ros.prepare('cmake', '--build', build, '-j', str(os.cpu_count()), '-t', 'install')

    recipe = texts, (SOURCES / 'CMakeLists.txt').read_text(), underlay, python
    return cached(package, recipe, build)


def _faster(python: Path, folder: Path) -> Path:
    """Return a script in `folder` that stands in for the emulated `python`."""
    native, target = shlex.quote(sys.executable), shlex.quote(str(python))
    script = folder / 'python3'
    script.write_text(_FASTER_PYTHON.format(native=native, target=target))
    script.chmod(0o755)
    return script
