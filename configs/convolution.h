#pragma once

// RADIUS: how far the filter reaches from its centre
#define SIDE (2 * RADIUS + 1)

// Beyond its edges, the image repeats its nearest pixel.
float pixel_at(global const float* image, int2 size, int x, int y)
{
    return image[clamp(y, 0, size.y - 1) * size.x + clamp(x, 0, size.x - 1)];
}
