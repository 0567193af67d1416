// A weighted sum over a window of 2 RADIUS + 1 values. A block stages its part of x in dynamic shared memory.
//
//   TILE   outputs for each thread

__constant__ float weights[2 * RADIUS + 1];

template <int TILE>
__global__ void stencil(float* __restrict__ y, const float* __restrict__ x, int count)
{
    extern __shared__ float window[];
    const int span = blockDim.x * TILE, first = blockIdx.x * span;
    for (int i = threadIdx.x; i < span + 2 * RADIUS && first + i < count + 2 * RADIUS; i += blockDim.x)
        window[i] = x[first + i];
    __syncthreads();

#pragma unroll
    for (int t = 0; t < TILE; ++t) {
        const int i = t * blockDim.x + threadIdx.x;
        float sum = 0;
#pragma unroll
        for (int k = 0; k <= 2 * RADIUS; ++k)
            sum += weights[k] * window[i + k];
        if (first + i < count)
            y[first + i] = sum;
    }
}
