"""When a node was checked, and how a sentence says so."""

import datetime as dt

from nodemend.report import Node

#: Outside these a time is a mistake, and the reader's time zone may not reach it.
_YEARS = range(1970, 9999)
_DAYS_IN_A_WEEK = 7


def checked_at(node: Node) -> dt.datetime | None:
    """None for a result without a time. A time without a zone is in UTC. Raises `ValueError` for any other text."""
    if "checked_at" not in node:
        return None
    time = dt.datetime.fromisoformat(node["checked_at"])
    if time.year not in _YEARS:
        raise ValueError("the year is out of range")
    return time if time.tzinfo else time.replace(tzinfo=dt.UTC)


def in_full(time: dt.datetime) -> str:
    """In the reader's time zone."""
    local = time.astimezone()
    return f"{local:%A} {local.day} {local:%B %Y, %H:%M %Z}"


def in_brief(then: dt.datetime | None, now: dt.datetime | None) -> str:
    """`then` as seen from `now`, in the reader's time zone: "at 09:14", "on Tuesday" or "on 3 March 2026"."""
    if then is None:
        return "before"
    local = then.astimezone()
    days = (now.astimezone().date() - local.date()).days if now else None
    if days == 0:
        return f"at {local:%H:%M}"
    if days is not None and 0 < days < _DAYS_IN_A_WEEK:
        return f"on {local:%A}"
    return f"on {local.day} {local:%B %Y}"
