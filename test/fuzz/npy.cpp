#include <cstdint>
#include <cstdlib>

#include "base/npy.hpp"
#include "hone/error.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace hone::detail;
    Array array;
    try {
        array = parse_npy({reinterpret_cast<const char*>(data), size});
    } catch (const hone::InputError&) {
        return 0;
    }
    const Array again = parse_npy(format_npy(array));
    if (again.type != array.type || again.shape != array.shape || again.bytes != array.bytes)
        std::abort();
    return 0;
}
