#include "segment/encoding/lz4_encoder.h"

#include <lz4.h>

#include <cmath>

#include "base/vectorized.h"
#include "segment/encoding/lz4_sequences.h"

// Matches start near anchors: every value or, where values come in runs, the last of each run. A few passes over the
// anchors find, for each, the latest one that is followed by the same few values, with more values in each pass for as
// long as that finds enough. One more pass then measures those candidates and writes the matches.
namespace ovate::encoding {
namespace {

using Hashes = std::span<std::uint32_t>;
/// For each anchor, how many anchors back its candidate lies, or 0. One more 0 follows.
using Distances = std::span<const std::uint16_t>;

constexpr int kPadding = Lz4Sequences::kPadding;
constexpr std::uint32_t kMultiplier = 0x9E3779B1;

std::uint32_t combine(std::uint32_t first, std::uint32_t second) {
  return (std::rotl(first, 15) + second) * kMultiplier;
}

std::uint32_t hash_of(std::uint64_t bits) {
  return combine(static_cast<std::uint32_t>(bits >> 32) * kMultiplier, bits);
}

/// Hashes the bits under `mask` of each eight-byte value.
OVATE_VECTORIZED void hash_longs(const char* __restrict bytes, std::uint64_t mask, Hashes hashes) {
  for (std::size_t i = 0; i < hashes.size(); ++i) hashes[i] = hash_of(load<std::uint64_t>(bytes + 8 * i) & mask);
}

/// Hashes the four bytes that start at each value of one, two or four.
OVATE_VECTORIZED void hash_words(const char* __restrict bytes, int width, Hashes hashes) {
  const auto half = [bytes](std::size_t at) -> std::uint32_t { return load<std::uint16_t>(bytes + at); };
  const auto byte = [bytes](std::size_t at) -> std::uint32_t { return load<std::uint8_t>(bytes + at); };
  for (std::size_t i = 0; i < hashes.size(); ++i) {
    hashes[i] = kMultiplier * (width == 1   ? byte(i) | byte(i + 1) << 8 | byte(i + 2) << 16 | byte(i + 3) << 24
                               : width == 2 ? half(2 * i) | half(2 * i + 2) << 16
                                            : load<std::uint32_t>(bytes + 4 * i));
  }
}

/// Makes each hash also stand for the one `step` places on.
OVATE_VECTORIZED void lengthen(Hashes hashes, std::size_t step) {
  for (std::size_t i = 0; i + step < hashes.size(); ++i) hashes[i] = combine(hashes[i], hashes[i + step]);
}

/// Notes each distance that fits 16 bits, where `distances` holds at most `replaceable`. Returns how many do not fit.
OVATE_VECTORIZED std::size_t note_hits(std::span<const std::uint32_t> found, std::uint16_t replaceable,
                                       std::uint16_t* __restrict distances) {
  std::uint32_t misses = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    const bool is_hit = found[i] <= 0xFFFF;
    distances[i] = is_hit & (distances[i] <= replaceable) ? static_cast<std::uint16_t>(found[i]) : distances[i];
    misses += is_hit ? 0 : 1;
  }
  return misses;
}

/// Finds, for each anchor, an earlier one with the same hash.
class CandidateSearch {
 public:
  /// Returns the hashes to fill in.
  Hashes start(std::size_t anchors) {
    hashes_.resize(anchors);
    found_.resize(anchors);
    distances_.clear();
    distances_.resize(anchors + 1, 0);
    return hashes_;
  }

  /// Returns for how many anchors it found none.
  std::size_t find(bool replaces_earlier_finds = true) {
    const std::uint32_t count = hashes_.size();
    const int shift = 32 - std::min<int>(16, std::bit_width(count) + 1);
    table_.resize(std::size_t{1} << (32 - shift));
    std::memset(table_.data(), 0, bytes_of(table_).size());
    // An entry is the hash's lower half and then its place, so the difference is small only for the same hash.
    std::uint32_t *table = table_.data(), *found = found_.data(), *hashes = hashes_.data();
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::uint32_t hash = hashes[i], entry = hash << 16 | i;
      found[i] = entry - std::exchange(table[hash >> shift], entry);
    }
    return note_hits(found_, replaces_earlier_finds ? 0xFFFF : 0, distances_.data());
  }

  /// Goes on to longer contexts. The hashes stand for `length` anchors each, and had that many `misses`.
  void find_longer(std::size_t length, std::size_t misses) {
    constexpr int kMaxPasses = 5;
    const std::size_t count = hashes_.size();
    for (int pass = 0; pass < kMaxPasses && misses < count * 3 / 5; ++pass) {
      // The number of different contexts grows about exponentially with their length.
      const double growth = std::log(misses < count / 16 ? count / 4 : count) / std::log(misses + 2);
      const std::size_t step = std::clamp<std::size_t>(std::lround(length * std::max(growth - 1, 0.0)), 1, length);
      lengthen(hashes_, step);
      length += step;
      misses = find();
    }
  }

  Distances distances() const { return distances_; }

 private:
  Buffer<std::uint32_t> hashes_, table_, found_;
  Buffer<std::uint16_t> distances_;
};

/// A block with room around it, so that no load needs a check.
struct Block {
  const char* bytes;
  int size;
  int width;

  /// The values at which a match may start.
  int anchor_values() const { return (size - Lz4Sequences::kLastMatchMargin) / width - 1; }
};

/// Lists where the last value of each run starts, unless the runs are short.
OVATE_VECTORIZED bool find_runs(const Block block, Buffer<int>& anchors) {
  constexpr int kRunsOnTrust = 256;
  const Lz4Sequences matcher(block.bytes, block.size, nullptr);
  const int last = block.anchor_values() * block.width, min_run_bytes = std::min(5 * block.width, 20);
  anchors.clear();
  for (int anchor = -block.width; anchor < last;) {
    const int run_end = matcher.match_end(anchor + 2 * block.width, block.width);
    anchor = std::min(last, (block.width == 1 ? run_end : run_end - run_end % block.width) - block.width);
    anchors.push_back(anchor);
    if ((std::ssize(anchors) - kRunsOnTrust) * min_run_bytes > anchor) return false;
  }
  return std::ssize(anchors) * min_run_bytes <= block.size;
}

OVATE_VECTORIZED char* write_runs(const Block block, std::span<const int> anchors, Distances distances, char* out) {
  Lz4Sequences sequences(block.bytes, block.size, out);
  for (std::size_t i = anchors[0] == 0 ? 1 : 0; i < anchors.size(); ++i) {
    const int seed = anchors[i] + block.width - 1;
    if (seed < sequences.written()) continue;
    const int offset = std::max(block.width, anchors[i] - anchors[i - distances[i]]);
    sequences.write_better(sequences.measure(seed, block.width), sequences.measure(seed, offset));
  }
  return sequences.finish();
}

/// Weighs each value's candidate against the next one's. `seed` is a byte of the value that lies within any match.
OVATE_VECTORIZED char* write_values(const Block block, int seed, Distances distances, char* out) {
  Lz4Sequences sequences(block.bytes, block.size, out);
  const int shift = std::countr_zero(static_cast<unsigned>(block.width)), count = block.anchor_values();
  const auto offset_of = [&](int value) { return std::max<int>(distances[value], 1) << shift; };
  for (int i = 1; i < count; i = std::max(i + 1, sequences.written() >> shift)) {
    if (seed == 0 && distances[i] == 0) continue;
    const int at = (i << shift) + seed;
    sequences.write_better(sequences.measure(std::max(at, sequences.written()), offset_of(i)),
                           sequences.measure(at + block.width, offset_of(i + 1)));
  }
  return sequences.finish();
}

/// For eight-byte values that seldom repeat, and so get about one match each.
OVATE_VECTORIZED char* write_distinct_longs(const Block block, int seed, Distances distances, char* out) {
  Lz4Sequences sequences(block.bytes, block.size, out);
  for (int i = 1, count = block.anchor_values(); i < count; ++i) {
    if (8 * i + seed < sequences.written()) continue;
    sequences.write(sequences.measure(8 * i + seed, 8 * std::max<int>(distances[i], 1)));
  }
  return sequences.finish();
}

class Encoder {
 public:
  /// Returns the end of the output.
  char* encode(std::string_view bytes, int width, char* out) {
    copy_.resize(bytes.size() + 2 * kPadding);
    std::memset(copy_.data(), 0, kPadding);
    std::memset(copy_.data() + kPadding + bytes.copy(copy_.data() + kPadding, bytes.size()), 0, kPadding);
    const Block block{copy_.data() + kPadding, static_cast<int>(bytes.size()), width};
    if (block.anchor_values() > 1) {
      if (find_runs(block, anchors_)) return encode_runs(block, out);
      if (width == 8) return encode_longs(block, out);
      if (width == 1 || width == 2 || width == 4) return encode_words(block, out);
    }
    // Values of other widths are too varied for a better search to pay.
    return out + LZ4_compress_default(bytes.data(), out, block.size, LZ4_compressBound(block.size));
  }

 private:
  char* encode_runs(const Block& block, char* out) {
    const auto hash_at = [&](int at) {
      return hash_of(load<std::uint64_t>(block.bytes + at) << (64 - 8 * block.width));
    };
    const Hashes hashes = search_.start(anchors_.size());
    for (std::size_t i = 0; i < hashes.size(); ++i)
      hashes[i] = combine(hash_at(anchors_[i]), hash_at(anchors_[i] + block.width));
    search_.find();
    for (std::size_t i = 0; i + 1 < hashes.size(); ++i) hashes[i] = combine(hashes[i], anchors_[i + 1] - anchors_[i]);
    search_.find_longer(1, search_.find());
    return write_runs(block, anchors_, search_.distances(), out);
  }

  char* encode_words(const Block& block, char* out) {
    hash_words(block.bytes, block.width, search_.start(block.anchor_values()));
    search_.find_longer(4 / block.width, search_.find());
    return write_values(block, 0, search_.distances(), out);
  }

  char* encode_longs(const Block& block, char* out) {
    constexpr int kSeed = 3;
    const Hashes hashes = search_.start(block.anchor_values());
    hash_longs(block.bytes, ~std::uint64_t{0}, hashes);
    std::size_t misses = search_.find();
    const bool are_distinct = misses >= hashes.size() / 4 * 3;
    search_.find_longer(1, misses);
    // A decimal's digits repeat, and may join the exponent of the value before it in one match.
    const auto top_byte = static_cast<std::uint8_t>(block.bytes[7]);
    if (misses >= hashes.size() / 4 && top_byte != 0 && top_byte != 0xFF) {
      hash_longs(block.bytes - 2, 0xFF'FFFF'FFFF'FFFF, hashes);
      search_.find(false);
      hash_longs(block.bytes, 0xFFFF'FFFF'FFFF, hashes);
      search_.find(false);
    }
    // Unequal numbers often share their middle: a long's upper bytes, or the repeating digits of a decimal.
    for (const std::uint64_t mask : {0xFF'FFFF'FF00ULL, 0xFFFF'0000ULL}) {
      if (misses < hashes.size() / 32) break;
      hash_longs(block.bytes, mask, hashes);
      misses = search_.find(false);
    }
    return (are_distinct ? write_distinct_longs : write_values)(block, kSeed, search_.distances(), out);
  }

  Buffer<char> copy_;
  Buffer<int> anchors_;
  CandidateSearch search_;
};

}  // namespace

void append_lz4(std::string_view block, std::size_t value_bytes, Buffer<char>& out) {
  thread_local Encoder encoder;
  char* start = out.extend(LZ4_COMPRESSBOUND(block.size()) + kPadding);
  out.resize(encoder.encode(block, static_cast<int>(value_bytes), start) - out.data());
}

}  // namespace ovate::encoding
