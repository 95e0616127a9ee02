#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "input/text/text_input.h"

namespace ovate {

/// Everything that an input gave, in the order of its morsels' positions.
struct ReadRows {
  /// Objects, without their nulls.
  Value::Array rows;
  std::vector<RowOrigin> origins;
  std::vector<UnparseableRow> unparseable;
  std::vector<std::string> corrections;
  std::uint64_t bytes = 0;

  std::string json() const;
};

struct TextReading {
  InputFormat format;
  FieldSelection fields{.time_column = "t", .time_is_optional = true, .discover = true, .discover_nested = true};
  TextLimits limits;
  std::size_t threads = 1;

  static TextReading csv();
  static TextReading tsv(std::string delimiter = "\t");

  ReadRows of(const std::string& bytes, const std::string& name = "in.txt") const;
  ReadRows of(std::vector<TextFile> files) const;
  /// The message of the Error that reading throws.
  std::string failure(const std::string& bytes) const;
};

/// Seeded choices for property tests.
class Dice {
 public:
  explicit Dice(std::uint32_t seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// Blocks and threads such that rows are cut at awkward places.
  TextReading awkward(TextReading reading) {
    reading.limits.block_bytes = pick<std::size_t>({1, 7, 63, 64, 65, 300, 5000, 1 << 20});
    reading.threads = pick<std::size_t>({1, 1, 3});
    return reading;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace ovate
