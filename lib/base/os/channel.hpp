#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>

#include "base/array.hpp"
#include "base/os/descriptor.hpp"

namespace hone::detail {

enum class Transfer {
    done,
    closed,   ///< the other end is gone, or sent something that is no message
    gave_up,  ///< the caller would not wait any longer
};

/// Asked every few hundredths of a second while a transfer waits. Empty waits for ever.
using KeepWaiting = std::function<bool()>;

/// Whole messages between two processes.
class Channel {
public:
    explicit Channel(Descriptor socket);

    /// Two connected ends.
    [[nodiscard]] static std::pair<Channel, Descriptor> make_pair();

    /// Also empties this pipe while waiting, so that a talkative peer never blocks, and keeps the end of it.
    void watch_output(Descriptor pipe) { output_pipe_ = std::move(pipe); }
    [[nodiscard]] std::string take_output();

    [[nodiscard]] Transfer send(std::span<const std::byte> message, const KeepWaiting& keep_waiting = {});
    [[nodiscard]] Transfer receive(Bytes& message, const KeepWaiting& keep_waiting = {});

private:
    Transfer write_all(std::span<const std::byte> bytes, const KeepWaiting& keep_waiting);
    Transfer read_all(std::span<std::byte> bytes, const KeepWaiting& keep_waiting);
    bool await(short event, const KeepWaiting& keep_waiting);
    void collect_output();

    Descriptor socket_;
    Descriptor output_pipe_;
    std::string output_;
};

}  // namespace hone::detail
