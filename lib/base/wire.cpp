#include "base/wire.hpp"

namespace hone::detail::wire {

void Writer::append(const void* data, std::size_t size)
{
    // Room to spare, so that the few bytes after a large array do not move it.
    if (bytes_.size() + size > bytes_.capacity())
        bytes_.reserve(2 * (bytes_.size() + size) + 4096);
    const auto* first = static_cast<const std::byte*>(data);
    bytes_.insert(bytes_.end(), first, first + size);
}

void Writer::put(const Bytes& bytes)
{
    put(bytes.size());
    if (attachments_ != nullptr && bytes.size() >= min_attached_bytes)
        attachments_->emplace_back(bytes);
    else
        append(bytes.data(), bytes.size());
}

std::span<const std::byte> Reader::take(std::size_t size)
{
    if (size > left_.size())
        throw Garbled();
    const auto taken = left_.first(size);
    left_ = left_.subspan(size);
    return taken;
}

void Reader::get(std::string& text)
{
    const auto taken = take(next<std::size_t>());
    text.assign(reinterpret_cast<const char*>(taken.data()), taken.size());
}

void Reader::get(Bytes& bytes)
{
    const auto size = next<std::size_t>();
    if (next_attachment_ && size >= min_attached_bytes) {
        bytes = next_attachment_();
    } else {
        const auto taken = take(size);
        bytes.assign(taken.begin(), taken.end());
    }
    if (bytes.size() != size)
        throw Garbled();
}

}  // namespace hone::detail::wire
