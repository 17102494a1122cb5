"""Install x86-64 packages from conda-forge, on any processor: conda_install.py PREFIX SPEC..."""

import asyncio
import sys

from rattler import GenericVirtualPackage, PackageName, Subdir, Version, install, solve
from rattler.package import BuildString

SYSTEM = {'__glibc': '2.34', '__linux': '5.14', '__unix': '0'}  # Ubuntu 22.04 and later


async def main(prefix: str, *specs: str) -> None:
    system = [
        GenericVirtualPackage(PackageName(name), Version(version), BuildString('0'))
        for name, version in SYSTEM.items()
    ]
    records = await solve(
        ['conda-forge'], specs, platforms=['linux-64', 'noarch'], virtual_packages=system
    )
    await install(records, prefix, platform=Subdir('linux-64'), execute_link_scripts=False)


if __name__ == '__main__':
    asyncio.run(main(*sys.argv[1:]))
