"""Lists what listens on this machine, from Linux's own tables. Nothing is connected to. Calls block."""

import os
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

_LISTENING = "0A"


def listening_ports() -> set[int]:
    """Returns the TCP ports that answer at `localhost`."""
    ports = set()
    for table in ("tcp", "tcp6"):
        for row in _rows(table):
            address, _, port = row[1].partition(":")
            if row[3] == _LISTENING and _is_local(address):
                ports.add(int(port, 16))
    return ports


def listening_sockets() -> set[str]:
    """Returns the paths of Unix sockets that are in use."""
    paths = {row[7] for row in _rows("unix") if len(row) == 8}
    return {path for path in paths if path.startswith("/") and not path.startswith("/dev/")}


def _rows(table: str) -> list[list[str]]:
    with suppress(OSError):
        lines = os.fsdecode(Path("/proc/net", table).read_bytes()).split("\n")
        return [line.split(None, 7) for line in lines[1:] if line]
    return []


def _is_local(digits: str) -> bool:
    words = [int(digits[start : start + 8], 16) for start in range(0, len(digits), 8)]
    address = ip_address(b"".join(word.to_bytes(4, sys.byteorder) for word in words))
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_unspecified or str(address) in ("127.0.0.1", "::1")
