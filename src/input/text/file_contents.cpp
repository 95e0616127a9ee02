#include "input/text/file_contents.h"

#include <algorithm>

#include "base/error.h"

namespace ovate {
namespace {

/// Turns small reads in order into few large ones, and counts them. Not thread-safe.
class BufferedFile final : public ReadableFile {
 public:
  explicit BufferedFile(std::shared_ptr<const ReadableFile> file)
      : file_(std::move(file)), window_bytes_(file_->is_remote() ? kRemoteReadBytes : std::size_t{16} << 10) {}

  std::uint64_t size() const override { return file_->size(); }
  std::uint64_t bytes_used() const { return std::min(used_, size()); }

  std::size_t read_at(std::uint64_t offset, std::span<char> out) const override {
    out = out.first(std::min<std::uint64_t>(out.size(), size() - std::min(offset, size())));
    used_ += out.size();
    const std::span<char> rest = out.subspan(copy_from_window(offset, out));
    offset += out.size() - rest.size();
    if (rest.size() >= window_bytes_) {
      file_->read_at(offset, rest);
    } else if (!rest.empty()) {
      window_.resize(std::min<std::uint64_t>(window_bytes_, size() - offset));
      window_offset_ = offset;
      file_->read_at(offset, window_);
      copy_from_window(offset, rest);
    }
    return out.size();
  }

 private:
  std::size_t copy_from_window(std::uint64_t offset, std::span<char> out) const {
    if (offset < window_offset_ || offset >= window_offset_ + window_.size()) return 0;
    return std::string_view(window_.data(), window_.size()).copy(out.data(), out.size(), offset - window_offset_);
  }

  std::shared_ptr<const ReadableFile> file_;
  std::size_t window_bytes_;
  mutable Buffer<char> window_;
  mutable std::uint64_t window_offset_ = 0;
  mutable std::uint64_t used_ = 0;
};

class FileStream final : public ByteStream {
 public:
  explicit FileStream(const ReadableFile& file) : file_(file) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = file_.read_at(offset_, out);
    offset_ += count;
    return count;
  }

 private:
  const ReadableFile& file_;
  std::uint64_t offset_ = 0;
};

/// Lets the first bytes of a stream be seen before they are read.
class PeekedStream final : public ByteStream {
 public:
  explicit PeekedStream(std::unique_ptr<ByteStream> source) : source_(std::move(source)) {
    head_.resize(source_->read(head_));
  }

  const std::string& head() const { return head_; }

  std::size_t read(std::span<char> out) override {
    const std::size_t count = head_.copy(out.data(), out.size(), head_read_);
    head_read_ += count;
    return count + source_->read(out.subspan(count));
  }

 private:
  std::unique_ptr<ByteStream> source_;
  std::string head_ = std::string(kMagicBytes, '\0');
  std::size_t head_read_ = 0;
};

class LimitedStream final : public ByteStream {
 public:
  /// `expanded` counts for all the streams of the file.
  LimitedStream(NamedStream source, const BufferedFile& file, std::uint64_t& expanded)
      : source_(std::move(source)), file_(file), expanded_(expanded) {}

  std::size_t read(std::span<char> out) override {
    const std::size_t count = source_.stream->read(out);
    expanded_ += count;
    if (expanded_ > kUncheckedExpansionBytes && expanded_ / kMaxExpansionRatio > file_.bytes_used()) {
      fail("{} expands to more than {} times its size, which is the limit; decompress it first if that is right",
           source_.name, kMaxExpansionRatio);
    }
    return count;
  }

 private:
  NamedStream source_;
  const BufferedFile& file_;
  std::uint64_t& expanded_;
};

std::unique_ptr<ByteStream> expanded_if_compressed(std::unique_ptr<PeekedStream> stream, const std::string& name) {
  const std::string head = stream->head();
  if (!is_compressed(head, name)) return stream;
  return decompressed(std::move(stream), head, name);
}

}  // namespace

bool has_compression_suffix(std::string_view name) {
  const auto suffixes = {".gz", ".bz2", ".xz", ".zst", ".sz", ".zip"};
  return std::ranges::any_of(suffixes, [&](const char* suffix) { return name.ends_with(suffix); });
}

struct FileContents::State {
  BufferedFile file;
  std::string name;
  bool is_plain = false;
  std::uint64_t expanded = 0;
  /// Counted apart, since a member that is itself compressed may be huge and give no text.
  std::uint64_t unzipped = 0;
  /// One of these two.
  std::unique_ptr<PeekedStream> whole;
  std::optional<ZipArchive> archive;
};

FileContents::FileContents(std::shared_ptr<const ReadableFile> file, std::string name)
    : state_(new State{BufferedFile(std::move(file)), std::move(name)}) {
  auto whole = std::make_unique<PeekedStream>(std::make_unique<FileStream>(state_->file));
  if (whole->head().starts_with("PK\3\4") || whole->head().starts_with("PK\5\6")) {
    state_->archive.emplace(state_->file, state_->name);
  } else {
    state_->is_plain = !is_compressed(whole->head(), state_->name);
    state_->whole = std::move(whole);
  }
}

FileContents::~FileContents() = default;

bool FileContents::is_plain() const { return state_->is_plain; }

std::uint64_t FileContents::bytes_used() const { return state_->file.bytes_used(); }

std::optional<NamedStream> FileContents::next() {
  std::string name = state_->name;
  std::unique_ptr<PeekedStream> stream = std::move(state_->whole);
  if (auto member = state_->archive ? state_->archive->next() : std::nullopt) {
    name = member->name;
    stream = std::make_unique<PeekedStream>(
        std::make_unique<LimitedStream>(std::move(*member), state_->file, state_->unzipped));
  }
  if (!stream) return std::nullopt;
  NamedStream text{name, expanded_if_compressed(std::move(stream), name)};
  return NamedStream{name, std::make_unique<LimitedStream>(std::move(text), state_->file, state_->expanded)};
}

}  // namespace ovate
