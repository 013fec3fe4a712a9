---
healthcheck_hook: timer
healthcheck_drain: false
healthcheck_max_drained: 10%
healthcheck_interval: 300
healthcheck_textfile: "{{ '/var/lib/prometheus/node-exporter/nodemend.prom' if healthcheck_hook == 'timer' else '' }}"
healthcheck_manage_slurm_conf: false
