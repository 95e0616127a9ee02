// fuzz TARGET SEED_FOLDER INPUT_FILE RUNS SECONDS
//
// Runs each seed and then seeded mutations, until either limit is reached. After a crash, INPUT_FILE holds its cause.
// GCC has no libFuzzer, so what guides the search is the kind of error: an input that gives a new one joins the seeds.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <set>
#include <sstream>

#include "base/error.h"
#include "targets.h"

namespace {

constexpr unsigned kSecondsPerInput = 60;
constexpr std::size_t kMaxInputBytes = 1 << 16;
constexpr std::string_view kDelimiters = ",:()[]{}\n";
constexpr std::array<std::string_view, 24> kTokens = {"-1",
                                                      "0",
                                                      "2147483647",
                                                      "2147483648",
                                                      "9223372036854775807",
                                                      "-9223372036854775808",
                                                      "1e308",
                                                      "null",
                                                      "\"\"",
                                                      "[]",
                                                      "{}",
                                                      "'",
                                                      "\"",
                                                      "\\",
                                                      "\r\n",
                                                      "\xFF\xFF\xFF\x7F",
                                                      "é",
                                                      "\x80",
                                                      "*",
                                                      "..",
                                                      "\xFE\xFF\xFF\xFF\x0F",
                                                      "\xEF\xBB\xBF",
                                                      "true",
                                                      "99999"};

class Mutator {
 public:
  std::vector<std::string> corpus;

  std::string next() {
    std::string input = any_input();
    for (std::size_t changes = 1 + below(1 + below(4)); changes > 0; --changes) mutate(input);
    return input.substr(0, kMaxInputBytes);
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  const std::string& any_input() { return corpus[below(corpus.size())]; }

  /// The start and size of what lies between two delimiters, so that a change often leaves the syntax whole.
  std::pair<std::size_t, std::size_t> any_field(std::string_view text) {
    const std::size_t start = text.find_last_of(kDelimiters, below(text.size() + 1)) + 1;
    return {start, std::min(text.find_first_of(kDelimiters, start), text.size()) - start};
  }

  void mutate(std::string& input) {
    const std::size_t at = below(input.size() + 1);
    const std::string& other = any_input();
    const std::string_view token = kTokens[below(kTokens.size())];
    const auto [start, size] = any_field(input);
    const auto [other_start, other_size] = any_field(other);
    switch (below(10)) {
      case 0:
        input.erase(at, 1 + below(1 + below(64)));
        break;
      case 1:
        input.insert(at, token);
        break;
      case 2:
        input.insert(at, other, below(other.size() + 1), below(64));
        break;
      case 3:
        input.replace(start, size, token);
        break;
      case 4:
        input.replace(start, size, other, other_start, other_size);
        break;
      case 5:
        input.replace(start, size, other);
        break;
      case 6:
        input.replace(at, token.size(), token);
        break;
      default:
        if (at < input.size()) input[at] = static_cast<char>(below(2) == 0 ? random_() : input[at] ^ 1U << below(8));
    }
  }

  std::mt19937_64 random_{1};
};

/// A message without the parts that quote its input.
std::string kind_of(std::string_view message) {
  std::string kind;
  for (const char letter : message.substr(0, message.find_first_of("\"'"))) {
    if (letter >= 'a' && letter <= 'z') kind += letter;
  }
  return kind;
}

/// The readers of binary files turn any exception into an Error, so only its words tell a bug from a refusal.
bool tells_of_a_bug(std::string_view message) {
  const auto signs = {"a bug in ovate", "std::", "basic_string", "vector::", "bad optional access"};
  return std::ranges::any_of(signs, [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

}  // namespace

int main(int count, char** arguments) {
  OVATE_CHECK(count == 6);
  const ovate::FuzzTarget target = ovate::fuzz_targets().at(arguments[1]);
  const std::string file = arguments[3];
  const std::size_t max_runs = std::stoull(arguments[4]);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(arguments[5]));

  Mutator mutator;
  for (const auto& seed :
       std::set<std::filesystem::directory_entry>(std::filesystem::directory_iterator(arguments[2]), {})) {
    mutator.corpus.push_back((std::ostringstream() << std::ifstream(seed.path()).rdbuf()).str());
  }
  const std::size_t seeds = mutator.corpus.size();
  std::set<std::string> kinds_of_error;
  std::size_t runs = 0;
  std::size_t accepted = 0;
  for (; runs < seeds || (runs < seeds + max_runs && std::chrono::steady_clock::now() < deadline); ++runs) {
    const std::string input = runs < seeds ? mutator.corpus[runs] : mutator.next();
    // Truncating a file that has data makes some file systems write it out first.
    std::filesystem::remove(file);
    std::ofstream(file) << input;
    alarm(kSecondsPerInput);
    try {
      target(input, file);
      ++accepted;
    } catch (const ovate::Error& error) {
      if (tells_of_a_bug(error.what())) throw;
      if (kinds_of_error.size() < 2 * seeds + 100 && kinds_of_error.insert(kind_of(error.what())).second)
        mutator.corpus.push_back(input);
    }
  }
  std::cout << runs << " inputs, " << accepted << " accepted\n";
}
