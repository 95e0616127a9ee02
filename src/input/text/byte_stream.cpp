#include "input/text/byte_stream.h"

#include <bzlib.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <snappy.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <cstdint>

#include "base/buffer.h"
#include "base/error.h"

namespace ovate {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kInputBytes = std::size_t{128} << 10;
constexpr int kMaxWindowLog = 30;
constexpr std::size_t kMaxSnappyBlockBytes = std::size_t{64} << 20;

class Decoder : public ByteStream {
 public:
  Decoder(std::unique_ptr<ByteStream> source, std::string name) : source_(std::move(source)), name_(std::move(name)) {}

 protected:
  [[noreturn]] void fail_damaged(std::string_view cause) const {
    fail("{}: the compressed data is damaged: {}", name_, cause);
  }
  [[noreturn]] void fail_truncated() const { fail("{}: the compressed data is truncated", name_); }

  std::unique_ptr<ByteStream> source_;

 private:
  std::string name_;
};

/// For the libraries that take input and give output in pieces of any size. A file may hold several members.
class StepDecoder : public Decoder {
 public:
  using Decoder::Decoder;

  std::size_t read(std::span<char> out) override {
    std::span<char> room = out;
    while (!room.empty()) {
      if (input_.empty()) input_ = {buffer_.data(), source_->read(buffer_)};
      if (between_members_) {
        if (input_.empty()) break;
        while (!input_.empty() && input_.front() == 0) input_ = input_.subspan(1);  // Padding.
        if (input_.empty()) continue;
        begin_member();
      }
      const std::size_t before = input_.size() + room.size();
      between_members_ = decode(input_, room);
      if (!between_members_ && input_.size() + room.size() == before) fail_truncated();
    }
    return out.size() - room.size();
  }

 private:
  virtual void begin_member() = 0;
  /// Drops from both spans what it has used, and returns whether the member has ended.
  virtual bool decode(std::span<char>& in, std::span<char>& out) = 0;

  Buffer<char> buffer_ = Buffer<char>(kInputBytes);
  std::span<char> input_;
  bool between_members_ = true;
};

/// Calls `step` on a stream structure in the style of zlib's, and returns its status.
template <class Stream, class Step>
auto run_step(Stream& stream, std::span<char>& in, std::span<char>& out, const Step& step) {
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = out.size();
  const auto status = step(&stream);
  in = in.last(stream.avail_in);
  out = out.last(stream.avail_out);
  return status;
}

class GzipDecoder final : public StepDecoder {
 public:
  using StepDecoder::StepDecoder;

 private:
  void begin_member() override {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    in_header_ = true;
  }

  bool decode(std::span<char>& in, std::span<char>& out) override {
    const int status = run_step(state_, in, out, [&](inflate_state* state) {
      return in_header_ ? isal_read_gzip_header(state, &header_) : isal_inflate(state);
    });
    if (status == ISAL_INCORRECT_CHECKSUM) fail_damaged("its gzip checksum does not match");
    if (status < 0) fail_damaged(in_header_ ? "a gzip header is invalid" : "a gzip block is invalid");
    in_header_ = in_header_ && status == ISAL_END_INPUT;
    return state_.block_state == ISAL_BLOCK_FINISH;
  }

  inflate_state state_;
  isal_gzip_header header_;
  bool in_header_ = true;
};

class Bzip2Decoder final : public StepDecoder {
 public:
  using StepDecoder::StepDecoder;
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  void begin_member() override {
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  bool decode(std::span<char>& in, std::span<char>& out) override {
    const int status = run_step(stream_, in, out, BZ2_bzDecompress);
    if (status < 0) fail_damaged("a bzip2 block is invalid");
    return status == BZ_STREAM_END;
  }

  bz_stream stream_{};
};

class XzDecoder final : public StepDecoder {
 public:
  using StepDecoder::StepDecoder;
  ~XzDecoder() override { lzma_end(&stream_); }

 private:
  void begin_member() override {
    if (lzma_stream_decoder(&stream_, std::uint64_t{1} << kMaxWindowLog, 0) != LZMA_OK) throw std::bad_alloc();
  }

  bool decode(std::span<char>& in, std::span<char>& out) override {
    const lzma_ret status = run_step(stream_, in, out, [](lzma_stream* stream) { return lzma_code(stream, LZMA_RUN); });
    if (status == LZMA_MEMLIMIT_ERROR) fail_damaged("its xz window is larger than 1 GiB");
    if (status != LZMA_OK && status != LZMA_STREAM_END) fail_damaged("an xz block is invalid");
    return status == LZMA_STREAM_END;
  }

  lzma_stream stream_{};
};

class ZstdDecoder final : public StepDecoder {
 public:
  using StepDecoder::StepDecoder;
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

 private:
  void begin_member() override {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, kMaxWindowLog);
  }

  bool decode(std::span<char>& in, std::span<char>& out) override {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_, &output, &input);
    if (ZSTD_isError(status) != 0) fail_damaged(ZSTD_getErrorName(status));
    in = in.subspan(input.pos);
    out = out.subspan(output.pos);
    return status == 0;
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

/// Snappy's library knows only single blocks. Two ways of stringing them together are in use.
class SnappyDecoder : public Decoder {
 public:
  using Decoder::Decoder;

  std::size_t read(std::span<char> out) override {
    std::size_t filled = 0;
    while (filled < out.size() && (!pending_.empty() || next_block())) {
      const std::size_t count = pending_.copy(out.data() + filled, out.size() - filled);
      pending_.remove_prefix(count);
      filled += count;
    }
    return filled;
  }

 protected:
  /// Four bytes, or false at the end of the stream.
  bool read_word(std::array<std::uint8_t, 4>& word) {
    const std::size_t count = source_->read({reinterpret_cast<char*>(word.data()), word.size()});
    if (count != 0 && count != word.size()) fail_truncated();
    return count != 0;
  }

  std::string_view read_exactly(std::size_t size) {
    if (size > kMaxSnappyBlockBytes) fail_damaged("a snappy block is too large");
    packed_.resize(size);
    if (source_->read(packed_) != size) fail_truncated();
    return {packed_.data(), size};
  }

  std::string_view expand(std::string_view block) {
    std::size_t size = 0;
    const bool fits = snappy::GetUncompressedLength(block.data(), block.size(), &size) && size <= kMaxSnappyBlockBytes;
    if (fits) expanded_.resize(size);
    if (!fits || !snappy::RawUncompress(block.data(), block.size(), expanded_.data())) {
      fail_damaged("a snappy block is invalid");
    }
    return {expanded_.data(), size};
  }

  std::string_view pending_;

 private:
  /// Sets pending_, perhaps to nothing, or returns false at the end.
  virtual bool next_block() = 0;

  Buffer<char> packed_;
  Buffer<char> expanded_;
};

/// Snappy's framing format, .sz: chunks of a type byte, a 24-bit length, and for data a masked CRC-32C.
class FramedSnappyDecoder final : public SnappyDecoder {
 public:
  using SnappyDecoder::SnappyDecoder;

 private:
  bool next_block() override {
    constexpr std::uint8_t kCompressed = 0, kStored = 1, kFirstSkippable = 0x80;
    std::array<std::uint8_t, 4> header{};
    if (!read_word(header)) return false;
    const std::string_view chunk = read_exactly(header[1] | header[2] << 8 | header[3] << 16);
    if (header[0] >= kFirstSkippable) return true;
    if (header[0] > kStored || chunk.size() < 4) fail_damaged("a snappy chunk is invalid");
    pending_ = header[0] == kCompressed ? expand(chunk.substr(4)) : chunk.substr(4);
    auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(pending_.data()));
    const std::uint32_t masked =
        std::rotr(~crc32_iscsi(bytes, static_cast<int>(pending_.size()), ~0U), 15) + 0xA282EAD8;
    if (std::memcmp(&masked, chunk.data(), 4) != 0) fail_damaged("its snappy checksum does not match");
    return true;
  }
};

/// Hadoop's .snappy: groups of a big-endian expanded size and then blocks, each after its own size.
class HadoopSnappyDecoder final : public SnappyDecoder {
 public:
  using SnappyDecoder::SnappyDecoder;

 private:
  bool next_block() override {
    std::array<std::uint8_t, 4> word{};
    if (!read_word(word)) {
      if (left_in_group_ > 0) fail_truncated();
      return false;
    }
    const std::size_t size = std::uint32_t{word[0]} << 24 | word[1] << 16 | word[2] << 8 | word[3];
    if (left_in_group_ == 0) {
      left_in_group_ = size;
      return true;
    }
    pending_ = expand(read_exactly(size));
    if (pending_.size() > left_in_group_) fail_damaged("a snappy block is invalid");
    left_in_group_ -= pending_.size();
    return true;
  }

  std::size_t left_in_group_ = 0;
};

using MakeDecoder = std::unique_ptr<ByteStream> (*)(std::unique_ptr<ByteStream>, std::string);

template <class T>
std::unique_ptr<ByteStream> make(std::unique_ptr<ByteStream> source, std::string name) {
  return std::make_unique<T>(std::move(source), std::move(name));
}

MakeDecoder decoder_for(std::string_view head, std::string_view name) {
  if (head.starts_with("\x1F\x8B")) return make<GzipDecoder>;
  if (head.starts_with("\xFD\x37zXZ")) return make<XzDecoder>;
  if (head.starts_with("\x28\xB5\x2F\xFD") || head.starts_with("P*M\x18")) return make<ZstdDecoder>;
  if (head.starts_with("\xFF\x06\0\0sNaPpY"sv)) return make<FramedSnappyDecoder>;
  // "BZh" could begin a text, so the magic of the first block, or of the end, must follow.
  if (head.starts_with("BZh") && head.size() > 4) {
    const std::string_view block = head.substr(4, 6);
    if ("1AY&SY"sv.starts_with(block) || block == "\x17rE8P\x90") return make<Bzip2Decoder>;
  }
  if (name.ends_with(".snappy") && head.starts_with('\0')) return make<HadoopSnappyDecoder>;
  return nullptr;
}

}  // namespace

bool is_compressed(std::string_view head, std::string_view name) { return decoder_for(head, name) != nullptr; }

std::unique_ptr<ByteStream> decompressed(std::unique_ptr<ByteStream> source, std::string_view head, std::string name) {
  const MakeDecoder make_decoder = decoder_for(head, name);
  return make_decoder(std::move(source), std::move(name));
}

}  // namespace ovate
