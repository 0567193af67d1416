#include "base/os/channel.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/os/process.hpp"
#include "hone/error.hpp"

namespace hone::detail {
namespace {

/// A message's length, then the same with these bits flipped. A kernel that ran wild in the other process can
/// send anything, and a false length must not be believed.
using Header = std::array<std::uint64_t, 2>;
constexpr std::uint64_t header_mask = 0x686f6e652d6d7367;

}  // namespace

Channel::Channel(Descriptor socket) : socket_(std::move(socket))
{
    // A linker that the driver starts must not hold the channel open after a crash.
    ::fcntl(socket_.get(), F_SETFD, FD_CLOEXEC);
    const int buffer_bytes = 4 << 20;
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof buffer_bytes);
}

std::pair<Channel, Descriptor> Channel::make_pair()
{
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw MachineError(std::string("cannot make a socket pair: ") + std::strerror(errno));
    return {Channel(Descriptor(ends[0])), Descriptor(ends[1])};
}

std::string Channel::take_output()
{
    collect_output();
    return std::exchange(output_, {});
}

Transfer Channel::send(std::span<const std::byte> message, const KeepWaiting& keep_waiting)
{
    const Header header{message.size(), message.size() ^ header_mask};
    const Transfer sent = write_all(std::as_bytes(std::span(header)), keep_waiting);
    return sent == Transfer::done ? write_all(message, keep_waiting) : sent;
}

Transfer Channel::receive(Bytes& message, const KeepWaiting& keep_waiting)
{
    Header header{};
    if (const Transfer got = read_all(std::as_writable_bytes(std::span(header)), keep_waiting);
        got != Transfer::done)
        return got;
    if ((header[0] ^ header_mask) != header[1])
        return Transfer::closed;
    message.resize(header[0]);
    return read_all(message, keep_waiting);
}

Transfer Channel::write_all(std::span<const std::byte> bytes, const KeepWaiting& keep_waiting)
{
    while (!bytes.empty()) {
        const ssize_t sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            bytes = bytes.subspan(sent);
        else if (errno != EAGAIN && errno != EINTR)
            return Transfer::closed;
        else if (!await(POLLOUT, keep_waiting))
            return Transfer::gave_up;
    }
    return Transfer::done;
}

Transfer Channel::read_all(std::span<std::byte> bytes, const KeepWaiting& keep_waiting)
{
    while (!bytes.empty()) {
        const ssize_t got = ::recv(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
        if (got > 0)
            bytes = bytes.subspan(got);
        else if (got == 0 || (errno != EAGAIN && errno != EINTR))
            return Transfer::closed;
        else if (!await(POLLIN, keep_waiting))
            return Transfer::gave_up;
    }
    return Transfer::done;
}

bool Channel::await(short event, const KeepWaiting& keep_waiting)
{
    for (;;) {
        std::array<pollfd, 2> watched{{{socket_.get(), event, 0}, {output_pipe_.get(), POLLIN, 0}}};
        const int ready = ::poll(watched.data(), watched.size(), keep_waiting ? 50 : -1);
        if (watched[1].revents != 0)
            collect_output();
        if (watched[0].revents != 0)
            return true;
        if (ready >= 0 && keep_waiting && !keep_waiting())
            return false;
    }
}

void Channel::collect_output()
{
    constexpr std::size_t kept_bytes = 16384;
    if (output_pipe_.is_open() && !drain_pipe(output_pipe_, output_))
        output_pipe_ = Descriptor();
    if (output_.size() > kept_bytes)
        output_.erase(0, output_.size() - kept_bytes);
}

}  // namespace hone::detail
