// Transposes a square matrix, a tile at a time, on all cores.
//
//   tile_rows, tile_columns   the tile's sides

void transpose(float* restrict to, const float* restrict from, int n)
{
#pragma omp parallel for collapse(2)
    for (int top = 0; top < n; top += tile_rows)
        for (int left = 0; left < n; left += tile_columns)
            for (int row = top; row < top + tile_rows && row < n; ++row)
                for (int column = left; column < left + tile_columns && column < n; ++column)
                    to[row * n + column] = from[column * n + row];
}
