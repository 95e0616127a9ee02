// IP addresses and subnets.

#include <arpa/inet.h>

#include <array>

#include "base/strings.h"
#include "column/convert.h"
#include "expression/functions/text_argument.h"

namespace ovate {
namespace {

/// An IPv4 address takes the first four bytes.
using Address = std::array<std::uint8_t, 16>;

/// Unlike inet_pton, Druid takes leading zeros.
Value ipv4_number(const Value& value) {
  if (value.is_long()) return value.as_long() >> 32 == 0 ? value : Value();
  if (!value.is_string()) return {};
  const auto parts = split(value.as_string(), '.');
  std::int64_t number = 0;
  for (const std::string_view part : parts) {
    const std::int64_t byte = parse_long(part).value_or(-1);
    if (parts.size() != 4 || byte < 0 || byte > 255 || part[0] < '0' || part.size() > 3) return {};
    number = number << 8 | byte;
  }
  return number;
}

std::optional<Address> ipv4_address(const Value& value) {
  const Value number = ipv4_number(value);
  if (number.is_null()) return std::nullopt;
  Address address{};
  for (int i = 0; i < 4; ++i) address[i] = static_cast<std::uint8_t>(number.as_long() >> (24 - 8 * i));
  return address;
}

std::optional<Address> ipv6_address(const Value& value) {
  Address address{};
  const bool is_valid = value.is_string() && inet_pton(AF_INET6, value.as_string().c_str(), address.data()) == 1;
  return is_valid ? std::optional(address) : std::nullopt;
}

Address first_bits(Address address, std::int64_t bits) {
  for (std::uint8_t& byte : address) {
    byte &= static_cast<std::uint8_t>(0xFF00 >> std::clamp<std::int64_t>(bits, 0, 8));
    bits -= 8;
  }
  return address;
}

template <std::optional<Address> (*kRead)(const Value&), int kBits>
Prepared in_subnet(const Arguments& arguments) {
  const auto parts = split(arguments[1].as_string(), '/');
  const auto base = parts.size() == 2 ? kRead(parts[0]) : std::nullopt;
  const std::int64_t bits = base ? parse_long(parts[1]).value_or(-1) : -1;
  if (!base || bits < 0 || bits > kBits)
    fail("{} is not a subnet in CIDR notation", quoted_excerpt(arguments[1].as_string()));
  return {[subnet = first_bits(*base, bits), bits](const Value& value) {
    const auto address = kRead(value);
    return Value(address && first_bits(*address, bits) == subnet ? 1 : 0);
  }};
}

Value stringify(const Arguments& arguments) {
  const auto bytes = ipv4_address(arguments[0]);
  if (!bytes) return {};
  return arguments[0].is_string() ? arguments[0]
                                  : text("{}.{}.{}.{}", (*bytes)[0], (*bytes)[1], (*bytes)[2], (*bytes)[3]);
}

constexpr Function kFunctions[] = {
    prepared("ipv4_match", 2, 2, Gives::Long, in_subnet<ipv4_address, 32>),
    prepared("ipv6_match", 2, 2, Gives::Long, in_subnet<ipv6_address, 128>),
    {"ipv4_parse", 1, 1, Gives::Long, [](const Arguments& arguments) { return ipv4_number(arguments[0]); }},
    {"ipv4_stringify", 1, 1, Gives::String, stringify},
};

}  // namespace

std::span<const Function> address_functions() { return kFunctions; }

}  // namespace ovate
