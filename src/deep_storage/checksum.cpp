#include "deep_storage/checksum.h"

#include <xxhash.h>

#include "base/error.h"

namespace ovate {

void SegmentChecksum::add(const std::string& file_name, std::string_view bytes) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<XXH3_state_t>& state = files_[file_name];
  bytes_ += std::ssize(bytes);
  lock.unlock();
  if (!state) {
    state.reset(XXH3_createState(), XXH3_freeState);
    XXH3_64bits_reset(state.get());
  }
  XXH3_64bits_update(state.get(), bytes.data(), bytes.size());
}

std::string SegmentChecksum::finish() const {
  std::string listing;
  for (const auto& [name, state] : files_) listing += text("{} {:016x}\n", name, XXH3_64bits_digest(state.get()));
  return text("xxh3:{:016x}", XXH3_64bits(listing.data(), listing.size()));
}

}  // namespace ovate
