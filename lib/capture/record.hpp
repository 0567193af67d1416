#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "hone/named.hpp"

// What the driver of tools/capture leaves for `hone capture`, as base/wire.hpp encodes it. Each process
// writes only in folders that it made, one for each kernel, build and device:
//
//   settings                  CaptureSettings
//   XXXXXX/kernel             KernelRecord
//   XXXXXX/counts             LaunchCounts, as it is in memory
//   XXXXXX/refusal            why a launch was not recorded, as text
//   XXXXXX/ITEMS/launch       the LaunchRecord of a launch of so many work-items, written last
//   XXXXXX/ITEMS/N.before     the bytes of its memory N
//   XXXXXX/ITEMS/N.after      the same afterwards, if they changed

namespace hone::detail {

inline constexpr const char* record_folder_variable = "HONE_CAPTURE_FOLDER";
/// The libraries of the real drivers, a line each.
inline constexpr const char* real_drivers_variable = "HONE_CAPTURE_DRIVERS";

struct CaptureSettings {
    std::vector<std::string> kernels;  ///< empty: all
    std::uint64_t max_bytes = 0;       ///< of the memory of one launch
    /// Their names, as the loader orders them. Loaders differ in that, and see only one driver in a capture.
    std::vector<std::string> platforms;
};

struct ProgramRecord {
    std::vector<std::string> sources;  ///< one for each unit that was linked; none for a binary
    std::string options;
    std::vector<std::string> folders;  ///< where its includes were found, in the compiler's order
    Named<std::string> headers;        ///< their text, by absolute path
};

struct KernelRecord {
    std::string name;
    std::string device;
    std::string platform;
    ProgramRecord program;
};

/// Timing costs more than a launch, so after a kernel's first launches only a sample is timed.
struct LaunchCounts {
    static constexpr std::uint64_t first_launches = 100;

    struct Timed {
        std::uint64_t count = 0;
        std::uint64_t total_ns = 0;
    };

    std::uint64_t launches = 0;
    Timed first;
    Timed later;
};

struct MemoryRecord {
    /// Two of a launch overlap if they have one allocation and their ranges in it meet.
    std::uint64_t allocation = 0;
    std::uint64_t offset = 0;
    std::uint64_t size_bytes = 0;
    bool is_read_only = false;
    bool is_write_only = false;
    Shape image_shape;       ///< empty for a buffer
    std::string image_type;  ///< "uchar4"
    bool is_normalized = false;
};

struct SamplerRecord {
    bool is_normalized = false;
    bool is_linear = false;
    std::uint32_t addressing = 0;  ///< as Addressing counts
};

/// Only the kernel's signature can tell whether `value` is a number or a handle.
struct ArgumentRecord {
    std::string value;  ///< empty where a null pointer stood for it
    std::uint64_t size_bytes = 0;
    std::optional<std::size_t> memory;  ///< an index into LaunchRecord::memories
    std::optional<SamplerRecord> sampler;
};

struct LaunchRecord {
    Shape global;
    Shape local;  ///< empty: the driver chose
    Shape offset;
    std::vector<ArgumentRecord> arguments;
    std::vector<MemoryRecord> memories;
};

}  // namespace hone::detail
