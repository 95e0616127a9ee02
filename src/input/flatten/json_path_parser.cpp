#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <memory>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"
#include "input/flatten/extractor.h"
#include "input/flatten/json_path.h"

namespace ovate {
namespace {

using Step = JsonPath::Step;
using Function = JsonPath::Function;
using Operand = JsonPath::Operand;
using Condition = JsonPath::Condition;

constexpr int kMaxNesting = 50;
constexpr std::size_t kMaxSteps = 200;

constexpr std::pair<std::string_view, Function> kFunctions[] = {
    {"length", Function::Length},    {"size", Function::Length},   {"min", Function::Min},
    {"max", Function::Max},          {"sum", Function::Sum},       {"avg", Function::Average},
    {"stddev", Function::Deviation}, {"concat", Function::Concat}, {"append", Function::Append}};

/// Each comes before any other that it begins with.
constexpr std::pair<std::string_view, PathOperator> kOperators[] = {
    {"===", PathOperator::Identical}, {"!==", PathOperator::NotIdentical},  {"==", PathOperator::Equal},
    {"!=", PathOperator::NotEqual},   {"<=", PathOperator::LessOrEqual},    {">=", PathOperator::GreaterOrEqual},
    {"<", PathOperator::Less},        {">", PathOperator::Greater},         {"in", PathOperator::In},
    {"nin", PathOperator::NotIn},     {"contains", PathOperator::Contains}, {"subsetof", PathOperator::SubsetOf},
    {"anyof", PathOperator::AnyOf},   {"noneof", PathOperator::NoneOf},     {"size", PathOperator::Size},
    {"empty", PathOperator::Empty}};

class PathParser {
 public:
  explicit PathParser(std::string_view path) : whole_(path), rest_(trim(path)) {}

  /// Whether a filter or an argument refers to the whole document.
  bool uses_root = false;
  bool tests_presence = false;

  JsonPath parse() {
    JsonPath path;
    if (!accept("$") && !accept("@") && !rest_.starts_with('[')) read_dotted_step(path);
    read_steps(path);
    if (!rest_.empty()) expected("a dot or a bracket");
    return path;
  }

 private:
  struct Nesting {
    explicit Nesting(PathParser& owner) : parser(owner) {
      if (++parser.depth_ > kMaxNesting) parser.expected("less nesting");
    }
    ~Nesting() { --parser.depth_; }
    PathParser& parser;
  };

  [[noreturn]] void expected(std::string_view what) const {
    refuse("in the path {}, expected {} at {}", quoted_excerpt(whole_), what,
           rest_.empty() ? "its end" : quoted_excerpt(rest_));
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  bool peek(std::string_view any_of) { return take(rest_.find_first_not_of(' ')), rest_.find_first_of(any_of) == 0; }
  bool accept(std::string_view token) {
    take(rest_.find_first_not_of(' '));
    return equal_ignoring_case(rest_.substr(0, token.size()), token) && !take(token.size()).empty();
  }
  void require(std::string_view token) {
    if (!accept(token)) expected(token);
  }

  void read_steps(JsonPath& path) {
    while (path.function == Function::None && (rest_.starts_with('.') || rest_.starts_with('['))) {
      if (path.steps.size() > kMaxSteps) expected("fewer steps");
      if (accept("..")) {
        path.steps.push_back({Step::Kind::Descendants});
      } else {
        accept(".");
      }
      accept("[") ? path.steps.push_back(read_bracketed_step()) : read_dotted_step(path);
    }
    if (!path.steps.empty() && path.steps.back().kind == Step::Kind::Descendants) expected("a key after ..");
  }

  void read_dotted_step(JsonPath& path) {
    if (accept("*")) return path.steps.push_back({Step::Kind::Wildcard});
    const std::string_view name = take(rest_.find_first_of(depth_ == 0 ? ".[( " : ".[( )]=!<>&|,"));
    if (name.empty()) expected("a key");
    if (!rest_.starts_with('(')) return path.steps.push_back({Step::Kind::Keys, {std::string(name)}});
    const auto* known = std::ranges::find(kFunctions, name, &std::pair<std::string_view, Function>::first);
    if (known == std::end(kFunctions))
      refuse("in the path {}, the function {} is not supported", quoted_excerpt(whole_), quoted_excerpt(name));
    path.function = known->second;
    require("(");
    while (!accept(")")) {
      if (!path.arguments.empty()) require(",");
      path.arguments.push_back(read_operand());
    }
  }

  Step read_bracketed_step() {
    Step step;
    if (accept("*")) {
      step.kind = Step::Kind::Wildcard;
    } else if (accept("?")) {
      step = {.kind = Step::Kind::Filter, .condition = read_disjunction()};
    } else if (peek("'\"")) {
      do step.keys.push_back(read_string());
      while (accept(","));
    } else {
      step = read_indexes();
    }
    require("]");
    return step;
  }

  Step read_indexes() {
    Step step{.kind = Step::Kind::Indexes, .indexes = {peek(":") ? 0 : read_index()}};
    if (accept(":")) {
      step.kind = Step::Kind::Slice;
      step.indexes.push_back(peek("]") ? std::numeric_limits<std::int64_t>::max() : read_index());
    }
    while (step.kind == Step::Kind::Indexes && accept(",")) step.indexes.push_back(read_index());
    return step;
  }

  std::int64_t read_index() {
    std::int32_t index = 0;
    if (!peek("-0123456789")) expected("an index, a quoted key, * or ?");
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), index);
    if (error != std::errc()) expected("an index");
    take(end - rest_.data());
    return index;
  }

  /// The text up to the next unescaped copy of its first character. A pattern keeps its backslashes.
  std::string read_delimited(bool is_pattern) {
    const char delimiter = take(1)[0];
    std::string content;
    while (!rest_.starts_with(delimiter)) {
      if (rest_.empty()) expected(std::string(1, delimiter));
      const std::string_view piece = take(rest_[0] == '\\' ? 2 : 1);
      content += is_pattern ? piece : piece == "\\n" ? "\n" : piece == "\\t" ? "\t" : piece.substr(piece.size() - 1);
    }
    take(1);
    return content;
  }

  std::string read_string() {
    if (!peek("'\"")) expected("a quote");
    return read_delimited(false);
  }

  Value read_literal() {
    const Nesting nesting(*this);
    if (peek("'\"")) return read_string();
    if (accept("[")) {
      Value::Array items;
      while (!accept("]")) {
        if (!items.empty()) require(",");
        items.push_back(read_literal());
      }
      return items;
    }
    if (accept("true")) return true;
    if (accept("false")) return false;
    if (accept("null")) return {};
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789+-.eE"));
    const std::optional<double> number = parse_double(digits);
    if (!number) expected("a value");
    take(digits.size());
    const std::optional<std::int64_t> whole = parse_long(digits);
    return whole ? Value(*whole) : Value(*number);
  }

  Operand read_operand() {
    const Nesting nesting(*this);
    if (!peek("@$")) return [value = read_literal()](const Value&, const Value&) { return value; };
    const bool from_root = take(1) == "$";
    uses_root = uses_root || from_root;
    JsonPath path;
    read_steps(path);
    return [path = std::move(path), from_root](const Value& current, const Value& root) {
      return path.evaluate(from_root ? root : current, root);
    };
  }

  /// One or more of what `read_part` reads. Holds if any of them does or, for &&, all.
  Condition read_joined(std::string_view joint, Condition (PathParser::*read_part)()) {
    std::vector<Condition> parts;
    do parts.push_back((this->*read_part)());
    while (accept(joint));
    return [parts = std::move(parts), decisive = joint == "||"](const Value& current, const Value& root) {
      return std::ranges::any_of(parts, [&](const auto& part) { return part(current, root) == decisive; }) == decisive;
    };
  }
  Condition read_disjunction() { return read_joined("||", &PathParser::read_conjunction); }
  Condition read_conjunction() { return read_joined("&&", &PathParser::read_condition); }

  Condition read_condition() {
    const Nesting nesting(*this);
    if (accept("!"))
      return [inner = read_condition()](const Value& current, const Value& root) { return !inner(current, root); };
    if (accept("(")) {
      Condition inner = read_disjunction();
      require(")");
      return inner;
    }
    Operand left = read_operand();
    if (accept("=~")) return read_pattern_match(std::move(left));
    for (const auto& [token, comparison] : kOperators) {
      if (!accept(token)) continue;
      return [left, comparison, right = read_operand()](const Value& current, const Value& root) {
        const std::optional<Value> first = left(current, root);
        const std::optional<Value> second = right(current, root);
        if (first && second) return holds(*first, comparison, *second);
        return comparison == PathOperator::NotEqual || comparison == PathOperator::NotIdentical ||
               comparison == PathOperator::NotIn;
      };
    }
    tests_presence = true;
    return [left](const Value& current, const Value& root) { return !left(current, root).value_or(Value()).is_null(); };
  }

  Condition read_pattern_match(Operand left) {
    if (!peek("/")) expected("a pattern between slashes");
    const std::string body = read_delimited(true);
    const std::string_view flags = take(rest_.find_first_not_of("ims"));
    const auto pattern = std::make_shared<const RE2>(text("(?{}:{})", flags, body), RE2::Quiet);
    if (!pattern->ok())
      refuse("in the path {}, the pattern is not valid: {}", quoted_excerpt(whole_), pattern->error());
    return [left = std::move(left), pattern](const Value& current, const Value& root) {
      const std::optional<Value> value = left(current, root);
      return value && RE2::FullMatch(value->is_string() ? value->as_string() : to_json(*value), *pattern);
    };
  }

  std::string_view whole_;
  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

Extractor compile_json_path(std::string_view path) {
  PathParser parser(path);
  JsonPath parsed = parser.parse();
  Extractor extractor{.tests_presence = parser.tests_presence};
  for (const Step& step : parsed.steps) {
    if (step.keys.size() != 1 || parser.uses_root) break;
    extractor.keys.push_back(step.keys[0]);
  }
  parsed.steps.erase(parsed.steps.begin(), parsed.steps.begin() + std::ssize(extractor.keys));
  if (!parsed.steps.empty() || parsed.function != Function::None) {
    extractor.rest = [rest = std::move(parsed)](const Value& value) {
      return rest.evaluate(value, value).value_or(Value());
    };
  }
  return extractor;
}

}  // namespace ovate
