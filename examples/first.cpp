#include <iostream>

#include <hone/hone.hpp>

int main()
{
    const char* code = "kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }";
    hone::CampaignBuilder builder("twice");
    builder.parameter("block", {16, 64, 256})
        .buffer("x", {.shape = {1 << 20}, .role = hone::ArgumentRole::inout})
        .kernel({.name = "twice", .code = code, .global = {1 << 20}, .local = {"block"}})
        .expected("x", "2 * x[i]");
    const hone::Result best = hone::tune(builder.build()).best.value();
    std::cout << hone::to_string(best.config) << " takes " << best.time_ms << " ms\n";
}
