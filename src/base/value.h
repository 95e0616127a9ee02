#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ovate {

/// A JSON value, or opaque bytes such as a sketch. Serves specs, replies, and cells whose type varies by row.
///
///     Value reply = Value::object({{"task", id}, {"rows", Value::array({1, 2.5, nullptr})}});
class Value {
 public:
  enum class Kind : std::uint8_t { Null, Bool, Long, Double, String, Bytes, Array, Object };
  using Array = std::vector<Value>;
  /// Members keep their order. Look-ups scan them.
  using Object = std::vector<std::pair<std::string, Value>>;

  Value() : long_(0) {}
  Value(std::nullptr_t) : Value() {}
  template <std::same_as<bool> T>
  Value(T value) : kind_(Kind::Bool), long_(value) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Value(T value) : kind_(Kind::Long), long_(static_cast<std::int64_t>(value)) {}
  Value(double value) : kind_(Kind::Double), double_(value) {}
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(Array items);
  Value(Object members);
  Value(const std::vector<std::string>& texts);
  static Value bytes(std::string bytes);
  static Value array(std::initializer_list<Value> items = {});
  static Value object(std::initializer_list<std::pair<std::string_view, Value>> members = {});

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(Value other) noexcept;
  ~Value() {
    if (kind_ >= Kind::String) destroy();
  }

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::Null; }
  bool is_bool() const { return kind_ == Kind::Bool; }
  bool is_long() const { return kind_ == Kind::Long; }
  bool is_double() const { return kind_ == Kind::Double; }
  bool is_number() const { return is_long() || is_double(); }
  bool is_string() const { return kind_ == Kind::String; }
  bool is_bytes() const { return kind_ == Kind::Bytes; }
  bool is_array() const { return kind_ == Kind::Array; }
  bool is_object() const { return kind_ == Kind::Object; }

  /// Each throws an Error for a value of another kind. as_double also takes a long, and as_string also bytes.
  bool as_bool() const { return expect(Kind::Bool).long_ != 0; }
  std::int64_t as_long() const { return expect(Kind::Long).long_; }
  double as_double() const { return is_long() ? static_cast<double>(long_) : expect(Kind::Double).double_; }
  const std::string& as_string() const { return is_bytes() ? string_ : expect(Kind::String).string_; }
  const Array& as_array() const { return expect(Kind::Array).array_; }
  const Object& as_object() const { return expect(Kind::Object).object_; }
  Array& as_array() { return expect(Kind::Array), array_; }
  Object& as_object() { return expect(Kind::Object), object_; }

  /// The member, or nullptr if there is none or this is no object.
  const Value* find(std::string_view key) const;
  Value* find(std::string_view key);
  /// The member, or a null value if there is none or this is no object.
  const Value& operator[](std::string_view key) const;
  /// Replaces or appends a member, and returns it. A null value becomes an object first.
  Value& set(std::string_view key, Value member);
  void erase(std::string_view key);
  /// Appends an item. A null value becomes an array first.
  void push_back(Value item);

  /// Same kind and content, so 1 differs from 1.0. NaN equals NaN, and the order of members does not count.
  bool operator==(const Value& other) const;

 private:
  const Value& expect(Kind kind) const {
    if (kind_ != kind) [[unlikely]]
      fail_expecting(kind);
    return *this;
  }
  [[noreturn]] void fail_expecting(Kind kind) const;
  void destroy() noexcept;
  void take(Value&& other) noexcept;

  Kind kind_ = Kind::Null;
  union {
    std::int64_t long_;
    double double_;
    std::string string_;
    Array array_;
    Object object_;
  };
};

/// The kind as messages name it: "a string", "an array".
std::string_view describe(Value::Kind kind);

/// Of equal keys, the first keeps its place and takes the last one's value.
void merge_equal_keys(Value::Object& members);

}  // namespace ovate
