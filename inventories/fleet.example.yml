---
# An example fleet. Copy it, and put in your own hosts. docs/variables.md lists every variable.
all:
  vars:
    # Hosts that may be out of service at once, after one canary.
    nodemend_batch: 4
    # Give up on a node whose jobs run longer than this, and come back to it next time.
    nodemend_drain_timeout: 14400
  children:
    # Slurm copies the submit host's memlock limit into jobs, so check these too.
    login:
      hosts:
        login01:
    hgx:
      hosts:
        gpu[01:16]:
      vars:
        # An adapter that has dropped off the bus is then a fault, not a node without RDMA.
        rdma_required: true
        # In quotes, or YAML may read it as a number.
        nccl_version: "2.21.5"
    workstations:
      hosts:
        ws01:
          # Slurm knows this one by another name.
          nodemend_node_name: desk-a
      vars:
        nodemend_ignore:
          iommu.acs: the board has no PCIe switch
