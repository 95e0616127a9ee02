#pragma once

#include <cstddef>
#include <functional>

namespace ovate {

/// Like parallel_for, for requests: they wait on the network, so up to eight run at once however few cores there are.
void side_by_side(std::size_t count, const std::function<void(std::size_t)>& request);

}  // namespace ovate
