"""The time at which a line was written, in the notations of launchers, glog, syslog and UCX."""

import calendar
import re
from datetime import UTC, datetime, timedelta

# glog and syslog give no year, so every time is placed in one leap year.
YEAR = 2000
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
STAMP = re.compile(
    rf"(?:\d{{4}}[-/](?P<month>\d\d)[-/]|\b[IWEF](?:\d{{4}})?(?P<glog>\d\d?)(?=\d\d )|\b(?P<name>{'|'.join(MONTHS)}) +)"
    r"(?P<day>\d\d?)[T _](?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d(?:[.,]\d{1,9})?)"
    r"(?P<zone>[+-]\d\d:?\d\d)?|\[(?P<epoch>1\d{9}\.\d+)\]",
    re.ASCII,
)
# A time further into a line is one that the message speaks of.
PREFIX_LENGTH = 160


def seconds(line: str) -> float | None:
    """For comparing lines of one job, and nothing else."""
    found = STAMP.search(line, 0, PREFIX_LENGTH)
    if not found:
        return None
    if found["epoch"]:
        return datetime.fromtimestamp(float(found["epoch"]), UTC).replace(year=YEAR).timestamp()
    month = MONTHS.index(found["name"]) + 1 if found["name"] else int(found["month"] or found["glog"])
    if not 1 <= month <= len(MONTHS):
        return None
    zone = found["zone"] or "+0000"
    offset = timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[-2:]))
    minute = calendar.timegm((YEAR, month, int(found["day"]), int(found["hour"]), int(found["minute"]), 0))
    return minute + float(found["second"].replace(",", ".")) - offset.total_seconds()
