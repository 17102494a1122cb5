"""One declaration per setting, from which flags, ROS parameters and checks all follow."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, TypeVar

T = TypeVar('T')
SettingsT = TypeVar('SettingsT', bound='Settings')

_KINDS: dict[type, tuple[type | tuple[type, ...], str]] = {
    bool: (bool, 'true or false'),
    int: (Integral, 'a whole number'),
    float: (Real, 'a number'),
    str: (str, 'text'),
    tuple: ((list, tuple), 'a list'),
}


@dataclass(frozen=True)
class Declaration:
    """What a setting means and accepts. Its type is that of its default."""

    default: Any
    description: str
    unit: str
    limits: tuple[float, float] | None
    choices: tuple[Any, ...]

    def check(self, name: str, value: Any) -> Any:
        """Return `value` as the declared type, or raise a ValueError that names the setting."""
        kind = type(self.default)
        accepted, wanted = _KINDS[kind]
        if isinstance(value, float) and str(value) in self.choices:  # ROS reads inf as a number
            return str(value)
        if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
            raise ValueError(f'{name} must be {wanted}, not {value!r}')
        if isinstance(value, list | tuple) and not all(isinstance(each, str) for each in value):
            raise ValueError(f'{name} must be a list of quoted texts, not {list(value)}')
        if self.limits and not self.limits[0] <= value <= self.limits[1]:  # type: ignore[operator]
            span = f'{self.limits[0]:g} to {self.limits[1]:g} {self.unit}'.strip()
            raise ValueError(f'{name} must be from {span}, not {value!r}')
        if self.choices and value not in self.choices:
            options = ', '.join(str(choice) for choice in self.choices if choice != '')
            raise ValueError(f'{name} must be one of {options}, not {value!r}')
        return kind(value)


def setting(
    default: T,
    description: str,
    *,
    unit: str = '',
    limits: tuple[float, float] | None = None,
    choices: tuple[T, ...] = (),
) -> T:
    """Declare a field of a `Settings` dataclass. `limits` include both ends."""
    declaration = Declaration(default, description, unit, limits, choices)
    return dataclasses.field(default=default, metadata={'declaration': declaration})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """An immutable group of settings, which is validated on construction.

    A field is a `setting` or a nested group, such as the robot. Nested names have no prefix.
    """

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if declaration := field.metadata.get('declaration'):
                value = declaration.check(field.name, getattr(self, field.name))
                object.__setattr__(self, field.name, value)

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        found: dict[str, Declaration] = {}
        for field in dataclasses.fields(cls):
            own = field.metadata.get('declaration')
            found |= {field.name: own} if own else _group_of(field).declarations()
        return found

    @classmethod
    def upper_limit(cls, name: str) -> float:
        limits = cls.declarations()[name].limits
        return limits[1] if limits else math.inf

    @classmethod
    def pick(cls: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
        """Make this group from those of `values` that belong to it."""
        fields = dataclasses.fields(cls)
        own = {f.name: values[f.name] for f in fields if f.metadata and f.name in values}
        groups = {f.name: _group_of(f).pick(values) for f in fields if not f.metadata}
        return cls(**own, **groups)

    def values(self) -> dict[str, Any]:
        """Return every setting's value by its name."""
        found: dict[str, Any] = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            found |= {field.name: value} if field.metadata else value.values()
        return found

    def changed(self: SettingsT, **changes: Any) -> SettingsT:
        values = self.values()
        if unknown := changes.keys() - values.keys():
            raise TypeError(f'{type(self).__name__} has no setting {min(unknown)}')
        return self.pick(values | changes)


def _group_of(field: 'dataclasses.Field[Any]') -> type[Settings]:
    assert isinstance(field.default, Settings)
    return type(field.default)
