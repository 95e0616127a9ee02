#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/error.h"

// Values as they lie in memory, for bytes that only this program reads back and that are never stored.

namespace ovate {

inline void put_text(std::string& out, std::string_view text) {
  put(out, static_cast<std::uint32_t>(text.size()));
  out += text;
}

inline std::string_view get_bytes(std::string_view& in, std::size_t size) {
  OVATE_CHECK(size <= in.size());
  const std::string_view bytes = in.substr(0, size);
  in.remove_prefix(size);
  return bytes;
}

template <class T>
T get(std::string_view& in) {
  return load<T>(get_bytes(in, sizeof(T)).data());
}

inline std::string_view get_text(std::string_view& in) { return get_bytes(in, get<std::uint32_t>(in)); }

}  // namespace ovate
