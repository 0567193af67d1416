#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

#include "base/os/process.hpp"
#include "evaluate/worker/server.hpp"

int main(int argc, char** argv)
{
    using namespace hone::detail;
    if (argc != 3 || std::string_view(argv[1]) != HONE_VERSION) {
        std::fputs("hone-worker " HONE_VERSION " is started by Hone of the same version, not by hand\n",
                   stderr);
        return 2;
    }
    die_with_parent(static_cast<int>(std::strtol(argv[2], nullptr, 10)));
    try {
        Channel channel{Descriptor(3)};
        serve(channel);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
    return 0;
}
