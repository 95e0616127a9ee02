#include "segment/encoding/dictionary.h"

#include <simdutf.h>

#include "base/error.h"
#include "base/strings.h"
#include "segment/encoding/smoosh.h"

namespace ovate::encoding {
namespace {

constexpr std::uint8_t kEncodedDictionary = 127;
constexpr std::uint8_t kFrontCoded = 1;
constexpr std::size_t kStringsPerCall = 16384;

void add_strings(std::span<const std::string_view> strings, ItemWriter& out) {
  // Sorted strings lie all over memory.
  constexpr std::size_t kLookAhead = 16;
  for (std::size_t i = 0; i < strings.size(); ++i) {
    if (i + kLookAhead < strings.size()) {
      const std::string_view coming = strings[i + kLookAhead];
      __builtin_prefetch(coming.data());
      __builtin_prefetch(coming.data() + coming.size());
    }
    out.add(strings[i]);
  }
}

/// Checks many neighbours in one call. That works where the markers between them are zero, which is valid UTF-8.
void check_stored_strings(std::span<const std::string_view> strings) {
  for (std::size_t first = 0, last = 0; first < strings.size(); first = ++last) {
    const char* end = strings[first].data() + strings[first].size();
    while (last + 1 < strings.size() && strings[last + 1].data() == end + ItemWriter::kMarkerBytes &&
           load<std::uint32_t>(end) == 0) {
      ++last;
      end = strings[last].data() + strings[last].size();
    }
    checked_utf8({strings[first].data(), end});
  }
}

}  // namespace

std::string_view checked_utf8(std::string_view text) {
  require(text.empty() || simdutf::validate_utf8(text.data(), text.size()), "text is not UTF-8");
  return text;
}

ByteWriter write_string_dictionary(std::span<const std::string_view> strings, bool has_null, const IndexSpec& spec) {
  if (spec.front_coding_bucket > 0) {
    ByteWriter out;
    out.byte(kEncodedDictionary);
    out.byte(kFrontCoded);
    out.adopt(write_front_coded(strings, has_null,
                                {.version = spec.front_coding_version, .bucket_size = spec.front_coding_bucket}));
    return out;
  }
  const std::size_t nulls = has_null ? 1 : 0;
  return write_indexed(nulls + strings.size(), kStringsPerCall, true,
                       [&](std::size_t begin, std::size_t end, ItemWriter& out) {
                         const std::size_t first = std::max(begin, nulls);
                         const auto some = strings.subspan(first - nulls, end - first);
                         std::size_t bytes = 0;
                         for (const std::string_view string : some) bytes += string.size();
                         out.reserve(end - begin, bytes);
                         if (begin < nulls) out.add({});
                         add_strings(some, out);
                       });
}

StringDictionary::StringDictionary(ByteReader& in, const SmooshReader& smoosh, std::shared_ptr<const void> owner)
    : owner_(std::move(owner)) {
  if (in.peek() == kEncodedDictionary && in.take(2)[1] == kFrontCoded) {
    front_coded_.emplace(in, 1);
  } else {
    plain_ = Indexed(in, smoosh);
    padded_ = plain_.is_in_one_part() && smoosh.is_padded(in.rest().data());
  }
}

bool StringDictionary::has_null() const {
  return front_coded_ ? front_coded_->has_null() : size() > 0 && is_null(plain_[0]);
}

const std::shared_ptr<const StringTable>& StringDictionary::table() const {
  return table_.get([&] { return load(); });
}

std::shared_ptr<const StringTable> StringDictionary::load() const {
  auto table = std::make_shared<StringTable>();
  table->sorted = true;
  table->padded = front_coded_ || padded_;
  auto& entries = table->entries;
  entries.reserve(size());
  if (has_null()) entries.push_back({});
  if (front_coded_) {
    front_coded_->for_each(
        [&](std::string_view string) { entries.push_back(table->arena.copy(checked_utf8(string))); });
    return table;
  }
  table->owner = owner_;
  const std::size_t nulls = entries.size();
  for (std::size_t id = nulls; id < plain_.size(); ++id) {
    entries.push_back(plain_[id]);
    require(!is_null(entries.back()), "a dictionary holds null after other values");
  }
  check_stored_strings(std::span(entries).subspan(nulls));
  return table;
}

std::string StringDictionary::describe() const {
  if (!front_coded_) return "dictionary";
  return text("front-coded dictionary (v{}, buckets of {})", front_coded_->coding().version,
              front_coded_->coding().bucket_size);
}

void StringDictionary::verify() const {
  const auto& entries = table()->entries;
  for (std::size_t id = has_null() ? 2 : 1; id < entries.size(); ++id)
    require(compare_as_java(entries[id - 1], entries[id]) < 0, "a dictionary is out of order");
}

ByteWriter write_number_dictionary(std::string_view values, std::size_t value_bytes, bool has_null) {
  ByteWriter out;
  out.byte(0);
  out.byte(has_null ? 3 : 2);
  out.native(static_cast<std::uint32_t>(values.size() / value_bytes));
  out.copy(values);
  return out;
}

}  // namespace ovate::encoding
