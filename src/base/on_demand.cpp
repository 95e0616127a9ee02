#include "base/on_demand.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include "base/error.h"
#include "base/version.h"

namespace ovate {
namespace {

std::filesystem::path folder_of_this_library() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&folder_of_this_library), &self);
  return std::filesystem::absolute(self.dli_fname).parent_path();
}

/// Found at the start, since the process may change its working folder later.
const std::filesystem::path kLibraries = folder_of_this_library();

struct Loading {
  std::string path;
  /// Why it failed, if it did.
  std::promise<std::string> failure;
};

[[noreturn]] void* load_and_stay(void* argument) {
  {
    const std::unique_ptr<Loading> loading(static_cast<Loading*>(argument));
    loading->failure.set_value(dlopen(loading->path.c_str(), RTLD_LAZY) != nullptr ? "" : dlerror());
  }
  for (;;) pause();
}

/// The allocator inside Arrow takes the thread that loads it for the main one, and crashes if that thread ends and
/// another gets its address. So it gets a thread that never ends, on a stack that not even a forked child reuses.
std::string load_on_lasting_thread(const std::string& path) {
  constexpr std::size_t kStackBytes = 8 << 20;
  void* stack = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED) throw std::bad_alloc();
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, kStackBytes);
  auto* loading = new Loading{path};
  std::future<std::string> failure = loading->failure.get_future();
  pthread_t thread{};
  errno = pthread_create(&thread, &attributes, load_and_stay, loading);
  if (errno != 0) fail_with_errno("start a thread to load", path);
  pthread_attr_destroy(&attributes);
  return failure.get();
}

}  // namespace

void* find_on_demand(const char* folder, const char* function) {
  // The version keeps a running process from loading the library of an upgrade.
  const std::string path = kLibraries / text("libovate_{}-{}.so", folder, version());
  const auto loaded = [&] { return dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD); };
  if (const std::string failure = loaded() != nullptr ? "" : load_on_lasting_thread(path); !failure.empty()) {
    fail("this installation of ovate is incomplete, or was upgraded while it ran: {}", failure);
  }
  void* found = dlsym(loaded(), function);
  OVATE_CHECK(found != nullptr);
  return found;
}

}  // namespace ovate
