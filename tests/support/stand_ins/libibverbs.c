/* A stand-in for libibverbs with one adapter. It pins memory with mlock, which the kernel holds to the same limit. */
#include <errno.h>
#include <sys/mman.h>

#include "common.h"

static char device[] = "mlx5_0", *devices[] = {device, NULL};

void *ibv_get_device_list(int *count) { *count = 1; return devices; }
const char *ibv_get_device_name(const char *which) { return which; }
void *ibv_open_device(void *which) { return (errno = told(__func__)) ? NULL : which; }
void *ibv_alloc_pd(void *context) { return context; }
int ibv_dereg_mr(void *region) { return munlockall(); }
int ibv_dealloc_pd(void *domain) { return 0; }
int ibv_close_device(void *context) { return 0; }

void *ibv_reg_mr(void *domain, void *address, size_t length, int access) {
    return (errno = told(__func__)) || mlock(address, length) ? NULL : domain;
}
