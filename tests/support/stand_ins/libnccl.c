/* A stand-in for NCCL, which adds up the buffers of the stand-in driver. */
#include "common.h"

#ifndef NCCL_H_ /* With `-include nccl.h`, the compiler holds the functions and constants to NVIDIA's. */
typedef int ncclResult_t, ncclDataType_t, ncclRedOp_t;
typedef struct ncclComm *ncclComm_t;
typedef struct CUstream_st *cudaStream_t;
enum { ncclSum = 0, ncclUint32 = 3, ncclInvalidArgument = 4, ncclInvalidUsage = 5 };
#endif

int stand_in_gpu_of(void *stream);
static struct ncclComm { const unsigned *source; unsigned *target; } ranks[16];
static int size, grouped;
static size_t length;

ncclResult_t ncclCommInitAll(ncclComm_t *communicators, int count, const int *devices) {
    int error = told(__func__);
    if (error) puts("NCCL WARN the stand-in was told to fail");
    for (size = 0; size < count; size++) communicators[size] = &ranks[size];
    return devices || getenv("NCCL_COMM_ID") ? ncclInvalidUsage : error;
}

ncclResult_t ncclAllReduce(const void *source, void *target, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t communicator, cudaStream_t stream) {
    if (type != ncclUint32 || operation != ncclSum) return ncclInvalidArgument;
    if (!grouped || communicator != &ranks[stand_in_gpu_of(stream)]) return ncclInvalidUsage;
    *communicator = (struct ncclComm){source, target};
    length = count;
    return 0;
}

ncclResult_t ncclGroupStart(void) { grouped = 1; return 0; }

/* STAND_IN=sum:1 leaves out the first rank, and sum:2 spoils one element on the last. */
ncclResult_t ncclGroupEnd(void) {
    int error = told(__func__), fault = told("sum");
    for (size_t index = 0; index < length; index++) {
        unsigned sum = 0;
        for (int rank = fault == 1; rank < size; rank++) sum += ranks[rank].source[index];
        for (int rank = 0; rank < size; rank++) ranks[rank].target[index] = sum;
    }
    if (fault == 2) ranks[size - 1].target[length - 1] ^= 1;
    return error;
}

ncclResult_t ncclCommDestroy(ncclComm_t communicator) { return communicator ? 0 : ncclInvalidArgument; }
const char *ncclGetErrorString(ncclResult_t result) { return result == 2 ? "unhandled system error" : "stand-in error"; }
