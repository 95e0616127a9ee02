#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"
#include "cli/wording.h"

namespace ovate {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array kStopSignals = {SIGINT, SIGTERM};
constexpr std::string_view kEraseLine = "\r\x1b[K";

std::atomic<Job*> watched_job = nullptr;

void stop_watched_job(int /*signal*/) {
  if (Job* job = watched_job) job->cancel("interrupted");
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

/// Names come from users' files, and must not steer the terminal.
std::string printable(std::string_view text, std::string_view allowed = "") {
  std::string shown(text);
  std::ranges::replace_if(
      shown,
      [&](unsigned char byte) {
        return (byte < ' ' || byte == 0x7F) && allowed.find(static_cast<char>(byte)) == std::string_view::npos;
      },
      '?');
  return shown;
}

/// A count or a size, such as 1,200 or 1.5 MB.
bool is_quantity(std::string_view cell) {
  return cell.find_first_not_of("0123456789,. kMGTPB") == std::string_view::npos;
}

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string progress_line(const Progress& progress, double seconds, double phase_seconds) {
  constexpr std::size_t kBarWidth = 20;
  std::string line = text("{:12}", progress.phase.load());
  const auto total = static_cast<double>(progress.total);
  const double share = total > 0 ? std::min(1.0, static_cast<double>(progress.done) / total) : 0;
  if (total > 0)
    line += text(" [{:{}}] {:3.0f}%", std::string(static_cast<std::size_t>(share * kBarWidth), '='), kBarWidth,
                 share * 100);
  if (share > 0.01) line += text("  {} left", format_seconds(phase_seconds * (1 - share) / share));
  if (const auto rows = static_cast<std::int64_t>(progress.rows); rows > 0) {
    line += text("  {}/s  {}", format_count(static_cast<std::int64_t>(static_cast<double>(rows) / seconds), "row"),
                 format_count(rows, "row"));
  }
  winsize window{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) line = line.substr(0, window.ws_col - 1);
  return line;
}

}  // namespace

struct TerminalJob::Display {
  std::mutex mutex;
  std::condition_variable_any never_notified;
  bool shows_bar = false;
  std::array<struct sigaction, kStopSignals.size()> earlier_actions{};
  std::jthread drawer;

  void show(const std::string& text, bool is_bar) {
    const std::scoped_lock lock(mutex);
    write_all(STDERR_FILENO, std::string(shows_bar ? kEraseLine : "") + text);
    shows_bar = is_bar;
  }

  void draw(const Progress& progress, const std::stop_token& stop) {
    const Clock::time_point start = Clock::now();
    Clock::time_point phase_start = start;
    const char* phase = progress.phase;
    for (Clock::time_point last_look = start; pause(stop); last_look = Clock::now()) {
      if (std::exchange(phase, progress.phase) != phase) phase_start = last_look;
      show(progress_line(progress, seconds_since(start), seconds_since(phase_start)), true);
    }
    show("", false);
  }

  bool pause(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    never_notified.wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
    return !stop.stop_requested();
  }
};

TerminalJob::TerminalJob(Resources resources) : Job(std::move(resources)), display_(std::make_unique<Display>()) {
  on_message = [this](const std::string& message, bool is_warning) {
    display_->show(text("{}{}\n", is_warning ? "warning: " : "", printable(message, "\n\t")), false);
  };
  watched_job = this;
  // A second Ctrl-C ends the process at once.
  struct sigaction action{};
  action.sa_handler = stop_watched_job;
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (std::size_t i = 0; i < kStopSignals.size(); ++i)
    sigaction(kStopSignals[i], &action, &display_->earlier_actions[i]);
  if (isatty(STDERR_FILENO) != 0)
    display_->drawer = std::jthread([this](const std::stop_token& stop) { display_->draw(progress, stop); });
}

TerminalJob::~TerminalJob() {
  hide_progress();
  for (std::size_t i = 0; i < kStopSignals.size(); ++i)
    sigaction(kStopSignals[i], &display_->earlier_actions[i], nullptr);
  watched_job = nullptr;
}

void TerminalJob::hide_progress() { display_->drawer = {}; }

void print(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) fail_with_errno("write", "to standard output");
}

void print_error(std::string_view message) {
  write_all(STDERR_FILENO, text("error: {}\n", printable(message, "\n\t")));
}

void print_json(const Value& json) { print(to_indented_json(json) + "\n"); }

std::string format_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  std::vector<bool> is_text(widths.size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], count_characters(row[column]));
      if (&row != &rows.front() && !is_quantity(row[column])) is_text[column] = true;
    }
  }
  std::string table;
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - count_characters(row[column]), ' ');
      table += (is_text[column] ? printable(row[column]) + padding : padding + row[column]) + "  ";
    }
    table.erase(table.find_last_not_of(' ') + 1);
    table += '\n';
  }
  return table;
}

std::string read_argument_file(const std::string& path) {
  constexpr std::size_t kMaxBytes = 256 << 20;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"), std::fclose);
  std::string bytes;
  std::array<char, 1 << 16> piece;
  while (const std::size_t count = file ? std::fread(piece.data(), 1, piece.size(), file.get()) : 0) {
    bytes.append(piece.data(), count);
    if (bytes.size() > kMaxBytes) refuse("{} is over {} MiB, too large for a spec or a query", path, kMaxBytes >> 20);
  }
  if (!file || std::ferror(file.get()) != 0) refuse("cannot read {}: {}", path, std::strerror(errno));
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace ovate
