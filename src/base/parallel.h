#pragma once

#include <cstddef>
#include <functional>

namespace ovate {

/// Runs `work` with at most `threads` threads, the caller's included, for every parallel_for inside it.
void with_threads(std::size_t threads, const std::function<void()>& work);

/// Calls `work(0)` to `work(count - 1)`, starting them in order, on up to `at_once` threads. Calls may nest. After an
/// exception no further call starts, and the first one is rethrown when the running calls have ended.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t at_once = -1);
/// The same for the stretches [begin, end) that make up `count` items. Each begins at a multiple of `stretch`.
void parallel_stretches(std::size_t count, std::size_t stretch,
                        const std::function<void(std::size_t begin, std::size_t end)>& work);

/// How many threads a parallel_for may use here.
std::size_t available_threads();

}  // namespace ovate
