#pragma once

#include "expression/coercion.h"
#include "expression/function.h"

namespace ovate {

/// A value as the text that a string function takes. Copies only what is not a string already.
class Text {
 public:
  explicit Text(const Value& value) : value_(value.is_string() ? &value : &converted_) {
    if (!value.is_string()) converted_ = to_text(value);
  }
  Text(const Text&) = delete;

  /// False for null.
  explicit operator bool() const { return !value_->is_null(); }
  /// Throws Error for null.
  const std::string& operator*() const { return value_->as_string(); }
  const std::string* operator->() const { return &**this; }
  std::string_view or_else(std::string_view fallback) const { return *this ? **this : fallback; }

 private:
  Value converted_;
  const Value* value_;
};

/// A function that gives null for null, and otherwise what `work` makes of the text.
template <class Work>
Prepared of_text(Work work) {
  return {[work = std::move(work)](const Value& value) {
    const Text text(value);
    return text ? Value(work(*text)) : Value();
  }};
}

constexpr Function prepared(std::string_view name, int least, int most, Gives gives,
                            Prepared (*prepare)(const Arguments&)) {
  return {.name = name, .least_arguments = least, .most_arguments = most, .gives = gives, .prepare = prepare};
}

}  // namespace ovate
