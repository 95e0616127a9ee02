// The grammar of expressions, by precedence climbing.

#include <cmath>

#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"
#include "expression/coercion.h"
#include "expression/java_string.h"
#include "expression/node.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxNesting = 200;
/// A chain such as a || b || c grows taller with each link, though it does not look nested.
constexpr std::size_t kMaxHeight = 1000;
constexpr std::size_t kMaxSourceBytes = std::size_t{1} << 20;

struct Operator {
  std::string_view symbol;
  int precedence;
};

constexpr int kPowerPrecedence = 5;
constexpr Operator kOperators[] = {{"&&", 1}, {"||", 1}, {"<=", 2}, {">=", 2}, {"==", 2}, {"!=", 2}, {"<", 2},
                                   {">", 2},  {"+", 3},  {"-", 3},  {"*", 4},  {"/", 4},  {"%", 4},  {"^", 5}};

bool is_word_character(char c) {
  return is_digit(c) || c == '_' || c == '$' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

const Function* find_function(std::string_view name) {
  for (const auto group : {number_functions(), logic_functions(), string_functions(), time_functions(),
                           array_functions(), json_functions(), address_functions()}) {
    for (const Function& function : group) {
      if (equal_ignoring_case(function.name, name)) return &function;
    }
  }
  return nullptr;
}

Node constant(Value value) {
  const auto type = type_of(value);
  return {.constant = std::move(value), .type = type};
}

class Parser {
 public:
  Parser(std::string_view source, std::vector<std::string>& fields) : source_(source), rest_(source), fields_(fields) {}

  Node parse() {
    if (source_.size() > kMaxSourceBytes) refuse("an expression may be at most {} bytes long", kMaxSourceBytes);
    try {
      Node root = expression(0);
      if (peek() != 0 || !rest_.empty()) fail("expected an operator or the end");
      return root;
    } catch (const Error& error) {
      refuse("{}, at character {} of the expression {}", error.what(),
             utf16_length(source_.substr(0, source_.size() - rest_.size())) + 1, quoted_excerpt(source_));
    }
  }

 private:
  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty() ? '\0' : rest_[0];
  }

  bool accept(std::string_view symbol) {
    if (peek() == 0 || !rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail("expected {}", symbol);
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view take_while(bool (*belongs)(char)) {
    return take(std::ranges::find_if_not(rest_, belongs) - rest_.begin());
  }

  Node expression(int least_precedence) {
    if (++nesting_ > kMaxNesting) fail("nested more than {} deep", kMaxNesting);
    Node left = operand();
    while (peek() != 0) {
      const auto* found = std::ranges::find_if(kOperators, [&](Operator op) { return rest_.starts_with(op.symbol); });
      if (found == std::end(kOperators) || found->precedence < least_precedence) break;
      expect(found->symbol);
      Node call{.kind = Node::Kind::Call, .function = find_function(found->symbol)};
      call.arguments.push_back(std::move(left));
      call.arguments.push_back(expression(std::min(found->precedence + 1, kPowerPrecedence)));
      left = settle(std::move(call));
    }
    --nesting_;
    return left;
  }

  static Node settle(Node call) {
    Node settled = settle_call(std::move(call));
    if (settled.height > kMaxHeight) fail("more than {} operations build on each other", kMaxHeight);
    return settled;
  }

  Node operand() {
    if (const auto value = literal()) return constant(*value);
    if (peek() == '-' || peek() == '!') {
      Node call{.kind = Node::Kind::Call, .function = find_function(take(1) == "-" ? "unary -" : "!")};
      call.arguments.push_back(expression(kPowerPrecedence + 1));
      return settle(std::move(call));
    }
    if (accept("(")) {
      Node inner = expression(0);
      expect(")");
      return inner;
    }
    if (peek() == '[' || peek() == '<' || rest_.starts_with("ARRAY<")) return array();
    const auto name = identifier();
    if (!name) fail("expected a value, a name or (");
    return accept("(") ? call(*name) : variable(*name);
  }

  std::optional<Value> literal() {
    if (peek() == '\'') return quoted();
    const std::string_view start = rest_;
    if (is_digit(peek()) || (rest_.size() > 1 && rest_[0] == '-' && is_digit(rest_[1]))) return number();
    const std::string_view word = take_while(is_word_character);
    if (word == "null") return Value();
    if (word == "NaN" || word == "Infinity") return parse_double(word).value_or(0);
    rest_ = start;
    return std::nullopt;
  }

  Value number() {
    const char* start = rest_.data();
    accept("-");
    take_while(is_digit);
    const char* end_of_whole = rest_.data();
    if (rest_.starts_with('.')) take(rest_.find_first_not_of("0123456789", 1));
    if (rest_.starts_with('e') || rest_.starts_with('E')) {
      take(rest_.substr(1).starts_with('-') ? 2 : 1);
      take_while(is_digit);
    }
    const std::string_view spelling(start, rest_.data());
    if (rest_.data() == end_of_whole) {
      if (const auto whole = parse_long(spelling)) return *whole;
      fail("{} is too large for a long; a point would make it a double", quoted_excerpt(spelling));
    }
    if (const auto fraction = parse_double(spelling)) return *fraction;
    fail("{} is not a number", quoted_excerpt(spelling));
  }

  /// Its escapes are those of JSON, and \'.
  std::string quoted() {
    const char quote = take(1)[0];
    std::string json = "\"";
    while (!rest_.starts_with(quote)) {
      if (rest_.empty()) fail("expected a closing {}", quote);
      const std::string_view piece = take(rest_[0] == '\\' ? 2 : 1);
      if (piece.size() == 1 && (piece[0] == '"' || static_cast<unsigned char>(piece[0]) < ' ')) {
        json += text("\\u{:04x}", static_cast<int>(piece[0]));
      } else {
        json += piece == "\\'" ? "'" : piece;
      }
    }
    take(1);
    try {
      return parse_json(json + '"').as_string();
    } catch (const Error&) {
      fail("unknown escape in quotes (a backslash itself is written \\\\)");
    }
  }

  Node array() {
    std::string_view stated = trim(take(rest_.find('[')));
    expect("[");
    Value items = Value::array();
    while (!accept("]")) {
      if (!items.as_array().empty()) expect(",");
      auto item = literal();
      if (!item) fail("expected a constant; array(...) takes expressions");
      items.push_back(*std::move(item));
    }
    if (stated.empty()) return constant(canonical(std::move(items)));
    const auto type = ColumnType::parse(text("{}{}", stated.starts_with('<') ? "ARRAY" : "", stated)).kind;
    return {.constant = cast_value(items, type), .type = type};
  }

  std::optional<std::string> identifier() {
    if (peek() == '"') return quoted();
    if (is_digit(peek()) || !is_word_character(peek())) return std::nullopt;
    return std::string(take_while(is_word_character));
  }

  Node variable(const std::string& name) {
    for (std::size_t slot = parameters_.size(); slot-- > 0;) {
      if (parameters_[slot] == name) return {.kind = Node::Kind::Parameter, .slot = slot};
    }
    const auto slot = static_cast<std::size_t>(std::ranges::find(fields_, name) - fields_.begin());
    if (slot == fields_.size()) fields_.push_back(name);
    return {.kind = Node::Kind::Field, .slot = slot, .fields = {slot}};
  }

  Node call(const std::string& name) {
    Node call{.kind = Node::Kind::Call, .function = find_function(name)};
    if (call.function == nullptr) fail("the function {} is unknown or not supported", quoted_excerpt(name));
    const std::size_t parameters = call.function->takes_lambda ? lambda(call) : 0;
    while (!accept(")")) {
      if (!call.arguments.empty() && !accept(",")) fail("expected , or )");
      call.arguments.push_back(expression(0));
    }
    if (parameters != 0 && parameters != call.arguments.size()) {
      fail("the lambda of {} needs a parameter for each of the {} arguments after it", name, call.arguments.size());
    }
    return settle(std::move(call));
  }

  /// Returns the number of its parameters.
  std::size_t lambda(Node& call) {
    const std::size_t outer = parameters_.size();
    const bool parenthesized = accept("(");
    while (const auto name = identifier()) {
      parameters_.push_back(*name);
      if (!parenthesized || !accept(",")) break;
    }
    if ((parenthesized && !accept(")")) || !accept("->")) fail("expected a lambda, such as (x) -> x + 1");
    const std::size_t count = parameters_.size() - outer;
    call.slot = outer;
    call.lambda.push_back(expression(0));
    parameters_.resize(outer);
    expect(",");
    return count;
  }

  std::string_view source_;
  std::string_view rest_;
  std::vector<std::string>& fields_;
  std::vector<std::string> parameters_;
  std::size_t nesting_ = 0;
};

}  // namespace

Node parse_node(std::string_view source, std::vector<std::string>& fields) { return Parser(source, fields).parse(); }

}  // namespace ovate
