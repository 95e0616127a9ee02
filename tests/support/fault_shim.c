// Loaded with LD_PRELOAD, it stands between a program and the files under FAULT_ROOT.
//
// It numbers each call that changes or syncs one, and appends a line for it to FAULT_LOG. At number FAULT_AT:
//   FAULT=kill       the process is killed before the call
//   FAULT=once       that call fails with FAULT_ERRNO
//   FAULT=onward     that call fails with FAULT_ERRNO, and so does each later one that needs space
// With FAULT=hold, FAULT_AT is a call's name. Each such call on a segment's files waits while FAULT_HOLD exists.
//
// It also keeps in FAULT_DISK what a power cut would spare: for each inode, a file's bytes or a folder's entries as of
// its latest sync.

#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long calls;

static const char* setting(const char* name) { return getenv(name) ? getenv(name) : ""; }

static bool is_watched(const char* path) { return strncmp(path, setting("FAULT_ROOT"), strlen(setting("FAULT_ROOT"))) == 0; }

static const char* path_of(int descriptor) {
  static __thread char path[PATH_MAX];
  char link[64];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  const ssize_t length = readlink(link, path, sizeof path - 1);
  path[length < 0 ? 0 : length] = '\0';
  return path;
}

static bool fails(const char* call, const char* path, bool needs_space) {
  if (!is_watched(path)) return false;
  pthread_mutex_lock(&mutex);
  const long number = ++calls;
  const long chosen = *setting("FAULT_AT") ? atol(setting("FAULT_AT")) : LONG_MAX;
  const char* fault = setting("FAULT");
  if (number == chosen && strcmp(fault, "kill") == 0) raise(SIGKILL);
  FILE* log = fopen(setting("FAULT_LOG"), "a");
  if (log) fprintf(log, "%s %s\n", call, path), fclose(log);
  pthread_mutex_unlock(&mutex);
  if (strcmp(fault, "hold") == 0 && strcmp(call, setting("FAULT_AT")) == 0 && strstr(path, "/index/")) {
    while (access(setting("FAULT_HOLD"), F_OK) == 0) usleep(5000);
  }
  const bool onward = strcmp(fault, "onward") == 0;
  const bool is_chosen = number == chosen && (onward || strcmp(fault, "once") == 0);
  if (!is_chosen && !(onward && number > chosen && needs_space)) return false;
  errno = atoi(setting("FAULT_ERRNO"));
  return true;
}

static int keep_on_disk(const char* path, const struct stat* status, int kind) {
  char kept[PATH_MAX];
  snprintf(kept, sizeof kept, "%s/%lu", setting("FAULT_DISK"), status->st_ino);
  FILE* copy = fopen(kept, "w");
  if (!copy) return 0;
  if (kind == FTW_D) {
    DIR* folder = opendir(path);
    for (struct dirent* entry; folder && (entry = readdir(folder));) {
      if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
      fprintf(copy, "%lu %c %s\n", entry->d_ino, entry->d_type == DT_DIR ? 'd' : 'f', entry->d_name);
    }
    if (folder) closedir(folder);
  } else {
    // Never closed, since that would drop the locks that the program holds on the file.
    sendfile(fileno(copy), REAL(open)(path, O_RDONLY), NULL, status->st_size);
  }
  return fclose(copy);
}

/// The real call is left out: nothing here loses power but by FAULT_DISK.
static int sync_one(const char* call, int descriptor) {
  const char* path = path_of(descriptor);
  if (fails(call, path, false)) return -1;
  struct stat status;
  if (!is_watched(path) || !*setting("FAULT_DISK") || fstat(descriptor, &status) != 0) return 0;
  pthread_mutex_lock(&mutex);
  if (strcmp(call, "syncfs") == 0) {
    ftw(setting("FAULT_ROOT"), keep_on_disk, 16);
  } else {
    keep_on_disk(path, &status, S_ISDIR(status.st_mode) ? FTW_D : FTW_F);
  }
  pthread_mutex_unlock(&mutex);
  return 0;
}

int fsync(int descriptor) { return sync_one("fsync", descriptor); }
int fdatasync(int descriptor) { return sync_one("fdatasync", descriptor); }
int syncfs(int descriptor) { return sync_one("syncfs", descriptor); }

#define CREATING(name)                                                                      \
  int name(const char* path, int flags, ...) {                                              \
    va_list rest;                                                                           \
    va_start(rest, flags);                                                                  \
    const mode_t mode = va_arg(rest, mode_t);                                               \
    va_end(rest);                                                                           \
    const bool creates = (flags & O_CREAT) && access(path, F_OK) != 0;                      \
    return creates && fails("create", path, true) ? -1 : REAL(name)(path, flags, mode);     \
  }
CREATING(open)
CREATING(open64)

#define FAILING(type, name, parameters, arguments, path, needs_space) \
  type name parameters { return fails(#name, path, needs_space) ? -1 : REAL(name) arguments; }
FAILING(ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, size), path_of(file), true)
FAILING(ssize_t, pwrite, (int file, const void* bytes, size_t size, off_t at), (file, bytes, size, at), path_of(file), true)
FAILING(ssize_t, pwrite64, (int file, const void* bytes, size_t size, off64_t at), (file, bytes, size, at), path_of(file), true)
FAILING(int, ftruncate, (int file, off_t size), (file, size), path_of(file), false)
FAILING(int, ftruncate64, (int file, off64_t size), (file, size), path_of(file), false)
FAILING(int, mkdir, (const char* path, mode_t mode), (path, mode), path, true)
FAILING(int, rename, (const char* from, const char* to), (from, to), to, true)
FAILING(int, unlink, (const char* path), (path), path, false)
FAILING(int, unlinkat, (int folder, const char* name, int flags), (folder, name, flags), *name == '/' ? name : path_of(folder), false)
FAILING(int, remove, (const char* path), (path), path, false)
FAILING(int, rmdir, (const char* path), (path), path, false)
