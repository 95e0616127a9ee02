#pragma once

namespace ovate {

/// -1, 0 or 1.
template <class T>
int three_way(T left, T right) {
  return (left > right) - (left < right);
}

}  // namespace ovate
