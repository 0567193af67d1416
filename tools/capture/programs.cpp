#include "capture/programs.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>

#include "base/wire.hpp"
#include "capture/includes.hpp"

namespace hone::capture {
namespace {

using detail::ProgramRecord;
using BuildCallback = void (*)(cl_program, void*);

struct Builds {
    std::mutex mutex;
    std::map<detail::Bytes, ProgramRecord> by_content;
    /// A handle that the driver gives out again is built again, so nothing needs to be removed.
    std::map<cl_program, const ProgramRecord*> by_handle;
    ProgramRecord binary;
};
Builds& builds = *new Builds;

void remember(cl_program program, const ProgramRecord& record)
{
    detail::Bytes content = detail::wire::encode(record);
    const std::scoped_lock lock(builds.mutex);
    builds.by_handle[program] = &builds.by_content.try_emplace(std::move(content), record).first->second;
}

std::string source_of(cl_program program)
{
    return ask_text(&Table::clGetProgramInfo, program, CL_PROGRAM_SOURCE);
}

void remember_source(cl_program program, const char* options, Named<std::string> headers = {})
{
    ProgramRecord record{.sources = {source_of(program)},
                         .options = options != nullptr ? options : "",
                         .headers = std::move(headers)};
    add_included_files(record);
    remember(program, record.sources[0].empty() ? ProgramRecord{} : record);
}

// A build's callback may already make kernels, so the record comes first.
cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     BuildCallback callback, void* data)
{
    quietly([&] { remember_source(program, options); });
    return real(program).clBuildProgram(program, count, devices, options, callback, data);
}

// NOLINTNEXTLINE(readability-function-size): OpenCL sets its parameters
cl_int compile_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                       cl_uint header_count, const cl_program* headers, const char** names,
                       BuildCallback callback, void* data)
{
    quietly([&] {
        Named<std::string> texts;
        for (cl_uint i = 0; i < header_count && headers != nullptr && names != nullptr; ++i)
            if (headers[i] != nullptr && names[i] != nullptr)
                texts.set(
                    (std::filesystem::path(passed_headers_folder) / names[i]).lexically_normal().native(),
                    source_of(headers[i]));
        remember_source(program, options, std::move(texts));
    });
    return real(program).clCompileProgram(program, count, devices, options, header_count, headers, names,
                                          callback, data);
}

ProgramRecord linked_from(std::span<const cl_program> units)
{
    ProgramRecord whole;
    for (cl_program unit : units) {
        const ProgramRecord& part = record_of(unit);
        if (part.sources.empty())
            return {};
        whole.sources.insert(whole.sources.end(), part.sources.begin(), part.sources.end());
        if (whole.options.find(part.options) == std::string::npos)
            whole.options += " " + part.options;
        for (const std::string& folder : part.folders)
            if (std::ranges::count(whole.folders, folder) == 0)
                whole.folders.push_back(folder);
        for (const auto& [path, text] : part.headers)
            whole.headers.set(path, text);
    }
    return whole;
}

// NOLINTNEXTLINE(readability-function-size): OpenCL sets its parameters
cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                        cl_uint unit_count, const cl_program* units, BuildCallback callback, void* data,
                        cl_int* code)
{
    cl_program program = real(context).clLinkProgram(context, count, devices, options, unit_count, units,
                                                     callback, data, code);
    if (program != nullptr)
        quietly([&] { remember(program, linked_from({units, unit_count})); });
    return program;
}

}  // namespace

void watch_programs(Hooks& hooks)
{
    hooks.replace(&Table::clBuildProgram, build_program);
    hooks.replace(&Table::clCompileProgram, compile_program);
    hooks.replace(&Table::clLinkProgram, link_program);
}

const ProgramRecord& record_of(cl_program program)
{
    const std::scoped_lock lock(builds.mutex);
    const auto found = builds.by_handle.find(program);
    return found != builds.by_handle.end() ? *found->second : builds.binary;
}

}  // namespace hone::capture
