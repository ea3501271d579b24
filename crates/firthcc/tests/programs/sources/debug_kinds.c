typedef int lanes __attribute__((vector_size(16)));

static inline __attribute__((always_inline)) int twice(int value) {
    int doubled = value * 2;
    return doubled; /* inlined */
}

int old_style(letter, ratio, name) char letter; float ratio; char *name; {
    return letter + ratio + name[0]; /* old style */
}

int one_line(int only) { return only + 1; }

int kinds(register int fast, int rows, int columns, int grid[rows][columns], _Complex double wave, lanes four,
          long double wide, __int128 huge, _Bool flag) {
    static _Thread_local int own = 6;
    _Complex float small = 1.5f + 2.0if;
    int table[rows][columns];
    _Alignas(64) char aligned[3] = "ab";
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            table[row][column] = grid[row][column] + own;
    return twice(fast) + table[1][2] + aligned[0]; /* kinds */
}

int main(void) {
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int sum = kinds(21, 2, 3, grid, 3.0 + 4.0i, (lanes){1, 2, 3, 4}, 0.25L, (__int128)1 << 64, 1); /* first */
    sum += old_style('a', 0.5, "b"); /* second */
    sum += one_line(8); /* third */
    return sum != 355;
}
