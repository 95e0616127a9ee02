#include "deep_storage/zip_archive.h"

#include <zip.h>

#include <array>
#include <tuple>

#include "base/error.h"

namespace ovate {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(zip_source_t* source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  if (zip_t* archive = zip_open_from_source(source, flags, &error)) return {archive, zip_discard};
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  zip_source_free(source);
  fail("cannot open the zip: {}", cause);
}

zip_source_t* source_of(const LocalFile& file) {
  return zip_source_filep_create(file.stream(), 0, ZIP_LENGTH_TO_END, nullptr);
}

/// Lets libzip write a new archive into a file that has no name.
struct Destination {
  LocalFile file;
  const Job& job;
  std::uint64_t position = 0;
  std::exception_ptr failure;

  zip_int64_t obey(zip_source_cmd_t command, void* data, zip_uint64_t length) {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:
        zip_stat_init(static_cast<zip_stat_t*>(data));
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_WRITE:
        job.check_cancelled();
        file.write_at(position, {static_cast<const char*>(data), length});
        position += length;
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_SEEK_WRITE:
        position = zip_source_seek_compute_offset(position, file.size(), data, length, nullptr);
        return 0;
      case ZIP_SOURCE_TELL_WRITE:
        return static_cast<zip_int64_t>(position);
      case ZIP_SOURCE_ERROR:
        std::ranges::copy(std::array{ZIP_ER_WRITE, 0}, static_cast<int*>(data));
        return 2 * sizeof(int);
      default:
        return 0;
    }
  }

  static zip_int64_t callback(void* self, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    try {
      return static_cast<Destination*>(self)->obey(command, data, length);
    } catch (...) {
      static_cast<Destination*>(self)->failure = std::current_exception();
      return -1;
    }
  }
};

}  // namespace

LocalFile zip_files(const NamedFiles& files, const Job& job) {
  Destination destination{LocalFile::temporary(job.resources.temp_dir), job};
  Archive archive =
      open_archive(zip_source_function_create(Destination::callback, &destination, nullptr), ZIP_TRUNCATE);
  for (const auto& [name, file] : files) {
    const zip_int64_t index = zip_file_add(archive.get(), name.c_str(), source_of(file), 0);
    if (index < 0 || zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) != 0) {
      fail("cannot zip {}: {}", name, zip_strerror(archive.get()));
    }
  }
  if (zip_close(archive.get()) != 0) {
    if (destination.failure) std::rethrow_exception(destination.failure);
    fail("cannot zip a segment: {}", zip_strerror(archive.get()));
  }
  std::ignore = archive.release();
  return std::move(destination.file);
}

std::vector<SegmentFile> unzip_files(const LocalFile& zip, std::uint64_t max_bytes, const std::string& temp_dir,
                                     const Job& job) {
  const Archive archive = open_archive(source_of(zip), ZIP_RDONLY);
  std::vector<SegmentFile> files;
  Buffer<char> piece(1 << 20);
  std::uint64_t unpacked = 0;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(zip_fopen_index(archive.get(), index, 0),
                                                                   zip_fclose);
    if (!entry) fail("cannot unzip it: {}", zip_strerror(archive.get()));
    LocalFile file = LocalFile::temporary(temp_dir);
    while (const zip_int64_t count = zip_fread(entry.get(), piece.data(), piece.size())) {
      job.check_cancelled();
      if (count < 0) fail("cannot unzip it: {}", zip_file_strerror(entry.get()));
      unpacked += count;
      if (unpacked > max_bytes) fail("its zip holds far more than the size that the catalog has for it");
      file.append({piece.data(), static_cast<std::size_t>(count)});
    }
    files.push_back(map_file(file, zip_get_name(archive.get(), index, ZIP_FL_ENC_RAW)));
  }
  return files;
}

}  // namespace ovate
