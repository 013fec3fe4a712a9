/* Shared by the stand-in libraries. STAND_IN=FUNCTION:BEHAVIOUR makes one function misbehave. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* Hangs or crashes if told to. Otherwise returns the number that the function was told to return, or 0. */
static int told(const char *function) {
    const char *order = getenv("STAND_IN");
    size_t length = strlen(function);
    if (geteuid() == 0) {
        puts("the stand-in was run as root");
        exit(9);
    }
    if (!order || strncmp(order, function, length) || order[length] != ':') return 0;
    order += length + 1;
    if (!strcmp(order, "crash")) raise(SIGSEGV);
    if (!strcmp(order, "hang")) {
        /* Bring the caller's own time-out forward, if it has one, so that no test waits for it. */
        struct itimerval timer, soon = {.it_value = {.tv_usec = 1000}};
        getitimer(ITIMER_REAL, &timer);
        if (timer.it_value.tv_sec) setitimer(ITIMER_REAL, &soon, NULL);
        for (;;) pause();
    }
    return atoi(order);
}
