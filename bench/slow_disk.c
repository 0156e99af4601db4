/* For LD_PRELOAD: each sync is real, and returns DELAY_MS later. */
#define _GNU_SOURCE
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int delayed(long call, int descriptor) {
    struct timespec left = {0, DELAY_MS * 1000000L};
    while (nanosleep(&left, &left) && errno == EINTR) {}
    return syscall(call, descriptor);
}

int fsync(int descriptor) { return delayed(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return delayed(SYS_fdatasync, descriptor); }
