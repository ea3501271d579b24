struct range { int low, high; };

static int clamp(int x, int low, int high) {
    if (x < low)
        return low;
    return x > high ? high : x;
}

long tally(const int *values, int count,
           struct range *seen) {
    long sum = 0;
    seen->low = 255;
    seen->high = 0;
    for (int i = 0; i < count; i++) {
        int v = clamp(values[i], 0, 255);
        if (v < seen->low)
            seen->low = v;
        if (v > seen->high)
            seen->high = v;
        sum += v / 3;
    }
    return sum;
}
