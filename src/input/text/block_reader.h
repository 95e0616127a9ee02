#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "input/text/file_contents.h"
#include "input/text/row_cutter.h"
#include "input/text/text_input.h"

namespace ovate {

/// What all the files of one input have in common.
struct TextSettings {
  InputFormat format;
  FieldSelection fields;
  TextLimits limits;
  Job& job;
};

/// Reads one file in blocks. A plain file's first block is read in order, and then any number of threads read the
/// others. A compressed file is read in order throughout.
class BlockReader {
 public:
  /// A block's place, and perhaps its bytes.
  struct Claim {
    std::shared_ptr<RowCutter> cutter;
    /// Within its text, and within the file.
    std::uint64_t turn = 0;
    std::uint64_t number = 0;
    std::uint64_t offset = 0;
    TextBlock block;
  };

  /// Opens nothing yet. Both must outlive it.
  BlockReader(const TextFile& file, const TextSettings& settings) : source_(file), settings_(settings) {}

  /// These two, and the next two, are for one thread at a time.
  bool is_exhausted() const { return is_exhausted_; }
  bool reads_ranges() const { return reads_ranges_; }
  /// The next block with its bytes, or nothing if the file turns out to have none.
  std::optional<Claim> read_in_order();
  /// The next block without its bytes. Instant.
  Claim claim_range();
  /// Thread-safe.
  void read_range(Claim& claim) const;

 private:
  Claim next_claim(TextBlock block);
  void read_more(TextBlock& block, std::size_t bytes);
  TextBlock read_head();
  void restore_newlines(TextBlock& block) const;

  const TextFile& source_;
  const TextSettings& settings_;
  std::shared_ptr<const ReadableFile> file_;
  std::size_t block_bytes_ = 0;
  std::unique_ptr<FileContents> contents_;
  std::optional<NamedStream> text_;
  std::shared_ptr<RowCutter> cutter_;
  bool lines_end_in_carriage_returns_ = false;

  bool reads_ranges_ = false;
  bool is_exhausted_ = false;
  std::uint64_t turns_ = 0;
  std::uint64_t blocks_ = 0;
  /// How much of the file the blocks so far account for.
  std::uint64_t offset_ = 0;
};

}  // namespace ovate
