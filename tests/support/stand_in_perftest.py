#!/usr/bin/python3
"""A stand-in for ib_write_bw, where a node's adapter is a stand-in too. It moves no data.

As upstream's does, the server takes one connection and closes its port, the two ends compare their options, and the
client prints the table. /run/link holds this node's rate in Gb/s, `hang`, or `zero` for a failed clock estimate.
A loopback does not cross the link.
"""

import argparse
import socket
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser()
for option in ("ib-dev", "ib-port", "cq-mod", "size", "duration", "qp", "port"):
    parser.add_argument(f"--{option}", required=True)
parser.add_argument("--CPU-freq", action="store_true")
parser.add_argument("server", nargs="?")
options = parser.parse_args()

if options.server:
    connection = socket.create_connection((options.server, int(options.port)))
else:
    with socket.create_server(("", int(options.port))) as listener:
        connection = listener.accept()[0]
ours = [socket.gethostname(), Path("/run/link").read_text().strip(), options.size, options.qp]
connection.sendall(" ".join(ours).encode())
theirs = connection.recv(200).decode().split()
if theirs[2:] != ours[2:]:
    sys.exit(" Failed to negotiate parameters")
links = ["390"] if theirs[0] == ours[0] else [ours[1], theirs[1]]
if "hang" in links:
    time.sleep(3600)
gbps = 0 if "zero" in links else min(map(float, links))
print(" #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]")
print(f" {options.size:7}    {50000:<10}       0.00               {gbps * 1e9 / 8 / 2**20:<7.2f}\t\t   0.000000")
