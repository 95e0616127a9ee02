#include "segment/encoding/smile.h"

#include <cmath>

#include "base/strings.h"
#include "segment/encoding/dictionary.h"

namespace ovate::encoding {
namespace {

constexpr std::string_view kSignature = ":)\n";
enum Feature : std::uint8_t { kSharedNames = 1, kRawBinary = 4 };

/// A short text's token, a small number's and a short reference's each start a range.
enum Token : std::uint8_t {
  kEmpty = 0x20,
  kNull = 0x21,
  kFalse = 0x22,
  kTrue = 0x23,
  kInt = 0x24,
  kLong = 0x25,
  kBigInteger = 0x26,
  kFloat = 0x28,
  kDouble = 0x29,
  kBigDecimal = 0x2A,
  kShortAscii = 0x40,
  kShortUnicode = 0x80,
  kSmallInt = 0xC0,
  kLongAscii = 0xE0,
  kLongUnicode = 0xE4,
  kEncodedBytes = 0xE8,
  kLongStringReference = 0xEC,
  kStartArray = 0xF8,
  kEndArray = 0xF9,
  kStartObject = 0xFA,
  kEndObject = 0xFB,
  kEndText = 0xFC,
  kRawBytes = 0xFD,

  kLongNameReference = 0x30,
  kLongName = 0x34,
  kShortNameReference = 0x40,
  kShortAsciiName = 0x80,
  kShortUnicodeName = 0xC0,
};

constexpr std::size_t kMaxShortText = 64;
constexpr std::size_t kMaxShortUnicodeName = 56;
constexpr std::size_t kShortReferences = 64;
/// After this many texts, references count from 0 again.
constexpr std::size_t kMaxReferences = 1024;
/// Jackson's own limit.
constexpr std::size_t kMaxDepth = 1000;

class SmileWriter {
 public:
  explicit SmileWriter(Buffer<char>& out) : out_(out) {}

  void write(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::Null:
        return put(kNull);
      case Value::Kind::Bool:
        return put(value.as_bool() ? kTrue : kFalse);
      case Value::Kind::Long:
        return write_long(value.as_long());
      case Value::Kind::Double:
        put(kDouble);
        for (int shift = 63; shift >= 0; shift -= 7)
          put(std::bit_cast<std::uint64_t>(value.as_double()) >> shift & 0x7F);
        return;
      case Value::Kind::String:
        return write_string(value.as_string());
      case Value::Kind::Bytes:
        return write_string(encode_base64(value.as_string()));
      case Value::Kind::Array:
        put(kStartArray);
        for (const Value& item : value.as_array()) write(item);
        return put(kEndArray);
      case Value::Kind::Object:
        put(kStartObject);
        for (const auto& [name, member] : value.as_object()) {
          write_name(name);
          write(member);
        }
        return put(kEndObject);
    }
  }

 private:
  void put(std::size_t byte) { out_.push_back(static_cast<char>(byte)); }

  void write_long(std::int64_t number) {
    const std::uint64_t zigzag = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
    if (zigzag < 32) return put(kSmallInt + zigzag);
    put(zigzag >> 32 == 0 ? kInt : kLong);
    for (int shift = static_cast<int>(std::bit_width(zigzag) / 7) * 7 - 1; shift >= 6; shift -= 7)
      put(zigzag >> shift & 0x7F);
    put(0x80 | (zigzag & 0x3F));
  }

  void write_string(std::string_view text) {
    if (text.empty()) return put(kEmpty);
    const bool ascii = is_ascii(text), is_short = text.size() <= kMaxShortText;
    put(is_short ? (ascii ? kShortAscii + text.size() - 1 : kShortUnicode + text.size() - 2)
                 : std::size_t{ascii ? kLongAscii : kLongUnicode});
    out_.append(text);
    if (!is_short) put(kEndText);
  }

  void write_name(std::string_view name) {
    if (name.empty()) return put(kEmpty);
    const auto known = std::span(first_names_).first(names_ <= kMaxReferences ? std::min(names_, kShortReferences) : 0);
    if (const auto found = std::ranges::find(known, name); found != known.end())
      return put(kShortNameReference + (found - known.begin()));
    if (names_ < kShortReferences) first_names_[names_] = name;
    ++names_;
    const bool ascii = is_ascii(name), is_short = name.size() <= (ascii ? kMaxShortText : kMaxShortUnicodeName);
    put(is_short ? (ascii ? kShortAsciiName + name.size() - 1 : kShortUnicodeName + name.size() - 2)
                 : std::size_t{kLongName});
    out_.append(name);
    if (!is_short) put(kEndText);
  }

  Buffer<char>& out_;
  std::string_view first_names_[kShortReferences];
  std::size_t names_ = 0;
};

constexpr const char* kNotSmile = "a nested value is not Smile";

/// Texts that later tokens may refer to.
class SeenTexts {
 public:
  std::string_view add(std::string_view text) {
    if (texts_.size() == kMaxReferences) texts_.clear();
    texts_.push_back(checked_utf8(text));
    return text;
  }
  std::string_view at(std::size_t index) const {
    require(index < texts_.size(), kNotSmile);
    return texts_[index];
  }

 private:
  Buffer<std::string_view> texts_;
};

class SmileParser {
 public:
  explicit SmileParser(std::string_view bytes) : in_(bytes) { require(in_.take(4).starts_with(kSignature), kNotSmile); }

  Value value(std::size_t depth) {
    require(depth <= kMaxDepth, "a nested value is too deep");
    const std::uint8_t token = in_.byte();
    if (token < kEmpty) return strings_.at(token - 1);
    if (token >= kShortAscii && token < kShortUnicode) return strings_.add(in_.take(token - kShortAscii + 1));
    if (token >= kShortUnicode && token < kSmallInt) return strings_.add(in_.take(token - kShortUnicode + 2));
    if (token >= kSmallInt && token < kLongAscii) return unzigzag(token - kSmallInt);
    if ((token & ~3) == kLongStringReference) return strings_.at((token & 3) << 8 | in_.byte());
    if (token == kStartArray) return array(depth);
    if (token == kStartObject) return object(depth);
    return scalar(token);
  }

 private:
  static std::int64_t unzigzag(std::uint64_t bits) { return static_cast<std::int64_t>(bits >> 1 ^ -(bits & 1)); }

  Value scalar(std::uint8_t token) {
    switch (token) {
      case kEmpty:
        return "";
      case kNull:
        return {};
      case kFalse:
      case kTrue:
        return token == kTrue;
      case kInt:
      case kLong:
        return unzigzag(vint());
      case kFloat:
        return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(septets(5))));
      case kDouble:
        return std::bit_cast<double>(septets(10));
      case kBigInteger:
        return big_number(0);
      case kBigDecimal:
        return big_number(static_cast<std::int32_t>(unzigzag(vint())));
      case kLongAscii:
      case kLongUnicode:
        return checked_utf8(long_text());
      case kEncodedBytes:
        return encode_base64(encoded_bytes());
      case kRawBytes:
        return encode_base64(in_.take(vint()));
      default:
        damaged(kNotSmile);
    }
  }

  Value array(std::size_t depth) {
    Value::Array items;
    while (in_.peek() != kEndArray) items.push_back(value(depth + 1));
    in_.byte();
    return items;
  }

  Value object(std::size_t depth) {
    Value::Object members;
    for (std::uint8_t token = in_.byte(); token != kEndObject; token = in_.byte()) {
      const std::string_view key = name(token);
      members.emplace_back(key, value(depth + 1));
    }
    return members;
  }

  std::string_view name(std::uint8_t token) {
    if (token == kEmpty) return "";
    if (token == kLongName) return names_.add(long_text());
    if ((token & ~3) == kLongNameReference) return names_.at((token & 3) << 8 | in_.byte());
    require(token >= kShortNameReference && token < kStartArray, kNotSmile);
    if (token < kShortAsciiName) return names_.at(token - kShortNameReference);
    return names_.add(
        in_.take(token < kShortUnicodeName ? token - kShortAsciiName + 1 : token - kShortUnicodeName + 2));
  }

  std::string_view long_text() {
    const std::string_view text = in_.take(in_.rest().find(static_cast<char>(kEndText)));
    in_.byte();
    return text;
  }

  /// Seven bits to a byte, highest first; the last byte has its top bit set and holds six.
  std::uint64_t vint() {
    std::uint64_t bits = 0;
    while (in_.peek() < 0x80) bits = bits << 7 | in_.byte();
    return bits << 6 | (in_.byte() & 0x3F);
  }

  std::uint64_t septets(std::size_t count) {
    std::uint64_t bits = 0;
    for (const char byte : in_.take(count)) bits = bits << 7 | (byte & 0x7F);
    return bits;
  }

  /// Each seven bytes take eight; n bytes at the end take n + 1, of which the last holds n bits.
  std::string encoded_bytes() {
    std::string bytes;
    for (std::uint64_t left = vint(); left > 0;) {
      const std::size_t count = std::min<std::uint64_t>(left, 7);
      const std::uint64_t high = septets(count), bits = high << count | in_.byte();
      for (std::size_t i = count; i-- > 0;) bytes.push_back(static_cast<char>(bits >> (8 * i)));
      left -= count;
    }
    return bytes;
  }

  double big_number(std::int32_t scale) {
    const std::string bytes = encoded_bytes();
    long double number = !bytes.empty() && (bytes[0] & 0x80) != 0 ? -1 : 0;
    for (const char byte : bytes) number = number * 256 + static_cast<std::uint8_t>(byte);
    return static_cast<double>(number / std::pow(10.0L, scale));
  }

  ByteReader in_;
  SeenTexts names_;
  SeenTexts strings_;
};

}  // namespace

void append_smile(const Value& value, Buffer<char>& out) {
  out.append(kSignature);
  out.push_back(kSharedNames | kRawBinary);
  SmileWriter(out).write(value);
}

Value parse_smile(std::string_view bytes) { return SmileParser(bytes).value(0); }

}  // namespace ovate::encoding
