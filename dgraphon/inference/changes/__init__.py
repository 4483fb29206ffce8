"""Whether two runs differ by more than chance and ordinary growth. See docs/comparing.md."""

from dgraphon.inference.changes.curve import Curve

__all__ = ["Curve"]
