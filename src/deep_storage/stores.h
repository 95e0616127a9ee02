#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "storage/file_system.h"
#include "storage/uri.h"

namespace ovate {

/// Opens each bucket once. Thread-safe.
class Stores {
 public:
  explicit Stores(StoreOptions options) : options_(std::move(options)) {}

  std::shared_ptr<const FileSystem> of(const std::string& location) {
    const Uri uri = Uri::parse(location);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const FileSystem>& store = open_[uri.scheme + "://" + uri.authority];
    if (!store) store = file_system_for(location, options_);
    return store;
  }

 private:
  StoreOptions options_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const FileSystem>> open_;
};

}  // namespace ovate
