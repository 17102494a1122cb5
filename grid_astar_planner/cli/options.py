"""Arguments that several commands share: maps, poses, pictures and settings."""

import argparse
import contextlib
import math
import warnings
from pathlib import Path
from typing import Any

from grid_astar_planner.files import errors_prefixed, parse_number, read_yaml
from grid_astar_planner.maps.loading import example_maps
from grid_astar_planner.model.declare import Declaration, Settings, SettingsT
from grid_astar_planner.nav2.parameters import Nav2File
from grid_astar_planner.settings.catalog import declarations
from grid_astar_planner.settings.params_file import ParamsFile, parse_setting
from grid_astar_planner.settings.robots import RobotChoice, with_description

Position = tuple[float, ...]  # x, y and perhaps yaw

STILL_IMAGES = ('.png', '.svg', '.pdf', '.jpg', '.jpeg')


def add_map(parser: argparse.ArgumentParser, metavar: str = 'MAP') -> None:
    parser.add_argument(
        'map',
        metavar=metavar,
        help='a map_server YAML file, a Moving AI map, a text map, or one of the examples: '
        + ', '.join(example_maps()),
    )


def add_start_and_goal(parser: argparse.ArgumentParser) -> None:
    for name in ('start', 'goal'):
        parser.add_argument(
            f'--{name}',
            nargs='+',
            metavar=('X Y', 'YAW'),
            help=f"in metres and radians (default: a text map's {name[0].upper()})",
        )


def add_masks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--keepout-mask', metavar='MAP', help='zones to stay out of')
    parser.add_argument(
        '--speed-mask',
        metavar='MAP',
        help='slow zones: v from 1 to 99 allows (100 - v)%% of the top speed',
    )


def read_position(flag: str, words: list[str] | None, mark: Position | None) -> Position:
    """Return the position that a flag gives, or else the text map's `mark`."""
    if words is None and mark is not None:
        return mark
    if words is None or len(words) not in (2, 3):
        raise ValueError(f'give {flag} X Y or {flag} X Y YAW, with spaces between the numbers')
    return parse_numbers(flag, words)


def parse_numbers(flag: str, words: list[str]) -> tuple[float, ...]:
    numbers = tuple(parse_number(f'each value of {flag}', word) for word in words)
    if not all(map(math.isfinite, numbers)):
        raise ValueError(f'{flag} must be finite, not {" ".join(words)}')
    return numbers


def add_image(
    parser: argparse.ArgumentParser, shows: str, suffixes: tuple[str, ...] = STILL_IMAGES
) -> None:
    """Add --image, which refuses a file that cannot be written before any work is done."""

    def image_path(text: str) -> Path:
        path = Path(text)
        if path.suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f'{text} must end in one of {", ".join(suffixes)}')
        if not path.parent.is_dir():
            raise argparse.ArgumentTypeError(f'there is no folder {path.parent}')
        return path

    help_text = f'draw {shows} ({", ".join(suffixes)})'
    parser.add_argument('--image', type=image_path, metavar='FILE', help=help_text)


def add_seed(parser: argparse.ArgumentParser, purpose: str) -> None:
    def seed(text: str) -> int:
        return abs(int(text))

    parser.add_argument('--seed', type=seed, default=0, metavar='N', help=f'for {purpose}')


def add_settings(parser: argparse.ArgumentParser, *groups: type[Settings]) -> None:
    """Add a flag for each setting. A flag that is not given is absent from the namespace."""
    section = parser.add_argument_group('settings')
    for name, declaration in declarations((RobotChoice, *groups)).items():
        section.add_argument(
            '--' + name.replace('_', '-'),
            default=argparse.SUPPRESS,
            help=_describe(declaration).replace('%', '%%'),
            **_flag_shape(declaration),
        )


def given_settings(args: argparse.Namespace, node: str) -> dict[str, Any]:
    """Return `node`'s settings. Flags override --params-file, which overrides --robot."""
    flags = {
        name: value if isinstance(value, bool) else parse_setting(name, value)
        for name, value in vars(args).items()
        if name in declarations()
    }
    if args.params_file is None:
        return with_description(flags)
    with errors_prefixed(args.params_file):
        file = Nav2File(read_yaml(args.params_file, last_key_wins=True))  # as launch reads it
        if not file.is_nav2_file:
            settings = ParamsFile(read_yaml(args.params_file)).our_settings(node)
            return with_description(_overridden(settings, flags))
        # A command is given a map file, and no mask that it would have to wait for.
        settings = file.settings(robot=str(flags.pop('robot', '')), map_kind='occupancy')
        settings['require_keepout_mask'] = False
    if layers := ', '.join(file.unsupported_features()):
        warnings.warn(f"{args.params_file}: only Nav2's costmap has {layers}", stacklevel=1)
    if 'scan_topics' in flags:  # the file's mountings and masks are for other lidars
        settings.pop('scan_mounts', None)
        settings.pop('scan_masks', None)
    return _overridden(settings, flags)


def read_settings(
    args: argparse.Namespace, group: type[SettingsT], node: str = 'planner'
) -> SettingsT:
    """Return a group of settings with the values that `node` would get."""
    given = given_settings(args, node)
    with errors_prefixed(args.params_file) if args.params_file else contextlib.nullcontext():
        return group.pick(given)


def _overridden(settings: dict[str, Any], flags: dict[str, Any]) -> dict[str, Any]:
    """A radius on the command line also replaces a file's footprint, which would outrank it."""
    replaced = ['footprint'] if 'robot_radius' in flags else []
    return {name: value for name, value in settings.items() if name not in replaced} | flags


def _flag_shape(declaration: Declaration) -> dict[str, Any]:
    if isinstance(declaration.default, bool):
        return {'action': argparse.BooleanOptionalAction}
    if isinstance(declaration.default, tuple):
        return {'nargs': '+', 'metavar': 'TEXT'}
    if declaration.choices:
        return {'metavar': '{' + ','.join(filter(None, map(str, declaration.choices))) + '}'}
    return {'metavar': 'TEXT' if isinstance(declaration.default, str) else 'N'}


def _describe(declaration: Declaration) -> str:
    default = declaration.default
    if default in ('', ()):
        return declaration.description
    shown = ' '.join(default) if isinstance(default, tuple) else str(default).lower()
    return f'{declaration.description} (default: {f"{shown} {declaration.unit}".strip()})'
