"""Install from conda-forge, for any processor: conda_install.py SUBDIR PREFIX SPEC..."""

import asyncio
import os
import sys

from rattler import GenericVirtualPackage, PackageName, Subdir, Version, install, solve
from rattler.package import BuildString

SYSTEM = {'__glibc': '2.34', '__linux': '5.14', '__unix': '0'}  # Ubuntu 22.04 and later


async def main(subdir: str, prefix: str, *specs: str) -> None:
    system = [
        GenericVirtualPackage(PackageName(name), Version(version), BuildString('0'))
        for name, version in SYSTEM.items()
    ]
    records = await solve(
        ['conda-forge'], specs, platforms=[Subdir(subdir), 'noarch'], virtual_packages=system
    )
    await install(
        records, prefix, platform=Subdir(subdir), execute_link_scripts=False, show_progress=False
    )


if __name__ == '__main__':
    try:
        asyncio.run(main(*sys.argv[1:]))
        code = 0
    except Exception as error:  # noqa: BLE001
        print(f'{type(error).__name__}:', *str(error).split(), file=sys.stderr, flush=True)
        code = 1
    os._exit(code)  # rattler's threads can crash an interpreter that is shutting down
