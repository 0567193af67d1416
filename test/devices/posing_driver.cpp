// An OpenCL driver that runs everything on PoCL, while it reports and enforces other devices' limits.
//
// HONE_POSE_AS       entries of devices.json, with commas between them. Each gets a platform of its own
// HONE_POSE_CHANGES  a JSON object of fields that replace those of the first
//
// The fields are those of hone::Device, and `kernel_work_group_size`. PoCL answers for any that is left out.
// Each of its objects starts with the address of one table of functions, so changing that table is enough.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <nlohmann/json.hpp>

#include "hone/export.hpp"

namespace {

using Json = nlohmann::json;

/// Its address is the platform's handle.
struct Pose {
    cl_icd_dispatch* table = nullptr;
    cl_device_id device = nullptr;
    Json fields;
};

cl_icd_dispatch pocl;  ///< the table as PoCL had it
cl_platform_id pocl_platform = nullptr;
// Never destroyed, since programs call OpenCL while they exit.
std::vector<Pose>& poses = *new std::vector<Pose>;

Pose& pose_of(cl_device_id device)
{
    const auto found = std::ranges::find(poses, device, &Pose::device);
    return found != poses.end() ? *found : poses.at(0);
}

Pose& pose_of(cl_context context)
{
    cl_device_id device = nullptr;
    pocl.clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), static_cast<void*>(&device),
                          nullptr);
    return pose_of(device);
}

Pose& pose_of(cl_kernel kernel)
{
    cl_context context = nullptr;
    pocl.clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof(cl_context), static_cast<void*>(&context),
                         nullptr);
    return pose_of(context);
}

Pose& pose_of(cl_platform_id platform)
{
    return platform == nullptr || platform == pocl_platform ? poses.at(0)
                                                            : *reinterpret_cast<Pose*>(platform);
}

/// Where the caller of a query wants its answer.
struct Answer {
    std::size_t room;
    void* target;
    std::size_t* size;

    cl_int bytes(const void* value, std::size_t count) const
    {
        if (target != nullptr && room < count)
            return CL_INVALID_VALUE;
        if (target != nullptr)
            std::memcpy(target, value, count);
        if (size != nullptr)
            *size = count;
        return CL_SUCCESS;
    }
    cl_int text(const std::string& value) const { return bytes(value.c_str(), value.size() + 1); }
    cl_int word(cl_uint value) const { return bytes(&value, sizeof value); }
    cl_int wide(cl_ulong value) const { return bytes(&value, sizeof value); }
};

template <class Object>
Object refuse(cl_int reason, cl_int* code)
{
    if (code != nullptr)
        *code = reason;
    return nullptr;
}

cl_device_type type_of(const Pose& pose)
{
    return pose.fields.at("type") == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
}

cl_int platform_info(cl_platform_id platform, cl_platform_info query, std::size_t room, void* target,
                     std::size_t* size)
{
    const Json& fields = pose_of(platform).fields;
    if (query == CL_PLATFORM_NAME && fields.contains("platform"))
        return Answer{room, target, size}.text(fields.at("platform"));
    return pocl.clGetPlatformInfo(pocl_platform, query, room, target, size);
}

cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* target,
                  cl_uint* count)
{
    const Pose& pose = pose_of(platform);
    const bool is_wanted = (type & (type_of(pose) | CL_DEVICE_TYPE_DEFAULT)) != 0;
    if (is_wanted && target != nullptr && room > 0)
        *target = pose.device;
    if (count != nullptr)
        *count = is_wanted ? 1 : 0;
    return is_wanted ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int device_info(cl_device_id device, cl_device_info query, std::size_t room, void* target,
                   std::size_t* size)
{
    const Pose& pose = pose_of(device);
    const Answer answer{room, target, size};
    const auto posed = [&](const std::map<cl_device_info, const char*>& names) {
        return names.contains(query) ? pose.fields.value(names.at(query), Json()) : Json();
    };
    if (const Json text = posed({{CL_DEVICE_NAME, "name"},
                                 {CL_DEVICE_VENDOR, "vendor"},
                                 {CL_DRIVER_VERSION, "driver"},
                                 {CL_DEVICE_VERSION, "version"},
                                 {CL_DEVICE_EXTENSIONS, "extensions"}});
        !text.is_null())
        return answer.text(text);
    if (const Json number = posed({{CL_DEVICE_MAX_COMPUTE_UNITS, "compute_units"},
                                   {CL_DEVICE_MAX_CLOCK_FREQUENCY, "clock_mhz"},
                                   {CL_DEVICE_IMAGE_SUPPORT, "has_images"},
                                   {CL_DEVICE_HOST_UNIFIED_MEMORY, "shares_host_memory"}});
        !number.is_null())
        return answer.word(number.is_boolean() ? cl_uint{number.get<bool>()} : number.get<cl_uint>());
    if (const Json number = posed({{CL_DEVICE_MAX_WORK_GROUP_SIZE, "max_work_group_size"},
                                   {CL_DEVICE_LOCAL_MEM_SIZE, "local_mem_size"},
                                   {CL_DEVICE_MAX_MEM_ALLOC_SIZE, "max_alloc_size"}});
        !number.is_null())
        return answer.wide(number);
    if (const Json sizes = posed({{CL_DEVICE_MAX_WORK_ITEM_SIZES, "max_work_item_sizes"}}); !sizes.is_null())
        return answer.bytes(sizes.get<std::vector<std::size_t>>().data(), 3 * sizeof(std::size_t));
    if (const Json capability = posed({{CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, "compute_capability"},
                                       {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, "compute_capability"}});
        !capability.is_null())
        return answer.word(query == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV ? capability.get<cl_uint>() / 10
                                                                          : capability.get<cl_uint>() % 10);
    if (query == CL_DEVICE_DOUBLE_FP_CONFIG && !pose.fields.value("has_double", true))
        return answer.wide(0);
    if (query == CL_DEVICE_TYPE)
        return answer.wide(type_of(pose));
    if (query == CL_DEVICE_PLATFORM)
        return answer.wide(reinterpret_cast<cl_ulong>(&pose));
    return pocl.clGetDeviceInfo(device, query, room, target, size);
}

using Notify = void (*)(const char*, const void*, std::size_t, void*);

/// The properties name a platform that PoCL does not know.
cl_context create_context(const cl_context_properties* /*properties*/, cl_uint count,
                          const cl_device_id* devices, Notify notify, void* data, cl_int* code)
{
    return pocl.clCreateContext(nullptr, count, devices, notify, data, code);
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    Notify notify, void* data, cl_int* code)
{
    const auto named = std::ranges::find_if(poses, [&](const Pose& pose) {
        return properties == nullptr || properties[1] == reinterpret_cast<cl_context_properties>(&pose);
    });
    cl_device_id device = nullptr;
    if (named == poses.end() ||
        device_ids(reinterpret_cast<cl_platform_id>(&*named), type, 1, &device, nullptr) != CL_SUCCESS)
        return refuse<cl_context>(CL_DEVICE_NOT_FOUND, code);
    return create_context(nullptr, 1, &device, notify, data, code);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host, cl_int* code)
{
    if (size > pose_of(context).fields.value("max_alloc_size", size))
        return refuse<cl_mem>(CL_INVALID_BUFFER_SIZE, code);
    return pocl.clCreateBuffer(context, flags, size, host, code);
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* shape, void* host, cl_int* code)
{
    if (!pose_of(context).fields.value("has_images", true))
        return refuse<cl_mem>(CL_INVALID_OPERATION, code);
    return pocl.clCreateImage(context, flags, format, shape, host, code);
}

/// A source that uses a type which the device lacks does not compile. PoCL itself has no arithmetic in half.
cl_program create_program(cl_context context, cl_uint count, const char** strings, const std::size_t* lengths,
                          cl_int* code)
{
    const Json& fields = pose_of(context).fields;
    std::string source;
    if (!fields.value("has_double", true)) {
        source += "#undef cl_khr_fp64\n#undef __opencl_c_fp64\n";
        for (const char* lanes : {"", "2", "3", "4", "8", "16"})
            source.append("#define double").append(lanes).append(" this_device_has_no_double\n");
    }
    if (!fields.value("has_images", true))
        source += "#undef __IMAGE_SUPPORT__\n#undef __opencl_c_images\n";
    source += "#line 1\n";
    for (cl_uint i = 0; i < count; ++i)
        source.append(strings[i],
                      lengths != nullptr && lengths[i] > 0 ? lengths[i] : std::strlen(strings[i]));
    const char* text = source.c_str();
    return pocl.clCreateProgramWithSource(context, 1, &text, nullptr, code);
}

std::size_t group_limit(const Json& fields)
{
    return fields.value("kernel_work_group_size", fields.value("max_work_group_size", std::size_t{4096}));
}

cl_int kernel_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query,
                         std::size_t room, void* target, std::size_t* size)
{
    if (query == CL_KERNEL_WORK_GROUP_SIZE)
        return Answer{room, target, size}.wide(group_limit(pose_of(kernel).fields));
    return pocl.clGetKernelWorkGroupInfo(kernel, device, query, room, target, size);
}

// NOLINTNEXTLINE(readability-function-size): OpenCL sets its parameters
cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
              const std::size_t* global, const std::size_t* local, cl_uint count, const cl_event* after,
              cl_event* done)
{
    const Pose& pose = pose_of(kernel);
    if (local != nullptr) {
        if (std::reduce(local, local + dimensions, std::size_t{1}, std::multiplies()) >
            group_limit(pose.fields))
            return CL_INVALID_WORK_GROUP_SIZE;
        for (cl_uint axis = 0; axis < dimensions && pose.fields.contains("max_work_item_sizes"); ++axis)
            if (local[axis] > pose.fields.at("max_work_item_sizes").at(axis))
                return CL_INVALID_WORK_ITEM_SIZE;
    }
    cl_ulong bytes = 0;
    pocl.clGetKernelWorkGroupInfo(kernel, pose.device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                  nullptr);
    if (bytes > pose.fields.value("local_mem_size", bytes))
        return CL_OUT_OF_RESOURCES;
    return pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, after, done);
}

std::string variable(const char* name, const char* otherwise)
{
    const char* value = std::getenv(name);
    return value != nullptr && *value != 0 ? value : otherwise;
}

void take_over_pocl()
{
    const Json known = Json::parse(std::ifstream(HONE_DEVICES_JSON));
    std::istringstream names(variable("HONE_POSE_AS", "gfx90a"));
    std::string drivers;
    for (std::string name; std::getline(names, name, ','); drivers += "pthread ")
        poses.push_back({.fields = known.at(name)});
    poses.at(0).fields.update(Json::parse(variable("HONE_POSE_CHANGES", "{}")));
    ::setenv("POCL_DEVICES", drivers.c_str(), 1);

    std::string library;
    std::getline(std::ifstream("/etc/OpenCL/vendors/pocl.icd"), library);
    auto* const address_of = reinterpret_cast<void* (*)(const char*)>(
        ::dlsym(::dlopen(library.c_str(), RTLD_NOW), "clGetExtensionFunctionAddress"));
    reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(address_of("clIcdGetPlatformIDsKHR"))(1, &pocl_platform,
                                                                                      nullptr);
    cl_icd_dispatch* table = *reinterpret_cast<cl_icd_dispatch**>(pocl_platform);
    pocl = *table;

    std::vector<cl_device_id> devices(poses.size());
    pocl.clGetDeviceIDs(pocl_platform, CL_DEVICE_TYPE_ALL, static_cast<cl_uint>(devices.size()),
                        devices.data(), nullptr);
    for (std::size_t i = 0; i < poses.size(); ++i) {
        poses[i].table = table;
        poses[i].device = devices[i];
    }
    table->clGetPlatformInfo = platform_info;
    table->clGetDeviceIDs = device_ids;
    table->clGetDeviceInfo = device_info;
    table->clCreateContext = create_context;
    table->clCreateContextFromType = create_context_from_type;
    table->clCreateBuffer = create_buffer;
    table->clCreateImage = create_image;
    table->clCreateProgramWithSource = create_program;
    table->clGetKernelWorkGroupInfo = kernel_group_info;
    table->clEnqueueNDRangeKernel = launch;
}

cl_int platform_ids(cl_uint room, cl_platform_id* target, cl_uint* count)
{
    // As a real driver does on a machine without its hardware.
    if (variable("HONE_POSE_AS", "") == "nothing")
        return CL_PLATFORM_NOT_FOUND_KHR;
    if (poses.empty())
        take_over_pocl();
    for (std::size_t i = 0; target != nullptr && i < std::min<std::size_t>(room, poses.size()); ++i)
        target[i] = reinterpret_cast<cl_platform_id>(&poses[i]);
    if (count != nullptr)
        *count = static_cast<cl_uint>(poses.size());
    return CL_SUCCESS;
}

}  // namespace

extern "C" HONE_API void* clGetExtensionFunctionAddress(const char* name)
{
    if (std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return reinterpret_cast<void*>(platform_ids);
    return std::strcmp(name, "clGetPlatformInfo") == 0 ? reinterpret_cast<void*>(platform_info) : nullptr;
}
