/* A stand-in for the CUDA driver, with four GPUs whose memory is the heap. */
#include "common.h"

#ifndef CUDA_VERSION /* With `-include cuda.h`, the compiler holds the functions to NVIDIA's prototypes. */
typedef int CUresult, CUdevice;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef unsigned long long CUdeviceptr;
#endif

enum { GPUS = 4, INVALID_CONTEXT = 201 };
static char contexts[GPUS];
static CUcontext current;

int stand_in_gpu_of(void *stream) { return (char *)stream - contexts; }

CUresult cuInit(unsigned int flags) { return flags ? 1 : told(__func__); }
CUresult cuDeviceGetCount(int *count) { *count = GPUS; return 0; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { *device = ordinal; return 0; }
CUresult cuCtxSetCurrent(CUcontext context) { current = context; return 0; }
CUresult cuStreamCreate(CUstream *stream, unsigned int flags) { *stream = (CUstream)current; return 0; }
CUresult cuCtxSynchronize(void) { return told(__func__); }

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    *context = (CUcontext)&contexts[device];
    return device == GPUS - 1 ? told(__func__) : 0;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    *address = (CUdeviceptr)malloc(size);
    return current ? 0 : INVALID_CONTEXT;
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t size) { memcpy((void *)to, from, size); return 0; }
CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t size) { memcpy(to, (void *)from, size); return 0; }

/* The toolkit's stub fails this call too. */
CUresult cuGetErrorString(CUresult error, const char **text) {
    if (error == 34) return error;
    *text = "stand-in error";
    return 0;
}
