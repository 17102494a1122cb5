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
        if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
            raise ValueError(f'{name} must be {wanted}, not {value!r}')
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
    """A group of settings that is checked when made and never changes."""

    def __post_init__(self) -> None:
        for name, declaration in self.declarations().items():
            object.__setattr__(self, name, declaration.check(name, getattr(self, name)))

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {field.name: field.metadata['declaration'] for field in dataclasses.fields(cls)}

    @classmethod
    def upper_limit(cls, name: str) -> float:
        limits = cls.declarations()[name].limits
        return limits[1] if limits else math.inf

    @classmethod
    def pick(cls: type[SettingsT], values: Mapping[str, Any]) -> SettingsT:
        """Make this group from those of `values` that belong to it."""
        return cls(**{name: values[name] for name in cls.declarations() if name in values})
