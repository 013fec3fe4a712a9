"""A stand-in for the RAS server in a process of a NCCL job, written from src/ras/client_support.cc of NCCL 2.30.

Run it as `python3 stand_in_ras.py json|text RANKS`. It listens where NCCL_RAS_ADDR says, and prints `ready`.
RANKS is JSON: for each rank of one communicator `[ADDRESS, COUNT, GROWTH]`, its count of AllReduce operations and
what each report adds to that. A count of null is a rank that does not answer. `text` is a release without JSON.
"""

import itertools
import json
import os
import socket
import sys

OPERATIONS = ("Broadcast", "Reduce", "AllGather", "ReduceScatter", "AllReduce")


def member(rank, address):
    return {"rank": rank, "host": address, "pid": 4000 + rank, "cuda_dev": rank % 8, "nvml_dev": rank % 8}


def communicator(ranks, name="0x1f"):
    """`ranks` has an address and a count for each rank of the job that is in it, by the job's numbers."""
    status = {"init_state": 0, "async_error": 0, "finalize_called": False, "destroy_flag": False, "abort_flag": False}
    present, missing = [], []
    for number, (rank, (address, count)) in enumerate(ranks.items()):
        entry = {**member(rank, address), "rank": number}
        if count is None:
            missing.append({**entry, "status": {"unresponsive": True, "considered_dead": False}})
        else:
            counts = {**dict.fromkeys(OPERATIONS, 0), "AllReduce": count}
            present.append({**entry, "status": status, "collective_counts": counts})
    sizes = {"size": len(ranks), "ranks_count": len(present), "missing_ranks_count": len(missing)}
    return {"hash": name, "secondary_hash": "0x2:0x3", **sizes, "ranks": present, "missing_ranks": missing}


def as_json(*communicators):
    timing = {"collection_time_sec": 0.002, "timeouts_count": 0}
    return json.dumps({"nccl_version": "2.30.7", "communicators": communicators, "ras": timing}, indent=2) + "\n"


def as_text(ranks):
    def where(rank):
        return f"-- GPU {rank % 8} managed by process {4000 + rank} on node {ranks[rank][0]}\n"

    missing = [rank for rank, (_, count) in ranks.items() if count is None]
    groups = {}
    for rank, (_, count) in ranks.items():
        if count is not None:
            groups.setdefault(count, []).append(rank)
    errors = ",".join(name for name, has in (("INCOMPLETE", missing), ("MISMATCH", len(groups) > 1)) if has) or "OK"
    nodes, size = len({address for address, _ in ranks.values()}), len(ranks)
    text = (
        "NCCL version 2.27.3 compiled with CUDA 12.9\nCUDA runtime version 12090, driver version 12080\n\n"
        "Job summary\n===========\n\n  Nodes  Processes         GPUs  Processes     GPUs\n"
        "(total)   per node  per process    (total)  (total)\n"
        f"{nodes:7}  {size // nodes:9}  {1:11}  {size:9}  {size:7}\n"
        "\nCommunicators... (0.002s)\n=============\n\n"
        "Group     Comms     Nodes     Ranks     Ranks     Ranks    Status  Errors\n"
        "    #  in group  per comm  per node  per comm  in group\n"
        f"{0:5}  {1:8}  {nodes:8}  {size // nodes:8}  {size:8}  {size:8}   RUNNING  {errors:>6}\n\nErrors\n======\n\n"
    )
    if missing:
        text += f"INCOMPLETE\n  Missing communicator data from {len(missing)} job processes\n"
        text += "".join(f"  Process {4000 + it} on node {ranks[it][0]} managing GPU {it % 8}\n" for it in missing)
        text += f"\n#0-0 ({31:016x}) INCOMPLETE\n  Missing communicator data from {len(missing)} ranks\n"
        text += "".join(f"  Rank {rank} {where(rank)}" for rank in missing) + "\n"
    text += "Warnings\n========\n\n"
    if len(groups) > 1:
        text += f"#0-0 ({31:016x}) MISMATCH\n  Communicator ranks have different AllReduce operation counts\n"
        for count, group in sorted(groups.items(), key=lambda each: -len(each[1])):
            launched = f"launched up to operation {count}" if count else "not launched any operations"
            if len(group) == 1:
                text += f"  Rank {group[0]} has {launched} {where(group[0])}"
                continue
            text += f"  {len(group)} ranks have {launched}\n"
            if len(group) < size / 2:
                text += "".join(f"  Rank {rank} {where(rank)}" for rank in group)
    return text


def converse(stream, has_json, report):
    wants_json = False
    for command in (line.strip().lower() for line in stream):
        if command.startswith("client protocol "):
            stream.write("SERVER PROTOCOL 2\n")
        elif command == "set format json" and has_json:
            wants_json = True
            stream.write("OK\n")
        elif command in ("status", "verbose status"):
            stream.write(as_json(communicator(report())) if wants_json else as_text(report()))
            return
        else:
            stream.write(f"ERROR: Unknown command {command}\n")
        stream.flush()


def main():
    ranks, reports = json.loads(sys.argv[2]), itertools.count()

    def report():
        number = next(reports)
        return {rank: (at, count and count + number * growth) for rank, (at, count, growth) in enumerate(ranks)}

    host, _, port = os.environ.get("NCCL_RAS_ADDR", "localhost:28028").rpartition(":")
    with socket.create_server((host, int(port)), reuse_port=True) as server:
        print("ready", flush=True)
        while True:
            with server.accept()[0] as connection, connection.makefile("rw") as stream:
                converse(stream, sys.argv[1] == "json", report)


if __name__ == "__main__":
    main()
