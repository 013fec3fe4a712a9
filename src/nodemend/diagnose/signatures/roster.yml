---
# Lines that tell one host or rank from another. roster.py collects their groups.

- id: roster.address
  text: ["INFO Bootstrap :", "INFO Bootstrap:", "NET : Using interface"]
  match: '(?:Using (?:interface )?|\])[\w.-]+:(?P<address>[\da-f.:]+)(?:%[\w.-]+)?<'
  as: context
  source: NCCL bootstrap.cc
  examples:
    - "gpu01:71:71 [0] NCCL INFO Bootstrap : Using eth0:192.0.2.1<0>"
    - "gpu01:71:71 [0] NCCL INFO Bootstrap : Using [0]ib0:fe80::1%ib0<0>"

- id: roster.sockets
  text: ["INFO NET/Socket : Using"]
  match: 'NET/(?P<network>Socket) : Using \[0\][\w.-]+:(?P<address>[\da-f.:]+)(?:%[\w.-]+)?<'
  as: context
  source: NCCL transport/net_socket.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NET/Socket : Using [0]eth0:192.0.2.1<0>"]

- id: roster.second_address
  text: ["INFO NET/Socket : Using"]
  match: '> \[1\][\w.-]+:(?P<address>[\da-f.:]+)(?:%[\w.-]+)?<'
  as: context
  source: NCCL transport/net_socket.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NET/Socket : Using [0]eth0:192.0.2.1<0> [1]ib0:198.51.100.1<0>"]

- id: roster.adapters
  text: ["NET/IB : Using [0]", "NET/IB: Using [0]"]
  match: 'Using (?P<adapters>\[0\][^;]+)(?:; OOB [\w.-]+:(?P<address>[\da-f.:]+)(?:%[\w.-]+)?<)?'
  as: context
  source: NCCL transport/net_ib.cc
  examples: ["gpu01:71:71 [0] NCCL INFO NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:192.0.2.1<0>"]

- id: roster.fabric_adapters
  text: [" nics)"]
  match: 'provider is \w+.*\(found (?P<adapter_count>\d{1,3}) nics'
  as: context
  source: aws-ofi-nccl
  examples: ["gpu01:71:71 [0] NCCL INFO NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)"]

- id: roster.network
  text: [INFO Using network, INFO Using internal Network]
  match: 'Network (?P<network>AWS Libfabric|\w{2,24})'
  as: context
  source: NCCL init.cc
  examples: ["gpu01:71:71 [0] NCCL INFO Using network IB"]

- id: roster.rank
  text: [Init START, Init COMPLETE]
  match: >-
    (?x)\ rank\ (?P<rank>\d{1,7})\ nranks\ (?P<world>\d{1,7})
    (?:\ cudaDev\ \d+(?:\ nvmlDev\ \d+)?\ (?:busId|nvmlDev)\ (?P<gpu>\w{1,16}))?.*Init\ (?P<stage>START|COMPLETE)
  as: context
  shows: [nccl_info, context.rank]
  source: NCCL init.cc
  examples: ["gpu01:71:71 [0] NCCL INFO comm 0x7f0e rank 0 nranks 8 cudaDev 0 busId 1b000 - Init START"]

- id: roster.unreachable_peer
  text: [Got completion from peer, No route to host, Network is unreachable, Connection timed out]
  match: >-
    (?x)(?:from\ peer|connect\ to|recv\ from|send\ to|connect)
    \ \[?(?P<unreachable>[\w.:-]+?)(?:%[\w.-]+)?(?:<\d+>|\]:\d)
    (?:\ with\ (?:error\ |status=(?:\w+\()?)1[23]\b(?:.*\bhca\ (?P<hca>[\w.-]+))?
    |.*(?:No\ route|unreachable|timed\ out))
  # c10d warns of each address that it cannot use, and then tries the next.
  unless: '\[W[^\]]{0,80}\] \[c10d\]'
  as: context
  source: NCCL transport/net_ib.cc, misc/socket.cc; Gloo
  examples:
    - "NCCL WARN NET/IB : Got completion from peer 192.0.2.2<4711> with status=12 opcode=0 vendor err 129 hca mlx5_1"
    - "NCCL WARN Connect to 192.0.2.2<4711> failed : No route to host"
    - "RuntimeError: [gloo/transport/tcp/pair.cc:799] connect [192.0.2.2]:4711: No route to host"

- id: roster.departed_peer
  text:
    - closed by remote peer
    - closed by peer [
    - Connection reset by peer
    - Connection refused
    - Software caused connection abort
    - Got completion from peer
  match: >-
    (?x)(?:by\ (?:remote\ )?peer|recv\ from|send\ to|connect\ to|connect|(?:Read|Write)\ error|writev?
    |from\ peer(?=\ \S+\ with\ (?:error\ |status=(?:\w+\()?)(?:9|10|11)\b))
    \ \[?(?P<departed>[\w.:-]+?)(?:%[\w.-]+)?(?:<\d+>|\]:\d)
  unless: NCCL INFO|c10d\]
  as: context
  source: NCCL misc/socket.cc, transport/net_ib.cc; Gloo
  examples:
    - "NCCL WARN socketProgress: Connection closed by remote peer gpu02.example.org<4711>"
    - "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [192.0.2.2]:4711"
    - "NCCL WARN NET/IB : Got completion from peer 192.0.2.2<4711> with error 11, opcode 0, len 0, vendor err 137"

- id: roster.timed_out
  text: [Watchdog caught collective operation timeout]
  match: >-
    (?x)(?:\[Rank\ (?P<waiter>\d{1,7})\]\ )?Watchdog\ caught\ (?P<timed_out>collective)
    (?:.*?SeqNum=(?P<stuck_at>\d{1,12}))?
  as: context
  source: PyTorch ProcessGroupNCCL.cpp
  examples: ["[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=8812, OpType=ALLREDUCE)"]

- id: roster.collectives
  text: [last enqueued NCCL work, last enqueued work]
  match: >-
    (?x)(?:\[PG\ (?:ID\ )?(?P<group>\d+)(?:\ PG\ GUID\ (?P<guid>\w+))?[^\]]{0,200}?Rank\ (?P<waiter>\d{1,7})\])
    (?:.{0,200}?(?:at\ (?:NCCL\ )?work|sequence\ id):\ (?P<stuck_at>\d{1,12}))?
    .{0,400}?last\ enqueued\ (?:NCCL\ )?work:\ (?P<enqueued>-?\d{1,12})
  as: context
  source: PyTorch ProcessGroupNCCL.cpp
  examples:
    - "[PG 0 Rank 1] Timeout at NCCL work: 7, last enqueued NCCL work: 8, last completed NCCL work: 6."
    - >-
      [PG ID 0 PG GUID 0(default_pg) Rank 2] Received a dump signal due to a collective timeout from rank 0. Last
      enqueued NCCL work: 8811, last completed NCCL work: 8811.

- id: roster.absent_ranks
  text: [failed to pass monitoredBarrier]
  match: 'Ranks? (?P<absent>\d[\d, ]{0,200}) failed to pass'
  as: context
  source: PyTorch ProcessGroupGloo.cpp
  examples: ["RuntimeError: [Rank 0]: Ranks 2, 5 failed to pass monitoredBarrier in 10000 ms"]

- id: roster.lagging_ranks
  text: ["] are the lagging ranks", "] finished collective #"]
  match: '\[(?P<lagging>\d[\d, ]{0,1000})\] (?:are the lagging|finished collective)'
  as: context
  source: PyTorch TraceUtils.h, under TORCH_NCCL_DESYNC_DEBUG
  examples:
    - " - To our best knowledge, ranks [2, 5] are the lagging ranks that caused this timeout."
    - "     [5] finished collective #811, but didn't join collective #812 (count from 1)"

- id: roster.lost_node
  text: ["error: Node failure on", "Remote daemon: ", has been marked dead]
  match: >-
    (?x)(?:Node\ failure\ on|Remote\ daemon:\ \S+\ on\ node|\ and\ address:)
    \ (?P<lost>(?:[\w.-]+(?:\[[\d,-]+\])?,?){1,64})
  as: context
  source: Slurm's srun; Open MPI's help texts; Ray's GCS
  examples:
    - "srun: error: Node failure on gpu[02-03]"
    - "  Remote daemon: [[4711,0],1] on node gpu02"
    - "The node with node id: 5a and address: 192.0.2.2 and node name: 192.0.2.2 has been marked dead because it"

- id: roster.crashed_task
  text: ["srun: error: "]
  match: >-
    (?x)srun:\ error:\ (?P<host>[\w.-]+):\ tasks?\ (?P<tasks>[\d,-]+):
    \ (?P<crash>Segmentation\ fault|Bus\ error|Out\ Of\ Memory|Illegal\ instruction|Floating\ point\ exception
    |Killed)?
  as: context
  source: Slurm's srun
  examples: ["srun: error: gpu02: task 9: Segmentation fault (core dumped)"]

- id: roster.crashed_process
  text: [" exited on signal "]
  match: >-
    (?x)process\ rank\ (?P<tasks>\d{1,7})\ with\ PID\ \d+\ on\ node\ (?P<host>[\w.-]+)
    \ exited\ on\ signal\ \d+\ \((?P<crash>[a-z\ /]{1,40})
  unless: Aborted|Terminated|Interrupt
  as: context
  source: Open MPI's help texts
  examples: ["mpirun noticed that process rank 9 with PID 0 on node gpu02 exited on signal 9 (Killed)."]

- id: roster.torchrun_worker
  text: [" (local_rank: "]
  as: context
  source: torchrun's summary; torchrun.py reads the lines around it
  examples: ["  rank      : 9 (local_rank: 1)"]

- id: roster.job_cancelled
  text: [" CANCELLED AT "]
  match: JOB \d+ ON|TIME LIMIT
  # The job's next run may write to the same file.
  unless: REQUEUE|PREEMPTION|NODE FAILURE
  as: context
  source: Slurm's slurmstepd, which then ends the ranks in any order
  examples: ["slurmstepd: error: *** JOB 81 ON gpu01 CANCELLED AT 2026-03-03T10:00:00 DUE TO TIME LIMIT ***"]

- id: roster.repeats_hidden
  text: [x across cluster]
  as: context
  source: Ray, which prints one of the lines that several workers share
  examples: ["(Worker pid=71) starting [repeated 7x across cluster]"]
