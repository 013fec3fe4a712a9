"""Read `hardware_expected`. Like the readers in `values`, it also accepts its own output."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Callable

from . import regex, values, version_range
from .size import KIB, Size

_RATE = regex.lazy(r"([0-9]{1,6}(?:\.[0-9]{1,3})?) ?(?:g|gbe|gbps|gb(?:it)?(?:/s|/sec)?)?", re.IGNORECASE)
_PORTS = "give a list such as [{rate: 400, count: 8}]"


def _one_or_any_of(read: Callable[[object], str]) -> Callable[[object], str | list[str]]:
    def either(value: object) -> str | list[str]:
        if not isinstance(value, (list, tuple)):
            return read(value)
        if not value:
            raise ValueError("the list is empty")
        return [read(each) for each in value]

    return either


def _model(value: object) -> str:
    if not re.search("[0-9A-Za-z]", values.line(value)):
        raise ValueError("give a model, such as H100")
    return values.line(value)


def _version(value: object) -> str:
    if isinstance(value, float):
        raise ValueError("YAML read it as a number, and so drops a final 0; put it in quotes")
    return version_range.normalised(values.line(value))


def _memory(value: object) -> str:
    amount = values.finite_size(value)
    # Such a number of KiB was meant as GiB or MiB, and every node would meet it.
    if str(value).strip().isdecimal() and amount < Size(4 * KIB**3):
        raise ValueError(f"give a unit, such as {str(value).strip()}G")
    return str(amount)


def _port_group(value: object) -> dict[str, float]:
    if not isinstance(value, Mapping) or "count" not in value or set(value) - {"rate", "count"}:
        raise ValueError(_PORTS)
    rate = _RATE.fullmatch(str(value.get("rate", 0)).strip())
    if not rate:
        raise ValueError("give the rate in Gb/s, such as 400")
    gbps = float(rate[1])
    return {"rate": int(gbps) if gbps.is_integer() else gbps, "count": values.at_least(0)(value["count"])}


def _ports(value: object) -> list[dict[str, float]]:
    return [_port_group(group) for group in (value if isinstance(value, (list, tuple)) else [value])]


#: In the order in which `nodemend baseline` writes them.
KEYS: dict[str, Callable[[object], Any]] = {
    "gpus": values.at_least(0),
    "gpu_model": _one_or_any_of(_model),
    "nvlinks": values.at_least(0),
    "rdma_ports": _ports,
    "driver": _one_or_any_of(_version),
    "kernel": _one_or_any_of(_version),
    "vbios": _one_or_any_of(_version),
    "adapter_firmware": _one_or_any_of(_version),
    "cpus": values.at_least(1),
    "memory": _memory,
}


def read(value: object) -> dict[str, Any]:
    """A key that is null is not stated, so that a host can drop one of its group's."""
    stated = values.mapping(value, "{gpus: 8, gpu_model: H100}")
    for key in stated:
        if key not in KEYS:
            raise ValueError(f"it has no key {str(key)[:40]!r}; the keys are {', '.join(KEYS)}")
    expected = {}
    for key, read_value in KEYS.items():
        try:
            if stated.get(key) not in (None, ""):
                expected[key] = read_value(stated[key])
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    return expected
