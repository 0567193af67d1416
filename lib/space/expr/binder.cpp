// What the names of a formula mean.

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>
#include <unordered_set>

#include <fmt/format.h>

#include "base/text.hpp"
#include "space/expr/builtins.hpp"
#include "space/expr/expression.hpp"
#include "space/expr/machine.hpp"

namespace hone::detail {
namespace {

/// Bounds the work of writing out named expressions, which can double at each level.
constexpr std::size_t max_bound_nodes = 400'000;
constexpr int max_folding_failures = 100;
constexpr std::size_t nothing_read = SIZE_MAX;

/// `pi`, `math.pi` and the like.
std::optional<double> builtin_constant(std::string_view name)
{
    static const Named<double> constants{{"pi", std::numbers::pi},
                                         {"e", std::numbers::e},
                                         {"inf", std::numeric_limits<double>::infinity()},
                                         {"nan", std::numeric_limits<double>::quiet_NaN()}};
    const double* value = constants.find(name.starts_with("math.") ? name.substr(5) : name);
    return value != nullptr ? std::optional(*value) : std::nullopt;
}

[[noreturn]] void fail_unknown_name(const Node& name, const std::vector<std::string>& known,
                                    std::string_view context)
{
    const std::string written = name.span.text().substr(0, 80);
    // A struct's field is written with an index, and known without one.
    std::string hint = did_you_mean(contains(written, "[") ? name.name.substr(0, 80) : written, known);
    if (std::find(known.begin(), known.end(), "device." + written) != known.end())
        hint = fmt::format("; did you mean 'device.{}'?", written);
    const auto is_field = [&](const std::string& other) {
        return other.starts_with(name.name + ".") && other != name.name + ".shape";
    };
    if (const auto field = std::ranges::find_if(known, is_field); field != known.end() && written != "device")
        hint = fmt::format("; name one of its fields, such as {}", field->substr(name.name.size() + 1));
    if (std::ranges::count(known, Scope::length_name(written)) > 0 && !contains(hint, "fields, such as"))
        hint = fmt::format("; only len({}) can be read here", written);
    if (find_builtin(written) != nullptr)
        hint = fmt::format("; it is a function, called as {}(...)", written);
    name.span.fail(
        fmt::format("unknown name '{}'{}{}{}", written, context.empty() ? "" : " in ", context, hint));
}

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

/// A node, with the lowest register that it needs from outside. Slots and arrays count as register 0, and an
/// inner loop's variable has a higher one than an outer's.
struct Bound {
    NodePtr node;
    std::size_t lowest_read = nothing_read;
};

/// Resolves names, gives each slot, array and loop variable a register, and folds constants.
class Binder {
public:
    Binder(const Scope& scope, std::string_view context) : scope_(scope), context_(context), machine_(1) {}

    /// From now on these count as constants, and each folding has an allowance of its own.
    void know_arrays(const Named<Array>& arrays, const Allowance& allowance)
    {
        arrays_ = &arrays;
        allowance_ = allowance;
    }

    [[nodiscard]] NodePtr bind_root(const Node& root)
    {
        const Bound bound = bind(root);
        return bound.lowest_read == nothing_read ? evaluated(bound.node) : bound.node;
    }

    [[nodiscard]] NodePtr bind_sequence(const Node& root) { return bind(root).node; }

private:
    /// Takes parsed nodes, and also the bound ones of a named expression, which need new registers.
    Bound bind(const Node& node)
    {
        if (++visits_ > max_bound_nodes)
            node.span.fail("the expression is too large once the names in it are written out");
        if (const NodePtr meant = rewritten(node))
            return bind(*meant);
        switch (node.op) {
        case Op::name:
        case Op::local: return bind_name(node);
        case Op::slot:
        case Op::array: return bind_input(node.op, node);
        case Op::comprehension:
        case Op::generator: return bind_comprehension(node);
        default: return folded(bind_children(node));
        }
    }

    /// What the node stands for, if it is a length that the scope knows or a row of columns.
    [[nodiscard]] NodePtr rewritten(const Node& node) const
    {
        const bool is_length = is_call_of(node, "len");
        if ((!is_length && node.op != Op::index) || node[0].op != Op::name ||
            std::ranges::count(loops_, node[0].name, &Loop::first) > 0)
            return nullptr;
        const Scope::Meaning* meaning = scope_.find(node[0].name);
        if (const std::string length = Scope::length_name(node[0].name); is_length)
            return meaning == nullptr && scope_.find(length) != nullptr
                       ? make_node({.op = Op::name, .span = node.span, .name = length})
                       : nullptr;
        const auto* columns = std::get_if<Scope::Columns>(meaning);
        if (columns == nullptr)
            return nullptr;
        Node row{.op = Op::list, .span = node.span};
        for (const std::string& array : columns->arrays) {
            const NodePtr column = make_node({.op = Op::array, .span = node.span, .name = array});
            row.children.push_back(
                make_node({.op = Op::index, .children = {column, node.children[1]}, .span = node.span}));
        }
        return make_node(std::move(row));
    }

    Bound bind_children(const Node& node)
    {
        Node copy = node;
        std::size_t lowest_read = nothing_read;
        for (NodePtr& child : copy.children) {
            // These read every element, so the list need not be made.
            const bool streams =
                child->op == Op::comprehension && node.children.size() == 1 &&
                (is_call_of(node, "sum") || is_call_of(node, "min") || is_call_of(node, "max"));
            const Bound bound = streams ? bind_comprehension(*child, Op::generator) : bind(*child);
            child = bound.node;
            lowest_read = std::min(lowest_read, bound.lowest_read);
        }
        if (copy.op == Op::for_clause) {
            copy.place = new_register();
            loops_.emplace_back(copy.name, copy.place);
        }
        return {make_node(std::move(copy)), lowest_read};
    }

    Bound bind_comprehension(const Node& node, std::optional<Op> op = std::nullopt)
    {
        const std::size_t outer_loops = loops_.size();
        const std::size_t first_own = machine_.registers.size();
        Node renamed = node;
        renamed.op = op.value_or(node.op);
        Bound bound = bind_children(renamed);
        loops_.resize(outer_loops);
        if (bound.lowest_read >= first_own)
            bound.lowest_read = nothing_read;
        return folded(std::move(bound));
    }

    Bound bind_input(Op op, const Node& node)
    {
        const auto [entry, is_new] = inputs_.try_emplace({op, node.name}, 0);
        if (is_new)
            entry->second = new_register();
        const Array* known = op == Op::array && arrays_ != nullptr ? arrays_->find(node.name) : nullptr;
        if (known != nullptr)
            machine_.registers[entry->second] = {.kind = Operand::Kind::array, .array = known};
        return {make_node({.op = op, .span = node.span, .name = node.name, .place = entry->second}),
                known != nullptr ? nothing_read : 0};
    }

    Bound bind_name(const Node& node)
    {
        const auto inner = std::find_if(loops_.rbegin(), loops_.rend(),
                                        [&](const auto& loop) { return loop.first == node.name; });
        if (inner != loops_.rend()) {
            const std::size_t place = inner->second;
            return {make_node({.op = Op::local, .span = node.span, .name = node.name, .place = place}),
                    place};
        }

        const Scope::Meaning* meaning = scope_.find(node.name);
        if (meaning == nullptr) {
            if (const auto constant = builtin_constant(node.name))
                return {make_constant(*constant, node.span)};
            std::vector<std::string> known = scope_.names();
            for (const auto& loop : loops_)
                known.push_back(loop.first);
            fail_unknown_name(node, known, context_);
        }
        if (std::holds_alternative<Scope::Columns>(*meaning))
            node.span.fail(
                "this field holds several numbers; take one struct's, as in bodies[i].position[0]");
        const auto* expression = std::get_if<Expression>(meaning);
        if (expression == nullptr)
            return bind_input(std::holds_alternative<Scope::Slot>(*meaning) ? Op::slot : Op::array, node);
        if (expression->root()->op != Op::constant)
            return bind(*expression->root());
        Node constant = *expression->root();
        constant.span = node.span;
        return {make_node(std::move(constant))};
    }

    std::size_t new_register()
    {
        machine_.registers.emplace_back();
        return machine_.registers.size() - 1;
    }

    Bound folded(Bound bound)
    {
        const Node& node = *bound.node;
        const bool is_value = node.op != Op::for_clause && node.op != Op::if_clause && node.op != Op::absent;
        const bool is_lazy = node.op == Op::generator || is_call_of(node, "range");
        if (bound.lowest_read == nothing_read && is_value && !is_lazy) {
            NodePtr value = evaluated(bound.node);
            // What failed on an allowance of its own would take that long again in each node above it.
            const bool is_given_up = arrays_ != nullptr && value->op != Op::constant;
            return {std::move(value), is_given_up ? 0 : nothing_read};
        }
        if (const NodePtr rest = without_decided_branch(node); rest != nullptr)
            return rest->op == Op::constant ? Bound{rest} : Bound{rest, bound.lowest_read};
        return bound;
    }

    /// Null unless a constant decides which way the node goes.
    static NodePtr without_decided_branch(const Node& node)
    {
        if (node.op < Op::logical_and || node.op > Op::choice || node[0].op != Op::constant)
            return nullptr;
        const bool is_true = node[0].value->as_bool();
        if (node.op == Op::choice)
            return node.children[is_true ? 1 : 2];
        const auto decider =
            std::find_if(node.children.begin(), node.children.end() - 1, [&](const NodePtr& child) {
                return child->op != Op::constant || child->value->as_bool() == (node.op == Op::logical_or);
            });
        if (decider + 1 == node.children.end() || (*decider)->op == Op::constant)
            return *decider;
        return make_node({.op = node.op, .children = {decider, node.children.end()}, .span = node.span});
    }

    /// The node itself if evaluating it fails: it may be in a branch that is never taken.
    NodePtr evaluated(const NodePtr& node)
    {
        if (node->op == Op::constant || failures_ == max_folding_failures)
            return node;
        if (arrays_ != nullptr)
            machine_.restart(allowance_);
        try {
            return make_constant(machine_.copy(machine_.evaluate(*node), *node), node->span);
        } catch (const InputError&) {
            ++failures_;
            return node;
        }
    }

    const Scope& scope_;
    std::string_view context_;
    Machine machine_;  ///< one budget of work for all the folding, unless arrays are known
    const Named<Array>* arrays_ = nullptr;
    Allowance allowance_;
    std::map<std::pair<Op, std::string>, std::size_t> inputs_;
    using Loop = std::pair<std::string, std::size_t>;
    std::vector<Loop> loops_;
    std::size_t visits_ = 0;
    int failures_ = 0;
};

}  // namespace

NodePtr fold_arrays(const Node& root, const Named<Array>& arrays, const Allowance& allowance)
{
    const Scope no_names;
    Binder binder(no_names, {});
    binder.know_arrays(arrays, allowance);
    return binder.bind_root(root);
}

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
        if (is_in(known, node->name) || is_in(device_names, node->name) || builtin_constant(node->name) ||
            (is_in(known, Scope::length_name(node->name)) && contains(text(), "len(")))
            continue;
        std::vector<std::string> candidates(known.begin(), known.end());
        candidates.insert(candidates.end(), device_names.begin(), device_names.end());
        fail_unknown_name(*node, candidates, context);
    }
}

Expression Formula::bind(const Scope& scope, std::string_view context) const
{
    return {Binder(scope, context).bind_root(*root_), root_->span};
}

Expression Formula::bind_sequence(const Scope& scope, std::string_view context) const
{
    return {Binder(scope, context).bind_sequence(*root_), root_->span};
}

std::string Formula::text() const
{
    return root_->span.text();
}

Location Formula::location() const
{
    return root_->span.location();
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
