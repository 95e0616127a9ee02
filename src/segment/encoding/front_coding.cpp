#include "segment/encoding/front_coding.h"

#include <string>

namespace ovate::encoding {

ByteWriter write_front_coded(std::span<const std::string_view> items, bool has_null, FrontCoding coding) {
  Buffer<char> starts, buckets;
  std::string_view earlier;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const bool is_first = i % coding.bucket_size == 0;
    std::size_t shared = 0;
    if (!is_first) {
      shared = (std::ranges::mismatch(earlier, items[i]).in1 - earlier.begin()) / coding.unit_bytes;
      append_vbyte(buckets, shared);
    } else if (i > 0) {
      store(starts.extend(4), static_cast<std::uint32_t>(buckets.size()));
    }
    append_vbyte(buckets, items[i].size() / coding.unit_bytes - shared);
    buckets.append(items[i].substr(shared * coding.unit_bytes));
    if (is_first || !coding.shares_with_first()) earlier = items[i];
  }
  ByteWriter out;
  out.byte(coding.version);
  out.byte(coding.bucket_size);
  out.byte(has_null ? 1 : 0);
  out.vbyte(items.size());
  out.vbyte(starts.size() + buckets.size());
  out.adopt(std::move(starts));
  out.adopt(std::move(buckets));
  return out;
}

FrontCoded::FrontCoded(ByteReader& in, std::size_t unit_bytes) {
  coding_ = {.version = in.byte(), .bucket_size = in.byte(), .unit_bytes = unit_bytes};
  require(coding_.version <= 1 && std::has_single_bit(coding_.bucket_size), "a front-coded list has a bad header");
  has_null_ = in.byte() == 1;
  count_ = in.vbyte();
  ByteReader body(in.take(in.vbyte()));
  if (count_ > 0) body.take(4 * (divide_up(count_, coding_.bucket_size) - 1));
  buckets_ = body.rest();
  require(count_ <= buckets_.size(), "a front-coded list is too short");
}

void FrontCoded::for_each(const std::function<void(std::string_view)>& visit) const {
  ByteReader in(buckets_);
  std::string earlier, item;
  for (std::size_t i = 0; i < count_; ++i) {
    const bool is_first = i % coding_.bucket_size == 0;
    const std::size_t shared = is_first ? 0 : in.vbyte() * coding_.unit_bytes;
    require(shared <= earlier.size(), "a front-coded item shares more than there is");
    item.assign(earlier, 0, shared).append(in.take(in.vbyte() * coding_.unit_bytes));
    visit(item);
    if (is_first || !coding_.shares_with_first()) earlier.swap(item);
  }
}

}  // namespace ovate::encoding
