"""Moments that are stored in UTC, as the clocks of their own time zone showed them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

import numpy as np

from regdesk.engine.arrays import Floats
from regdesk.support.progress import checkpoint

_DAY = 86400
_START = datetime(1970, 1, 1, tzinfo=UTC)


def local_days(seconds: Floats, zone_name: str) -> Floats:
    """Seconds since 1970 as local days. As in R, no zone means this computer's, an unknown one UTC."""
    if (zone := _zone(zone_name)) is UTC:
        return seconds / _DAY
    days, places = np.unique(seconds // _DAY, return_inverse=True)
    first, last = (_offsets((days + end) * _DAY, zone)[places] for end in (0, 1))
    # Only on the days when clocks change must each moment be looked up.
    changing = first != last
    first[changing] = _offsets(seconds[changing], zone)
    return (seconds + first) / _DAY


def _zone(name: str) -> tzinfo | None:
    if re.fullmatch(r"[+-]\d\d:\d\d", name):
        return datetime.strptime(name, "%z").tzinfo
    try:
        return None if not name else UTC if name in ("UTC", "GMT") else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return UTC


def _offsets(moments: Floats, zone: tzinfo | None) -> Floats:
    offsets = np.zeros(len(moments))
    for at, moment in enumerate(moments.tolist()):
        checkpoint()
        try:
            offset = (_START + timedelta(seconds=moment)).astimezone(zone).utcoffset()
        except (ValueError, OverflowError, OSError):
            continue  # A gap, or a year beyond the calendar.
        offsets[at] = offset.total_seconds() if offset else 0
    return offsets
