extern "C" {
#include <jq.h>
}
#include <re2/re2.h>

#include <cmath>
#include <map>
#include <memory>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"
#include "input/flatten/extractor.h"

namespace ovate {
namespace {

/// Hides the environment and the module search path. Coming first, it also makes an import a syntax error.
constexpr std::string_view kSandbox = "def env: {}; def modulemeta: null; def get_search_list: []; {} as $ENV | ";
constexpr double kExactDoubles = 0x1p53;

/// Owns one reference. Most of jq's functions consume theirs, and so are given copy().
class Jv {
 public:
  explicit Jv(jv value) : value_(value) {}
  Jv(const Jv&) = delete;
  ~Jv() { jv_free(value_); }

  jv get() const { return value_; }
  jv copy() const { return jv_copy(value_); }
  std::string_view string() const {
    return {jv_string_value(value_), static_cast<std::size_t>(jv_string_length_bytes(copy()))};
  }

 private:
  jv value_;
};

jv string_jv(std::string_view text) { return jv_string_sized(text.data(), static_cast<int>(text.size())); }

/// jq has only doubles, but keeps the spelling of a number that it merely passes on. That carries 2.0 and large longs.
jv number_jv(const Value& number) {
  const double value = number.as_double();
  const bool is_ambiguous = number.is_long() ? std::abs(value) >= kExactDoubles
                                             : value == std::trunc(value) && std::abs(value) < kExactDoubles;
  if (!is_ambiguous) return jv_number(value);
  return jv_number_with_literal((number.is_long() ? number_text(number.as_long()) : text("{:.1f}", value)).c_str());
}

jv to_jv(const Value& value) {
  if (value.is_null()) return jv_null();
  if (value.is_bool()) return jv_bool(static_cast<int>(value.as_bool()));
  if (value.is_number()) return number_jv(value);
  if (value.is_array()) {
    jv array = jv_array_sized(static_cast<int>(value.as_array().size()));
    for (const Value& item : value.as_array()) array = jv_array_append(array, to_jv(item));
    return array;
  }
  if (value.is_object()) {
    jv object = jv_object();
    for (const auto& [key, member] : value.as_object()) object = jv_object_set(object, string_jv(key), to_jv(member));
    return object;
  }
  return string_jv(value.is_bytes() ? encode_base64(value.as_string()) : value.as_string());
}

Value number_value(const Jv& number) {
  const double value = jv_number_value(number.get());
  if (const char* literal = jv_number_has_literal(number.get()) != 0 ? jv_number_get_literal(number.get()) : nullptr) {
    const std::optional<std::int64_t> whole = parse_long(literal);
    return whole ? Value(*whole) : Value(value);
  }
  return value == std::trunc(value) && std::abs(value) < kExactDoubles ? Value(static_cast<std::int64_t>(value))
                                                                       : Value(value);
}

Value to_value(const Jv& value, std::size_t depth) {
  if (depth >= kMaxJsonDepth) fail("its result is nested more than {} levels deep", kMaxJsonDepth);
  switch (jv_get_kind(value.get())) {
    case JV_KIND_TRUE:
    case JV_KIND_FALSE:
      return jv_get_kind(value.get()) == JV_KIND_TRUE;
    case JV_KIND_NUMBER:
      return number_value(value);
    case JV_KIND_STRING:
      return value.string();
    case JV_KIND_ARRAY: {
      Value::Array items(jv_array_length(value.copy()));
      for (int i = 0; i < std::ssize(items); ++i) items[i] = to_value(Jv(jv_array_get(value.copy(), i)), depth + 1);
      return items;
    }
    case JV_KIND_OBJECT: {
      Value::Object members;
      const jv object = value.get();
      for (int i = jv_object_iter(object); jv_object_iter_valid(object, i) != 0; i = jv_object_iter_next(object, i)) {
        members.emplace_back(Jv(jv_object_iter_key(object, i)).string(),
                             to_value(Jv(jv_object_iter_value(object, i)), depth + 1));
      }
      return members;
    }
    default:
      return {};
  }
}

class JqProgram {
 public:
  explicit JqProgram(const std::string& program) {
    if (!state_) throw std::bad_alloc();
    jq_set_error_cb(state_.get(), keep_first_message, &message_);
    if (program.find('\0') != std::string::npos ||
        jq_compile(state_.get(), (std::string(kSandbox) + program).c_str()) == 0) {
      refuse("the jq program {} is not valid: {}", quoted_excerpt(program),
             message_.substr(0, message_.find(" at <top-level>")));
    }
  }

  Value run(const Value& input) {
    jq_start(state_.get(), to_jv(input), 0);
    const Jv result(jq_next(state_.get()));
    if (jv_is_valid(result.get()) != 0) return to_value(result, 0);
    if (jv_invalid_has_msg(result.copy()) == 0) return {};
    const Value error = to_value(Jv(jv_invalid_get_msg(result.copy())), 0);
    // A row that lacks what the program looks into gives null, as it does for a path.
    if (error.is_string() && error.as_string().find("null (null)") != std::string::npos) return {};
    fail("jq says {} of {}", to_json(error), quoted_excerpt(to_json(input)));
  }

 private:
  struct Teardown {
    void operator()(jq_state* state) const { jq_teardown(&state); }
  };

  static void keep_first_message(void* kept, jv message) {
    const Jv formatted(jq_format_error(message));
    auto& first = *static_cast<std::string*>(kept);
    if (first.empty() && jv_get_kind(formatted.get()) == JV_KIND_STRING) first = formatted.string();
  }

  std::string message_;
  std::unique_ptr<jq_state, Teardown> state_{jq_init()};
};

/// Compiling takes milliseconds, and a compiled program serves only one thread, so each thread keeps its own.
JqProgram& compiled(const std::string& program) {
  constexpr std::size_t kMaxKept = 1000;
  thread_local std::map<std::string, JqProgram> programs;
  if (programs.size() > kMaxKept) programs.clear();
  return programs.try_emplace(program, program).first->second;
}

}  // namespace

Extractor compile_jq(std::string_view program) {
  static const RE2 kKeysThenPipe(R"((?s)\s*((?:\.[A-Za-z_]\w*)+)\s*(?:\|([^=].*))?)");
  static const RE2 kKeysThenIndexes(R"(\s*((?:\.[A-Za-z_]\w*)+)(\[-?\d+\](?:\.[A-Za-z_]\w*|\[-?\d+\])*)\s*)");
  Extractor extractor;
  std::string keys;
  std::string rest;
  const bool is_path = RE2::FullMatch(program, kKeysThenIndexes, &keys, &rest);
  if (is_path) return compile_json_path("$" + keys + rest);
  if (RE2::FullMatch(program, kKeysThenPipe, &keys, &rest)) {
    for (const std::string_view key : split(std::string_view(keys).substr(1), '.')) extractor.keys.emplace_back(key);
    if (rest.empty()) return extractor;
  } else {
    rest = program;
  }
  compiled(rest);
  extractor.rest = [rest](const Value& value) { return compiled(rest).run(value); };
  return extractor;
}

}  // namespace ovate
