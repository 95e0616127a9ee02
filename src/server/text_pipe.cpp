#include "server/text_pipe.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/error.h"

namespace ovate {

struct TextPipe::State {
  std::mutex mutex;
  std::condition_variable changed;
  std::string unread;
  std::exception_ptr failure;
  bool has_ended = false;
  bool is_closed = false;
  std::thread writer;

  bool is_ready() const { return has_ended || !unread.empty(); }

  void push(std::string_view piece) {
    constexpr std::size_t kMaxUnread = std::size_t{4} << 20;
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return is_closed || unread.size() < kMaxUnread; });
    if (is_closed) throw Cancelled("the client hung up");
    unread += piece;
    changed.notify_all();
  }

  void run(const std::function<void(const Sink&)>& write) {
    std::exception_ptr thrown;
    try {
      write([this](std::string_view piece) { push(piece); });
    } catch (...) {
      thrown = std::current_exception();
    }
    const std::scoped_lock lock(mutex);
    failure = thrown;
    has_ended = true;
    changed.notify_all();
  }
};

TextPipe::TextPipe(std::function<void(const Sink&)> write) : state_(std::make_unique<State>()) {
  state_->writer = std::thread([state = state_.get(), write = std::move(write)] { state->run(write); });
}

TextPipe::~TextPipe() {
  {
    const std::scoped_lock lock(state_->mutex);
    state_->is_closed = true;
  }
  state_->changed.notify_all();
  state_->writer.join();
}

bool TextPipe::wait(double seconds) {
  std::unique_lock lock(state_->mutex);
  return state_->changed.wait_for(lock, std::chrono::duration<double>(seconds), [&] { return state_->is_ready(); });
}

std::optional<std::string> TextPipe::next() {
  std::unique_lock lock(state_->mutex);
  state_->changed.wait(lock, [&] { return state_->is_ready(); });
  if (state_->failure) std::rethrow_exception(state_->failure);
  if (state_->unread.empty()) return std::nullopt;
  state_->changed.notify_all();
  return std::exchange(state_->unread, {});
}

}  // namespace ovate
