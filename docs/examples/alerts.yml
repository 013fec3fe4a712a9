---
# Prometheus alert rules for nodemend's metrics.
groups:
  - name: nodemend
    rules:
      - alert: NodemendFault
        expr: nodemend_finding{status="fault"}
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.node }} will break multi-GPU jobs: nodemend explain {{ $labels.id }}"
      - alert: NodemendRepairUnfinished
        expr: nodemend_finding{status="pending"}
        for: 1d
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} still waits for a restart or a reboot: {{ $labels.id }}"
      - alert: NodemendCannotSee
        expr: nodemend_node_status{status=~"unknown|unreachable"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.node }} is {{ $labels.status }}"
      - alert: NodemendStale
        expr: time() - node_textfile_mtime_seconds{file=~".*nodemend[.]prom"} > 3600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has not been checked for an hour"
