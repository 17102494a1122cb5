"""Every setting, declared once with its default, unit, range and description."""
