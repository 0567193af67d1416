#include <algorithm>
#include <unordered_set>

#include "space/expr/binder.hpp"

namespace hone::detail {
namespace {

void find_free_names(const Node& node, std::vector<std::string>& loops, std::vector<const Node*>& found)
{
    if (node.op == Op::name && std::find(loops.begin(), loops.end(), node.name) == loops.end())
        found.push_back(&node);
    const std::size_t outer_loops = loops.size();
    for (const NodePtr& child : node.children)
        find_free_names(*child, loops, found);
    if (node.op == Op::for_clause)
        loops.push_back(node.name);
    else
        loops.resize(outer_loops);
}

/// In the order written.
std::vector<const Node*> free_names(const Node& root)
{
    std::vector<std::string> loops;
    std::vector<const Node*> found;
    find_free_names(root, loops, found);
    std::sort(found.begin(), found.end(),
              [](const Node* one, const Node* other) { return one->span.begin < other->span.begin; });
    return found;
}

}  // namespace

Formula Formula::constant(const Value& value, Location where)
{
    return Formula(Expression(value, std::move(where)).root());
}

std::vector<std::string> Formula::names() const
{
    std::vector<std::string> names;
    std::unordered_set<std::string_view> seen;
    for (const Node* node : free_names(*root_))
        if (!node->name.starts_with("math.") && seen.insert(node->name).second)
            names.push_back(node->name);
    return names;
}

void Formula::check_names(std::span<const std::string> known, std::string_view context) const
{
    static const std::vector<std::string> device_names = [] {
        Scope scope;
        scope.set_device({});
        return scope.names();
    }();
    const auto is_in = [](const auto& names, const std::string& name) {
        return std::find(names.begin(), names.end(), name) != names.end();
    };
    for (const Node* node : free_names(*root_)) {
        if (is_in(known, node->name) || is_in(device_names, node->name) || builtin_constant(node->name))
            continue;
        std::vector<std::string> candidates(known.begin(), known.end());
        candidates.insert(candidates.end(), device_names.begin(), device_names.end());
        fail_unknown_name(*node, candidates, context);
    }
}

Expression Formula::bind(const Scope& scope, std::string_view context) const
{
    return {bind_tree(*root_, scope, context), root_->span};
}

std::string Formula::text() const
{
    return root_->span.text();
}

Location Formula::location() const
{
    return root_->span.location();
}

void Scope::set_constant(const std::string& name, const Value& value)
{
    set_expression(name, Expression(value));
}

void Scope::set_device(const Device& device)
{
    const Variables fields{{"name", device.name},
                           {"vendor", device.vendor},
                           {"type", device.type},
                           {"compute_units", device.compute_units},
                           {"max_work_group_size", device.max_work_group_size},
                           {"local_mem_size", device.local_mem_size},
                           {"global_mem_size", device.global_mem_size},
                           {"max_alloc_size", device.max_alloc_size},
                           {"max_constant_size", device.max_constant_size},
                           {"compute_capability", device.compute_capability},
                           {"extensions", device.extensions},
                           {"has_double", device.has_double},
                           {"has_images", device.has_images}};
    for (const auto& [name, value] : fields)
        set_constant("device." + name, value);
}

void Scope::set_slot(const std::string& name)
{
    meanings_.insert_or_assign(name, Slot{});
}

void Scope::set_array(const std::string& name)
{
    meanings_.insert_or_assign(name, ArraySlot{});
}

void Scope::set_expression(const std::string& name, Expression expression)
{
    meanings_.insert_or_assign(name, std::move(expression));
}

const Scope::Meaning* Scope::find(std::string_view name) const
{
    const auto found = meanings_.find(name);
    return found != meanings_.end() ? &found->second : nullptr;
}

std::vector<std::string> Scope::names() const
{
    std::vector<std::string> names;
    names.reserve(meanings_.size());
    for (const auto& entry : meanings_)
        names.push_back(entry.first);
    return names;
}

}  // namespace hone::detail
