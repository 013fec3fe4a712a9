"""Constructed nodes of the public document."""

HOSTILE = '</script><img src=x onerror=document.title=1> `` | " \\ ]]> & {{ 6 * 7 }} @everyone [red]\x1b[2J\nnext'
FACTS = {"arch": "x86_64", "model": "HGX", "gpu_model": "10de:2335", "gpus": 8, "adapters": 8, "nccl": "2.21.5"}


def finding(
    finding_id="memlock.slurmd",
    status="fault",
    summary="slurmd may lock only 64 KiB",
    evidence=(),
    disruption="restart",
):
    area = finding_id.partition(".")[0]
    remedy = {"role": area, "disruption": disruption, "text": "Raise it"} if status in ("fault", "pending") else None
    return {
        "id": finding_id,
        "area": area,
        "status": status,
        "summary": summary,
        "evidence": list(evidence),
        "remedy": remedy,
    }


def result(name, status="ok", *findings, **facts):
    own = list(findings) or [finding(status=status)]
    return {"name": name, "status": status, "findings": own, "facts": {**FACTS, **facts}}


def unreachable(name):
    return {"name": name, "status": "unreachable", "findings": [], "error": "Connection refused"}


def hostile():
    return result(f"gpu{HOSTILE}", "fault", finding(summary=HOSTILE, evidence=[HOSTILE]))
