#include "input/text/zip_archive.h"

#include <zip.h>

#include <exception>

#include "base/error.h"
#include "input/markers.h"

namespace ovate {
namespace {

/// A ReadableFile as libzip's source.
struct Source {
  const ReadableFile& file;
  std::string name;
  std::uint64_t offset = 0;
  /// An exception must not unwind through the library.
  std::exception_ptr failure;
  zip_error_t error{};

  [[noreturn]] void fail_with(zip_error_t* cause) const {
    if (failure) std::rethrow_exception(failure);
    if (zip_error_code_zip(cause) == ZIP_ER_NOPASSWD) fail("{}: the zip archive is encrypted", name);
    fail("{}: the zip archive is damaged or truncated: {}", name, zip_error_strerror(cause));
  }

  zip_int64_t read(std::span<char> out) {
    try {
      const std::size_t count = file.read_at(offset, out);
      offset += count;
      return static_cast<zip_int64_t>(count);
    } catch (...) {
      failure = std::current_exception();
      zip_error_set(&error, ZIP_ER_READ, 0);
      return -1;
    }
  }

  static zip_int64_t serve(void* self, void* data, zip_uint64_t size, zip_source_cmd_t command) {
    Source& source = *static_cast<Source*>(self);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ:
        return source.read({static_cast<char*>(data), size});
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(source.offset);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&source.error, data, size);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t to =
            zip_source_seek_compute_offset(source.offset, source.file.size(), data, size, &source.error);
        if (to >= 0) source.offset = to;
        return to < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_STAT: {
        auto* stat = static_cast<zip_stat_t*>(data);
        zip_stat_init(stat);
        stat->size = source.file.size();
        stat->valid = ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      }
      default:
        return 0;
    }
  }
};

class MemberStream final : public ByteStream {
 public:
  MemberStream(zip_file_t* member, const Source& source) : member_(member), source_(source) {}
  ~MemberStream() override { zip_fclose(member_); }

  std::size_t read(std::span<char> out) override {
    std::size_t filled = 0;
    while (filled < out.size()) {
      const zip_int64_t count = zip_fread(member_, out.data() + filled, out.size() - filled);
      if (count < 0) source_.fail_with(zip_file_get_error(member_));
      if (count == 0) break;
      filled += count;
    }
    return filled;
  }

 private:
  zip_file_t* member_;
  const Source& source_;
};

bool holds_data(std::string_view path) { return !path.empty() && !path.ends_with('/') && !is_marker(path); }

}  // namespace

struct ZipArchive::State {
  Source source;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive{nullptr, zip_discard};
  zip_int64_t next_member = 0;
};

ZipArchive::ZipArchive(const ReadableFile& file, std::string name) : state_(new State{{file, std::move(name)}}) {
  Source& source = state_->source;
  zip_error_t error{};
  zip_source_t* bytes = zip_source_function_create(Source::serve, &source, &error);
  if (bytes != nullptr) state_->archive.reset(zip_open_from_source(bytes, ZIP_RDONLY, &error));
  if (!state_->archive) {
    zip_source_free(bytes);
    source.fail_with(&error);
  }
  if (zip_name_locate(state_->archive.get(), "xl/workbook.xml", 0) >= 0) {
    fail("{} is an Excel workbook: save its sheet as CSV", source.name);
  }
}

ZipArchive::~ZipArchive() = default;

std::optional<NamedStream> ZipArchive::next() {
  zip_t* archive = state_->archive.get();
  while (state_->next_member < zip_get_num_entries(archive, 0)) {
    const zip_int64_t index = state_->next_member++;
    const char* path = zip_get_name(archive, index, 0);
    if (path != nullptr && !holds_data(path)) continue;
    zip_file_t* member = path == nullptr ? nullptr : zip_fopen_index(archive, index, 0);
    if (member == nullptr) state_->source.fail_with(zip_get_error(archive));
    return NamedStream{text("{}!{}", state_->source.name, path),
                       std::make_unique<MemberStream>(member, state_->source)};
  }
  return std::nullopt;
}

}  // namespace ovate
