"""Keep ROS and Gazebo traffic on this machine, so that no test can drive a real robot."""

import ctypes
import os
import shutil
import subprocess
from pathlib import Path

_NEW_USER_MOUNT_AND_NETWORK = 0x1000_0000 | 0x0002_0000 | 0x4000_0000  # CLONE_NEW* of sched.h
_IP = shutil.which('ip', path=f'{os.defpath}:/usr/sbin:/sbin') or 'ip'
# Fast DDS also talks through /dev/shm, which a network namespace does not cover.
_SET_UP = f"""
{_IP} link set lo up multicast on
{_IP} route add 224.0.0.0/4 dev lo
mount -t tmpfs tmpfs /dev/shm
"""
_WAYS_OUT = (
    'CYCLONEDDS_URI',
    'FASTDDS_DEFAULT_PROFILES_FILE',
    'FASTRTPS_DEFAULT_PROFILES_FILE',
    'GZ_RELAY',
    'ROS_DISCOVERY_SERVER',
    'ROS_STATIC_PEERS',
)


def isolate() -> bool:
    """Confine this process and its children to loopback, and say if they have their own network.

    Where the system forbids that, ROS gets localhost-only discovery and an unused domain.
    """
    for name in _WAYS_OUT:
        os.environ.pop(name, None)
    os.environ.update(GZ_IP='127.0.0.1', GZ_PARTITION=f'dev{os.getpid()}')
    if _has_only_loopback():
        return True
    if _may_unshare():
        _unshare()
        return True
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST',
        ROS_LOCALHOST_ONLY='1',  # Humble's name for it
        ROS_DOMAIN_ID=str(_unused_domain()),
    )
    return False


def _has_only_loopback() -> bool:
    """Whether loopback is the only way anywhere, and has the multicast route of `_SET_UP`."""
    routes = Path('/proc/self/net/route').read_text().splitlines()[1:]
    return {route.split()[0] for route in routes} == {'lo'}


def _may_unshare() -> bool:
    """Try it in a child first: there is no way back from a namespace that cannot be set up."""
    if len(os.listdir('/proc/self/task')) > 1:
        return False  # the kernel gives no user namespace to a process with threads
    trial = ['sh', '-c', 'unshare -Urnm sh -ec "$0"', _SET_UP]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


def _unshare() -> None:
    user, group = os.getuid(), os.getgid()
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_USER_MOUNT_AND_NETWORK):
        raise OSError(ctypes.get_errno(), 'cannot enter a private network namespace')
    Path('/proc/self/setgroups').write_text('deny')
    Path('/proc/self/uid_map').write_text(f'0 {user} 1')
    Path('/proc/self/gid_map').write_text(f'0 {group} 1')
    subprocess.run(['sh', '-ec', _SET_UP], check=True)


def _unused_domain() -> int:
    """Pick a domain, other than the user's, on whose 250 UDP ports nothing listens."""
    sockets = Path('/proc/self/net/udp').read_text().splitlines()[1:]
    ports = [int(line.split()[1].split(':')[1], 16) for line in sockets]
    taken = {(port - 7400) // 250 for port in ports} | {int(os.getenv('ROS_DOMAIN_ID') or 0)}
    free = [domain for domain in range(1, 102) if domain not in taken]
    return free[os.getpid() % len(free)]
