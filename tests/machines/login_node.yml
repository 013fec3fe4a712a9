---
# Constructed, in support/machines/generic.py.
ok: [shm.size, shm.free, shm.mode, memlock.propagation, rdma.library, rdma.verbs, rdma.link, nccl.copies]
facts: {gpus: 0, adapters: 1, driver: null}
