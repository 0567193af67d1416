#include "capture/dispatch.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

namespace hone::capture {
namespace {

struct SavedTable {
    const Table* place = nullptr;
    Table functions{};
};

// Both are complete before the loader lets the program's first call return.
std::vector<SavedTable>& saved_tables = *new std::vector<SavedTable>;
std::map<void*, void*>& replacements = *new std::map<void*, void*>;

Table* table_of(const void* object)
{
    return *static_cast<Table* const*>(object);
}

/// A table ends with the functions of its driver's version.
std::size_t table_bytes(const std::string& version)
{
    return version >= "OpenCL 3"     ? sizeof(Table)
           : version >= "OpenCL 2.1" ? offsetof(Table, clSetProgramReleaseCallback)
           : version >= "OpenCL 2"   ? offsetof(Table, clGetKernelSubGroupInfoKHR)
           : version >= "OpenCL 1.2" ? offsetof(Table, clGetDeviceIDsFromD3D11KHR)
                                     : 0;
}

/// A table that is constant in the driver's source lies in read-only pages.
bool make_writable(Table* table, std::size_t size_bytes)
{
    const std::size_t lead = reinterpret_cast<std::uintptr_t>(table) % ::sysconf(_SC_PAGESIZE);
    return ::mprotect(reinterpret_cast<char*>(table) - lead, lead + size_bytes, PROT_READ | PROT_WRITE) == 0;
}

}  // namespace

const Table& real(const void* object)
{
    const Table* table = table_of(object);
    const auto saved = std::ranges::find(saved_tables, table, &SavedTable::place);
    return saved != saved_tables.end() ? saved->functions : *table;
}

Hooks::Hooks(cl_platform_id platform) : table_(table_of(platform))
{
    if (&real(platform) != table_)
        return;
    const std::size_t size = table_bytes(ask_text(&Table::clGetPlatformInfo, platform, CL_PLATFORM_VERSION));
    if (size == 0 || !make_writable(table_, size))
        return;
    size_bytes_ = size;
    std::memcpy(&saved_tables.emplace_back(SavedTable{.place = table_}).functions, table_, size);
}

void Hooks::replace_at(void** entry, void* replacement)
{
    const auto offset =
        static_cast<std::size_t>(reinterpret_cast<char*>(entry) - reinterpret_cast<char*>(table_));
    if (offset >= size_bytes_ || *entry == nullptr)
        return;
    replacements[*entry] = replacement;
    *entry = replacement;
}

void* replacement_of(void* function)
{
    const auto found = replacements.find(function);
    return found != replacements.end() ? found->second : function;
}

}  // namespace hone::capture
