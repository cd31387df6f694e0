"""Every setting, declared once with its default and description."""
