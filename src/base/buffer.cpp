#include "base/buffer.h"

#include <mimalloc.h>

#include <cstdlib>
#include <new>

namespace ovate {
namespace {

// Sanitizers see only the system's allocator.
#ifdef OVATE_SANITIZED
constexpr bool kUseMimalloc = false;
#else
constexpr bool kUseMimalloc = true;
#endif

}  // namespace

void* allocate_buffer(std::size_t bytes) {
  void* memory = kUseMimalloc ? mi_malloc(bytes + kBufferPadding) : std::malloc(bytes + kBufferPadding);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void free_buffer(void* memory) { kUseMimalloc ? mi_free(memory) : std::free(memory); }

void release_free_memory() { mi_collect(true); }

}  // namespace ovate
