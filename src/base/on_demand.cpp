#include "base/on_demand.h"

#include <dlfcn.h>

#include <filesystem>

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

}  // namespace

void* find_on_demand(const char* folder, const char* function) {
  // The version keeps a running process from loading the library of an upgrade.
  void* library = dlopen((kLibraries / text("libovate_{}-{}.so", folder, version())).c_str(), RTLD_LAZY);
  void* found = library != nullptr ? dlsym(library, function) : nullptr;
  if (found == nullptr) fail("this installation of ovate is incomplete, or was upgraded while it ran: {}", dlerror());
  return found;
}

}  // namespace ovate
