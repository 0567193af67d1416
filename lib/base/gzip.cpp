#include "base/gzip.hpp"

#include <cerrno>
#include <cstring>
#include <memory>

#include <fmt/format.h>
#include <zlib.h>

#include "base/text.hpp"
#include "hone/error.hpp"

namespace hone::detail {

Unzipped read_unzipped(const std::filesystem::path& path, std::size_t max_bytes)
{
    const auto fail = [&](std::string_view reason) {
        throw InputError(fmt::format("cannot read {}: {}", path.string(), reason));
    };
    // zlib passes a file that is not gzip through unchanged.
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
    if (!file)
        fail(std::strerror(errno));

    constexpr unsigned block_bytes = 1 << 18;
    Unzipped result;
    for (int got = 1; got > 0;) {
        const std::size_t size = result.content.size();
        if (size > max_bytes)
            fail(fmt::format("it holds more than the limit of {}",
                             format_bytes(static_cast<double>(max_bytes))));
        result.content.resize(size + block_bytes);
        got = gzread(file.get(), &result.content[size], block_bytes);
        result.content.resize(size + std::max(got, 0));
    }
    int error = Z_OK;
    gzerror(file.get(), &error);
    if (error != Z_OK && error != Z_BUF_ERROR)
        fail(error == Z_ERRNO ? std::strerror(errno) : "its gzip data is damaged");
    result.is_cut = error == Z_BUF_ERROR;
    return result;
}

}  // namespace hone::detail
