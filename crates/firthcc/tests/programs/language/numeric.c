#include "check.h"

#include <errno.h>
#include <math.h>

/* Each sum is made twice: by a loop that may be vectorized, and through a volatile total that cannot be. */
typedef struct { double x, y, z; } Point;
enum { COUNT = 70 };
static Point points[COUNT];
static double doubles[COUNT];
static float floats[COUNT];

#define TWICE(type, name, loop)                                                       \
    APART type name(int n, type start) { type sum = start; loop; return sum; }        \
    APART type plain_##name(int n, type start) { volatile type sum = start; loop; return sum; }
#define SQUARES(p) ((p).x * (p).x + (p).y * (p).y + (p).z * (p).z)

TWICE(double, potential, for (int i = 0; i < n; i++) sum += 1 / sqrt(SQUARES(points[i]) + 1))
TWICE(double, downwards, for (int i = n - 1; i >= 0; i--) sum -= 1 / doubles[i] / (doubles[i] + 0.25))
TWICE(float, two_steps, for (int i = 0; i < n; i++) sum = sum + 1 / floats[i] / 7 - sqrtf(fabsf(floats[i])) / 3)
TWICE(float, alternating, for (int i = 0; i < n; i++) sum = 1 / floats[i] - sum)
TWICE(float, running, for (int i = 0; i < n; i++) sum += 1 / floats[i] / (1 + sum * sum))

static void check_sums(void) {
    for (int i = 0; i < COUNT; i++) {
        floats[i] = doubles[i] = (i % 3 ? 1e-3 : -977) * (i + 1);
        points[i] = (Point){doubles[i], i, 0.1 * i};
    }
    for (int n = 0; n <= COUNT; n++) {
        CHECK(potential(n, 0.1) == plain_potential(n, 0.1) && downwards(n, 3) == plain_downwards(n, 3));
        CHECK(two_steps(n, 1) == plain_two_steps(n, 1) && alternating(n, 1) == plain_alternating(n, 1));
        CHECK(running(n, 1) == plain_running(n, 1));
    }
}

APART double root_of_product(double x, double y) { return sqrt(x * y + 1); }
APART double turn(double angle) { return 2 * sin(angle) - cos(angle); }
APART float turn_float(float angle) { return cosf(angle) - 2 * sinf(angle); }
APART int error_of_second(double angle) {
    double sine = sin(angle);
    errno = 0;
    return isnan(sine + cos(angle)) ? errno : 0;
}

int main(void) {
    check_sums();
    errno = 0;
    CHECK(isnan(root_of_product(-2, 1)) && errno == EDOM);
    CHECK(fabs(turn(1) - 1.1426396637476532) < 1e-15 && fabs(turn_float(1) + 1.1426396) < 1e-6);
    errno = 0;
    CHECK(isnan(turn(INFINITY)) && errno == EDOM && error_of_second(INFINITY) == EDOM);
}
