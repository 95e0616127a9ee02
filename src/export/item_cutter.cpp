#include "export/item_cutter.h"

#include <algorithm>

#include "cluster/druid_client.h"

namespace ovate {
namespace {

constexpr std::size_t kBlockBytes = 64;
constexpr std::size_t kMaxItemBytes = std::size_t{1} << 30;

struct BlockSummary {
  std::uint8_t quotes = 0;
  std::uint8_t braces_and_backslashes = 0;
};

/// Sums, because the compiler vectorizes those, and not a chain of "or".
BlockSummary summarize(const char* block) {
  std::uint8_t quotes = 0;
  std::uint8_t special = 0;
  for (std::size_t at = 0; at < kBlockBytes; ++at) {
    const char byte = block[at];
    quotes += static_cast<std::uint8_t>(byte == '"');
    special += static_cast<std::uint8_t>(byte == '{');
    special += static_cast<std::uint8_t>(byte == '}');
    special += static_cast<std::uint8_t>(byte == '\\');
  }
  return {quotes, special};
}

}  // namespace

void ItemCutter::read_punctuation(char byte) {
  using enum Expecting;
  if (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t') return;
  if (byte == '[' && expecting_ == Array) {
    expecting_ = FirstItem;
  } else if (byte == '{' && (expecting_ == FirstItem || expecting_ == Item)) {
    item_.push_back(byte);
    depth_ = 1;
    expecting_ = Comma;
  } else if (byte == ',' && expecting_ == Comma) {
    expecting_ = Item;
  } else if (byte == ']' && (expecting_ == FirstItem || expecting_ == Comma)) {
    expecting_ = Nothing;
  } else {
    throw DruidError("the reply is not a JSON array of results", 0);
  }
}

std::size_t ItemCutter::scan_item(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t end = std::min(bytes.size(), at + kBlockBytes);
    if (end - at == kBlockBytes && !after_backslash_) {
      if (const BlockSummary block = summarize(&bytes[at]); block.braces_and_backslashes == 0) {
        in_string_ ^= block.quotes % 2 == 1;
        at = end;
      }
    }
    for (; at < end; ++at) {
      if (std::exchange(after_backslash_, false)) continue;
      after_backslash_ = bytes[at] == '\\';
      in_string_ ^= bytes[at] == '"';
      if (bytes[at] == '{' && !in_string_) ++depth_;
      if (bytes[at] == '}' && !in_string_ && --depth_ == 0) return at + 1;
    }
  }
  return bytes.size();
}

void ItemCutter::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    if (depth_ == 0) {
      read_punctuation(bytes[0]);
      bytes.remove_prefix(1);
      continue;
    }
    const std::size_t used = scan_item(bytes);
    item_.append(bytes.substr(0, used));
    bytes.remove_prefix(used);
    if (item_.size() > kMaxItemBytes) fail("one batch of the reply is over 1 GiB; read fewer columns");
    if (depth_ > 0) continue;
    on_item_({item_.data(), item_.size()});
    item_.clear();
  }
}

void ItemCutter::finish() const {
  if (expecting_ != Expecting::Nothing) throw DruidError("the reply ends before its last result", 0);
}

}  // namespace ovate
