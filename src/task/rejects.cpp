#include "task/rejects.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/json.h"
#include "storage/local_folders.h"

namespace ovate {

RejectsFile::~RejectsFile() {
  if (file_) unlink(path_.c_str());
}

void RejectsFile::add(const BadRow& row) {
  constexpr std::size_t kPendingBytes = 1 << 20;
  append_json(
      pending_,
      Value::object(
          {{"file", row.origin.file}, {"line", row.origin.line}, {"reason", row.reason}, {"row", row.origin.text}}));
  pending_ += '\n';
  if (!file_ || pending_.size() >= kPendingBytes) write_pending();
}

void RejectsFile::write_pending() {
  if (!file_) {
    make_durable_folder(parent_of(path_));
    file_.emplace(path_, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  }
  file_->append(pending_);
  pending_.clear();
}

void RejectsFile::sync() {
  if (!file_) return;
  write_pending();
  file_->sync();
  sync_folder(parent_of(path_));
}

std::string RejectsFile::keep() {
  if (!file_) return "";
  file_.reset();
  return path_;
}

}  // namespace ovate
