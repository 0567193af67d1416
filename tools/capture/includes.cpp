#include "capture/includes.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "capture/compiler_options.hpp"

namespace hone::capture {
namespace {

namespace fs = std::filesystem;

/// What the line holds in quotes or angle brackets, if it could name a file to include.
std::string quoted_name(std::string_view line)
{
    const std::size_t open = line.find_first_of("\"<");
    const std::size_t close = open == line.npos ? open : line.find(line[open] == '"' ? '"' : '>', open + 1);
    return close == line.npos ? "" : std::string(line.substr(open + 1, close - open - 1));
}

class IncludeFinder {
public:
    explicit IncludeFinder(detail::ProgramRecord& program)
        : program_(program), folders_{passed_headers_folder, fs::current_path()}
    {
        for (const detail::CompilerOption& option : detail::parse_options(program.options)) {
            if (option.flag == "-I")
                folders_.push_back(fs::absolute(option.operand).lexically_normal());
            if (option.flag == "-D")
                add_macro(option.operand.substr(option.operand.find('=') + 1));
        }
    }

    void run()
    {
        for (const std::string& source : program_.sources)
            scan(source, {});
        for (const fs::path& folder : folders_)
            if (used_.erase(folder) > 0)
                program_.folders.push_back(folder);
    }

private:
    void add_macro(std::string text)
    {
        std::erase_if(
            text, [](char letter) { return std::string_view("\"\\<>").find(letter) != std::string::npos; });
        macro_texts_.insert(std::move(text));
    }

    void scan(const std::string& text, const fs::path& own_folder)
    {
        std::istringstream lines(text);
        for (std::string line; std::getline(lines, line);) {
            const std::size_t start = line.find_first_not_of(" \t");
            if (start == std::string::npos || line[start] != '#')
                continue;
            const std::string name = quoted_name(line);
            if (line.find("include") == std::string::npos)
                add_macro(name);
            else if (!name.empty())
                find(name, own_folder);
            else
                for (const std::string& choice : std::set(macro_texts_))
                    find(choice, own_folder);
        }
    }

    void find(const std::string& name, const fs::path& own_folder)
    {
        if (fs::path(name).is_absolute() || !own_folder.empty())
            if (add((own_folder / name).lexically_normal()))
                return;
        for (const fs::path& folder : folders_) {
            if (add((folder / name).lexically_normal())) {
                used_.insert(folder);
                return;
            }
        }
    }

    bool add(const fs::path& file)
    {
        if (!program_.headers.contains(file.native())) {
            constexpr std::uintmax_t max_bytes = 16 << 20;
            if (std::error_code ignored; fs::file_size(file, ignored) > max_bytes)
                return false;
            std::ostringstream text;
            text << std::ifstream(file).rdbuf();
            program_.headers.set(file.native(), std::move(text).str());
        }
        if (scanned_.insert(file).second)
            scan(std::string(program_.headers.at(file.native())), file.parent_path());
        return true;
    }

    detail::ProgramRecord& program_;
    std::vector<fs::path> folders_;
    std::set<fs::path> used_;
    std::set<fs::path> scanned_;
    std::set<std::string> macro_texts_;  ///< what an #include of a macro might name
};

}  // namespace

void add_included_files(detail::ProgramRecord& program)
{
    IncludeFinder(program).run();
}

}  // namespace hone::capture
