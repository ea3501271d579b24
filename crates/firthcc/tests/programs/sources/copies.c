/* Phis that permute, shifts and divisions that name registers, and calls in a loop. */
int printf(const char *, ...);

__attribute__((noinline)) unsigned mix(unsigned a, unsigned b) { return (a << (b & 7)) ^ (b / (a | 1)); }

__attribute__((noinline)) unsigned shuffle(unsigned a, unsigned b, unsigned c, int rounds) {
    double scale = 1;
    for (int round = 0; round < rounds; round++) {
        unsigned first = a;
        a = b, b = c, c = first + round;
        if (a & 1)
            b = mix(c, b), scale = scale / 2 + 1;
    }
    return a + b + c + (unsigned)(scale * 100);
}

int main(void) { printf("%u\n", shuffle(1, 2, 3, 50)); }
