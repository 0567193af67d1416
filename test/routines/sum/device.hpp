#pragma once

#include "base/array.hpp"
#include "base/random.hpp"
#include "hone/compensated.hpp"
#include "support/arrays.hpp"
#include "support/hone_json.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {

/// Never destroyed: Oclgrind is gone by the time that static objects are.
inline const cl::CommandQueue& trial_queue()
{
    static const auto* const queue = new cl::CommandQueue(tested_device().context, tested_device().device);
    return *queue;
}

inline cl::Buffer uploaded(Array array, cl_mem_flags flags = CL_MEM_READ_WRITE)
{
    return {tested_device().context, flags | CL_MEM_COPY_HOST_PTR, array.bytes.size(), array.bytes.data()};
}

inline Array downloaded(const cl::Buffer& buffer, Scalar scalar)
{
    Array array = Array::zeros({scalar}, {buffer.getInfo<CL_MEM_SIZE>() / size_bytes(scalar)});
    REQUIRE(trial_queue().enqueueReadBuffer(buffer, CL_TRUE, 0, array.bytes.size(), array.bytes.data()) ==
            CL_SUCCESS);
    return array;
}

/// As `hone_json`, on the device under test.
inline nlohmann::json json_on_device(const ScratchFolder& folder, std::vector<std::string> arguments,
                                     int exit_code = 0)
{
    arguments.insert(arguments.end(), {"--device", std::to_string(tested_device().info.index)});
    return hone_json(folder, std::move(arguments), exit_code);
}

}  // namespace hone::detail
