#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/job.h"
#include "input/input.h"
#include "input/input_spec.h"
#include "storage/file_system.h"

namespace ovate {

struct TextFile {
  std::string name;
  std::uint64_t size = 0;
  std::function<std::unique_ptr<ReadableFile>()> open;
};

/// A file that holds these bytes.
TextFile text_in_memory(std::string name, std::string_view bytes);

struct TextLimits {
  /// Of a local file or a compressed stream, how much one thread takes at a time.
  std::size_t block_bytes = std::size_t{384} << 10;
  std::size_t max_row_bytes = std::size_t{256} << 20;
};

/// The rows of JSON, CSV, TSV or regex files, compressed or not. `job` must outlive the result and its morsels.
std::unique_ptr<Input> open_text(std::vector<TextFile> files, const InputFormat& format, const FieldSelection& fields,
                                 Job& job, TextLimits limits = {});

}  // namespace ovate
