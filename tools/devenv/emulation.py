"""Run and compile x86-64 programs on any processor: the ROS wheels exist for no other."""

import os
import platform
import re
import shutil
import tempfile
from pathlib import Path

from devenv.cache import SetUpError, announce, cached, locked_folder
from devenv.environment import HOST, Environment

EMULATED = platform.machine() != 'x86_64'
TRIPLET = 'x86_64-linux-gnu'
OLDEST_QEMU = 10  # under older ones, nodes start but never hear each other
_UPDATE = ('update', '-o', 'APT::Update::Error-Mode=any')  # or a failed download only warns

# Tells the kernel, for this command's own namespace only, to hand x86-64 ELF files to QEMU ($0).
_ELF_MAGIC = r'\x7fELF\x02\x01\x01' + r'\x00' * 9 + r'\x02\x00\x3e\x00'
_ELF_MASK = r'\xff\xff\xff\xff\xff\xfe\xfe\x00' + r'\xff' * 8 + r'\xfe\xff\xff\xff'
_REGISTER_QEMU = f"""
mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
printf ':x86-64:M::%s:%s:%s:F' '{_ELF_MAGIC}' '{_ELF_MASK}' "$0" >/proc/sys/fs/binfmt_misc/register
exec "$@"
"""


def x86_64() -> Environment:
    """Return an environment, on loopback only, whose programs and compilers are for x86-64."""
    if not EMULATED:
        return Environment({'CC': 'gcc', 'CXX': 'g++'}, loopback_only=True)
    _install_cross_compiler()
    qemu = cached('qemu', OLDEST_QEMU, _download_qemu) / 'usr' / 'bin' / 'qemu-x86_64'
    emulated = Environment(
        {'CC': f'{TRIPLET}-gcc', 'CXX': f'{TRIPLET}-g++', 'QEMU_LD_PREFIX': f'/usr/{TRIPLET}'},
        launcher=('unshare', '-Urm', 'sh', '-ec', _REGISTER_QEMU, str(qemu)),
        loopback_only=True,
    )
    try:
        emulated.prepare('true')
    except SetUpError:
        raise SetUpError('emulation needs Linux 6.7 or later, with user namespaces') from None
    return emulated


def _install_cross_compiler() -> None:
    with locked_folder('cross-compiler', TRIPLET):
        if shutil.which(f'{TRIPLET}-g++'):
            return
        if not shutil.which('apt-get'):
            raise SetUpError(f'emulation needs {TRIPLET}-g++, and there is no apt to install it')
        announce('Installing g++-x86-64-linux-gnu with apt')
        apt = ['sudo', 'apt-get'] if os.getuid() else ['apt-get']
        HOST.download(*apt, *_UPDATE)
        HOST.download(*apt, 'install', '-y', '--no-install-recommends', 'g++-x86-64-linux-gnu')


def _download_qemu(folder: Path) -> None:
    """Unpack the system's static QEMU, leaving apt's own lists and packages as they are."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, 'lists', 'partial').mkdir(parents=True)
        apt = ['env', '-C', scratch, 'apt-get', '-o', f'Dir::State::Lists={scratch}/lists']
        apt += ['-o', f'Dir::Cache={scratch}']
        if platform.freedesktop_os_release().get('VERSION_CODENAME') == 'bookworm':
            query = ['--no-release-info', '--format', '$(REPO_URI)', 'Release: bookworm']
            mirror = HOST.prepare('apt-get', 'indextargets', *query).split()[0]
            sources = Path(scratch, 'backports.list')
            sources.write_text(f'deb {mirror} bookworm-backports main\n')
            apt += ['-o', f'Dir::Etc::SourceList={sources}', '-o', 'Dir::Etc::SourceParts=-']
        HOST.download(*apt, *_UPDATE)
        HOST.download(*apt, 'download', 'qemu-user')
        HOST.prepare('dpkg', '-x', *Path(scratch).glob('*.deb'), folder)
    banner = HOST.prepare(folder / 'usr' / 'bin' / 'qemu-x86_64', '--version')
    if int(re.findall(r'version (\d+)', banner)[0]) < OLDEST_QEMU:
        raise SetUpError(f'emulation needs QEMU {OLDEST_QEMU}; apt has {banner.splitlines()[0]}')
