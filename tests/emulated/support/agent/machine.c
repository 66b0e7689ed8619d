/* Turns a bare kernel into a likeness of the host. The shares' tags are those of ../guest.py. */
#define _GNU_SOURCE
#include "agent.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHARE_OPTIONS "trans=virtio,version=9p2000.L,msize=262144,access=any,"

/* Their names sort in the order of their dependencies. */
static void load_modules(void) {
    glob_t modules;
    if (glob("/*.ko", 0, NULL, &modules) != 0)
        return;
    for (size_t i = 0; i < modules.gl_pathc; i++) {
        int file = open(modules.gl_pathv[i], O_RDONLY);
        if (file < 0 || syscall(SYS_finit_module, file, "", 0) != 0)
            fail("load", modules.gl_pathv[i]);
        close(file);
    }
    globfree(&modules);
}

static void mount_at(const char *target, const char *type, const char *source, unsigned long flags,
                     const char *options) {
    mkdir(target, 0755);
    if (mount(source, target, type, flags, options) != 0)
        fail("mount", target);
}

/* The work tree may be in /tmp, so the guest's own files go on top of the host's instead of hiding them. */
static void make_tmp_writable(void) {
    mount_at("/layer", "tmpfs", "tmpfs", 0, NULL);
    if (mkdir("/layer/files", 0) != 0 || chmod("/layer/files", 01777) != 0 || mkdir("/layer/work", 0700) != 0)
        fail("fill", "/layer");
    mount_at("/host/tmp", "overlay", "overlay", 0, "lowerdir=/host/tmp,upperdir=/layer/files,workdir=/layer/work");
}

static void mount_kernel_files(void) {
    mount_at("/proc", "proc", "proc", 0, NULL);
    mount_at("/sys", "sysfs", "sysfs", 0, NULL);
    mount_at("/dev", "devtmpfs", "devtmpfs", 0, NULL);
    mount_at("/dev/shm", "tmpfs", "tmpfs", 0, NULL);
    mount_at("/dev/pts", "devpts", "devpts", 0, NULL);
    if (symlink("/proc/self/fd", "/dev/fd") != 0 || symlink("fd/0", "/dev/stdin") != 0 ||
        symlink("fd/1", "/dev/stdout") != 0 || symlink("fd/2", "/dev/stderr") != 0)
        fail("make links in", "/dev");
    /* The guest's own, if it has one. */
    chmod("/dev/kvm", 0666);
}

static void start_loopback(void) {
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int handle = socket(AF_INET, SOCK_DGRAM, 0);
    if (handle < 0 || ioctl(handle, SIOCSIFFLAGS, &request) != 0)
        fail("start", "the loopback interface");
    close(handle);
}

int set_up_machine(void) {
    load_modules();
    char shared[PATH_MAX] = "";
    int setting = open("/shared-path", O_RDONLY | O_CLOEXEC);
    if (setting < 0 || read(setting, shared, sizeof shared - 1) <= 0)
        fail("read", "/shared-path");

    mount_at("/jobs", "9p", "jobs", 0, SHARE_OPTIONS "cache=none");
    int jobs = open("/jobs", O_PATH | O_CLOEXEC);
    /* Caching libc and the other tools is what makes a command quick. */
    mount_at("/host", "9p", "host", MS_RDONLY, SHARE_OPTIONS "cache=loose");
    make_tmp_writable();
    /* A bare chroot would forbid user namespaces. */
    if (chdir("/host") != 0 || mount(".", "/", NULL, MS_MOVE, NULL) != 0 || chroot(".") != 0)
        fail("change the root to", "the host's");
    mount_kernel_files();
    /* The host rebuilds these files between commands, so they are cached only while they are open. */
    mount_at(shared, "9p", "shared", 0, SHARE_OPTIONS "cache=mmap");
    start_loopback();
    return jobs;
}
