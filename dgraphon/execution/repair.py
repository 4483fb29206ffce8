"""The one retry loop: when scratch proves damaged, mend it and start the work again."""

import logging
from collections import Counter
from collections.abc import Callable, Hashable
from typing import TypeVar

from dgraphon.errors import DamagedError

log = logging.getLogger("dgraphon")
T = TypeVar("T")
_MAX_REPAIRS = 3


def repairing(work: Callable[[], T], mend: Callable[[DamagedError], Hashable | None]) -> T:
    """`mend` clears away the damage and says where it was, or gives None if it cannot."""
    repairs: Counter[Hashable] = Counter()
    while True:
        try:
            return work()
        except DamagedError as error:
            if (where := mend(error)) is None:
                raise
            repairs[where] += 1
            if repairs[where] > _MAX_REPAIRS:
                raise DamagedError(f"{error} Writing it again did not help.") from None
            log.warning("%s Making it again.", error)
